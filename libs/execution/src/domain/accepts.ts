import type { Input, Outcome, Request, RunEvent } from './events.js';
import type { RunState } from './state.js';

const ANSWERS: Record<Exclude<Outcome['type'], 'AttemptFailed'>, Request['type']> = {
  SearchCompleted: 'SearchRequested',
  ModelReplied: 'ModelRequested',
  HttpResponded: 'HttpRequested',
  DelegateReturned: 'DelegateCalled',
  ChildStarted: 'ChildRequested',
};

const INPUTS: Record<Input['type'], unknown> = {
  ...ANSWERS,
  RunStarted: true,
  AttemptFailed: true,
  ChildEnded: true,
  TimerFired: true,
  CancelRequested: true,
  RunAborted: true,
};

export function isInput(event: RunEvent): event is Input {
  return Object.hasOwn(INPUTS, event.type);
}

/** Whether the run waits for this. A late answer, a stale timer or a second cancellation is not recorded. */
export function accepts(state: RunState, input: Input): boolean {
  if (state.ended) return false;
  const call = input.step === undefined ? undefined : state.steps.get(input.step)?.call;
  switch (input.type) {
    case 'RunStarted':
      return false;
    case 'CancelRequested':
    case 'RunAborted':
      return !state.stopping;
    case 'ChildEnded':
      return state.children.get(input.facts.child)?.step === input.step;
    case 'TimerFired':
      return call !== undefined && 'timer' in call.phase && call.phase.timer === input.facts.timer;
    case 'AttemptFailed':
    case 'SearchCompleted':
    case 'ModelReplied':
    case 'HttpResponded':
    case 'DelegateReturned':
    case 'ChildStarted':
      if (call?.phase.is !== 'running' || call.attempt !== input.facts.attempt) return false;
      if (input.type === 'ChildStarted' && state.stopping) return false;
      return input.type === 'AttemptFailed' || ANSWERS[input.type] === call.request.type;
  }
}
