import type { Json } from '#kernel';
import type { RunError, RunStatus, Source, Usage } from '../contract/index.js';
import type { ChildEnded, EndStatus, Failure, OutcomeEvent, Request, RunStarted } from './events.js';
import type { Ref, Sourced } from './text.js';

/** Where the ledger has the address of the run's connected site. */
export const SITE_REF: Ref = { seq: 1, path: ['site'] };

/** A request that has no result yet. */
export interface Call {
  request: Request<string>;
  attempt: number;
  /** Attempts that failed by themselves. Those cut off by a crash do not use up retries. */
  failures: number;
  phase:
    | { is: 'running' }
    | { is: 'failed'; failure: Failure }
    /** A timer is named by the sequence number of the event that set it. */
    | { is: 'pausing' | 'awaiting-child'; timer: number; ms: number }
    | { is: 'due' };
}

export type Result = { seq: number } & (Exclude<OutcomeEvent, { type: 'AttemptFailed' | 'ChildStarted' }> | ChildEnded);

/** One activation of a node. It has one call at a time; what runs side by side within it is a step of its own. */
export interface Step {
  id: number;
  node: string;
  parent?: number;
  results: readonly Result[];
  call?: Call;
}

export interface Child {
  node: string;
  step: number;
  cancelling: boolean;
}

export interface RunState {
  start: RunStarted;
  seq: number;
  variables: ReadonlyMap<string, Sourced>;
  /** Branches that have reached a node and not started it yet. */
  arrivals: readonly { node: string; from: string }[];
  /** The open steps, of all branches. */
  steps: ReadonlyMap<number, Step>;
  stepsStarted: number;
  /** Child runs that have not ended. A run ends only after them, so that its usage is whole. */
  children: ReadonlyMap<string, Child>;
  sources: readonly Source[];
  models: readonly string[];
  ownUsage: Usage;
  /** With the children's. */
  usage: Usage;
  /** Set from the first failure or cancellation on: nothing starts any more. */
  stopping?: { status: 'cancelled' } | { status: 'failed'; error: RunError };
  ended?: EndStatus;
}

export function statusOf(state: RunState): RunStatus {
  return state.ended ?? (state.seq === 1 ? 'queued' : 'running');
}

export function outputOf(state: RunState): Json {
  return state.ended === 'completed' ? (state.variables.get(state.start.data.outputVariable)?.value ?? null) : null;
}

export function errorOf({ ended, stopping }: RunState): RunError | undefined {
  return ended && stopping?.status === 'failed' ? stopping.error : undefined;
}

export function resultOf<Type extends Result['type']>(
  step: Step,
  type: Type,
): Extract<Result, { type: Type }> | undefined {
  return step.results.findLast((result): result is Extract<Result, { type: Type }> => result.type === type);
}
