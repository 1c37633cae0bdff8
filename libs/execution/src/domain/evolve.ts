import type { Usage } from '../contract/index.js';
import { afterJoin } from './branches.js';
import { mapTexts, type ChildEnded, type Failure, type RunEvent, type RunStarted } from './events.js';
import { afterHub } from './hub/evolve-hub.js';
import { afterTimeout, openHubCall } from './hub/hub-call.js';
import { afterPeople, afterTaskTimer } from './people/evolve-people.js';
import { resolve, stepOf, withEntry, withStep, type Call, type Result, type RunState, type Step } from './state.js';
import { join } from './text.js';
import { plus, withModels, withSources, withTokens } from './totals.js';

export const INTERRUPTED = 'interrupted';
const NO_FORKS: RunState['forks'] = new Map();
const NO_USAGE: Usage = { inputTokens: null, outputTokens: null };

export function begin(start: RunStarted): RunState {
  const inputs = Object.entries(start.data.input);
  return {
    start,
    seq: 1,
    variables: new Map(inputs.map(([name, value]) => [name, { value, ref: { seq: 1, path: ['input', name] } }])),
    arrivals: [],
    forks: NO_FORKS,
    steps: new Map(),
    stepsStarted: 0,
    children: new Map(),
    sources: [],
    models: [],
    ownUsage: NO_USAGE,
    usage: NO_USAGE,
  };
}

function withCall(state: RunState, event: { step: number }, change: (call: Call) => Partial<Call>): Partial<RunState> {
  const step = stepOf(state, event);
  if (!step.call) throw new Error(`Step ${step.id} has no open call`);
  return { steps: withEntry(state.steps, step.id, { ...step, call: { ...step.call, ...change(step.call) } }) };
}

function withResult(state: RunState, result: Result): Partial<RunState> {
  const step = stepOf(state, result);
  return { steps: withEntry(state.steps, step.id, { ...step, call: undefined, results: [...step.results, result] }) };
}

function afterChild(state: RunState, event: ChildEnded, seq: number): Partial<RunState> {
  const settled = {
    children: withEntry(state.children, event.facts.child, undefined),
    usage: plus(state.usage, event.facts),
  };
  if (state.steps.get(event.step)?.call?.phase.is !== 'awaiting-child') return settled;
  const { sources, models } = event.data;
  return {
    ...settled,
    ...withResult(state, { ...event, seq }),
    ...withSources(state, sources),
    ...withModels(state, models),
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

function withoutArrival({ arrivals }: RunState, node: string, fork: number | undefined): Partial<RunState> {
  const taken = arrivals.findIndex((arrival) => arrival.node === node && arrival.fork === fork);
  return { arrivals: arrivals.filter((_, index) => index !== taken) };
}

function changesOf(state: RunState, event: RunEvent, seq: number): Partial<RunState> {
  switch (event.type) {
    case 'RunStarted':
      throw new Error('A run starts once');
    case 'NodeStarted': {
      const { parentStep: parent, fork, joins } = event.facts ?? {};
      const step = { id: event.step, node: event.node, parent, fork, results: [] };
      const left = joins === undefined ? withoutArrival(state, event.node, fork) : afterJoin(state, joins);
      return { ...left, ...withStep(state, step), stepsStarted: step.id };
    }
    case 'BranchArrived':
      return withoutArrival(state, event.node, event.step);
    case 'SearchRequested':
    case 'ModelRequested':
    case 'HttpRequested':
    case 'DelegateCalled':
    case 'ExpressionRequested':
    case 'ChildRequested': {
      const step = stepOf(state, event);
      // Joined now: by the time of a retry another branch may have overwritten a variable.
      const request = mapTexts(event, (parts) => join(parts, (ref) => resolve(state, step, ref)));
      const call: Call = { request, attempt: 1, failures: 0, phase: { is: 'running' } };
      return { steps: withEntry(state.steps, step.id, { ...step, call }) };
    }
    case 'SearchCompleted':
      return { ...withResult(state, { ...event, seq }), ...withSources(state, event.data.passages) };
    case 'ModelReplied':
      return {
        ...withResult(state, { ...event, seq }),
        ...withTokens(state, event.facts),
        ...withModels(state, [event.data.model]),
      };
    case 'HttpResponded':
    case 'DelegateReturned':
    case 'ExpressionEvaluated':
      return withResult(state, { ...event, seq });
    case 'AttemptFailed':
      return { ...withCall(state, event, (call) => afterFailure(call, event.data)), ...withTokens(state, event.facts) };
    case 'RetryScheduled':
      return withCall(state, event, () => ({ phase: { is: 'pausing', timer: seq, ms: event.facts.delayMs } }));
    case 'TimerFired': {
      const step = stepOf(state, event);
      if (step.hub) return withStep(state, { ...step, hub: afterTimeout(step.hub) });
      return step.task ? withStep(state, afterTaskTimer(step, event.facts.timer)) : withCall(state, event, afterTimer);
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
    case 'NodeCompleted': {
      const step = stepOf(state, event);
      const variables = (event.data?.variables ?? []).reduce(
        (all, { name, from }) => withEntry(all, name, { value: resolve(state, step, from), ref: from }),
        state.variables,
      );
      const fork = event.facts?.forked ? step.id : step.fork;
      return {
        variables,
        arrivals: [...state.arrivals, ...(event.facts?.to ?? []).map((node) => ({ node, from: event.node, fork }))],
        forks: fork === step.id ? withEntry(state.forks, fork, { fork: step.fork }) : state.forks,
        steps: withEntry(state.steps, step.id, undefined),
      };
    }
    case 'NodeFailed': {
      const error = { code: event.facts.code, message: event.data.message, node: event.node };
      return { steps: withEntry(state.steps, event.step, undefined), stopping: { status: 'failed', error } };
    }
    case 'NodeCancelled':
      return { steps: withEntry(state.steps, event.step, undefined) };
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
  const { task, call, hub } = step;
  if (hub) return openHubCall(step)?.forPerson === true;
  return task ? task.completedBy === undefined : call?.phase.is === 'awaiting-child' && call.phase.forPerson === true;
}

export function evolve(state: RunState, event: RunEvent): RunState {
  const seq = state.seq + 1;
  const next = { ...state, ...changesOf(state, event, seq), seq };
  if (!next.waiting) return next;
  const { stopping, arrivals, steps } = next;
  const is = !stopping && arrivals.length === 0 && steps.size > 0 && [...steps.values()].every(waitsForPerson);
  return is === next.waiting.is ? next : { ...next, waiting: { is, since: seq } };
}

export function fold([start, ...rest]: readonly RunEvent[]): RunState {
  if (start?.type !== 'RunStarted') throw new Error('A run begins with RunStarted');
  return rest.reduce(evolve, begin(start));
}
