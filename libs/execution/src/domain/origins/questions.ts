// What a step asks of the world, in a form in which two runs can be compared.
import { stringify } from 'safe-stable-stringify';
import { distinct, type Json } from '#kernel';
import type { Request } from '../events.js';
import { openHubCall } from '../hub/hub-call.js';
import { seenBy, type RunState, type Step } from '../state.js';
import type { Sourced } from '../text.js';

export interface Question {
  type: Request['type'] | 'TaskOpened' | 'HubRequested';
  /** Without what only says how it is asked: time-outs, retries and streaming. */
  asks: object;
  messages?: readonly object[];
  /** Of these, a called agent takes those that it declares. */
  variables?: ReadonlyMap<string, Sourced>;
}

function ofRequest({ type, data }: Request<string>, state: RunState, step: Step): Question | undefined {
  switch (type) {
    case 'DelegateCalled':
    case 'ExpressionRequested':
      return undefined;
    case 'ModelRequested': {
      const { messages, stream: _how, ...asks } = data;
      return { type, asks, messages };
    }
    case 'HttpRequested': {
      const { timeout: _how, retry: _often, ...asks } = data;
      return { type, asks };
    }
    case 'ChildRequested': {
      const { agent, inputs } = data;
      return { type, asks: { agent, inputs }, variables: inputs ? undefined : seenBy(state, step.id).variables };
    }
    case 'SearchRequested':
    case 'McpToolsRequested':
    case 'McpToolCalled':
    case 'ImageRequested':
    case 'HistoryRequested':
      return { type, asks: data };
  }
}

/** What the step waits for. Delegates and expressions are pure, and so no questions. */
export function questionOf(state: RunState, step: Step): Question | undefined {
  const { call, task } = step;
  const hub = openHubCall(step);
  if (call) return ofRequest(call.request, state, step);
  if (hub) return { type: 'HubRequested', asks: { agent: hub.agent }, variables: hub.variables };
  if (!task || task.completedBy !== undefined) return undefined;
  return {
    type: 'TaskOpened',
    asks: { instructions: task.instructions, variables: Object.fromEntries(task.variables) },
  };
}

// Each request of an agent's loop holds the very messages of the one before, so each is written out once.
const texts = new WeakMap<object, string>();

function textOf(part: object): string {
  const text = texts.get(part) ?? stringify(part);
  texts.set(part, text);
  return text;
}

/** `takes` names the variables that the called agent took, where that is known. */
export function isSame(a: Question, b: Question, takes?: readonly string[]): boolean {
  const [ours, theirs] = [a.messages ?? [], b.messages ?? []];
  if (a.type !== b.type || ours.length !== theirs.length || textOf(a.asks) !== textOf(b.asks)) return false;
  // The last message differs first.
  if (ours.findLast((message, index) => textOf(message) !== textOf(theirs[index] ?? {}))) return false;
  const names = takes ?? distinct([...(a.variables?.keys() ?? []), ...(b.variables?.keys() ?? [])]);
  return names.every((name) => stringify(a.variables?.get(name)?.value) === stringify(b.variables?.get(name)?.value));
}

export function viewOfQuestion({
  type,
  asks,
  messages,
  variables,
}: Question): Record<string, Json | object | undefined> {
  return {
    type,
    ...asks,
    messages,
    variables: variables && Object.fromEntries([...variables].map(([name, { value }]) => [name, value])),
  };
}
