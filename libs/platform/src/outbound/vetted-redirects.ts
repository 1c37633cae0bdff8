import type { IncomingHttpHeaders } from 'node:http';
import { OutboundError, type OutboundClient, type OutboundRequest, type OutboundResponse } from './outbound-client.js';

/**
 * Makes a request, and puts each redirect to `objection` before its host is even looked up. An objection ends the call as
 * `bad-redirect`. The response's `url` is the one that gave it.
 */
export async function requestVetted(
  client: OutboundClient,
  request: OutboundRequest,
  objection: (next: URL) => string | undefined,
): Promise<OutboundResponse & { url: URL }> {
  const refusal = new AbortController();
  let { url } = request;
  const vet = (status: number, { location }: IncomingHttpHeaders): boolean => {
    const next = status >= 300 && status < 400 && typeof location === 'string' && URL.parse(location, url.href);
    if (!next) return true;
    const reason = objection(next);
    if (reason) refusal.abort(new OutboundError('bad-redirect', `${url.origin} answered with a redirect ${reason}`));
    refusal.signal.throwIfAborted();
    url = next;
    return true;
  };
  try {
    const signal = AbortSignal.any([request.signal, refusal.signal]);
    const response = await client.request({ ...request, signal, wantsBody: vet });
    return { ...response, url };
  } catch (error) {
    throw refusal.signal.aborted ? refusal.signal.reason : error;
  }
}
