// One request to a model server, through the openai package.
import type { IncomingHttpHeaders } from 'node:http';
import OpenAI, { APIError } from 'openai';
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

export type Sending = Pick<Attempt, 'tenant' | 'idempotencyKey' | 'headers' | 'signal' | 'maySend' | 'grown'>;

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
  if (error instanceof Refused) return error.refusal;
  if (error instanceof APIError && error.error)
    return { is: 'refusal', body: JSON.stringify({ error: error.error as unknown }) };
  if (isObject(error) && error.name === 'SyntaxError') return MALFORMED;
  if (isObject(error) && error.code === 'address-refused') return fault(error.code, messageOf(error), false);
  if (error instanceof errors.ResponseExceededMaxSizeError)
    return fault('response-too-large', `The model's server sent more than ${LIMITS.runBytes} bytes`, false);
  return fault('model-unreachable', `The model's server broke off or cannot be reached: ${messageOf(error)}`, true);
}

type Send = (body: string) => Promise<Response>;

// Each request brings its own way out: the package would add headers from the environment, whatever the address.
// Its own retries would not be in the ledger, and its time-out ends with the headers.
const client = new OpenAI({
  apiKey: 'none',
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  fetch: (_address, init) => (init as RequestInit & { send: Send }).send(init?.body as string),
});

/** Kept whole, because the package drops an error that is not in OpenAI's shape. */
class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super();
  }
}

// The parser's own words quote a piece of the text, which may be a piece of the key.
const MALFORMED = fault('model-malformed', "The server's answer is not that of an OpenAI-compatible API", true);

const isWhole = (type: unknown): boolean => /application\/json|text\/html/.test(String(type));

async function responseOf(
  { statusCode: status, headers, body }: Dispatcher.ResponseData<unknown>,
  alive: () => void,
): Promise<Response> {
  const type = String(headers['content-type']);
  async function* bytes(): AsyncGenerator<Uint8Array> {
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      alive();
      yield chunk;
    }
    // Some servers do not close their last event.
    yield Buffer.from('\n\n');
  }
  if (status < 300) return new Response(bytes(), { headers: { 'content-type': type } });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((length += chunk.length) > REFUSAL_LENGTH) break;
  }
  throw new Refused({ is: 'refusal', status, headers, body: Buffer.concat(chunks).toString() });
}

async function read({ body, take }: Exchange, url: URL, send: Send): Promise<Fault | undefined> {
  const options = { body, stream: true, fetchOptions: { send } as object };
  const { data, response } = await client.post<AsyncIterable<unknown>>(url.href, options).withResponse();
  // Some gateways answer whole although a stream was asked for.
  for await (const event of isWhole(response.headers.get('content-type')) ? [await response.json()] : data) {
    if (!isObject(event)) return MALFORMED;
    const error = event.type === 'error' || event.object === 'error' || event.error;
    if (error || (isObject(event.response) && event.response.error))
      return { is: 'refusal', body: JSON.stringify(event) };
    try {
      if (!take(event)) break;
    } catch {
      return MALFORMED;
    }
  }
  return undefined;
}

/** Undefined if the server's answer came to its end. Redirects are not followed, so the key goes nowhere else. */
export function exchange(
  { baseUrl, apiKey, dispatcher }: Endpoint,
  asked: Exchange,
  { idempotencyKey, headers: own, signal, maySend }: Sending,
): Promise<Fault | undefined> {
  signal.throwIfAborted();
  const { path, stallMs } = asked;
  const url = new URL(baseUrl + path);
  const headers = {
    ...own,
    'content-type': 'application/json',
    'accept-encoding': 'identity',
    'user-agent': 'Runledger',
    'idempotency-key': idempotencyKey,
    authorization: apiKey && `Bearer ${apiKey}`,
  };
  const request = { origin: url.origin, path: url.pathname, method: 'POST', headers };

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
    // The package hides the cause of a failure that it takes for a time-out.
    let failure: unknown;
    const send: Send = (body) =>
      dispatcher
        .request({ ...request, body, signal: call.signal, opaque: maySend })
        .then((response) => responseOf(response, alive))
        .catch((error: unknown) => Promise.reject((failure = error) as Error));
    read(asked, url, send).then(end, (error: unknown) => end(faultOf(failure ?? error)));
  });
}
