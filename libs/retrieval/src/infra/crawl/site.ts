import type { IncomingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { LIMITS, mayPass, messageOf } from '#kernel';
import { OutboundError, type OutboundClient, type OutboundResponse } from '#platform';
import { addressOf } from '../../domain/crawl/addresses.js';
import { retryAfterMs } from '../../domain/crawl/patience.js';
import { failure, type Failure } from '../../domain/crawl/visit.js';

const TIMEOUT_MS = 30_000;
const HEADERS = { 'user-agent': 'Runledger', accept: 'text/html, */*;q=0.8', 'accept-encoding': 'gzip' };
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export type Reply =
  | { is: 'body'; headers: IncomingHttpHeaders; body: Uint8Array }
  | { is: 'redirect'; to: string; permanent: boolean }
  /** A 4xx that another try would not change. */
  | { is: 'refusal'; status: number }
  | Failure;

/** Of a header that a server may have sent twice. */
export const lastValue = (header: string | string[] | undefined): string | undefined => [header].flat().at(-1);

export const answered = (status: number): Failure => failure('http-status', `The site answered ${status}`);

export async function gunzipped(bytes: Uint8Array): Promise<Uint8Array | Failure> {
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: LIMITS.responseBytes });
  } catch (error) {
    return error instanceof RangeError
      ? failure('response-too-large', `Unpacked, it has more than ${LIMITS.responseBytes} bytes`)
      : failure('unreadable', `Its gzip is damaged: ${messageOf(error)}`);
  }
}

async function replyOf(address: string, { status, headers, body }: OutboundResponse): Promise<Reply> {
  if (REDIRECTS.has(status)) {
    // Headers arrive as Latin-1, and servers write addresses in UTF-8.
    const location = Buffer.from(lastValue(headers.location) ?? '', 'latin1').toString();
    const to = location && addressOf(location, address);
    return to
      ? { is: 'redirect', to, permanent: status === 301 || status === 308 }
      : failure('bad-redirect', 'It redirects to no web address');
  }
  if (mayPass(status)) {
    const asked = retryAfterMs(lastValue(headers['retry-after']), Date.now());
    return { ...answered(status), passing: true, retryAfterMs: asked };
  }
  if (status >= 400) return { is: 'refusal', status };
  if (status >= 300) return answered(status);
  const encoding = lastValue(headers['content-encoding'])?.toLowerCase() ?? 'identity';
  if (encoding === 'identity' || body.length === 0) return { is: 'body', headers, body };
  if (encoding !== 'gzip') return failure('unreadable', `It came in the encoding "${encoding}", and we asked for gzip`);
  const plain = await gunzipped(body);
  return plain instanceof Uint8Array ? { is: 'body', headers, body: plain } : plain;
}

/** One crawl's way to its site. It follows no redirect: each hop must pass the crawl's rules. */
export class Site {
  constructor(
    private readonly outbound: OutboundClient,
    private readonly lease: { tenant: string; signal: AbortSignal; holds: () => boolean },
  ) {}

  async get(address: string, wants: (headers: IncomingHttpHeaders) => boolean = () => true): Promise<Reply> {
    const { tenant, signal, holds } = this.lease;
    try {
      const response = await this.outbound.request({
        url: new URL(address),
        method: 'GET',
        headers: HEADERS,
        credentials: {},
        timeoutMs: TIMEOUT_MS,
        redirect: 'manual',
        wantsBody: (status, headers) => status < 300 && wants(headers),
        signal,
        maySend: holds,
        hostRule: await this.outbound.hostRuleOf({ tenant }),
      });
      return await replyOf(address, response);
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
      const passing = error.code === 'timeout' || error.code === 'connection-failed';
      return { ...failure(error.code, error.message), passing };
    }
  }
}
