import { setTimeout as delay } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Delta, RunEventView, StreamItem } from '#contract/execution';
import { isObject, messageOf, RunledgerError, type Problem } from '#kernel';
import { fetchFor } from '#platform/command-fetch';

const LAST_EVENTS = new Set(['RunCompleted', 'RunFailed', 'RunCancelled']);
const RECONNECTS = 30;
const MOST_PAUSES = 10;

/** The command could not do what it was asked. `problem` is the server's refusal, if it came to that. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly problem?: Problem,
  ) {
    super(message);
  }
}

/** Gives undefined for a refusal with this status. */
export const unless =
  (status: number) =>
  (error: unknown): undefined => {
    if (error instanceof CommandError && error.problem?.status === status) return undefined;
    throw error;
  };

export const runPath = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

/** The public API, as the commands use it. */
export class ApiClient {
  private way: Promise<typeof fetch> | undefined;

  constructor(
    readonly url: string,
    readonly key: string,
  ) {}

  /** Bytes are sent as they are, anything else as JSON. */
  async call<Answer>(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<Answer> {
    const response = await this.send(method, path, body, headers);
    return (await response.json().catch((error: unknown) => {
      throw new CommandError(`${this.url} gave no whole answer in JSON: ${messageOf(error)}`);
    })) as Answer;
  }

  /** A file's bytes as they come. It throws if they break off. */
  async *download(path: string): AsyncGenerator<Uint8Array> {
    const { body } = await this.send('GET', path);
    try {
      yield* body ?? [];
    } catch (error) {
      throw new CommandError(`The download from ${this.url} broke off: ${messageOf(error)}`);
    }
  }

  /** A run's events until its last. */
  async *follow(run: string): AsyncGenerator<RunEventView> {
    for await (const { event } of this.stream(run, 'events')) if (event) yield event;
  }

  /** On the route `stream`, with tokens between them. A broken connection is taken up again where it broke. */
  async *stream(run: string, route: 'events' | 'stream'): AsyncGenerator<StreamItem> {
    const path = `${runPath(run)}/${route}`;
    let last = 0;
    for (let failures = 0; ; failures++) {
      try {
        const { body } = await this.send('GET', path, undefined, {
          accept: 'text/event-stream',
          'last-event-id': String(last),
        });
        failures = 0;
        for await (const { event: name, data } of body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream()) ?? []) {
          if (name === 'delta') {
            yield { delta: JSON.parse(data) as Delta };
            continue;
          }
          const event = JSON.parse(data) as RunEventView;
          last = event.seq;
          yield { event };
          if (LAST_EVENTS.has(event.type)) return;
        }
      } catch (error) {
        const refused = error instanceof CommandError && (error.problem?.status ?? 500) < 500;
        if (refused || last === 0 || failures >= RECONNECTS) throw error;
      }
      await delay(1000);
    }
  }

  /** Waits out the tenant's request rate, which frees a request within a minute. What it refused was not carried out. */
  private async send(...request: Parameters<ApiClient['sendOnce']>): Promise<Response> {
    for (let pauses = 0; ; pauses++) {
      try {
        return await this.sendOnce(...request);
      } catch (error) {
        const problem = error instanceof CommandError ? error.problem : undefined;
        if (problem?.limit !== 'requestsPerMinute' || pauses === MOST_PAUSES) throw error;
        await delay((problem.retryAfter ?? 1) * 1000);
      }
    }
  }

  private async sendOnce(
    method: string,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Response> {
    const request = {
      method,
      headers: { authorization: `Bearer ${this.key}`, ...headers },
      body: body instanceof Uint8Array ? (body as Uint8Array<ArrayBuffer>) : JSON.stringify(body),
    };
    const send = await (this.way ??= fetchFor(this.url));
    const response = await send(this.url + path, request).catch((error: unknown) => {
      const cause =
        error instanceof Error && error.cause ? messageOf(error.cause) : 'the address or the key is not well formed';
      throw new CommandError(`Cannot reach ${this.url}: ${cause}`);
    });
    if (response.ok) return response;
    const problem: unknown = await response.json().catch(() => undefined);
    if (isObject(problem) && typeof problem.detail === 'string')
      throw new CommandError(problem.detail, problem as Problem);
    if (response.status === 413) {
      const refusal = new RunledgerError('too-large', `A proxy at ${this.url} refuses a body of this size`);
      throw new CommandError(refusal.message, refusal.toProblem());
    }
    throw new CommandError(`${this.url} answered with status ${response.status}; is it a Runledger server?`);
  }
}
