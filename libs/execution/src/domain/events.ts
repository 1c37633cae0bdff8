// The events of a run. These shapes are stored for ever: add to them, and never change what one means.
import type { HubAddress } from '#contract/identity';
import type { FoundPassages } from '#contract/retrieval';
import type { Json, JsonObject } from '#kernel';
import type { Image, RunError, Source, Usage } from '../contract/index.js';
import type { HubInput, HubRequested } from './hub/events.js';
import type { ModelReply, ModelRequest, ToolDefinition, TurnRef } from './model-request.js';
import type { Borrowed, ForkTerms, RunRetried, VariablesChanged } from './origins/events.js';
import type { PeopleDecision, TaskInput } from './people/events.js';
import type { Part, Ref } from './text.js';
import type { Stored } from './values.js';

export type * from './model-request.js';

/** `facts` go into the header and outlive erasure, so they hold no content. `data` is the payload. */
type OfRun<Type, Rest = unknown> = { type: Type; actor?: string; node?: undefined; step?: undefined } & Rest;
type OfStep<Type, Rest = unknown> = { type: Type; actor?: undefined; node: string; step: number } & Rest;

type Attempt = Record<'attempt', number>;
type Tokens = Record<keyof Usage, number | null>;
/** The model as the workflow names it. */
type Billed = Partial<Record<'model', string>>;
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
      /** 0 in a test run, whose plan is found by its digest. */
      version: number;
      planDigest: string;
      revision: number;
      parent?: string;
      /** The Agent node, in the parent, that waits for this run. */
      parentNode?: string;
      parentRunStep?: number;
      /** Of a run that another set off: the first of them all, and how far below that it is. */
      root?: string;
      depth?: number;
      /** The chat of which it is a turn. */
      chat?: string;
      /** It was started by the hub route. */
      via?: 'hub';
      /** The trigger that started it, so the user did not. A retry keeps these. */
      trigger?: string;
      /** Of a cron trigger: the time for which it runs. */
      occurrence?: string;
      /** The run from which it was forked. A retry of a fork keeps this. */
      forkOf?: string;
      forkNode?: string;
      /** Of a fork: the chat whose history its origin saw. It is no turn of that chat. */
      recalls?: string;
      /** The failed run that it goes on from. */
      retryOf?: string;
      /** Of a retry: the first run of the line, whose idempotency keys it sends. */
      keysOf?: string;
    };
    data: {
      user: string;
      input: JsonObject;
      /** Of an agent with several input variables: the one that holds the user's message. */
      messageVariable?: string;
      /** What the caller says was said before. Model nodes see it as they would a chat's history. */
      history?: { role: 'user' | 'assistant'; content: string }[];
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
      fork?: ForkTerms;
    };
  }
>;

export interface RetryPolicy {
  attempts: number;
  delay: number;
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
  /** In place of a node's five. */
  limit?: number;
}

