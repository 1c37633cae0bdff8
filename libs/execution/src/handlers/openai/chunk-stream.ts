import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';

/** The status waits this long for the first text, so that a run which fails at once gets a true one. */
const STATUS_MS = 3000;
const HEARTBEAT_MS = 15_000;

/** A reply as `chat.completion.chunk` events. `head` holds the fields that each one repeats. */
export class ChunkStream {
  begun = false;
  private timer = setTimeout(() => this.begin(), STATUS_MS);

  constructor(
    private readonly reply: FastifyReply,
    private readonly head: object,
  ) {}

  /** Returns when the client can take more. */
  async text(content: string, stop: AbortSignal): Promise<void> {
    if (!content) return;
    this.begin();
    this.choice({ content });
    if (this.reply.raw.writableNeedDrain) await once(this.reply.raw, 'drain', { signal: stop }).catch(() => undefined);
  }

  /** `last` is one more chunk, with no choice. */
  finish(content: string, last: object | undefined): void {
    this.begin();
    if (content) this.choice({ content });
    this.choice({}, 'stop');
    if (last) this.chunk({ choices: [], ...last });
    this.reply.raw.end('data: [DONE]\n\n');
  }

  fail(body: object): void {
    this.reply.raw.end(`data: ${JSON.stringify(body)}\n\n`);
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private begin(): void {
    if (this.begun) return;
    this.begun = true;
    const { raw } = this.reply.hijack();
    raw.writeHead(200, {
      ...(this.reply.getHeaders() as OutgoingHttpHeaders),
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    this.close();
    this.timer = setInterval(() => raw.write(':\n\n'), HEARTBEAT_MS);
    this.choice({ role: 'assistant', content: '' });
  }

  private choice(delta: object, reason: 'stop' | null = null): void {
    this.chunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });
  }

  private chunk(fields: object): void {
    this.reply.raw.write(`data: ${JSON.stringify({ ...this.head, object: 'chat.completion.chunk', ...fields })}\n\n`);
  }
}
