// One attempt at a reply from an OpenAI-compatible server, in either API.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { excerpt, isOpenAi, type ModelApi } from '#contract/identity';
import { PLAN_TOOL } from '#contract/workflows';
import { LIMITS } from '#kernel';
import { WINDOW_EXCEEDED } from '../../domain/agents/shortening.js';
import { failed } from '../../domain/effects.js';
import type { ModelReply, ModelRequest } from '../../domain/events.js';
import { DECISION_TOOL } from '../../domain/nodes/ai-decision.js';
import { valueAt } from '../../domain/text.js';
import { chatCompletions } from './chat-completions.js';
import type { Asking, Feature, Gatherer, Tokens } from './dialect.js';
import { exchange, type Endpoint, type Sending } from './exchange.js';
import { failureOf, refusedFeature, type Failed } from './faults.js';
import { screened, withoutKey } from './key-screen.js';
import { responses } from './responses.js';
import { fitterOf, SchemaError } from './structure.js';

export interface ModelServer extends Endpoint {
  /** Changes with its settings. */
  id: string;
  api: ModelApi;
  contextWindow: number | undefined;
  maxTokens: number | undefined;
  imageModel: string | undefined;
  stallMs: number;
}

export interface Replied {
  type: 'ModelReplied';
  facts: Tokens;
  data: ModelReply;
  pictures: readonly string[];
}

type Request = ModelRequest<string>;

const DIALECTS = { 'chat-completions': chatCompletions, responses };

// Servers have many words for a whole reply (stop, eos, tool_calls…), so it is the others that are listed.
const CUT_SHORT = /length|max_(output_)?tokens|content_filter|incomplete|context_window/i;
const BROKEN_OFF = /abort|error|insufficient|cancel|timeout|failed|in_progress|queued/i;

/** English has about four. Code, numbers and other scripts have fewer, and a guess that is too low loses text unseen. */
const BYTES_PER_TOKEN = 3;

/** What servers have refused lately. Each tenant learns for itself, since its requests shape the refusals. */
const refusals = new LRUCache<string, true>({ max: 10_000, ttl: 60 * 60 * 1000 });

export function estimatedTokens({ messages, tools }: Request): number {
  const sent = JSON.stringify([messages.map(({ echo: _opaque, ...message }) => message), tools]);
  return Math.ceil(Buffer.byteLength(sent) / BYTES_PER_TOKEN);
}

function overflow({ contextWindow, maxTokens = 0 }: ModelServer, request: Request): Failed | undefined {
  if (!contextWindow) return undefined;
  const tokens = estimatedTokens(request);
  if (tokens + maxTokens <= contextWindow) return undefined;
  const size = `about ${tokens} tokens${maxTokens ? `, with ${maxTokens} for the reply,` : ''}`;
  return failed(WINDOW_EXCEEDED, `A request of ${size} does not fit the model's window of ${contextWindow}`);
}

/** A decision can be given in words, and a plan done without. Other tools are the work itself. */
const canDoWithoutTools = ({ tools = [] }: Request): boolean =>
  tools.every(({ name }) => name === DECISION_TOOL || name === PLAN_TOOL);

function inWords({ messages, tools }: Request): Request['messages'] {
  const tool = tools?.find(({ name }) => name === DECISION_TOOL);
  const choices = tool && valueAt(tool.parameters, ['properties', 'transitionName', 'enum']);
  const last = messages.at(-1);
  if (!Array.isArray(choices) || !last) return messages;
  return messages.with(-1, {
    ...last,
    content: `${last.content}\n\nAnswer with one of these names only: ${(choices as string[]).join(', ')}`,
  });
}

function featuresOf({ api }: ModelServer, { messages, tools, schema, maxTokens, refuses }: Asking): Feature[] {
  const isChat = api === 'chat-completions';
  const used: [Feature, unknown][] = [
    ['usage', isChat],
    ['max_tokens', isChat && maxTokens],
    ['encrypted-reasoning', !isChat && tools],
    ['schema', schema],
    ['echo', isChat && messages.some(({ echo }) => echo)],
    ['tools', tools],
  ];
  return used.flatMap(([feature, isUsed]) => (isUsed && !refuses(feature) ? [feature] : []));
}

