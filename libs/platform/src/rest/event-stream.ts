import { pipeline } from 'node:stream/promises';
import type { FastifyReply } from 'fastify';
import type { Frame, Route } from '#kernel';

const HEARTBEAT_MS = 15_000;

const numbered = (item: { seq: number; type: string }): Frame => ({
  id: item.seq,
  event: item.type,
  data: JSON.stringify(item),
});

async function* frames(items: AsyncIterable<unknown>, { frame = numbered }: Route): AsyncGenerator<string> {
  for await (const item of items) {
    const { id, event, data } = frame(item as never);
    yield `${id === undefined ? '' : `id: ${id}\n`}event: ${event}\ndata: ${data}\n\n`;
  }
}

/** Sends items as server-sent events. A slow client slows only its own stream. */
export async function sendEventStream(reply: FastifyReply, items: AsyncIterable<unknown>, route: Route): Promise<void> {
  const { raw } = reply.hijack();
  raw.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  raw.flushHeaders();
  const heartbeat = setInterval(() => raw.writableEnded || raw.write(':\n\n'), HEARTBEAT_MS);
  // The status is sent, so a failure can only cut the stream. The client resumes from its last id.
  await pipeline(frames(items, route), raw).catch(() => raw.destroy());
  clearInterval(heartbeat);
}
