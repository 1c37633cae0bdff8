// What happens to a run apart from its steps, and is worth an entry of its own.
import { isObject, type JsonObject } from '#kernel';
import type { Recorded } from '../../../domain/rewind/steps.js';
import { asText } from '../../../domain/text.js';
import type { Entry } from './page.js';
import { quotesOf } from './step-entry.js';
import { clipped, inWords, joined, timeOf } from './wording.js';

const LINE_LENGTH = 300;

type Wording = (fields: JsonObject, by: string | undefined) => string;

const GISTS: Partial<Record<string, Wording>> = {
  VariablesChanged: ({ node = '' }) => `The fork changed variables before “${asText(node)}”.`,
  RunRetried: ({ failedStep }, by = 'Its parent') =>
    `${by} retried the run${failedStep ? ` at step ${asText(failedStep)}` : ''}. What is marked as copied did not happen again.`,
  CancelRequested: (_, by = 'Runledger') => `${by} asked the run to stop.`,
  RunAborted: () => 'Runledger ended the run.',
  RunErased: ({ erasure }, by) =>
    erasure
      ? `Its content was erased${by ? ` by ${by}` : ''}, under the erasure ${asText(erasure)}.`
      : 'Its content was erased at the end of the retention period.',
};

export const isHappening = ({ event }: Recorded): boolean => event.type in GISTS;

/** `data` is empty when the payload is gone. */
export function happeningEntry(run: string, { seq, at, event }: Recorded, by?: string, data: JsonObject = {}): Entry {
  const variables = isObject(data.variables) ? data.variables : {};
  const changes = Object.entries(variables).map(([name, value]) => `${name}: ${clipped(asText(value), LINE_LENGTH)}`);
  const quotes = quotesOf(variables);
  return {
    anchor: `${run}-event-${seq}`,
    number: '•',
    title: inWords(event.type),
    kind: '',
    time: timeOf(at),
    nested: false,
    badges: [],
    gist: GISTS[event.type]?.({ ...(event.facts as JsonObject), node: event.node ?? '' }, by) ?? '',
    why: joined(...changes, asText(data.message ?? '')),
    parts: quotes.length > 0 ? [{ heading: 'The new values', folded: true, facts: [], quotes }] : [],
    pictures: [],
    children: [],
  };
}
