// One request to a model server. The openai package is not used: it adds headers from the environment to any address,
// loses errors that are not in OpenAI's shape, and its time-out ends with the headers.
import type { IncomingHttpHeaders } from 'node:http';
import { createParser } from 'eventsource-parser';
import { errors, type Dispatcher } from 'undici';
import { isObject, LIMITS, messageOf } from '#kernel';
import type { Attempt } from '../effects/attempt.js';

/** A reply that keeps coming is cut off after this many times the stall limit. */
const STALLS_PER_REPLY = 30;
const REFUSAL_LENGTH = 64 * 1024;

export interface Endpoint {
  baseUrl: string;
  apiKey: string | undefined;
  dispatcher: Dispatcher;
}

export type Sending = Pick<Attempt, 'tenant' | 'idempotencyKey' | 'signal' | 'maySend' | 'grown'>;

/** What the server said in place of a reply. An error within a stream has no status. */
export interface Refusal {
  is: 'refusal';
  status?: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

export type Fault = Refusal | { is: 'fault'; code: string; message: string; retryable: boolean };

export interface Exchange {
  path: string;
  body: object;
  stallMs: number;
  /** Takes each event of the stream, or the whole reply. False ends the exchange. */
  take: (event: object) => boolean;
}

const fault = (code: string, message: string, retryable: boolean): Fault => ({ is: 'fault', code, message, retryable });

function faultOf(error: unknown): Fault {
  if (isObject(error) && error.code === 'address-refused') return fault(error.code, messageOf(error), false);
  if (error instanceof errors.ResponseExceededMaxSizeError)
    return fault('response-too-large', `The model's server sent more than ${LIMITS.runBytes} bytes`, false);
  return fault('model-unreachable', `The model's server broke off or cannot be reached: ${messageOf(error)}`, true);
}

async function read(
  { statusCode: status, headers, body }: Dispatcher.ResponseData<unknown>,
  take: Exchange['take'],
  alive: () => void,
): Promise<Fault | undefined> {
  const ending: { fault?: Fault; done?: true } = {};
  const handle = (data: string): void => {
    if (ending.done || !data || data === '[DONE]') return;
    try {
      const event: unknown = JSON.parse(data);
      if (!isObject(event)) throw new TypeError('Not an object');
      const error = event.type === 'error' || event.object === 'error' || event.error;
      if (error || (isObject(event.response) && event.response.error)) ending.fault = { is: 'refusal', body: data };
      else if (take(event)) return;
    } catch {
      // The parser's own words quote a piece of the text, which may be a piece of the key.
      ending.fault = fault('model-malformed', "The server's answer is not that of an OpenAI-compatible API", true);
    }
    ending.done = true;
  };

  // Some gateways answer whole although a stream was asked for.
  const isWhole = status >= 300 || /application\/json|text\/html/.test(String(headers['content-type']));
  const parser = createParser({ onEvent: ({ data }) => handle(data) });
  let whole = '';
  const decoder = new TextDecoder();
  for await (const bytes of body as AsyncIterable<Uint8Array>) {
    const text = decoder.decode(bytes, { stream: true });
    alive();
    if (isWhole) whole += text;
    else parser.feed(text);
    if (ending.done ?? (status >= 300 && whole.length > REFUSAL_LENGTH)) break;
  }
  if (status >= 300) return { is: 'refusal', status, headers, body: whole };
  if (isWhole) handle(whole);
  else parser.feed('\n\n');
  return ending.fault;
}

/** Undefined if the server's answer came to its end. Redirects are not followed, so the key goes nowhere else. */
export function exchange(
  { baseUrl, apiKey, dispatcher }: Endpoint,
  { path, body, stallMs, take }: Exchange,
  { idempotencyKey, signal, maySend }: Sending,
): Promise<Fault | undefined> {
  signal.throwIfAborted();
  const url = new URL(baseUrl + path);
  const headers = {
    'content-type': 'application/json',
    'accept-encoding': 'identity',
    'user-agent': 'Runledger',
    'idempotency-key': idempotencyKey,
    authorization: apiKey && `Bearer ${apiKey}`,
  };
  const request = { origin: url.origin, path: url.pathname, method: 'POST', headers, body: JSON.stringify(body) };

  return new Promise((resolve) => {
    const call = new AbortController();
    const end = (result: Fault | undefined): void => {
      clearTimeout(stall);
      signal.removeEventListener('abort', cancel);
      resolve(result);
    };
    // Ends here, because undici notices an abort only once it has a connection.
    const stop = (code: string, message: string): void => {
      end(fault(code, message, true));
      call.abort();
    };
    const cancel = (): void => stop('cancelled', 'The call was cancelled');
    const seconds = stallMs / 1000;
    const stall = setTimeout(() => stop('model-timeout', `The model sent nothing for ${seconds} seconds`), stallMs);
    const deadline = performance.now() + stallMs * STALLS_PER_REPLY;
    const alive = (): void => {
      if (performance.now() < deadline) stall.refresh();
      else stop('model-timeout', `The model did not finish within ${seconds * STALLS_PER_REPLY} seconds`);
    };
    signal.addEventListener('abort', cancel);
    dispatcher
      .request({ ...request, signal: call.signal, opaque: maySend })
      .then((response) => read(response, take, alive))
      .then(end, (error: unknown) => end(faultOf(error)));
  });
}
