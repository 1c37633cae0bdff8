import type { Server } from 'node:http';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { LIMITS, RunledgerError } from '#kernel';
import { Catalog } from './dispatch/catalog.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { addGraphql } from './graphql/endpoint.js';
import { addDocsPage } from './rest/docs-page.js';
import { openApiDocument } from './rest/openapi.js';
import { fromFramework, refuseConnection, sendProblem } from './rest/problems.js';
import { addRestRoutes } from './rest/routes.js';
import { Settings } from './settings/settings.js';

/** Fastify on a server that listens already. Its owner passes requests to `routing` once the application is ready. */
export function httpAdapter(server: Server): FastifyAdapter {
  return new FastifyAdapter({
    serverFactory: () => server,
    bodyLimit: LIMITS.bodyBytes,
    // Too long a code should get the schema's message, not "no such route".
    routerOptions: { maxParamLength: 16_384 },
    clientErrorHandler: refuseConnection,
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => {
      void sendProblem(reply, new RunledgerError('malformed', error.message).toProblem());
    },
  });
}

/** Serves every operation as REST, with its OpenAPI document, and as GraphQL. */
@Injectable()
export class HttpApi implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly catalog: Catalog,
    private readonly dispatcher: Dispatcher,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.hasRole('api')) return;
    const { dispatcher } = this;
    const app = this.host.httpAdapter.getInstance<FastifyInstance>();
    const operations = this.catalog.operations();
    const routed = operations.filter((operation) => operation.kind !== 'relation');

    app.addHook('onRequest', (_request, reply, done) => {
      reply.header('x-content-type-options', 'nosniff');
      done();
    });
    await app.register((rest) => {
      rest.setErrorHandler((error, _request, reply) => sendProblem(reply, dispatcher.problemOf(fromFramework(error))));
      addRestRoutes(rest, dispatcher, routed);
      return Promise.resolve();
    });
    await app.register((docs) => addDocsPage(docs, openApiDocument(routed)));
    await app.register((graphql) => addGraphql(graphql, dispatcher, operations));
  }
}
