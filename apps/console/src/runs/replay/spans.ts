import type { RunEventView } from '#contract/execution';
import { asText } from '../../ui/json';
import type { Step } from '../steps';

/** A row of the waterfall: a step, or a run that it started. */
export interface Span {
  step: Step;
  child?: { id: string; agent: string };
  depth: number;
  start: RunEventView;
  end?: RunEventView;
}

function childSpans(step: Step, depth: number): Span[] {
  const spans = new Map<string, Span>();
  let agent = '';
  for (const event of step.events) {
    const id = asText(event.data.child);
    if (event.type === 'ChildRequested') agent = asText(event.data.agent);
    if (event.type === 'ChildStarted')
      spans.set(id, { step, child: { id, agent }, depth, start: event, end: step.end });
    const span = spans.get(id);
    if (span && event.type === 'ChildEnded') span.end = event;
  }
  return [...spans.values()];
}

/** Each step under the agent that called it, or under the Fork in whose branch it is. */
export function spansOf(steps: ReadonlyMap<number, Step>, isFork: (node: string) => boolean): Span[] {
  // Within a group, `fork` is the group's way in, which may itself be in a branch.
  const forks = new Map<number, number | undefined>();
  for (const { step, start } of steps.values()) {
    const opener = steps.get(Number(start.data.fork));
    forks.set(step, opener && (isFork(opener.node) ? opener.step : forks.get(opener.step)));
  }
  const below = Map.groupBy(steps.values(), ({ step, start }) => start.parentStep ?? forks.get(step) ?? 0);
  const spans: Span[] = [];
  // A loop through a Fork can nest deeper than the call stack.
  const pending: [Step, depth: number][] = [];
  const open = (number: number, depth: number): void => {
    for (const step of below.get(number)?.toReversed() ?? []) pending.push([step, depth]);
  };
  open(0, 0);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [step, depth] = next;
    spans.push({ step, depth, start: step.start, end: step.end }, ...childSpans(step, depth + 1));
    open(step.step, depth + 1);
  }
  return spans;
}