export interface McpServer {
  url: string;
  credential?: string;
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
  | { type: 'McpToolsRequested'; data: McpServer & { only?: string[] } }
  | { type: 'McpToolCalled'; data: McpServer & { tool: string; arguments: Text } }
  | { type: 'ImageRequested'; data: { description: Text } }
  | { type: 'HistoryRequested'; data: { chat: string } }
  | { type: 'ChildRequested'; data: ChildRequest<Text> };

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
  | { type: 'ModelReplied'; facts: Tokens & Billed & { images?: string[] }; data: ModelReply }
  | { type: 'HttpResponded'; facts: { status: number }; data: { body: string } }
  | { type: 'DelegateReturned'; facts?: { transition?: string }; data: DelegateReturn }
  | { type: 'ExpressionEvaluated'; facts?: object; data: { result: string } }
  | { type: 'McpToolsListed'; facts?: object; data: { tools: ToolDefinition[] } }
  | { type: 'McpToolReturned'; facts?: object; data: { text: string } }
  | {
      type: 'ImageGenerated';
      facts: Tokens & Billed & { image: string };
      data: Omit<Image, 'id' | 'url'> & { model: string };
    }
  | { type: 'HistoryLoaded'; facts: { runs: string[] }; data: { turns: TurnRef[] } }
  /** In place of the history: the run must first become a turn of that chat. */
  | { type: 'TurnQueued'; facts: { chat: string }; data?: undefined }
  /** `inputs` names the variables that the child took. */
  | { type: 'ChildStarted'; facts: { child: string; inputs?: string[] }; data?: undefined }
  | { type: 'AttemptFailed'; facts?: Partial<Tokens> & Billed; data: Failure };

export type OutcomeEvent = Outcome & { actor?: undefined; node: string; step: number; facts: Attempt & Borrowed };

export type ChildEnded = OfStep<
  'ChildEnded',
  {
    /** `askedPeople`: a person may have decided something in it, or in a run below it. */
    facts: Tokens & Borrowed & { child: string; status: EndStatus; documents?: string[]; askedPeople?: true };
    data: {
      output: Json;
      outputVariable: string;
      sources: Source[];
      models: string[];
      images?: Image[];
      recalled?: string[];
      error?: RunError;
    };
  }
>;

/** What comes from outside the engine. Replay takes these as they were recorded. */
export type Input =
  | RunStarted
  | OutcomeEvent
  | ChildEnded
  | TaskInput
  | HubInput
  | VariablesChanged
  | RunRetried
  | OfStep<'ChildWaiting' | 'ChildResumed', { facts: { child: string }; data?: undefined }>
  | OfStep<'TimerFired', { facts: { timer: number }; data?: undefined }>
  | OfRun<'TurnBegan', { facts: { chat: string; turn: number }; data?: undefined }>
  | OfRun<'CancelRequested', { facts?: undefined; data?: undefined }>
  | OfRun<'RunAborted', { facts?: undefined; data: RunError }>;

export interface Completion {
  variables?: { name: string; from: Ref }[];
  reason?: string;
  /** What later nodes can refer to, or a tool's result. */
  output?: Stored;
}

export type ChosenBy = 'tool' | 'reply' | 'default';

type Ending<Status> = Tokens & { status: Status; agent?: string; workflow: string; version: number };

/** What the engine works out. Replay works these out again and compares. */
export type Decision =
  | OfStep<
      'NodeStarted',
      {
        /** A tool's step has its agent's as its parent, and `call` is its place in the model's reply. */
        facts?: { parentStep?: number; call?: number; fork?: number; joins?: number };
        /** Its params with the references looked up, or why they could not be. */
        data?: { tool?: string; arguments?: Stored; fault?: { code: string; message: string } };
      }
    >
  /** At a node that waits for more. The step is that of the fork, trigger or group that they are in. */
  | OfStep<'BranchArrived', { facts?: undefined; data?: undefined }>
  | OfStep<'NodeSkipped', { facts: { skips: string[] }; data?: undefined }>
  | OfStep<'ToolRefused', { facts: { call: number }; data: { tool: string; message: string } }>
  | OfStep<'ConversationShortened', { facts: { messages: number; summary: boolean }; data?: undefined }>
  | PeopleDecision
  | HubRequested
  | (Request & { actor?: undefined; node: string; step: number; facts: Attempt })
  | OfStep<'RetryScheduled', { facts: Attempt & { delayMs: number }; data?: undefined }>
  | OfStep<'AttemptStarted', { facts: Attempt; data?: undefined }>
  | OfStep<
      'NodeCompleted',
      {
        facts?: { to: string[]; skips?: string[]; transition?: string; chosenBy?: ChosenBy; forked?: true };
        data?: Completion;
      }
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
      const messages = request.data.messages.map((message) => ({ ...message, content: map(message.content) }));
      return { type, data: { ...request.data, messages } };
    }
    case 'HttpRequested':
      return { type, data: { ...request.data, body: map(request.data.body) } };
    case 'DelegateCalled': {
      const inputs = request.data.inputs.map((input) => ({ ...input, text: map(input.text) }));
      return { type, data: { ...request.data, inputs } };
    }
    case 'McpToolCalled':
      return { type, data: { ...request.data, arguments: map(request.data.arguments) } };
    case 'ImageRequested':
      return { type, data: { description: map(request.data.description) } };
    case 'ExpressionRequested':
    case 'McpToolsRequested':
    case 'HistoryRequested':
      return { type, data: request.data } as Request<To>;
    case 'ChildRequested': {
      const inputs = request.data.inputs?.map(({ name, text }) => ({ name, text: map(text) }));
      return { type, data: { ...request.data, inputs } };
    }
  }
}
