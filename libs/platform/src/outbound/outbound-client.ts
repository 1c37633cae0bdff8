import type { IncomingHttpHeaders } from 'node:http';
import { errors, type Dispatcher } from 'undici';
import { LIMITS, messageOf, type Stamped } from '#kernel';
import { assertOutsideTransaction } from '../database/transaction.js';
import type { NetworkSettings } from '../settings/network.js';
import type { AllowedHost } from './address-guard.js';
import { Guard } from './guard.js';
import { OutboundError } from './outbound-error.js';
import { Routes } from './routes.js';
import { WireCall, type LastCheck } from './wire-call.js';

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

function failureOf(error: Error, { origin }: URL): OutboundError {
  if (error instanceof OutboundError) return error;
  return error instanceof errors.ResponseExceededMaxSizeError
    ? new OutboundError('response-too-large', `${origin} sent more than ${LIMITS.responseBytes} bytes`)
    : new OutboundError('connection-failed', `The connection to ${origin} failed: ${messageOf(error)}`);
}

/** Holds the way to end the request that is under way. */
interface Hop {
  stop?: (reason: Error) => void;
}

/** The one door out: every request to an address that a tenant chose goes through here. */
export class OutboundClient {
  /** Behind the same guard, for long answers that are read as they come. It follows no redirect, and its user bounds the time. */
  readonly forStreams: Dispatcher;
  /** Like `forStreams`, but with no guard: for addresses that the operator chose, which are often private. */
  readonly forOperator: Dispatcher;
  private readonly agent: Dispatcher;
  private hostRules: ((of: Stamped) => Promise<HostRule>) | undefined;

  constructor(settings: NetworkSettings & { RUNLEDGER_ALLOWED_HOSTS: readonly AllowedHost[] }) {
    const routes = new Routes(settings);
    const guard = new Guard(settings.RUNLEDGER_ALLOWED_HOSTS, settings.RUNLEDGER_PROXY_RESOLVES);
    this.agent = routes.dispatcher(guard, LIMITS.responseBytes);
    this.forStreams = routes.dispatcher(guard, LIMITS.runBytes);
    this.forOperator = routes.dispatcher(undefined, LIMITS.runBytes);
  }

  /** For the context that keeps the tenants' lists of hosts. */
  takeHostRulesFrom(source: (of: Stamped) => Promise<HostRule>): void {
    this.hostRules = source;
  }

  /** The tenant's list as it is now. It is read apart from a call, so that a failure to read it is not one of the call. */
  hostRuleOf(of: Stamped): Promise<HostRule> {
    if (!this.hostRules) throw new Error("No context keeps the tenants' lists of hosts");
    return this.hostRules(of);
  }

  async request(request: OutboundRequest): Promise<OutboundResponse> {
    assertOutsideTransaction('A network call');
    const { url, timeoutMs, signal } = request;
    signal.throwIfAborted();
    const hop: Hop = {};
    const cancel = (): void => hop.stop?.(new Error('The call was cancelled'));
    const expire = (): void =>
      hop.stop?.(new OutboundError('timeout', `${url.origin} did not answer within ${timeoutMs} ms`));
    const timer = setTimeout(expire, timeoutMs);
    signal.addEventListener('abort', cancel);
    try {
      for (let hops = 0, next = request; hops <= LIMITS.redirects; hops++) {
        const response = await this.send(next, hop);
        const { location } = response.headers;
        if (next.redirect === 'manual' || !REDIRECTS.has(response.status) || typeof location !== 'string')
          return response;
        signal.throwIfAborted();
        next = redirected(next, response.status, location);
      }
      throw new OutboundError('bad-redirect', `${url.origin} redirected more than ${LIMITS.redirects} times`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.destroy(), this.forStreams.destroy(), this.forOperator.destroy()]);
  }

  private send(request: OutboundRequest, hop: Hop): Promise<OutboundResponse> {
    const { url, method, body, wantsBody, onChunk } = request;
    const refusal = request.hostRule?.(url);
    if (refusal) throw new OutboundError('host-not-allowed', refusal);
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let [status, headers]: [number, IncomingHttpHeaders] = [0, {}];
      const finish = (): void => resolve({ url, status, headers, body: Buffer.concat(chunks) });
      const call: WireCall = new WireCall(
        {
          head(...received) {
            [status, headers] = received;
            if (wantsBody?.(status, headers) !== false) return;
            call.drop();
            finish();
          },
          chunk: onChunk ?? ((bytes) => chunks.push(bytes)),
          end: (error) => (error ? reject(failureOf(error, url)) : finish()),
        },
        request.maySend,
      );
      hop.stop = (reason) => {
        reject(reason);
        call.drop();
      };
      const sent = Object.assign({}, request.headers, request.credentials);
      this.agent.dispatch({ origin: url.origin, path: url.pathname + url.search, method, headers: sent, body }, call);
    });
  }
}