function flawOf(server: ModelServer, reply: ModelReply, tokens: Tokens): Failed | undefined {
  const { api, contextWindow = Infinity, maxTokens = Infinity } = server;
  const [input, output] = [tokens.inputTokens ?? 0, tokens.outputTokens ?? 0];
  // llama.cpp calls a response completed although it stopped at the limit.
  const finishReason = api === 'responses' && output >= maxTokens ? 'max_output_tokens' : reply.finishReason;
  const [cut, broken] = [CUT_SHORT.test(finishReason), BROKEN_OFF.test(finishReason)];
  if (input >= contextWindow || (cut && input + output >= contextWindow) || finishReason.includes('context_window'))
    return failed(WINDOW_EXCEEDED, "The request and its reply filled the model's window");
  if (!cut && !broken) return undefined;
  return failed(
    'model-incomplete',
    `The model's reply is not whole: it stopped for "${excerpt(finishReason)}"`,
    broken,
  );
}

function outcomeOf(server: ModelServer, gathered: Gatherer): Replied | Failed {
  const { tokens: facts, pictures } = gathered;
  if (gathered.length === Infinity)
    return failed('value-too-large', `The model's reply has more than ${LIMITS.replyCalls} tool calls`);
  if (gathered.length > LIMITS.valueLength)
    return failed('value-too-large', `The model's reply is longer than ${LIMITS.valueLength} characters`);
  const reply = gathered.reply();
  if (!reply)
    return { ...failed('model-stream-cut', "The model's reply ended early, with no finish reason", true), facts };
  const data = withoutKey(reply, server.apiKey);
  const flaw = flawOf(server, data, facts);
  return flaw ? { ...flaw, facts } : { type: 'ModelReplied', facts, data, pictures };
}

async function ask(server: ModelServer, model: string, request: Request, sending: Sending): Promise<Replied | Failed> {
  const { apiKey, maxTokens, stallMs } = server;
  const keyOf = (feature: Feature): string => {
    // A server that refuses one schema may take another.
    const which = feature === 'schema' ? createHash('sha256').update(JSON.stringify(request.schema)).digest('hex') : '';
    return `${sending.tenant} ${server.id} ${feature}${which} ${model}`;
  };
  const refuses = (feature: Feature): boolean =>
    (feature === 'max_tokens' && isOpenAi(server.baseUrl)) || (refusals.size > 0 && refusals.has(keyOf(feature)));
  const noSchema = request.schema !== undefined && refuses('schema');
  const noTools = request.tools !== undefined && canDoWithoutTools(request) && refuses('tools');
  const asking: Asking = {
    model,
    messages: noTools ? inWords(request) : request.messages,
    // With both, some servers make no calls. The engine takes none from a request with a schema.
    tools: noTools || request.schema ? undefined : request.tools,
    schema: noSchema ? undefined : request.schema,
    maxTokens,
    refuses: (feature) => feature !== 'tools' && refuses(feature),
  };

  const dialect = DIALECTS[server.api];
  const gathered = dialect.gatherer(model);
  const show = sending.grown && screened(apiKey, sending.grown);
  const take = (event: object): boolean => {
    const piece = gathered.add(event);
    if (piece) show?.(piece);
    return gathered.length <= LIMITS.valueLength;
  };
  const fault = await exchange(server, { path: dialect.path, body: dialect.body(asking), stallMs, take }, sending);

  // A connection that breaks after the finish reason costs at most the token counts.
  if (!fault || gathered.reply()) {
    const outcome = outcomeOf(server, gathered);
    if (outcome.type === 'ModelReplied' && (noTools || noSchema)) outcome.data.leftOut = noTools ? 'tools' : 'schema';
    return outcome;
  }
  const failure = failureOf(fault, apiKey);
  const feature = refusedFeature(fault, featuresOf(server, asking));
  if (!feature) return failure;
  if (feature === 'tools' && !canDoWithoutTools(request))
    return failed(
      'model-no-tools',
      `The model "${model}" takes no tools, and this step needs them. ${failure.data.message}`,
    );
  refusals.set(keyOf(feature), true);
  return failed('model-refused', failure.data.message, true, 0);
}

export async function callModel(
  server: ModelServer,
  model: string,
  request: Request,
  sending: Sending,
): Promise<Replied | Failed> {
  try {
    const fit = request.schema && (await fitterOf(request.schema));
    const outcome = overflow(server, request) ?? (await ask(server, model, request, sending));
    return fit && outcome.type === 'ModelReplied'
      ? { ...outcome, data: { ...outcome.data, ...fit(outcome.data.text) } }
      : outcome;
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return failed('invalid-schema', `"response_format" is not a usable JSON Schema: ${error.message}`);
  }
}
