// What a run's events come to.
import type { RunEventView, Source, Usage } from '#contract/execution';
import { distinct, type Json } from '#kernel';
import { asText } from '../ui/json';
import { asObject, asObjects, isFromOrigin } from './wording';

const SETS_VARIABLES = new Set(['NodeCompleted', 'VariablesChanged']);

export function variablesOf(events: readonly RunEventView[]): Map<string, Json> {
  const variables = new Map(Object.entries(asObject(events[0]?.data.input)));
  // What a tool gives goes to its agent, and not to the run.
  const tools = new Set<number | undefined>();
  for (const { type, data, step, parentStep } of events) {
    if (parentStep !== undefined) tools.add(step);
    if (!SETS_VARIABLES.has(type) || tools.has(step)) continue;
    for (const [name, value] of Object.entries(asObject(data.variables))) variables.set(name, value);
  }
  return variables;
}

export function usageOf(events: readonly RunEventView[]): Usage {
  const usage: Usage = { inputTokens: null, outputTokens: null };
  for (const event of events) {
    // A run's last event repeats its steps' counts.
    if (event.step === undefined || isFromOrigin(event)) continue;
    for (const side of ['inputTokens', 'outputTokens'] as const) {
      const spent = event.data[side];
      if (typeof spent === 'number') usage[side] = (usage[side] ?? 0) + spent;
    }
  }
  return usage;
}

/** The ids of the pictures that were made. */
export const imagesOf = (events: readonly RunEventView[]): string[] =>
  distinct(
    events.flatMap(({ type, data }) =>
      type === 'ImageGenerated' ? [asText(data.image)] : asObjects(data.images).map(({ id }) => asText(id)),
    ),
  ).filter(Boolean);

export type Passage = Source & { text?: string };
export const passagesOf = ({ data }: RunEventView): Passage[] => asObjects(data.passages) as unknown as Passage[];
