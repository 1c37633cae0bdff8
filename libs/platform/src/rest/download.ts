import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Download } from '#kernel';
import type { Dispatcher } from '../dispatch/dispatcher.js';

/** Pieces are made only as fast as the client takes them. A failure cuts the connection, so a part never passes for the whole. */
export function sendDownload(reply: FastifyReply, file: Download, dispatcher: Dispatcher): FastifyReply {
  const { name, mediaType, pieces, policy = "default-src 'none'; sandbox" } = file;
  const body = Readable.from(pieces, { objectMode: false });
  // Until then the error handler answers, and logs what was unforeseen.
  body.once('error', (error) => reply.raw.headersSent && !reply.raw.destroyed && dispatcher.problemOf(error));
  return reply
    .type(`${mediaType}; charset=utf-8`)
    .header('content-disposition', `attachment; filename="${name.replace(/[^\w.-]/g, '_')}"`)
    .header('content-security-policy', policy)
    .header('cache-control', 'private, no-store')
    .send(body);
}
