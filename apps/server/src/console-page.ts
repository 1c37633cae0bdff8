import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import serveFiles from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import Mustache from 'mustache';
import { CONSOLE_SECTIONS } from '#kernel';

const BUILT = join(import.meta.dirname, '../../../console');

/** The nonce is for the style sheets that the component library and the editor make. No script is inline. */
const policy = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'self'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

/** Serves the console's one page at each of its addresses, and its files. */
export async function serveConsole(app: FastifyInstance, publicUrl: string): Promise<void> {
  // Behind a proxy the installation may stand under a path.
  const base = new URL(`${publicUrl}/`).pathname;
  for (const path of ['/', ...CONSOLE_SECTIONS.flatMap((section) => [`/${section}`, `/${section}/*`])]) {
    app.get(path, async (_request, reply) => {
      const nonce = randomBytes(16).toString('hex');
      const page = Mustache.render(await readFile(join(BUILT, 'index.html'), 'utf8'), { base, nonce });
      return reply
        .type('text/html; charset=utf-8')
        .header('content-security-policy', policy(nonce))
        .header('referrer-policy', 'same-origin')
        .header('cache-control', 'no-store')
        .send(page);
    });
  }
  // Their names hold a digest of their content.
  await app.register(serveFiles, { root: join(BUILT, 'assets'), prefix: '/assets/', immutable: true, maxAge: '1y' });
}
