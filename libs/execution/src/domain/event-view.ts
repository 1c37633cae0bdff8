import type { JsonObject } from '#kernel';
import { mapTexts, type RunEvent } from './events.js';
import { join, type Ref, type Resolve } from './text.js';

const valuesOf = (variables: { name: string; from: Ref }[], resolve: Resolve): JsonObject =>
  Object.fromEntries(variables.map(({ name, from }) => [name, resolve(from)]));

function payloadView(event: RunEvent, resolve: Resolve): object | undefined {
  switch (event.type) {
    case 'SearchRequested':
    case 'ModelRequested':
    case 'HttpRequested':
    case 'DelegateCalled':
    case 'ExpressionRequested':
    case 'ChildRequested':
      return mapTexts(event, (parts) => join(parts, resolve)).data;
    case 'NodeCompleted':
      return { ...event.data, variables: event.data?.variables && valuesOf(event.data.variables, resolve) };
    case 'TaskOpened': {
      const { variables, instructions } = event.data;
      return {
        ...event.data,
        variables: valuesOf(variables, resolve),
        instructions: instructions && join(instructions, resolve),
      };
    }
    case 'RunCompleted':
      return { output: event.data ? resolve(event.data.output) : null };
    case 'RunStarted':
      return { ...event.data, idempotency: undefined };
    case 'SearchCompleted':
    case 'ModelReplied':
    case 'HttpResponded':
    case 'DelegateReturned':
    case 'ExpressionEvaluated':
    case 'TaskShown':
    case 'TaskClaimed':
    case 'TaskReleased':
    case 'TaskCommented':
    case 'TaskReassigned':
    case 'TaskCompleted':
    case 'NotificationIssued':
    case 'AttemptFailed':
    case 'ChildEnded':
    case 'HubRequested':
    case 'HubReported':
    case 'HubAnswered':
    case 'HubFailed':
    case 'NodeFailed':
    case 'RunAborted':
    case 'RunFailed':
      return event.data;
    case 'NodeStarted':
    case 'NodeCancelled':
    case 'BranchArrived':
    case 'TaskEscalated':
    case 'TimerSet':
    case 'StatusChanged':
    case 'ChildWaiting':
    case 'ChildResumed':
    case 'RetryScheduled':
    case 'TimerFired':
    case 'AttemptStarted':
    case 'ChildStarted':
    case 'ChildCancelRequested':
    case 'CancelRequested':
    case 'RunCancelled':
      return undefined;
  }
}

/** An event as clients see it: its facts and payload in one object, with references replaced by what they name. */
export function viewOf(event: RunEvent, resolve: Resolve): { attempt?: number; parentStep?: number; data: JsonObject } {
  const { attempt, parentStep, ...facts } = (event.facts ?? {}) as { attempt?: number; parentStep?: number };
  return { attempt, parentStep, data: { ...facts, ...payloadView(event, resolve) } };
}
