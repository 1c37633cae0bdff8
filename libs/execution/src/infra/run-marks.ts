import { distinct } from '#kernel';
import type { RunEvent } from '../domain/events.js';
import { indexKey } from './run-rows.js';

/** What a run is found by: a document that it drew on, who completed one of its tasks, and who did anything with one. */
export const markOf = (kind: 'document' | 'approver' | 'person', name: string): string => indexKey(kind, name);

/** Made of headers alone, so they outlive erasure. */
export function marksOf(events: readonly RunEvent[]): string[] {
  return distinct(
    events.flatMap((event) => {
      if (event.type === 'SearchCompleted' || event.type === 'ChildEnded')
        return (event.facts.documents ?? []).map((code) => markOf('document', code));
      if (event.actor === undefined || event.step === undefined) return [];
      const person = markOf('person', event.actor);
      return event.type === 'TaskCompleted' ? [person, markOf('approver', event.actor)] : person;
    }),
  );
}
