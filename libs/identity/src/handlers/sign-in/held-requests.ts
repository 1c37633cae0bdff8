import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { RunledgerError, STATUS_OF } from '#kernel';
import { STOPPING } from '#platform';
import { Credentials } from '../credentials.js';

const RECHECK_MS = 2000;

/** A request that waits for a run, or streams a completion, stops waiting once its credential no longer holds. */
@Injectable()
export class HeldRequests implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly credentials: Credentials,
  ) {}

  onModuleInit(): void {
    this.host.httpAdapter.getInstance<FastifyInstance>().addHook('preHandler', (request, reply, done) => {
      if (request.headers.upgrade?.toLowerCase() !== 'websocket' && !reply.raw.destroyed) this.watch(request, reply);
      done();
    });
  }

  private watch(request: FastifyRequest, { raw }: FastifyReply): void {
    const timer = setInterval(() => {
      // The dispatcher watches subscriptions.
      if (request.method === 'GET' && raw.headersSent) return;
      this.credentials.identify(request).catch((error: unknown) => {
        if (!(error instanceof RunledgerError) || STATUS_OF[error.code] >= 500) return;
        clearInterval(timer);
        raw.emit(STOPPING);
      });
    }, RECHECK_MS).unref();
    raw.once('close', () => clearInterval(timer));
  }
}
