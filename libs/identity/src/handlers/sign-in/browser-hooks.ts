import cors, { type FastifyCorsOptions } from '@fastify/cors';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Settings } from '#platform';
import { signOut } from '../../contract/index.js';
import { Cookies } from './cookies.js';
import { OriginHandlers } from './origins.js';

/** Credentials are never allowed, so no cookie crosses origins. */
const CORS: FastifyCorsOptions = {
  methods: ['GET', 'POST', 'PUT', 'DELETE'],
  exposedHeaders: ['etag', 'retry-after', 'content-disposition', 'www-authenticate', 'x-request-id'],
  maxAge: 600,
  strictPreflight: false,
};

/** The headers that browsers need, on every route. Whether a request's own tenant lists its origin is asked with its credential. */
@Injectable()
export class BrowserHooks implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly origins: OriginHandlers,
    private readonly cookies: Cookies,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.hasRole('api')) return;
    const app = this.host.httpAdapter.getInstance<FastifyInstance>();
    await app.register(cors, {
      delegator: async ({ headers }: FastifyRequest) => ({
        ...CORS,
        origin: (await this.origins.anyTenantLists(headers)) && headers.origin,
      }),
    });
    app.addHook('onRequest', ({ headers }, reply, done) => {
      // Streams write their own head, and would leave out what was set on the reply.
      if (headers.origin !== undefined)
        for (const [name, value] of Object.entries(reply.getHeaders()))
          if (value !== undefined) reply.raw.setHeader(name, value);
      done();
    });
    app.addHook('onSend', ({ method, url, headers }, reply, payload, done) => {
      // A shared cache keeps out of requests with Authorization, but not of those with a cookie.
      if (headers.cookie !== undefined && /^\/(v1|o|graphql)\b/.test(url))
        reply.header('cache-control', 'private, no-store');
      const signsOut =
        method === signOut.http.method && url === signOut.http.path && headers.authorization === undefined;
      if (signsOut && reply.statusCode < 300) reply.header('set-cookie', this.cookies.noSession());
      done(null, payload);
    });
  }
}
