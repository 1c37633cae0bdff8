import OpenAI, { APIError } from 'openai';
import type { Dispatcher } from 'undici';
import { excerpt, redacted } from '#contract/identity';
import { LIMITS, messageOf } from '#kernel';
import { failed } from '../../domain/effects.js';
import type { Message, ModelRequest, Outcome } from '../../domain/events.js';
import type { Attempt } from '../effects/attempt.js';
import { mayPass, retryAfterMs } from '../effects/refusals.js';
import { ReplyGatherer, type Chunk } from './reply-gatherer.js';
import { fetchThrough } from './undici-fetch.js';

/** A reply that keeps coming is cut off after this many times the stall limit. */
const STALLS_PER_REPLY = 30;

// Servers have many words for a whole reply (stop, eos, tool_calls…), so it is the others that are listed.
const CUT_SHORT = /length|max_tokens|content_filter/i;
const BROKEN_OFF = /abort|error|insufficient|cancel|timeout/i;

export interface ChatServerOptions {
  baseUrl: string | undefined;
  apiKey: string | undefined;
  stallMs: number;
  dispatcher: Dispatcher;
}

function outcomeOf(gathered: ReplyGatherer): Outcome {
  const reply = gathered.reply();
  const facts = gathered.tokens;
  if (gathered.length > LIMITS.valueLength) {
    return failed('value-too-large', `The model's reply is longer than ${LIMITS.valueLength} characters`);
  }
  if (!reply)
    return { ...failed('model-stream-cut', "The model's reply ended early, with no finish reason", true), facts };
  const broken = BROKEN_OFF.test(reply.finishReason);
  if (broken || CUT_SHORT.test(reply.finishReason)) {
    return {
      ...failed(
        'model-incomplete',
        `The model's reply is not whole: it stopped for "${excerpt(reply.finishReason)}"`,
        broken,
      ),
      facts,
    };
  }
  return { type: 'ModelReplied', facts, data: reply };
}

function messageParam({
  role,
  content,
  toolCalls,
  toolCallId = '',
  echo,
}: Message<string>): OpenAI.ChatCompletionMessageParam {
  if (role === 'tool') return { role, content, tool_call_id: toolCallId };
  if (role !== 'assistant') return { role, content };
  return {
    ...echo,
    role,
    content,
    tool_calls: toolCalls?.map(({ id, ...call }) => ({ id, type: 'function', function: call })),
  };
}

/** One OpenAI-compatible server, spoken to in Chat Completions. Each call is a single attempt. */
export class ChatServer {
  private readonly client: OpenAI;
  private asksForUsage = true;

  constructor(private readonly options: ChatServerOptions) {
    this.client = new OpenAI({
      baseURL: options.baseUrl,
      // The package insists on a key, and local servers need none.
      apiKey: options.apiKey ?? 'none',
      defaultHeaders: options.apiKey ? undefined : { Authorization: null },
      // Its own retries would not be in the ledger, and its time-out ends with the headers.
      maxRetries: 0,
      timeout: options.stallMs * STALLS_PER_REPLY,
      logLevel: 'off',
      fetch: fetchThrough(options.dispatcher),
    });
  }

  async complete(model: string, request: ModelRequest<string>, attempt: Attempt): Promise<Outcome> {
    const { signal } = attempt;
    const { stallMs } = this.options;
    const call = new AbortController();
    const cancel = (): void => call.abort();
    signal.addEventListener('abort', cancel);
    const stall = setTimeout(() => call.abort(`The model sent nothing for ${stallMs / 1000} seconds`), stallMs);
    const deadline = performance.now() + stallMs * STALLS_PER_REPLY;
    const gathered = new ReplyGatherer(model);
    let outcome: Outcome;
    try {
      for await (const chunk of await this.open(model, request, { ...attempt, signal: call.signal })) {
        gathered.add(chunk);
        attempt.grown?.(gathered.text);
        stall.refresh();
        if (performance.now() > deadline)
          call.abort(`The model did not finish within ${(stallMs * STALLS_PER_REPLY) / 1000} seconds`);
        if (gathered.length > LIMITS.valueLength) break;
      }
      outcome = outcomeOf(gathered);
    } catch (error) {
      // A connection that breaks after the finish reason costs at most the token counts.
      outcome = gathered.reply() ? outcomeOf(gathered) : this.failureOf(error);
    } finally {
      clearTimeout(stall);
      signal.removeEventListener('abort', cancel);
    }
    const reason: unknown = call.signal.reason;
    return typeof reason === 'string' && !gathered.reply() ? failed('model-timeout', reason, true) : outcome;
  }

  private async open(
    model: string,
    { messages, tools }: ModelRequest<string>,
    { idempotencyKey, signal, maySend }: Attempt,
  ): Promise<AsyncIterable<Chunk> | Chunk[]> {
    const body: OpenAI.ChatCompletionCreateParamsStreaming = {
      model,
      messages: messages.map(messageParam),
      tools: tools?.map((tool) => ({ type: 'function', function: tool })),
      stream: true,
      stream_options: this.asksForUsage ? { include_usage: true } : undefined,
    };
    const options = {
      signal,
      headers: { 'Idempotency-Key': idempotencyKey },
      fetchOptions: { opaque: maySend } as object,
    };
    const { data, response } = await this.client.chat.completions.create(body, options).withResponse();
    // Some gateways answer whole although a stream was asked for.
    return response.headers.get('content-type')?.includes('application/json')
      ? [(await response.json()) as Chunk]
      : data;
  }

  private failureOf(error: unknown): Outcome {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const told = excerpt(redacted(messageOf(cause), [this.options.apiKey ?? '']));
    const { status, headers, code, type } = error instanceof APIError ? (error as APIError) : ({} as Partial<APIError>);
    if (status === undefined)
      return failed('model-unreachable', `The model's server broke off or cannot be reached: ${told}`, true);

    const message = `The model's server answered ${told}`;
    if ((status === 400 || status === 422) && /stream_options|include_usage/.test(messageOf(error))) {
      this.asksForUsage = false;
      return failed('model-refused', message, true, 0);
    }
    const retryable = mayPass(status) && code !== 'insufficient_quota' && type !== 'insufficient_quota';
    return failed(
      status === 429 ? 'model-rate-limit' : 'model-refused',
      message,
      retryable,
      retryAfterMs((name) => headers?.get(name)),
    );
  }
}
