import type { ContentStatus } from '#contract/workflows';
import type { Cause, Json } from '#kernel';
import type { Image, RunError, RunStatus, Source, Usage } from '../contract/index.js';
import type {
  ChildEnded,
  Decision,
  EndStatus,
  Failure,
  ModelRequest,
  OutcomeEvent,
  Request,
  RunStarted,
} from './events.js';
import type { HubAnswered, HubFailed } from './hub/events.js';
import type { PendingChange } from './origins/events.js';
import type { Cue, TaskCompleted } from './people/events.js';
import type { Task } from './people/task.js';
import { valueAt, type Ref, type Sourced } from './text.js';
import { fieldsOf } from './values.js';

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

/** What a step has found and used, with the steps that it started. */
export interface Tally {
  sources: readonly Source[];
  usage: Usage;
  modelCalls: number;
  /** The nodes of the tools and subagents that were called, once for each call. */
  called: readonly string[];
}

export type Result = { seq: number } & (
  | Exclude<OutcomeEvent, { type: 'AttemptFailed' | 'ChildStarted' | 'ModelReplied' }>
  | (Extract<OutcomeEvent, { type: 'ModelReplied' }> & { summarises?: true })
  | ChildEnded
  | HubAnswered
  | TaskCompleted
  | Extract<Decision, { type: 'ConversationShortened' }>
  // These two stand for the first and last events of the step's tools. A call that was refused has no tally.
  | { type: 'ToolBegan'; node: string; data: { arguments?: Json } }
  | {
      type: 'ToolAnswered';
      node: string;
      call?: number;
      input?: Sourced;
      tally?: Tally;
      data: { output?: Json; error?: string };
    }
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
  /** The branches that led to it. */
  arrivals?: readonly Arrival[];
  /** Its params, or as a tool its arguments. */
  input?: Sourced;
  fault?: { code: string; message: string };
  /** As a tool: the name that was called, and the call's place in the reply. */
  tool?: string;
  place?: number;
  /** Its last request to a model, whole, and how many of its tools are under way. */
  asked?: { seq: number; request: ModelRequest<string> };
  openCalls?: number;
  /** In a retry: the child run that its next child goes on from. */
  resumes?: string;
}

/** What a node gave. One that was skipped gave nothing. */
export interface Given {
  output?: Sourced;
}

/** A fork, a trigger or a group that is under way. */
export interface Activation {
  /** The one around it. */
  fork?: number;
  /** The branches that wait at each node for more. */
  arrived: ReadonlyMap<string, readonly Arrival[]>;
  outputs: ReadonlyMap<string, Given>;
}

export interface Arrival {
  node: string;
  from: string;
  fork?: number;
  output?: Sourced;
  /** It stands for a path that was not taken. */
  skipped?: true;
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
  /** By the step that began each. */
  forks: ReadonlyMap<number, Activation>;
  /** What each node last gave, in a plan that has references. */
  outputs: ReadonlyMap<string, Given>;
  /** The open steps, of all branches. */
  steps: ReadonlyMap<number, Step>;
  stepsStarted: number;
  /** Child runs that have not ended. A run ends only after them, so that its usage is whole. */
  children: ReadonlyMap<string, Child>;
  sources: readonly Source[];
  models: readonly string[];
  images: readonly Image[];
  ownUsage: Usage;
  /** With the children's. */
  usage: Usage;
  /** Set from the first failure or cancellation on: nothing starts any more. */
  stopping?: { status: 'cancelled' } | { status: 'failed'; error: RunError };
  ended?: EndStatus;
  /** The chat of which it is a turn. It gets its number when the turns before it have ended. */
  turn?: { chat: string; number?: number };
  /** The runs that it or its children saw as a chat's history. */
  recalled?: readonly string[];
  /** In a fork: the origin's requests whose answers it has taken, and the changes that are still to come. */
  reused?: readonly number[];
  changes?: readonly PendingChange[];
  contentStatus?: ContentStatus;
  /** Of whoever last completed or reassigned a task. */
  lastWord?: { userName: string; comment?: string };
  /** From its first task on, or a child's: whether only people can move it, and the event since which that is so. */
  waiting?: { is: boolean; since: number };
}

export function statusOf(state: RunState): RunStatus {
  return state.ended ?? (state.seq === 1 ? 'queued' : state.waiting?.is ? 'waiting' : 'running');
}

export const awaitsTurn = ({ turn }: RunState): boolean => turn !== undefined && turn.number === undefined;

/** The chat whose earlier turns the run sees. */
export const chatSeenBy = ({ turn, start }: RunState): string | undefined => turn?.chat ?? start.facts.recalls;

/** What a run that this one sets off is told of it. */
export const causeOf = (id: string, { facts }: RunStarted): Cause => ({
  root: facts.root ?? id,
  depth: (facts.depth ?? 0) + 1,
});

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
  // Quicker than the constructor, which goes through an iterator.
  const copy = new Map<K, V>();
  map.forEach((known, at) => copy.set(at, known));
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

export function stepOf(state: RunState, event: { step: number }): Step {
  const step = state.steps.get(event.step);
  if (!step) throw new Error(`Step ${event.step} is not open`);
  return step;
}

function* seenValues(state: RunState, { input, arrivals = [], fork }: Step): Generator<Sourced | undefined> {
  yield input;
  yield* state.variables.values();
  const ofActivation = (fork === undefined ? undefined : state.forks.get(fork)?.outputs.values()) ?? [];
  for (const givens of [arrivals, ofActivation, state.outputs.values()]) for (const { output } of givens) yield output;
}

/** A step refers only to its own results and arguments, to the run's start, and to what variables and nodes hold at that moment. */
export function resolve(state: RunState, step: Step, ref: Ref): Json {
  const result = step.results.findLast(({ seq }) => seq === ref.seq);
  if (result) return valueAt(result.data, ref.path);
  if (ref.seq === 1) return valueAt(state.start.data, ref.path);
  for (const known of seenValues(state, step)) {
    if (known?.ref.seq === ref.seq && known.ref.path.every((key, index) => key === ref.path[index]))
      return valueAt(known.value, ref.path.slice(known.ref.path.length));
  }
  throw new Error(`Step ${step.id} refers to event ${ref.seq}, which it cannot see`);
}

/** The run as a step sees it: a tool's only variables are its arguments. */
export function seenBy(state: RunState, id: number): RunState {
  const step = state.steps.get(id);
  return step?.parent === undefined ? state : { ...state, variables: new Map(fieldsOf(step.input)) };
}

export const withStep = ({ steps }: RunState, step: Step): Partial<RunState> => ({
  steps: withEntry(steps, step.id, step),
});
