// A run's steps, from the headers of its events alone, so that they outlive erasure.
import type { StepSummary, Usage } from '../../contract/index.js';
import type { RunEvent } from '../events.js';
import type { Graph } from '../graph.js';
import type { Borrowed } from '../origins/events.js';
import { NO_USAGE, plus, spent } from '../totals.js';

/** An event with its place in the ledger. In an erased run it has no `data`. */
export interface Recorded {
  seq: number;
  at: string;
  hash: string;
  event: RunEvent;
}

export interface StepRecord {
  summary: StepSummary;
  events: Recorded[];
}

/** The facts that events of many types can have. */
type SharedFacts = Partial<Usage> & Borrowed;
const sharedFacts = (event: RunEvent): SharedFacts => (event.facts ?? {}) as SharedFacts;

export function isFromOrigin(event: RunEvent): boolean {
  const { reused, copied } = sharedFacts(event);
  return reused !== undefined || copied === true;
}

const ENDINGS = new Set(['RunCompleted', 'RunFailed', 'RunCancelled']);
/** These carry the step of their fork, and are no part of it. */
const BETWEEN_STEPS = new Set(['BranchArrived', 'NodeSkipped']);

function opened({ seq, at }: Recorded, event: Extract<RunEvent, { type: 'NodeStarted' }>, graph?: Graph): StepSummary {
  const node = graph?.node(event.node);
  return {
    step: event.step,
    parentStep: event.facts?.parentStep ?? null,
    node: event.node,
    type: node?.type ?? null,
    label: node?.label ?? null,
    status: 'running',
    startSeq: seq,
    endSeq: null,
    startedAt: at,
    endedAt: null,
    transition: null,
    to: [],
    approverId: null,
    errorCode: null,
    failedAttempts: 0,
    usage: NO_USAGE,
    children: [],
    reused: false,
    copied: false,
  };
}

function changesOf(step: StepSummary, { seq, at, event }: Recorded): Partial<StepSummary> {
  const end = { endSeq: seq, endedAt: at };
  if (event.type === 'NodeCompleted')
    return { ...end, status: 'completed', transition: event.facts?.transition ?? null, to: event.facts?.to ?? [] };
  if (event.type === 'NodeFailed') return { ...end, status: 'failed', errorCode: event.facts.code };
  if (event.type === 'NodeCancelled') return { ...end, status: 'cancelled' };
  // A child may still report to a step that has been cancelled.
  if (step.endSeq !== null) return {};
  if (event.type === 'AttemptFailed') return { failedAttempts: step.failedAttempts + 1 };
  if (event.type === 'ChildStarted') return { children: [...step.children, event.facts.child] };
  if (event.type === 'TaskCompleted') return { status: 'running', approverId: event.actor };
  if (event.type === 'TaskOpened' || event.type === 'ChildWaiting') return { status: 'waiting' };
  if (event.type === 'ChildResumed' || event.type === 'ChildEnded') return { status: 'running' };
  if (event.type === 'HubReported') return { status: event.facts.status === 'waiting' ? 'waiting' : 'running' };
  return {};
}

/** In the order in which they started. Without the plan they lack their types and labels. */
export function stepsOf(events: readonly Recorded[], graph?: Graph): StepRecord[] {
  const steps = new Map<number, StepRecord>();
  for (const recorded of events) {
    const { event } = recorded;
    if (event.type === 'NodeStarted') steps.set(event.step, { summary: opened(recorded, event, graph), events: [] });
    const step = event.step === undefined || BETWEEN_STEPS.has(event.type) ? undefined : steps.get(event.step);
    if (!step) continue;
    const { summary } = step;
    step.events.push(recorded);
    Object.assign(summary, changesOf(summary, recorded));
    summary.usage = plus(summary.usage, spent(sharedFacts(event)));
    if (sharedFacts(event).reused !== undefined) summary.reused = true;
  }
  const retriedAt = events.findLast(({ event }) => event.type === 'RunRetried')?.seq ?? 0;
  const end = events.findLast(({ event }) => ENDINGS.has(event.type));
  for (const { summary } of steps.values()) {
    summary.copied = summary.endSeq !== null && summary.endSeq < retriedAt;
    if (end && summary.endSeq === null)
      Object.assign(summary, { status: 'cancelled', endSeq: end.seq, endedAt: end.at });
  }
  return [...steps.values()];
}
