import type { Image } from '../contract/index.js';
import { wholeRequest } from './agents/conversation.js';
import { mapTexts, type ChildEnded, type Failure, type Request, type RunEvent, type RunStarted } from './events.js';
import {
  afterArrival,
  afterCompletion,
  afterNodeFailure,
  afterRefusal,
  afterSkip,
  afterStart,
} from './evolve-steps.js';
import { afterHub } from './hub/evolve-hub.js';
import { afterTimeout, openHubCall } from './hub/hub-call.js';
import { pendingAfter, pendingAtStart, withChanged } from './origins/changes.js';
import { afterRetry } from './origins/retry.js';
import { afterPeople, afterTaskTimer } from './people/evolve-people.js';
import {
  resolve,
  resultOf,
  stepOf,
  withEntry,
  withStep,
  type Call,
  type Result,
  type RunState,
  type Step,
} from './state.js';
import { join } from './text.js';
import { NO_USAGE, plus, spent, withModels, withRecalled, withSources, withTokens } from './totals.js';

export const INTERRUPTED = 'interrupted';
const NOTHING = new Map<never, never>();

export function begin(start: RunStarted): RunState {
  const inputs = Object.entries(start.data.input);
  return {
    start,
    seq: 1,
    variables: new Map(inputs.map(([name, value]) => [name, { value, ref: { seq: 1, path: ['input', name] } }])),
    arrivals: [],
    forks: NOTHING,
    outputs: NOTHING,
    steps: new Map(),
    stepsStarted: 0,
    children: new Map(),
    sources: [],
    models: [],
    images: [],
    ownUsage: NO_USAGE,
    usage: NO_USAGE,
    turn: start.facts.chat === undefined ? undefined : { chat: start.facts.chat },
    changes: pendingAtStart(start),
  };
}

const served = (image: Omit<Image, 'url'>): Image => ({ ...image, url: `/v1/images/${image.id}` });

function withCall(state: RunState, event: { step: number }, change: (call: Call) => Partial<Call>): Partial<RunState> {
  const step = stepOf(state, event);
  if (!step.call) throw new Error(`Step ${step.id} has no open call`);
  return { steps: withEntry(state.steps, step.id, { ...step, call: { ...step.call, ...change(step.call) } }) };
}

function withResult(state: RunState, result: Result & { step: number }): Partial<RunState> {
  const step = stepOf(state, result);
  return {
    steps: withEntry(state.steps, step.id, {
      ...step,
      call: undefined,
      resumes: undefined,
      results: [...step.results, result],
    }),
  };
}

function afterChild(state: RunState, event: ChildEnded, seq: number): Partial<RunState> {
  const settled = {
    children: withEntry(state.children, event.facts.child, undefined),
    usage: plus(state.usage, spent(event.facts)),
    waiting: state.waiting ?? (event.facts.askedPeople && { is: false, since: 0 }),
  };
  if (state.steps.get(event.step)?.call?.phase.is !== 'awaiting-child') return settled;
  const { sources, models, images = [], recalled } = event.data;
  return {
    ...settled,
    ...withResult(state, { seq, ...event }),
    ...withSources(state, sources),
    ...withModels(state, models),
    ...withRecalled(state, recalled),
    images: [...state.images, ...images],
  };
}

function afterTimer({ phase, request }: Call): Partial<Call> {
  if (phase.is !== 'awaiting-child' || request.type !== 'ChildRequested') return { phase: { is: 'due' } };
  const message = `The agent "${request.data.agent}" did not answer within ${phase.ms} ms`;
  return { phase: { is: 'failed', failure: { code: 'timeout', message, retryable: false } } };
}

function afterFailure(call: Call, failure: Failure): Partial<Call> {
  if (failure.code === INTERRUPTED) return { phase: { is: 'due' } };
  return { failures: call.failures + 1, phase: { is: 'failed', failure } };
}

function afterRequest(state: RunState, event: Request & { step: number }, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  // Joined now: by the time of a retry another branch may have overwritten a variable.
  let request = mapTexts(event, (parts) => join(parts, (ref) => resolve(state, step, ref)));
  let { asked } = step;
  if (request.type === 'ModelRequested') {
    const reply = resultOf(step, 'ModelReplied');
    if (request.data.continues && asked && reply)
      request = { ...request, data: wholeRequest(request.data, asked.request, reply.data) };
    if (!request.data.summarises) asked = { seq, request: request.data };
  }
  return withStep(state, { ...step, asked, call: { request, attempt: 1, failures: 0, phase: { is: 'running' } } });
}

