// What a model's server sends back: a stream of events, a whole reply, or a refusal.
import type { IncomingHttpHeaders } from 'node:http';
import { createParser } from 'eventsource-parser';
import { isObject } from '#kernel';

const REFUSAL_BYTES = 64 * 1024;

/** What the server said in place of a reply. An error within a stream has no status. */
export interface Refusal {
  is: 'refusal';
  status?: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

export type Fault = Refusal | { is: 'fault'; code: string; message: string; retryable: boolean };

export const fault = (code: string, message: string, retryable: boolean): Fault => ({
  is: 'fault',
  code,
  message,
  retryable,
});

// The parser's own words quote a piece of the text, which may be a piece of the key.
const MALFORMED = fault('model-malformed', "The server's answer is not that of an OpenAI-compatible API", true);

/** Takes each event of the stream, or the whole reply. False ends the exchange. */
export type Take = (event: object) => boolean;
/** Ends the exchange before the answer's end, or with a fault. */
type Stop = (fault?: Fault) => void;

export interface AnswerReader {
  chunk(bytes: Buffer): void;
  end(): void;
}

function takeJson(text: string, take: Take, stop: Stop): boolean {
  try {
    const event: unknown = JSON.parse(text);
    if (!isObject(event)) stop(MALFORMED);
    else if (isError(event)) stop({ is: 'refusal', body: JSON.stringify(event) });
    else if (take(event)) return true;
    else stop();
  } catch {
    stop(MALFORMED);
  }
  return false;
}

const isError = ({ type, object, error, response }: Record<string, unknown>): boolean =>
  type === 'error' || object === 'error' || Boolean(error) || Boolean(isObject(response) && response.error);

function streamReader(take: Take, stop: Stop): AnswerReader {
  const decoder = new TextDecoder();
  let reading = true;
  const parser = createParser({
    onEvent: ({ data }) => (reading &&= !data.startsWith('[DONE]') && takeJson(data, take, stop)),
  });
  return {
    chunk: (bytes) => reading && parser.feed(decoder.decode(bytes, { stream: true })),
    // Some servers do not close their last event.
    end: () => reading && parser.feed('\n\n'),
  };
}

function wholeReader(most: number, read: (text: string) => void): AnswerReader {
  const chunks: Buffer[] = [];
  let length = 0;
  const end = (): void => read(new TextDecoder().decode(Buffer.concat(chunks)));
  return {
    chunk(bytes) {
      chunks.push(bytes);
      if ((length += bytes.length) > most) end();
    },
    end,
  };
}

export function answerReader(status: number, headers: IncomingHttpHeaders, take: Take, stop: Stop): AnswerReader {
  if (status >= 300) return wholeReader(REFUSAL_BYTES, (body) => stop({ is: 'refusal', status, headers, body }));
  // Some gateways answer whole although a stream was asked for.
  return /application\/json|text\/html/.test(String(headers['content-type']))
    ? wholeReader(Infinity, (text) => takeJson(text, take, stop))
    : streamReader(take, stop);
}
