import { labelFor } from '../fields/field';
import type { Place } from '../model/parts';
import { LABELS } from '../sidebar/sections';

/** Where a difference or a clash is, in the sidebar's words. */
export function placeName({ parts, fields }: Place): string {
  return (
    [...parts, ...fields.map((name) => LABELS.get(name) ?? labelFor(name, {}))].join(' › ') || 'The whole workflow'
  );
}