function changesOf(state: RunState, event: RunEvent, seq: number): Partial<RunState> {
  switch (event.type) {
    case 'RunStarted':
      throw new Error('A run starts once');
    case 'NodeStarted':
      return afterStart(state, event, seq);
    case 'BranchArrived':
      return afterArrival(state, event);
    case 'NodeSkipped':
      return afterSkip(state, event);
    case 'ToolRefused':
      return afterRefusal(state, event, seq);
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
      return afterRequest(state, event, seq);
    case 'SearchCompleted':
      return { ...withResult(state, { seq, ...event }), ...withSources(state, event.data.passages) };
    case 'ModelReplied': {
      const request = stepOf(state, event).call?.request;
      return {
        ...withResult(state, {
          seq,
          summarises: request?.type === 'ModelRequested' ? request.data.summarises : undefined,
          ...event,
        }),
        ...withTokens(state, event.facts),
        ...withModels(state, [event.data.model]),
        ...(event.data.images && { images: [...state.images, ...event.data.images.map(served)] }),
      };
    }
    case 'ImageGenerated': {
      const { model, ...picture } = event.data;
      const { image: id } = event.facts;
      return {
        ...withResult(state, { seq, ...event }),
        ...withTokens(state, event.facts),
        ...withModels(state, [model]),
        images: [...state.images, served({ id, ...picture })],
      };
    }
    case 'HistoryLoaded':
      return { ...withResult(state, { seq, ...event }), ...withRecalled(state, event.facts.runs) };
    case 'TurnQueued':
      return { ...withResult(state, { seq, ...event }), turn: state.turn ?? { chat: event.facts.chat } };
    case 'TurnBegan':
      return { turn: { chat: event.facts.chat, number: event.facts.turn } };
    case 'McpToolsListed':
    case 'McpToolReturned':
    case 'ConversationShortened':
    case 'HttpResponded':
    case 'DelegateReturned':
    case 'ExpressionEvaluated':
      return withResult(state, { seq, ...event });
    case 'AttemptFailed':
      return { ...withCall(state, event, (call) => afterFailure(call, event.data)), ...withTokens(state, event.facts) };
    case 'RetryScheduled':
      return withCall(state, event, () => ({ phase: { is: 'pausing', timer: seq, ms: event.facts.delayMs } }));
    case 'TimerFired': {
      const step = stepOf(state, event);
      if (step.hub) return withStep(state, { ...step, hub: afterTimeout(step.hub) });
      return step.call ? withCall(state, event, afterTimer) : withStep(state, afterTaskTimer(step, event.facts.timer));
    }
    case 'AttemptStarted':
      return withCall(state, event, () => ({ attempt: event.facts.attempt, phase: { is: 'running' } }));
    case 'ChildStarted':
      return {
        children: withEntry(state.children, event.facts.child, {
          node: event.node,
          step: event.step,
          cancelling: false,
        }),
        ...withCall(state, event, ({ request }) => ({
          phase: { is: 'awaiting-child', timer: seq, ms: request.type === 'ChildRequested' ? request.data.timeout : 0 },
        })),
      };
    case 'ChildCancelRequested':
      return {
        children: withEntry(state.children, event.facts.child, {
          node: event.node,
          step: event.step,
          cancelling: true,
        }),
      };
    case 'ChildWaiting':
    case 'ChildResumed':
      return {
        ...withCall(state, event, ({ phase }) => ({
          phase: 'timer' in phase ? { ...phase, forPerson: event.type === 'ChildWaiting' } : phase,
        })),
        waiting: state.waiting ?? { is: false, since: 0 },
      };
    case 'TaskOpened':
    case 'TaskShown':
    case 'TaskClaimed':
    case 'TaskReleased':
    case 'TaskCommented':
    case 'TaskReassigned':
    case 'TaskEscalated':
    case 'TaskCompleted':
    case 'TimerSet':
    case 'StatusChanged':
    case 'NotificationIssued':
      return afterPeople(state, event, seq);
    case 'HubRequested':
    case 'HubReported':
    case 'HubAnswered':
    case 'HubFailed':
      return afterHub(state, event, seq);
    case 'ChildEnded':
      return afterChild(state, event, seq);
    case 'NodeCompleted':
      return afterCompletion(state, event, seq);
    case 'NodeFailed':
      return afterNodeFailure(state, event, seq);
    case 'NodeCancelled':
      return { steps: withEntry(state.steps, event.step, undefined) };
    case 'VariablesChanged':
      return withChanged(state, event.data.variables);
    case 'RunRetried':
      return afterRetry(state, event);
    case 'CancelRequested':
      return { stopping: { status: 'cancelled' } };
    case 'RunAborted':
      return { stopping: { status: 'failed', error: event.data } };
    case 'RunCompleted':
    case 'RunFailed':
    case 'RunCancelled':
      return { ended: event.facts.status };
  }
}

function waitsForPerson(step: Step): boolean {
  const { task, call, hub, openCalls } = step;
  if (hub) return openHubCall(step)?.forPerson === true;
  if (call) return call.phase.is === 'awaiting-child' && call.phase.forPerson === true;
  // An agent waits for its tools, and each of those answers for itself.
  return Boolean(openCalls) || (task !== undefined && task.completedBy === undefined);
}

function afterForkEvent({ changes, reused = [] }: RunState, event: RunEvent): Partial<RunState> {
  const taken = event.facts && 'reused' in event.facts ? event.facts.reused : undefined;
  return { changes: changes && pendingAfter(changes, event), reused: taken ? [...reused, taken] : reused };
}

export function evolve(state: RunState, event: RunEvent): RunState {
  const seq = state.seq + 1;
  const next = Object.assign({ ...state }, changesOf(state, event, seq));
  next.seq = seq;
  if (state.start.data.fork) Object.assign(next, afterForkEvent(state, event));
  if (!next.waiting) return next;
  const { stopping, arrivals, steps } = next;
  const is = !stopping && arrivals.length === 0 && steps.size > 0 && [...steps.values()].every(waitsForPerson);
  return is === next.waiting.is ? next : { ...next, waiting: { is, since: seq } };
}

export function fold([start, ...rest]: readonly RunEvent[]): RunState {
  if (start?.type !== 'RunStarted') throw new Error('A run begins with RunStarted');
  return rest.reduce(evolve, begin(start));
}
