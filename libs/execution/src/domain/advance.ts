import { accepts } from './accepts.js';
import { callDelegate } from './call-delegate.js';
import { decide } from './decide.js';
import { effectsOf, failed, outcomeEvent, type CallEffect } from './effects.js';
import type { Input, RunEvent } from './events.js';
import { evolve, INTERRUPTED } from './evolve.js';
import { evaluate } from './expression.js';
import type { Graph } from './graph.js';
import { changeBefore } from './origins/changes.js';
import { seenBy, type RunState } from './state.js';

export interface Progress {
  state: RunState;
  events: RunEvent[];
  /** The budget ran out before the run came to rest. */
  more: boolean;
}

/** Bounds one commit, so that a long loop without effects neither holds the event loop nor fills the memory. */
const COMMIT_BUDGET = 400;
const CHARACTERS_PER_EVENT = 4096;
/** An expression that takes longer than this ends the commit. */
const SLOW_MS = 20;

export function callsOf(state: RunState): CallEffect[] {
  return state.ended ? [] : effectsOf('', state).filter((effect) => effect.kind === 'call');
}

/** Delegates and expressions are pure, so their results are recorded with no commit of their own. */
const isPure = ({ type }: { type: string }): boolean => type === 'DelegateCalled' || type === 'ExpressionRequested';

function pureResult(graph: Graph, state: RunState): Input | undefined {
  for (const call of callsOf(state)) {
    const { request } = call;
    const node = graph.node(call.node);
    if (request.type === 'ExpressionRequested') return outcomeEvent(call, evaluate(request.data.expression, state));
    if (request.type === 'DelegateCalled' && node.type === 'service')
      return outcomeEvent(call, callDelegate(request.data, node.settings.params, seenBy(state, call.step)));
  }
  return undefined;
}

function charactersHandled(state: RunState, event: RunEvent): number {
  if (event.type === 'DelegateReturned') return event.data.value?.length ?? 0;
  const request = event.type === 'DelegateCalled' ? state.steps.get(event.step)?.call?.request : undefined;
  return request?.type === 'DelegateCalled' ? request.data.inputs.reduce((sum, { text }) => sum + text.length, 0) : 0;
}

const stops = ({ type }: Input): boolean => type === 'CancelRequested' || type === 'RunAborted';

/** Takes the inputs that the run waits for, and all that follows from them without the outside world. */
export function advance(graph: Graph, from: RunState, inputs: readonly Input[], budget = COMMIT_BUDGET): Progress {
  let state = from;
  let spent = 0;
  const events: RunEvent[] = [];
  const record = (event: RunEvent): void => {
    state = evolve(state, event);
    events.push(event);
  };
  const answer = (): Input | undefined => {
    const began = performance.now();
    const result = pureResult(graph, state);
    if (result && performance.now() - began > SLOW_MS) spent = budget;
    return result;
  };
  /** Whether the budget ran out first. */
  const follow = (): boolean => {
    for (; spent < budget; spent++) {
      const next = decide(graph, state) ?? answer();
      if (!next) return false;
      const event =
        (state.changes?.length && next.type === 'NodeStarted' && changeBefore(graph, state, next.node)) || next;
      record(event);
      spent += charactersHandled(state, event) / CHARACTERS_PER_EVENT;
    }
    return !state.ended;
  };
  // Each input is followed through before the next is taken, so that of two branches the earlier wins a join-xor.
  const oneByOne = !inputs.some(stops);
  for (const [index, input] of inputs.entries()) {
    if (oneByOne && index > 0) follow();
    if (accepts(state, input)) record(input);
  }
  const more = follow();
  return { state, events, more };
}

/** What a new owner records first: whatever the last one had begun is lost, whether or not it took place. */
export function interruptions(state: RunState): Input[] {
  return callsOf(state)
    .filter(({ request }) => !isPure(request))
    .map((call) => outcomeEvent(call, failed(INTERRUPTED, 'The process that made this attempt stopped', true)));
}
