// One request to a model server. An SDK would retry outside the ledger, and its streams cost more than all the rest of a step.
import { errors, type Dispatcher } from 'undici';
import { isObject, LIMITS, messageOf } from '#kernel';
import { WireCall, type ResponseReader } from '#platform/wire-call';
import type { Attempt } from '../effects/attempt.js';
import { answerReader, fault, type AnswerReader, type Fault, type Take } from './answer-reader.js';

/** A reply that keeps coming is cut off after this many times the stall limit. */
const STALLS_PER_REPLY = 30;

export interface Endpoint {
  baseUrl: string;
  apiKey: string | undefined;
  dispatcher: Dispatcher;
}

export type Sending = Pick<Attempt, 'tenant' | 'stamp' | 'idempotencyKey' | 'headers' | 'signal' | 'maySend' | 'grown'>;

export interface Exchange {
  path: string;
  body: object;
  stallMs: number;
  take: Take;
}

function faultOf(error: unknown): Fault {
  if (isObject(error) && error.code === 'address-refused') return fault(error.code, messageOf(error), false);
  if (error instanceof errors.ResponseExceededMaxSizeError)
    return fault('response-too-large', `The model's server sent more than ${LIMITS.runBytes} bytes`, false);
  return fault('model-unreachable', `The model's server broke off or cannot be reached: ${messageOf(error)}`, true);
}

/** Undefined if the server's answer came to its end. Redirects are not followed, so the key goes nowhere else. */
export function exchange(
  { baseUrl, apiKey, dispatcher }: Endpoint,
  { path, body, stallMs, take }: Exchange,
  { idempotencyKey, headers: own, signal, maySend }: Sending,
): Promise<Fault | undefined> {
  signal.throwIfAborted();
  const url = new URL(baseUrl + path);
  const headers = {
    'content-type': 'application/json',
    'accept-encoding': 'identity',
    'user-agent': 'Runledger',
    'idempotency-key': idempotencyKey,
    authorization: apiKey && `Bearer ${apiKey}`,
    ...own,
  };
  const request = { origin: url.origin, path: url.pathname, method: 'POST', headers, body: JSON.stringify(body) };

  return new Promise((resolve) => {
    const stop = (result?: Fault): void => {
      clearTimeout(stall);
      signal.removeEventListener('abort', cancel);
      resolve(result);
      call.drop();
    };
    const cancel = (): void => stop(fault('cancelled', 'The call was cancelled', true));
    const timeOut = (what: string, ms: number): void =>
      stop(fault('model-timeout', `The model ${what} ${ms / 1000} seconds`, true));
    const stall = setTimeout(timeOut, stallMs, 'sent nothing for', stallMs);
    const deadline = performance.now() + stallMs * STALLS_PER_REPLY;
    signal.addEventListener('abort', cancel);

    let answer: AnswerReader | undefined;
    const reader: ResponseReader = {
      head: (status, received) => (answer = answerReader(status, received, take, stop)),
      chunk(bytes) {
        stall.refresh();
        if (performance.now() < deadline) answer?.chunk(bytes);
        else timeOut('did not finish within', stallMs * STALLS_PER_REPLY);
      },
      end(error) {
        if (!error) answer?.end();
        stop(error && faultOf(error));
      },
    };
    const call = new WireCall(reader, maySend);
    dispatcher.dispatch(request, call);
  });
}
