import type { ContentStatus } from '#contract/workflows';
import type { Json } from '#kernel';
import type { RunError, RunStatus, Source, Usage } from '../contract/index.js';
import type { ChildEnded, EndStatus, Failure, OutcomeEvent, Request, RunStarted } from './events.js';
import type { HubAnswered, HubFailed } from './hub/events.js';
import type { Cue, TaskCompleted } from './people/events.js';
import type { Task } from './people/task.js';
import { valueAt, type Ref, type Sourced } from './text.js';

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
    | { is: 'pausing' | 'awaiting-child'; timer: number; ms: number; forPerson?: boolean }
    | { is: 'due' };
}

/** A step's request to a hub. The run only waits: the courier makes the calls, and signals what comes of them. */
export interface HubCall {
  agent: string;
  /** As they were when it was asked for, so that every attempt sends the same. */
  variables: ReadonlyMap<string, Sourced>;
  /** The time-out, named by the event that set it. */
  timer: number;
  ms: number;
  forPerson?: boolean;
  /** Why the hub cannot be reached just now. */
  trouble?: string;
  outages?: number;
  failure?: HubFailed['data'];
}

export type Result = { seq: number } & (
  Exclude<OutcomeEvent, { type: 'AttemptFailed' | 'ChildStarted' }> | ChildEnded | HubAnswered | TaskCompleted
);

/** One activation of a node. It has one call at a time; what runs side by side within it is a step of its own. */
export interface Step {
  id: number;
  node: string;
  parent?: number;
  results: readonly Result[];
  call?: Call;
  /** The innermost fork that it is in. */
  fork?: number;
  /** How many of its actions it has done since each cue. */
  acted?: ReadonlyMap<Cue, number>;
  task?: Task;
  hub?: HubCall;
}

export interface Arrival {
  node: string;
  from: string;
  fork?: number;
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
  arrivals: readonly Arrival[];
  /** The forks that have not been joined, each with the one around it. */
  forks: ReadonlyMap<number, { fork?: number }>;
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
  contentStatus?: ContentStatus;
  /** Of whoever last completed or reassigned a task. */
  lastWord?: { userName: string; comment?: string };
  /** From its first task on, or a child's: whether only people can move it, and the event since which that is so. */
  waiting?: { is: boolean; since: number };
}

export function statusOf(state: RunState): RunStatus {
  return state.ended ?? (state.seq === 1 ? 'queued' : state.waiting?.is ? 'waiting' : 'running');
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

export function withEntry<K, V>(map: ReadonlyMap<K, V>, key: K, value: V | undefined): ReadonlyMap<K, V> {
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

export function stepOf(state: RunState, event: { step: number }): Step {
  const step = state.steps.get(event.step);
  if (!step) throw new Error(`Step ${event.step} is not open`);
  return step;
}

/** A step refers only to its own results, to the site, and to what a variable holds at that moment. */
export function resolve(state: RunState, step: Step, ref: Ref): Json {
  const result = step.results.find(({ seq }) => seq === ref.seq);
  if (result) return valueAt(result.data, ref.path);
  if (ref.seq === SITE_REF.seq && ref.path[0] === SITE_REF.path[0]) return valueAt(state.start.data, ref.path);
  for (const { value, ref: known } of state.variables.values()) {
    if (known.seq === ref.seq && known.path.every((key, index) => key === ref.path[index])) return value;
  }
  throw new Error(`Step ${step.id} refers to event ${ref.seq}, which it cannot see`);
}

export const withStep = ({ steps }: RunState, step: Step): Partial<RunState> => ({
  steps: withEntry(steps, step.id, step),
});
