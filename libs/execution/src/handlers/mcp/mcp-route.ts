import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { authorise, LIMITS, ON_BEHALF_OF, parseOrRefuse, parseSentJson, type Caller, type Problem } from '#kernel';
import { bodyText, Dispatcher, fromFramework, Settings, Standings, whenGone } from '#platform';
import { CallerTools } from './caller-tools.js';

/** Clients give up on a call after a minute, unless they are told otherwise. */
const WAIT_SECONDS = 50;
const Query = z.strictObject({ wait: z.coerce.number().min(0).max(LIMITS.waitSeconds).default(WAIT_SECONDS) });

const [PARSE_ERROR, SERVER_ERROR] = [-32700, -32000];

function refuse(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  if (problem.retryAfter) reply.header('retry-after', problem.retryAfter);
  const code = problem.code === 'malformed' ? PARSE_ERROR : SERVER_ERROR;
  return reply.status(problem.status).send({ jsonrpc: '2.0', id: null, error: { code, message: problem.detail } });
}

/** `/mcp`, with no sessions: each request stands alone, so any process can answer it. */
@Injectable()
export class McpRoute implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly dispatcher: Dispatcher,
    private readonly settings: Settings,
    private readonly standings: Standings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.hasRole('api')) return;
    await this.host.httpAdapter.getInstance<FastifyInstance>().register((app) => {
      app.decorateRequest('caller', null);
      app.removeAllContentTypeParsers();
      app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
      app.setErrorHandler((error, _request, reply) => refuse(reply, this.dispatcher.problemOf(fromFramework(error))));
      // Before the body is read, so that a stranger cannot make us hold one.
      app.addHook('onRequest', async (request) => {
        const principal = await this.dispatcher.authenticate(request);
        authorise(principal, 'search');
        request.setDecorator('caller', principal);
      });
      app.post<{ Body: Buffer | undefined }>('/mcp', (request, reply) => this.answer(request, reply));
      app.route({
        method: ['GET', 'DELETE'],
        url: '/mcp',
        handler: (_request, reply) =>
          refuse(reply.header('allow', 'POST'), { status: 405, code: 'no-sessions', detail: 'Only POST is served' }),
      });
      return Promise.resolve();
    });
  }

  private async answer(
    request: FastifyRequest<{ Body: Buffer | undefined }>,
    reply: FastifyReply,
  ): Promise<FastifyReply> {
    const { wait } = parseOrRefuse(Query, request.query);
    const body = parseSentJson(bodyText(request.body ?? Buffer.alloc(0)), 'The body');
    const caller = request.getDecorator<Caller>('caller');
    // Each message of a batch counts as a request.
    if (Array.isArray(body))
      await Promise.all(body.slice(1, LIMITS.listLength).map(() => this.standings.admit(caller.tenant, true)));
    const tools = new CallerTools(this.dispatcher, caller, {
      wait,
      onBehalfOf: request.headers[ON_BEHALF_OF.toLowerCase()],
      gone: whenGone(reply).signal,
    });
    // Loaded on first use, since the SDK would slow every start.
    const { answerWith } = await import('./mcp-server.js');
    const response = await answerWith(tools, request.headers, body);
    return reply
      .status(response.status)
      .headers(Object.fromEntries(response.headers))
      .send((await response.text()) || undefined);
  }
}
