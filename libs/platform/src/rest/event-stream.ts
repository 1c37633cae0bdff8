import { pipeline } from 'node:stream/promises';
import type { FastifyReply } from 'fastify';

const HEARTBEAT_MS = 15_000;

async function* frames(items: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const item of items) {
    const { seq, type } = item as { seq: number; type: string };
    yield `id: ${seq}\nevent: ${type}\ndata: ${JSON.stringify(item)}\n\n`;
  }
}

/** Sends items that have `seq` and `type` as server-sent events. A slow client slows only its own stream. */
export async function sendEventStream(reply: FastifyReply, items: AsyncIterable<unknown>): Promise<void> {
  const { raw } = reply.hijack();
  raw.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  raw.flushHeaders();
  const heartbeat = setInterval(() => raw.writableEnded || raw.write(':\n\n'), HEARTBEAT_MS);
  // The status is sent, so a failure can only cut the stream. The client resumes from its last id.
  await pipeline(frames(items), raw).catch(() => raw.destroy());
  clearInterval(heartbeat);
}
