import type { JsonObject } from '#kernel';
import { mapTexts, type RunEvent } from './events.js';
import { join, valueAt, type Ref, type Resolve } from './text.js';
import { build } from './values.js';

const valuesOf = (variables: { name: string; from: Ref }[], resolve: Resolve): JsonObject =>
  Object.fromEntries(variables.map(({ name, from }) => [name, resolve(from)]));

/** An event's payload as references see it. */
function referable({ type, data }: RunEvent, resolve: Resolve): object | undefined {
  if (type === 'NodeStarted' && data?.arguments) return { ...data, arguments: build(data.arguments, resolve) };
  if (type === 'NodeCompleted' && data?.output) return { ...data, output: build(data.output, resolve) };
  return data;
}

/** Follows references through a run's events, and puts each payload together once. */
export function resolverOf(eventAt: (seq: number) => RunEvent): Resolve {
  const payloads = new Map<number, unknown>();
  const resolve: Resolve = ({ seq, path }) => {
    if (!payloads.has(seq)) payloads.set(seq, referable(eventAt(seq), resolve));
    return valueAt(payloads.get(seq), path);
  };
  return resolve;
}

/** The events that an event refers to. */
export function referredBy(event: RunEvent): number[] {
  const found: number[] = [];
  payloadView(event, ({ seq }) => {
    found.push(seq);
    return '';
  });
  return found;
}

function payloadView(event: RunEvent, resolve: Resolve): object | undefined {
  switch (event.type) {
    case 'SearchRequested':
    case 'ModelRequested':
    case 'HttpRequested':
    case 'DelegateCalled':
    case 'ExpressionRequested':
    case 'McpToolsRequested':
    case 'McpToolCalled':
    case 'ImageRequested':
    case 'HistoryRequested':
    case 'ChildRequested':
      return mapTexts(event, (parts) => join(parts, resolve)).data;
    case 'NodeStarted':
      return referable(event, resolve);
    case 'NodeCompleted':
      return {
        ...referable(event, resolve),
        variables: event.data?.variables && valuesOf(event.data.variables, resolve),
      };
    case 'VariablesChanged':
      return { variables: valuesOf(event.data.variables, resolve) };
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
    case 'McpToolsListed':
    case 'McpToolReturned':
    case 'ImageGenerated':
    case 'HistoryLoaded':
    case 'ToolRefused':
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
    case 'RunRetried':
    case 'TurnQueued':
    case 'TurnBegan':
    case 'NodeSkipped':
    case 'ConversationShortened':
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
