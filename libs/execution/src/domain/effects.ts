import type { Passage } from '#contract/retrieval';
import { distinct } from '#kernel';
import type { ChildEnded, Input, Outcome, OutcomeEvent, Request } from './events.js';
import { openHubCall } from './hub/hub-call.js';
import { errorOf, outputOf, resultOf, type RunState, type Step } from './state.js';

/** An attempt at a step's request. A process performs it, and it is lost with that process. */
export interface CallEffect<R extends Request<string> = Request<string>> {
  kind: 'call';
  key: string;
  node: string;
  step: number;
  /** Which of the step's requests this is. With the run and the step it makes the idempotency key. */
  index: number;
  attempt: number;
  request: R;
  /** What the step has found so far. */
  passages: readonly Passage[];
}

/** An input for a run, stored with the commit that asks for it. A timer is one to the run itself, for later. */
export interface SignalEffect {
  kind: 'signal';
  key: string;
  /** Absent for the run itself. */
  run?: string;
  delayMs: number;
  input: Input;
}

export type Effect = CallEffect | SignalEffect;

export const CANCEL_KEY = 'cancel';

/** What a child tells its parent: that it waits for a person, that it no longer does, or how it ended. */
function parentSignal(id: string, state: RunState): SignalEffect[] {
  const { parent, parentNode, parentRunStep } = state.start.facts;
  if (!parent || parentNode === undefined || parentRunStep === undefined) return [];
  if (!state.ended) {
    if (!state.waiting?.since) return [];
    const type = state.waiting.is ? 'ChildWaiting' : 'ChildResumed';
    const input = { type, node: parentNode, step: parentRunStep, facts: { child: id } } as const;
    return [{ kind: 'signal', key: `child/${id}/${state.waiting.since}`, run: parent, delayMs: 0, input }];
  }
  const { outputVariable } = state.start.data;
  const documents = distinct(state.sources.map(({ document }) => document));
  const input: ChildEnded = {
    type: 'ChildEnded',
    node: parentNode,
    step: parentRunStep,
    facts: {
      child: id,
      status: state.ended,
      ...state.usage,
      documents: documents.length > 0 ? documents : undefined,
      askedPeople: state.waiting || state.start.data.hub ? true : undefined,
    },
    data: {
      output: outputOf(state),
      outputVariable,
      sources: [...state.sources],
      models: [...state.models],
      images: state.images.length > 0 ? [...state.images] : undefined,
      recalled: state.recalled && [...state.recalled],
      error: errorOf(state),
    },
  };
  return [{ kind: 'signal', key: `child/${id}`, run: parent, delayMs: 0, input }];
}

function timerSignal({ id: step, node }: Step, { timer, ms }: { timer: number; ms: number }): SignalEffect {
  return {
    kind: 'signal',
    key: `timer/${timer}`,
    delayMs: ms,
    input: { type: 'TimerFired', node, step, facts: { timer } },
  };
}

/** All that is asked for and not answered. The driver starts what is new in this list and drops what has left it. */
export function effectsOf(id: string, state: RunState): Effect[] {
  const effects: Effect[] = parentSignal(id, state);
  for (const current of state.steps.values()) {
    const { id: step, node, call, results, task } = current;
    for (const timer of task?.timers ?? []) if (timer?.set) effects.push(timerSignal(current, timer.set));
    const hub = openHubCall(current);
    if (hub) effects.push(timerSignal(current, hub));
    if (call?.phase.is === 'running') {
      const { attempt, request } = call;
      const index = results.length + 1;
      const passages = resultOf(current, 'SearchCompleted')?.data.passages ?? [];
      effects.push({ kind: 'call', key: `${step}/${index}/${attempt}`, node, step, index, attempt, request, passages });
    } else if (call && 'timer' in call.phase) {
      effects.push(timerSignal(current, call.phase));
    }
  }
  for (const [run, { cancelling }] of state.children) {
    if (cancelling)
      effects.push({ kind: 'signal', key: CANCEL_KEY, run, delayMs: 0, input: { type: 'CancelRequested' } });
  }
  return effects;
}

export function outcomeEvent({ node, step, attempt }: CallEffect, outcome: Outcome): OutcomeEvent {
  const { type, facts, data } = outcome;
  return { type, node, step, facts: Object.assign({}, facts, { attempt }), data } as OutcomeEvent;
}

export function failed(
  code: string,
  message: string,
  retryable = false,
  retryAfterMs?: number,
): Outcome & { type: 'AttemptFailed' } {
  return { type: 'AttemptFailed', data: { code, message, retryable, retryAfterMs } };
}
