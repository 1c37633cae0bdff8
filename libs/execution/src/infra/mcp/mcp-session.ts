// One session with an MCP server, for one attempt. No session outlives it, so any process can make the next.
import { setMaxListeners } from 'node:events';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { McpError, type ClientRequest } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import { OutboundError, type HostRule, type OutboundClient } from '#platform';
import type { Attempt } from '../effects/attempt.js';
import { McpFailure } from './mcp-answers.js';
import { boundedFetch } from './mcp-fetch.js';

const FAREWELL_MS = 5000;

export interface McpTarget {
  url: URL;
  credentials: Record<string, string>;
  timeoutMs: number;
  hostRule: HostRule;
}

export type Ask = <S extends z.ZodType>(request: ClientRequest, result: S) => Promise<z.output<S>>;

/** The parsers' own words are left out: they quote part of the answer, which may be part of a secret. */
function failureOf(error: unknown, origin: string): Error {
  if (error instanceof OutboundError || error instanceof McpFailure) return error;
  if (error instanceof McpError) return new McpFailure('mcp-error', `${origin} answered with an error`, error.message);
  if (error instanceof StreamableHTTPError && (error.code ?? 0) > 0) {
    const body = error.message.replace(/^Streamable HTTP error: (Error POSTing to endpoint: )?/, '');
    return new McpFailure('http-status', `${origin} answered with status ${String(error.code)}`, body);
  }
  const isPlain = error instanceof StreamableHTTPError || (error instanceof Error && error.name === 'Error');
  return new McpFailure('unreadable-response', `${origin} did not answer as MCP asks`, isPlain ? error.message : '');
}

export class McpSession {
  private readonly client = new Client({ name: 'Runledger', version: '1' });
  private readonly transport: StreamableHTTPClientTransport;
  private readonly send: ReturnType<typeof boundedFetch>;
  /** Aborts with the first thing that goes wrong. */
  private readonly trouble = new AbortController();
  private readonly closed = new AbortController();
  private readonly answered = new Set<unknown>();
  private readonly notices: Promise<unknown>[] = [];
  private isResumable = false;

  constructor(
    outbound: OutboundClient,
    private readonly target: McpTarget,
    private readonly attempt: Attempt,
  ) {
    // A server may leave each response open, and the number of requests has a limit of its own.
    setMaxListeners(0, this.closed.signal);
    this.send = boundedFetch(outbound, target.url.origin);
    this.transport = new StreamableHTTPClientTransport(target.url, { fetch: (url, init) => this.fetch(url, init) });
    this.transport.onmessage = (message) => {
      if (!('method' in message)) this.answered.add(message.id);
    };
    // The SDK only reports a broken stream, and would wait for its answer until the time is up.
    this.transport.onerror = (error) => this.trouble.abort(error);
  }

  /** Throws an `OutboundError` or an `McpFailure`, unless the attempt is cancelled. */
  async run<T>(work: (ask: Ask) => Promise<T>): Promise<T> {
    const { url, timeoutMs } = this.target;
    const { signal } = this.attempt;
    signal.throwIfAborted();
    const cancel = (): void => this.trouble.abort(new Error('The call was cancelled'));
    const expire = (): void =>
      this.trouble.abort(new OutboundError('timeout', `${url.origin} did not answer within ${timeoutMs} ms`));
    const timer = setTimeout(expire, timeoutMs);
    signal.addEventListener('abort', cancel);
    const troubled = new Promise<never>((_resolve, reject) =>
      this.trouble.signal.addEventListener('abort', () => reject(this.trouble.signal.reason as Error)),
    );
    try {
      await Promise.race([troubled, this.client.connect(this.transport, this.options())]);
      return await Promise.race([troubled, work((request, result) => this.ask(request, result))]);
    } catch (error) {
      signal.throwIfAborted();
      throw failureOf(this.trouble.signal.reason ?? error, url.origin);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
      // The run does not wait for the farewell.
      void this.close();
    }
  }

  private options(): RequestOptions {
    this.isResumable = false;
    return { timeout: this.target.timeoutMs + FAREWELL_MS, onresumptiontoken: () => (this.isResumable = true) };
  }

  /** The SDK tells the server when a request's signal aborts, also after its answer. So each has its own. */
  private async ask<S extends z.ZodType>(request: ClientRequest, result: S): Promise<z.output<S>> {
    const own = new AbortController();
    const stop = (): void => own.abort('The caller no longer waits');
    this.trouble.signal.throwIfAborted();
    this.trouble.signal.addEventListener('abort', stop);
    try {
      return await this.client.request(request, result, { ...this.options(), signal: own.signal });
    } finally {
      this.trouble.signal.removeEventListener('abort', stop);
    }
  }

  private async fetch(address: string | URL, { method = 'GET', headers: given, body }: RequestInit = {}) {
    const [url, headers] = [new URL(address), Object.fromEntries(new Headers(given))];
    // The SDK would also listen for what the server says unasked, which nothing here uses.
    if (method === 'GET' && !headers['last-event-id']) return new Response(null, { status: 405 });
    const text = typeof body === 'string' ? body : undefined;
    const message = JSON.parse(text ?? '{}') as { id?: unknown; method?: string };
    const isFarewell = method === 'DELETE' || message.method === 'notifications/cancelled';
    const { origin } = this.target.url;
    const { response, done } = this.send({
      url,
      method,
      headers: {
        ...headers,
        ...this.attempt.headers,
        'user-agent': 'Runledger',
        'accept-encoding': 'identity',
        // A gateway that honours the key would answer the call with its reply to the greeting.
        ...(message.method === 'tools/call' && { 'idempotency-key': this.attempt.idempotencyKey }),
      },
      credentials: url.origin === origin ? this.target.credentials : {},
      body: text,
      hostRule: this.target.hostRule,
      timeoutMs: this.target.timeoutMs + FAREWELL_MS,
      signal: this.closed.signal,
      maySend: isFarewell ? undefined : this.attempt.maySend,
    });
    if (isFarewell) this.notices.push(done.catch(() => undefined));
    const watch = async (): Promise<void> => {
      await done;
      const { ok } = await response;
      // By then the SDK has read all that came.
      await nextTurn();
      if (ok && message.method && 'id' in message && !this.answered.has(message.id) && !this.isResumable)
        throw new McpFailure('unreadable-response', `${origin} ended its response without an answer`);
    };
    watch().catch((error: unknown) => this.trouble.abort(error));
    return response;
  }

  private async close(): Promise<void> {
    const farewell = async (): Promise<void> => {
      await nextTurn();
      await Promise.all(this.notices);
      await this.transport.terminateSession();
    };
    const patience = delay(FAREWELL_MS, undefined, { ref: false, signal: this.closed.signal });
    // A server that does not hear of the end forgets the session by itself.
    await Promise.race([farewell(), patience]).catch(() => undefined);
    this.closed.abort();
    await this.client.close();
  }
}
