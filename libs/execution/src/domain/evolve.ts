import type { Json } from '#kernel';
import type { Source, Usage } from '../contract/index.js';
import { mapTexts, type ChildEnded, type Failure, type RunEvent, type RunStarted } from './events.js';
import { SITE_REF, type Call, type Result, type RunState, type Step } from './state.js';
import { join, valueAt, type Ref } from './text.js';

export const INTERRUPTED = 'interrupted';
const NO_USAGE: Usage = { inputTokens: null, outputTokens: null };

export function begin(start: RunStarted): RunState {
  const inputs = Object.entries(start.data.input);
  return {
    start,
    seq: 1,
    variables: new Map(inputs.map(([name, value]) => [name, { value, ref: { seq: 1, path: ['input', name] } }])),
    arrivals: [],
    steps: new Map(),
    stepsStarted: 0,
    children: new Map(),
    sources: [],
    models: [],
    ownUsage: NO_USAGE,
    usage: NO_USAGE,
  };
}

function withEntry<K, V>(map: ReadonlyMap<K, V>, key: K, value: V | undefined): ReadonlyMap<K, V> {
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

function stepOf(state: RunState, event: { step: number }): Step {
  const step = state.steps.get(event.step);
  if (!step) throw new Error(`Step ${event.step} is not open`);
  return step;
}

/** A step refers only to its own results, to the site, and to what a variable holds at that moment. */
function resolve(state: RunState, step: Step, ref: Ref): Json {
  const result = step.results.find(({ seq }) => seq === ref.seq);
  if (result) return valueAt(result.data, ref.path);
  if (ref.seq === SITE_REF.seq && ref.path[0] === SITE_REF.path[0]) return valueAt(state.start.data, ref.path);
  for (const { value, ref: known } of state.variables.values()) {
    if (known.seq === ref.seq && known.path.every((key, index) => key === ref.path[index])) return value;
  }
  throw new Error(`Step ${step.id} refers to event ${ref.seq}, which it cannot see`);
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

function plus(usage: Usage, more: Partial<Usage>): Usage {
  const sum = (a: number | null, b: number | null = null): number | null => (b === null ? a : (a ?? 0) + b);
  return {
    inputTokens: sum(usage.inputTokens, more.inputTokens),
    outputTokens: sum(usage.outputTokens, more.outputTokens),
  };
}

function withTokens(state: RunState, tokens: Partial<Usage>): Partial<RunState> {
  return { ownUsage: plus(state.ownUsage, tokens), usage: plus(state.usage, tokens) };
}

/** Each version of a document once, with its best score. */
function withSources(state: RunState, found: readonly Source[]): Partial<RunState> {
  const best = new Map<string, Source>();
  for (const { document, version, title, url, score, page, section, site } of [...state.sources, ...found]) {
    const key = `${version} ${document}`;
    if (score > (best.get(key)?.score ?? -Infinity))
      best.set(key, { document, version, title, url, score, page, section, site });
  }
  return { sources: [...best.values()] };
}

const withModels = (state: RunState, used: string[]): Partial<RunState> => ({
  models: [...new Set([...state.models, ...used])],
});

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

function changesOf(state: RunState, event: RunEvent, seq: number): Partial<RunState> {
  switch (event.type) {
    case 'RunStarted':
      throw new Error('A run starts once');
    case 'NodeStarted': {
      const step = { id: event.step, node: event.node, parent: event.facts?.parentStep, results: [] };
      const arrival = state.arrivals.findIndex(({ node }) => node === event.node);
      const arrivals = state.arrivals.filter((_, index) => index !== arrival);
      return { arrivals, steps: withEntry(state.steps, step.id, step), stepsStarted: step.id };
    }
    case 'SearchRequested':
    case 'ModelRequested':
    case 'HttpRequested':
    case 'DelegateCalled':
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
      return withResult(state, { ...event, seq });
    case 'AttemptFailed':
      return { ...withCall(state, event, (call) => afterFailure(call, event.data)), ...withTokens(state, event.facts) };
    case 'RetryScheduled':
      return withCall(state, event, () => ({ phase: { is: 'pausing', timer: seq, ms: event.facts.delayMs } }));
    case 'TimerFired':
      return withCall(state, event, afterTimer);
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
    case 'ChildEnded':
      return afterChild(state, event, seq);
    case 'NodeCompleted': {
      const step = stepOf(state, event);
      const variables = (event.data?.variables ?? []).reduce(
        (all, { name, from }) => withEntry(all, name, { value: resolve(state, step, from), ref: from }),
        state.variables,
      );
      const arrivals = [...state.arrivals, ...(event.facts?.to ?? []).map((node) => ({ node, from: event.node }))];
      return { variables, arrivals, steps: withEntry(state.steps, step.id, undefined) };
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

export function evolve(state: RunState, event: RunEvent): RunState {
  const seq = state.seq + 1;
  return { ...state, ...changesOf(state, event, seq), seq };
}

export function fold([start, ...rest]: readonly RunEvent[]): RunState {
  if (start?.type !== 'RunStarted') throw new Error('A run begins with RunStarted');
  return rest.reduce(evolve, begin(start));
}
