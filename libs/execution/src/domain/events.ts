// The events of a run. These shapes are stored for ever: add to them, and never change what one means.
import type { HubAddress } from '#contract/identity';
import type { FoundPassages } from '#contract/retrieval';
import type { Json, JsonObject } from '#kernel';
import type { RunError, Source, Usage } from '../contract/index.js';
import type { HubInput, HubRequested } from './hub/events.js';
import type { PeopleDecision, TaskInput } from './people/events.js';
import type { Part, Ref } from './text.js';

/** `facts` go into the header and outlive erasure, so they hold no content. `data` is the payload. */
type OfRun<Type, Rest = unknown> = { type: Type; actor?: string; node?: undefined; step?: undefined } & Rest;
type OfStep<Type, Rest = unknown> = { type: Type; actor?: undefined; node: string; step: number } & Rest;

type Attempt = Record<'attempt', number>;
type Tokens = Record<keyof Usage, number | null>;
export type EndStatus = 'completed' | 'failed' | 'cancelled';

export type RunStarted = OfRun<
  'RunStarted',
  {
    /** The run's user. */
    actor: string;
    facts: {
      agent?: string;
      agentVersion?: number;
      workflow: string;
      version: number;
      planDigest: string;
      revision: number;
      parent?: string;
      /** The Agent node, in the parent, that waits for this run. */
      parentNode?: string;
      parentRunStep?: number;
      depth?: number;
      /** It was started by the hub route. */
      via?: 'hub';
    };
    data: {
      user: string;
      input: JsonObject;
      labels?: Record<string, string>;
      outputVariable: string;
      dataSources?: string[];
      /** The connected site, which the run keeps to its end. A run that has no use for it may lack it. */
      site?: string;
      /** The user's token for that site is stored beside the ledger. */
      hasSiteToken?: true;
      /** The connected hub, on which its Agent nodes run. It too is kept to the end. */
      hub?: HubAddress;
      /** If the workflow asks or tells anyone: the initiator's name, and the users that it names, as it writes them. */
      people?: { initiator: string; users: { as: string; id: string }[] };
      idempotency?: { key: string; request: string };
    };
  }
>;

export interface RetryPolicy {
  attempts: number;
  delay: number;
}

export interface ModelRequest<Text> {
  /** Absent for the default model. */
  model?: string;
  messages: { role: 'system' | 'user'; content: Text }[];
  tools?: { name: string; description: string; parameters: JsonObject }[];
}

export interface HttpCall<Text> {
  method: string;
  url: string;
  body: Text;
  timeout: number;
  credential?: string;
  retry?: RetryPolicy;
}

export interface SearchRequest<Text> {
  query: Text;
  library: { blueprint?: string } | null;
  dataSources: string[];
}

export interface DelegateCall<Text> {
  delegate: string;
  inputs: { name: string; type: 'string' | 'json'; text: Text }[];
}

export interface ChildRequest<Text> {
  agent: string;
  timeout: number;
  /** In place of the workflow's variables. */
  inputs?: { name: string; text: Text }[];
}

/** The result, or the agent whose answer is to be the result. `writes` names the delegate's own variables for it. */
export type DelegateReturn = { writes?: string[] } & (
  { value: string; call?: undefined } | { value?: undefined; call: ChildRequest<string> }
);

/** What a step asks of the world. Each is also the start of its first attempt. */
export type Request<Text = Part[]> =
  | { type: 'SearchRequested'; data: SearchRequest<Text> }
  | { type: 'ModelRequested'; data: ModelRequest<Text> }
  | { type: 'HttpRequested'; data: HttpCall<Text> }
  | { type: 'DelegateCalled'; data: DelegateCall<Text> }
  | { type: 'ExpressionRequested'; data: { expression: string } }
  | { type: 'ChildRequested'; data: ChildRequest<Text> };

export interface ModelReply {
  model: string;
  text: string;
  toolCalls?: { id: string; name: string; arguments: string }[];
  reasoning?: string;
  finishReason: string;
}

export interface Failure {
  code: string;
  message: string;
  /** Whether another attempt may go differently. */
  retryable: boolean;
  retryAfterMs?: number;
}

