import type { RunEventView, StepSummary } from '#contract/execution';

export type StepStatus = StepSummary['status'];

export interface Step {
  step: number;
  node: string;
  status: StepStatus;
  start: RunEventView;
  end?: RunEventView;
  /** Its own, from `start` on. */
  events: RunEventView[];
}

const ENDINGS = new Map<string, StepStatus>([
  ['NodeCompleted', 'completed'],
  ['NodeFailed', 'failed'],
  ['NodeCancelled', 'cancelled'],
]);
const TURNS = new Map<string, StepStatus>([
  ['TaskOpened', 'waiting'],
  ['ChildWaiting', 'waiting'],
  ['TaskCompleted', 'running'],
  ['ChildResumed', 'running'],
  ['ChildEnded', 'running'],
]);
export const RUN_ENDINGS = new Set(['RunCompleted', 'RunFailed', 'RunCancelled']);
/** These carry the step of their fork, and are no part of it. */
const BETWEEN_STEPS = new Set(['BranchArrived', 'NodeSkipped']);

function statusAfter({ type, data }: RunEventView): StepStatus | undefined {
  if (type === 'HubReported') return data.status === 'waiting' ? 'waiting' : 'running';
  return ENDINGS.get(type) ?? TURNS.get(type);
}

/**
 * A run's steps by number, as they were at an event. It reads headers only, so an erased run has them too. The server
 * can list them, but not as fast as a slider moves.
 */
export function stepsAt(events: readonly RunEventView[], upToSeq = Infinity): Map<number, Step> {
  const steps = new Map<number, Step>();
  for (const event of events) {
    const { seq, type, node, step: number } = event;
    if (seq > upToSeq) break;
    if (RUN_ENDINGS.has(type))
      for (const open of steps.values()) if (!open.end) Object.assign(open, { status: 'cancelled', end: event });
    if (number === undefined || node === undefined || BETWEEN_STEPS.has(type)) continue;
    if (type === 'NodeStarted') steps.set(number, { step: number, node, status: 'running', start: event, events: [] });
    const step = steps.get(number);
    step?.events.push(event);
    // A child may still report to a step that has been cancelled.
    if (!step || step.end) continue;
    step.status = statusAfter(event) ?? step.status;
    if (ENDINGS.has(type)) step.end = event;
  }
  return steps;
}
