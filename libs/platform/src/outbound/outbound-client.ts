import type { IncomingHttpHeaders } from 'node:http';
import { errors, type Dispatcher } from 'undici';
import { LIMITS, messageOf } from '#kernel';
import { assertOutsideTransaction } from '../database/transaction.js';
import type { NetworkSettings } from '../settings/network.js';
import type { AllowedHost } from './address-guard.js';
import { Guard } from './guard.js';
import { withLastCheck, type LastCheck } from './last-check.js';
import { OutboundError } from './outbound-error.js';
import { Routes } from './routes.js';

/** Says why a tenant's own list keeps it from calling an address, if it does. */
export type HostRule = (url: URL) => string | undefined;

export interface OutboundRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  /** Headers for the URL's own origin. They follow no redirect to another. */
  credentials: Record<string, string>;
  body?: string;
  /** Covers everything: look-up, redirects and the whole body. */
  timeoutMs: number;
  signal: AbortSignal;
  maySend?: LastCheck;
  /** From `hostRuleOf`, for an address that a builder or a model chose. It holds for each redirect too. */
  hostRule?: HostRule;
  /** With `manual` a redirect is the response, for a caller who has rules of its own for each hop. */
  redirect?: 'follow' | 'manual';
  /** Asked about each redirect before its host is even looked up. An objection ends the call as `bad-redirect`. */
  objection?: (next: URL) => string | undefined;
  /** Asked once the headers are in. A body that is not wanted is not downloaded, and is given as empty. */
  wantsBody?: (status: number, headers: IncomingHttpHeaders) => boolean;
  /** Takes the body as it comes, and the response's is then empty. For use with `manual` redirects. */
  onChunk?: (chunk: Uint8Array) => void;
}

export interface OutboundResponse {
  /** The one that gave it, after any redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Uint8Array;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

function redirected(request: OutboundRequest, status: number, location: string): OutboundRequest {
  const url = URL.parse(location, request.url.href);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new OutboundError('bad-redirect', `${request.url.origin} redirected to an address that is not HTTP`);
  }
  const reason = request.objection?.(url);
  if (reason) throw new OutboundError('bad-redirect', `${request.url.origin} answered with a redirect ${reason}`);
  const next = { ...request, url, credentials: url.origin === request.url.origin ? request.credentials : {} };
  if (status !== 303 && (status > 303 || request.method !== 'POST')) return next;
  const { 'content-type': _dropped, ...headers } = request.headers;
  return { ...next, method: 'GET', headers, body: undefined };
}

/** The one door out: every request to an address that a tenant chose goes through here. */
export class OutboundClient {
  /** Behind the same guard, for long answers that are read as they come. It follows no redirect, and its user bounds the time. */
  readonly forStreams: Dispatcher;
  /** Like `forStreams`, but with no guard: for addresses that the operator chose, which are often private. */
  readonly forOperator: Dispatcher;
  private readonly agent: Dispatcher;
  private hostRules: ((tenant: string) => Promise<HostRule>) | undefined;

  constructor(settings: NetworkSettings & { RUNLEDGER_ALLOWED_HOSTS: readonly AllowedHost[] }) {
    const routes = new Routes(settings);
    const guard = new Guard(settings.RUNLEDGER_ALLOWED_HOSTS, settings.RUNLEDGER_PROXY_RESOLVES);
    this.agent = withLastCheck(routes.dispatcher(guard, LIMITS.responseBytes));
    this.forStreams = withLastCheck(routes.dispatcher(guard, LIMITS.runBytes));
    this.forOperator = withLastCheck(routes.dispatcher(undefined, LIMITS.runBytes));
  }

  /** For the context that keeps the tenants' lists of hosts. */
  takeHostRulesFrom(source: (tenant: string) => Promise<HostRule>): void {
    this.hostRules = source;
  }

  /** The tenant's list as it is now. It is read apart from a call, so that a failure to read it is not one of the call. */
  hostRuleOf(tenant: string): Promise<HostRule> {
    if (!this.hostRules) throw new Error("No context keeps the tenants' lists of hosts");
    return this.hostRules(tenant);
  }

  request(request: OutboundRequest): Promise<OutboundResponse> {
    assertOutsideTransaction('A network call');
    const { url, timeoutMs, signal } = request;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const call = new AbortController();
      // Rejects here, because undici notices an abort only once it has a connection.
      const stop = (reason: Error): void => {
        reject(reason);
        call.abort(reason);
      };
      const cancel = (): void => stop(new Error('The call was cancelled'));
      const expire = (): void =>
        stop(new OutboundError('timeout', `${url.origin} did not answer within ${timeoutMs} ms`));
      const timer = setTimeout(expire, timeoutMs);
      signal.addEventListener('abort', cancel);
      this.follow({ ...request, signal: call.signal })
        .then(resolve, reject)
        .finally(() => {
          clearTimeout(timer);
          signal.removeEventListener('abort', cancel);
        });
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.destroy(), this.forStreams.destroy(), this.forOperator.destroy()]);
  }

  private async follow(first: OutboundRequest): Promise<OutboundResponse> {
    let request = first;
    for (let hops = 0; hops <= LIMITS.redirects; hops++) {
      const refusal = request.hostRule?.(request.url);
      if (refusal) throw new OutboundError('host-not-allowed', refusal);
      const response = await this.send(request);
      if (request.redirect === 'manual') return response;
      const { location } = response.headers;
      if (!REDIRECTS.has(response.status) || typeof location !== 'string') return response;
      request = redirected(request, response.status, location);
    }
    throw new OutboundError('bad-redirect', `${first.url.origin} redirected more than ${LIMITS.redirects} times`);
  }

  private async send(request: OutboundRequest): Promise<OutboundResponse> {
    const { url, method, headers, credentials, body, signal, maySend: opaque } = request;
    const target = { origin: url.origin, path: url.pathname + url.search, method, opaque };
    try {
      const response = await this.agent.request({ ...target, headers: { ...headers, ...credentials }, body, signal });
      const head = { url, status: response.statusCode, headers: response.headers };
      const isWanted = request.wantsBody?.(head.status, head.headers) ?? true;
      if (isWanted && !request.onChunk) return { ...head, body: await response.body.bytes() };
      if (isWanted) for await (const chunk of response.body) request.onChunk?.(chunk as Uint8Array);
      // Destroying it raises an error that says no more than that.
      response.body.on('error', () => undefined).destroy();
      return { ...head, body: new Uint8Array() };
    } catch (error) {
      if (error instanceof OutboundError) throw error;
      if (error instanceof errors.ResponseExceededMaxSizeError) {
        throw new OutboundError('response-too-large', `${url.origin} sent more than ${LIMITS.responseBytes} bytes`);
      }
      throw new OutboundError('connection-failed', `The connection to ${url.origin} failed: ${messageOf(error)}`);
    }
  }
}