/** How an attempt ended, before the engine's step and attempt are added. */
export type Outcome =
  | { type: 'SearchCompleted'; facts: { documents: string[] }; data: FoundPassages }
  | { type: 'ModelReplied'; facts: Tokens; data: ModelReply }
  | { type: 'HttpResponded'; facts: { status: number }; data: { body: string } }
  | { type: 'DelegateReturned'; facts?: { transition?: string }; data: DelegateReturn }
  | { type: 'ExpressionEvaluated'; facts?: object; data: { result: string } }
  | { type: 'ChildStarted'; facts: { child: string }; data?: undefined }
  | { type: 'AttemptFailed'; facts?: Partial<Tokens>; data: Failure };

export type OutcomeEvent = Outcome & { actor?: undefined; node: string; step: number; facts: Attempt };

export type ChildEnded = OfStep<
  'ChildEnded',
  {
    facts: Tokens & { child: string; status: EndStatus };
    data: { output: Json; outputVariable: string; sources: Source[]; models: string[]; error?: RunError };
  }
>;

/** What comes from outside the engine. Replay takes these as they were recorded. */
export type Input =
  | RunStarted
  | OutcomeEvent
  | ChildEnded
  | TaskInput
  | HubInput
  | OfStep<'ChildWaiting' | 'ChildResumed', { facts: { child: string }; data?: undefined }>
  | OfStep<'TimerFired', { facts: { timer: number }; data?: undefined }>
  | OfRun<'CancelRequested', { facts?: undefined; data?: undefined }>
  | OfRun<'RunAborted', { facts?: undefined; data: RunError }>;

export interface Completion {
  variables?: { name: string; from: Ref }[];
  reason?: string;
}

export type ChosenBy = 'tool' | 'reply' | 'default';

type Ending<Status> = Tokens & { status: Status; agent?: string; workflow: string; version: number };

/** What the engine works out. Replay works these out again and compares. */
export type Decision =
  | OfStep<'NodeStarted', { facts?: { parentStep?: number; fork?: number; joins?: number }; data?: undefined }>
  /** At a join that waits for more. The step is the fork's. */
  | OfStep<'BranchArrived', { facts?: undefined; data?: undefined }>
  | PeopleDecision
  | HubRequested
  | (Request & { actor?: undefined; node: string; step: number; facts: Attempt })
  | OfStep<'RetryScheduled', { facts: Attempt & { delayMs: number }; data?: undefined }>
  | OfStep<'AttemptStarted', { facts: Attempt; data?: undefined }>
  | OfStep<
      'NodeCompleted',
      { facts?: { to: string[]; transition?: string; chosenBy?: ChosenBy; forked?: true }; data?: Completion }
    >
  | OfStep<'NodeFailed', { facts: { code: string }; data: { message: string } }>
  | OfStep<'NodeCancelled', { facts?: undefined; data?: undefined }>
  | OfStep<'ChildCancelRequested', { facts: { child: string }; data?: undefined }>
  | OfRun<'RunCompleted', { facts: Ending<'completed'>; data?: { output: Ref } }>
  | OfRun<'RunFailed', { facts: Ending<'failed'> & { code: string }; data: RunError }>
  | OfRun<'RunCancelled', { facts: Ending<'cancelled'>; data?: undefined }>;

export type RunEvent = Input | Decision;

/** Writes a request's texts in another form: stored parts as whole strings. */
export function mapTexts<From, To>(request: Request<From>, map: (text: From) => To): Request<To> {
  const { type } = request;
  switch (type) {
    case 'SearchRequested':
      return { type, data: { ...request.data, query: map(request.data.query) } };
    case 'ModelRequested': {
      const messages = request.data.messages.map(({ role, content }) => ({ role, content: map(content) }));
      return { type, data: { ...request.data, messages } };
    }
    case 'HttpRequested':
      return { type, data: { ...request.data, body: map(request.data.body) } };
    case 'DelegateCalled': {
      const inputs = request.data.inputs.map((input) => ({ ...input, text: map(input.text) }));
      return { type, data: { ...request.data, inputs } };
    }
    case 'ExpressionRequested':
      return { type, data: request.data };
    case 'ChildRequested': {
      const inputs = request.data.inputs?.map(({ name, text }) => ({ name, text: map(text) }));
      return { type, data: { ...request.data, inputs } };
    }
  }
}
