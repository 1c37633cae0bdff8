import type { RunEventView } from '#contract/execution';
import type { NodeState } from '../graph/node-card';
import { stepsAt, type Step } from './steps';

export interface NodeStates {
  /** A node that is not here is `idle`. */
  nodes: Map<string, NodeState>;
  /** By number. */
  steps: Map<number, Step>;
  /** Each node's steps, oldest first. */
  visits: Map<string, Step[]>;
  /** Whether the run has gone from one node to the other, or called it as a tool or subagent. */
  taken: (from: string, to: string) => boolean;
}

/** Of a node's steps, the one that says how it stands: a tool may be called twice at once. */
export const leadingStep = (visits: readonly Step[]): Step | undefined =>
  visits.findLast((step) => !step.end) ?? visits.at(-1);

export function nodeStates(events: readonly RunEventView[], upToSeq = Infinity): NodeStates {
  const steps = stepsAt(events, upToSeq);
  const visits = new Map<string, Step[]>();
  const ways = new Map<string, Set<unknown>>();
  const take = (from: string, to: unknown): unknown => ways.set(from, (ways.get(from) ?? new Set()).add(to));
  for (const step of steps.values()) {
    const earlier = visits.get(step.node);
    if (earlier) earlier.push(step);
    else visits.set(step.node, [step]);
    const caller = steps.get(step.start.parentStep ?? 0);
    if (caller) take(caller.node, step.node);
    const to = step.end?.data.to;
    if (Array.isArray(to)) for (const node of to) take(step.node, node);
  }
  return {
    nodes: new Map([...visits].map(([node, own]) => [node, leadingStep(own)?.status ?? 'idle'])),
    steps,
    visits,
    taken: (from, to) => ways.get(from)?.has(to) ?? false,
  };
}
