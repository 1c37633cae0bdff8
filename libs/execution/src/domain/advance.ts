import { accepts } from './accepts.js';
import { decide } from './decide.js';
import { callDelegate } from './delegates/registry.js';
import { effectsOf, failed, outcomeEvent, type CallEffect } from './effects.js';
import type { Input, RunEvent } from './events.js';
import { evolve, INTERRUPTED } from './evolve.js';
import type { Graph } from './graph.js';
import type { RunState } from './state.js';

export interface Progress {
  state: RunState;
  events: RunEvent[];
  /** The budget ran out before the run came to rest. */
  more: boolean;
}

/** Bounds one commit, so that a long loop without effects neither holds the event loop nor fills the memory. */
const COMMIT_BUDGET = 400;
const CHARACTERS_PER_EVENT = 4096;

export function callsOf(state: RunState): CallEffect[] {
  return state.ended ? [] : effectsOf('', state).filter((effect) => effect.kind === 'call');
}

/** Delegates are pure, so their results are recorded with no commit of their own. */
function delegateResult(graph: Graph, state: RunState): Input | undefined {
  for (const call of callsOf(state)) {
    const node = graph.node(call.node);
    if (call.request.type === 'DelegateCalled' && node.type === 'service') {
      return outcomeEvent(call, callDelegate(call.request.data, node.settings.params));
    }
  }
  return undefined;
}

function charactersHandled(state: RunState, event: RunEvent): number {
  if (event.type === 'DelegateReturned') return event.data.value.length;
  const request = event.type === 'DelegateCalled' ? state.steps.get(event.step)?.call?.request : undefined;
  return request?.type === 'DelegateCalled' ? request.data.inputs.reduce((sum, { text }) => sum + text.length, 0) : 0;
}

/** Takes the inputs that the run waits for, then all that follows from them without the outside world. */
export function advance(graph: Graph, from: RunState, inputs: readonly Input[], budget = COMMIT_BUDGET): Progress {
  let state = from;
  const events: RunEvent[] = [];
  const record = (event: RunEvent): void => {
    state = evolve(state, event);
    events.push(event);
  };
  for (const input of inputs) if (accepts(state, input)) record(input);
  for (let spent = 0; spent < budget; spent++) {
    const event = decide(graph, state) ?? delegateResult(graph, state);
    if (!event) return { state, events, more: false };
    record(event);
    spent += charactersHandled(state, event) / CHARACTERS_PER_EVENT;
  }
  return { state, events, more: !state.ended };
}

/** What a new owner records first: whatever the last one had begun is lost, whether or not it took place. */
export function interruptions(state: RunState): Input[] {
  return callsOf(state)
    .filter(({ request }) => request.type !== 'DelegateCalled')
    .map((call) => outcomeEvent(call, failed(INTERRUPTED, 'The process that made this attempt stopped', true)));
}
