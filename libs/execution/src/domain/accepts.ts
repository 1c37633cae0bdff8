import type { Input, Outcome, Request, RunEvent } from './events.js';
import { isNews, openHubCall } from './hub/hub-call.js';
import { isPending } from './origins/changes.js';
import { refusalOf } from './people/task.js';
import { awaitsTurn, type RunState } from './state.js';

/** The request that each outcome answers. */
export const ANSWERS: Record<Exclude<Outcome['type'], 'AttemptFailed'>, Request['type']> = {
  SearchCompleted: 'SearchRequested',
  ModelReplied: 'ModelRequested',
  HttpResponded: 'HttpRequested',
  DelegateReturned: 'DelegateCalled',
  ExpressionEvaluated: 'ExpressionRequested',
  McpToolsListed: 'McpToolsRequested',
  McpToolReturned: 'McpToolCalled',
  ImageGenerated: 'ImageRequested',
  HistoryLoaded: 'HistoryRequested',
  TurnQueued: 'HistoryRequested',
  ChildStarted: 'ChildRequested',
};

const INPUTS: Record<Input['type'], unknown> = {
  ...ANSWERS,
  RunStarted: true,
  AttemptFailed: true,
  ChildEnded: true,
  ChildWaiting: true,
  ChildResumed: true,
  HubReported: true,
  HubAnswered: true,
  HubFailed: true,
  TimerFired: true,
  TaskShown: true,
  TaskClaimed: true,
  TaskReleased: true,
  TaskCommented: true,
  TaskReassigned: true,
  TaskCompleted: true,
  TurnBegan: true,
  CancelRequested: true,
  RunAborted: true,
  VariablesChanged: true,
  RunRetried: true,
};

export function isInput(event: RunEvent): event is Input {
  return Object.hasOwn(INPUTS, event.type);
}

/** Whether the run waits for this. A late answer, a stale timer or a second cancellation is not recorded. */
export function accepts(state: RunState, input: Input): boolean {
  if (state.ended) return false;
  const step = input.step === undefined ? undefined : state.steps.get(input.step);
  const { call, task } = step ?? {};
  const hub = openHubCall(step);
  switch (input.type) {
    case 'RunStarted':
      return false;
    case 'CancelRequested':
    case 'RunAborted':
      return !state.stopping;
    case 'VariablesChanged':
      return isPending(state, input);
    case 'RunRetried':
      return state.start.facts.retryOf !== undefined && !state.stopping;
    case 'TurnBegan':
      return awaitsTurn(state) && state.turn?.chat === input.facts.chat;
    case 'ChildEnded':
      return state.children.get(input.facts.child)?.step === input.step;
    case 'ChildWaiting':
    case 'ChildResumed':
      return call?.phase.is === 'awaiting-child' && (call.phase.forPerson ?? false) !== (input.type === 'ChildWaiting');
    case 'TaskShown':
    case 'TaskClaimed':
    case 'TaskReleased':
    case 'TaskCommented':
    case 'TaskReassigned':
    case 'TaskCompleted':
      return task !== undefined && !state.stopping && !refusalOf(task, input);
    case 'HubReported':
      return hub !== undefined && isNews(hub, input);
    case 'HubAnswered':
    case 'HubFailed':
      return hub !== undefined;
    case 'TimerFired':
      if (hub) return hub.timer === input.facts.timer;
      if (task && !call) return task.timers.some((each) => each?.set?.timer === input.facts.timer);
      return call !== undefined && 'timer' in call.phase && call.phase.timer === input.facts.timer;
    case 'AttemptFailed':
    case 'SearchCompleted':
    case 'ModelReplied':
    case 'HttpResponded':
    case 'DelegateReturned':
    case 'ExpressionEvaluated':
    case 'McpToolsListed':
    case 'McpToolReturned':
    case 'ImageGenerated':
    case 'HistoryLoaded':
    case 'TurnQueued':
    case 'ChildStarted':
      if (call?.phase.is !== 'running' || call.attempt !== input.facts.attempt) return false;
      if (input.type === 'ChildStarted' && state.stopping) return false;
      return input.type === 'AttemptFailed' || ANSWERS[input.type] === call.request.type;
  }
}
