// How steps begin and end: in the flow, or as the tool calls of another step.
import { tallyOf } from './agents/tally.js';
import { afterJoin } from './branches.js';
import type { Decision } from './events.js';
import {
  resolve,
  stepOf,
  withEntry,
  withStep,
  type Activation,
  type Arrival,
  type Given,
  type Result,
  type RunState,
  type Step,
} from './state.js';
import { valueAt, type Sourced } from './text.js';
import { build } from './values.js';

type Event<Type> = Extract<Decision, { type: Type }>;

/** A failure of this kind ends the run even in a tool, as the agent could do nothing more. */
export const STEP_LIMIT = 'step-limit';

const NOTHING = new Map<never, never>();

function withActivation(
  { forks }: RunState,
  id: number | undefined,
  change: (known: Activation) => Partial<Activation>,
): RunState['forks'] {
  const known = id === undefined ? undefined : forks.get(id);
  return id === undefined || !known ? forks : withEntry(forks, id, { ...known, ...change(known) });
}

/** The branch that has just reached a node, after those that have waited there. */
function taken(state: RunState, node: string, fork: number | undefined): { came: Arrival[]; arrivals: Arrival[] } {
  const place = state.arrivals.findIndex((arrival) => arrival.node === node && arrival.fork === fork);
  const waited = (fork === undefined ? undefined : state.forks.get(fork)?.arrived.get(node)) ?? [];
  return {
    came: [...waited, ...state.arrivals.slice(place, place + 1)],
    arrivals: state.arrivals.filter((_, index) => index !== place),
  };
}

export function afterArrival(state: RunState, { node, step: fork }: Event<'BranchArrived'>): Partial<RunState> {
  const { came, arrivals } = taken(state, node, fork);
  return {
    arrivals,
    forks: withActivation(state, fork, ({ arrived }) => ({ arrived: withEntry(arrived, node, came) })),
  };
}

function withOutput(state: RunState, fork: number | undefined, node: string, given: Given): Partial<RunState> {
  return {
    outputs: withEntry(state.outputs, node, given),
    forks: withActivation(state, fork, ({ outputs }) => ({ outputs: withEntry(outputs, node, given) })),
  };
}

const skipping = (nodes: readonly string[], from: string, fork: number | undefined): Arrival[] =>
  nodes.map((node) => ({ node, from, fork, skipped: true }));

export function afterSkip(state: RunState, { node, step: fork, facts }: Event<'NodeSkipped'>): Partial<RunState> {
  return {
    ...withOutput(state, fork, node, {}),
    arrivals: [...taken(state, node, fork).arrivals, ...skipping(facts.skips, node, fork)],
  };
}

export function afterStart(
  state: RunState,
  { node, step: id, facts, data }: Event<'NodeStarted'>,
  seq: number,
): Partial<RunState> {
  const { parentStep: parent, call, fork, joins } = facts ?? {};
  // Node 20 is slow to add a field to a spread copy, so those that most steps get are there from the start.
  const step: Step = {
    id,
    node,
    parent,
    fork,
    results: [],
    arrivals: undefined,
    call: undefined,
    asked: undefined,
    resumes: undefined,
  };
  const caller = parent === undefined ? undefined : stepOf(state, { step: parent });
  if (data) {
    const value =
      data.arguments && build(data.arguments, (ref) => resolve(state, caller ?? { ...step, fork: joins ?? fork }, ref));
    Object.assign(step, {
      tool: data.tool,
      place: call,
      fault: data.fault,
      input: value && { value, ref: { seq, path: ['arguments'] } },
    });
  }
  if (caller) {
    const began: Result = { type: 'ToolBegan', seq, node, data: { arguments: step.input?.value } };
    const busier = { ...caller, openCalls: (caller.openCalls ?? 0) + 1, results: [...caller.results, began] };
    return { steps: withEntry(withEntry(state.steps, caller.id, busier), id, step), stepsStarted: id };
  }
  const { came, arrivals } = taken(state, node, joins ?? fork);
  step.arrivals = came;
  const steps = withEntry(state.steps, id, step);
  return joins === undefined
    ? { steps, stepsStarted: id, arrivals }
    : { steps, stepsStarted: id, ...afterJoin(state, joins) };
}

function answering(
  state: RunState,
  step: Step,
  parent: number,
  seq: number,
  data: Extract<Result, { type: 'ToolAnswered' }>['data'],
): Partial<RunState> {
  const caller = stepOf(state, { step: parent });
  const answer: Result = {
    type: 'ToolAnswered',
    seq,
    node: step.node,
    call: step.place,
    input: step.input,
    tally: tallyOf(step),
    data,
  };
  const calmer = { ...caller, openCalls: (caller.openCalls ?? 0) - 1, results: [...caller.results, answer] };
  return { steps: withEntry(withEntry(state.steps, step.id, undefined), parent, calmer) };
}

export function afterRefusal(state: RunState, event: Event<'ToolRefused'>, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  const answer: Result = {
    type: 'ToolAnswered',
    seq,
    node: step.node,
    call: event.facts.call,
    data: { error: event.data.message },
  };
  return withStep(state, { ...step, results: [...step.results, answer] });
}

export function afterCompletion(state: RunState, event: Event<'NodeCompleted'>, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  const stored = event.data?.output;
  const value = stored && build(stored, (ref) => resolve(state, step, ref));
  if (step.parent !== undefined) return answering(state, step, step.parent, seq, { output: value });

  const output: Sourced | undefined = value === undefined ? undefined : { value, ref: { seq, path: ['output'] } };
  const variables = (event.data?.variables ?? []).reduce(
    (all, { name, from }) =>
      withEntry(all, name, {
        value: from.seq === seq ? valueAt({ output: value }, from.path) : resolve(state, step, from),
        ref: from,
      }),
    state.variables,
  );
  const { to = [], skips = [], forked } = event.facts ?? {};
  const fork = forked ? step.id : step.fork;
  const forks = forked
    ? withEntry(state.forks, step.id, { fork: step.fork, arrived: NOTHING, outputs: NOTHING })
    : state.forks;
  return {
    variables,
    arrivals: [
      ...state.arrivals,
      ...to.map((node) => ({ node, from: step.node, fork, output })),
      ...skipping(skips, step.node, fork),
    ],
    forks,
    ...(output && withOutput({ ...state, forks }, fork, step.node, { output })),
    steps: withEntry(state.steps, step.id, undefined),
  };
}

/** A tool's failure is an answer to its agent. Any other stops the run. */
export function afterNodeFailure(state: RunState, event: Event<'NodeFailed'>, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  const { code } = event.facts;
  if (step.parent !== undefined && code !== STEP_LIMIT)
    return answering(state, step, step.parent, seq, { error: event.data.message });
  const error = { code, message: event.data.message, node: event.node };
  return { steps: withEntry(state.steps, step.id, undefined), stopping: { status: 'failed', error } };
}
