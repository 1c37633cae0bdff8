import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { getAgent, listAgents, type Agent } from '#contract/agents';
import { onBehalfOf } from '#contract/identity';
import {
  authorise,
  isOpenTo,
  LIMITS,
  notFound,
  ON_BEHALF_OF,
  parseOrRefuse,
  parseSentJson,
  type Caller,
  type Page,
} from '#kernel';
import { bodyText, Dispatcher, fromFramework, Settings } from '#platform';
import { messageVariableOf, startRun } from '../../contract/index.js';
import { CompletionRequest } from './completion-request.js';
import { Completions, secondsOf } from './completions.js';
import { fromProblem, OpenAiError, sendError } from './errors.js';

const NEVER = new AbortController().signal;

const callerOf = (request: FastifyRequest): Caller => request.getDecorator<Caller>('caller');

const isModelFor = ({ user }: Caller, { active, roles, inputVariables }: Agent): boolean =>
  active && isOpenTo(user, roles) && messageVariableOf(inputVariables) !== undefined;

const modelOf = ({ code, title, updatedAt }: Agent): object => ({
  id: code,
  object: 'model',
  created: secondsOf(updatedAt),
  owned_by: 'runledger',
  name: title,
});

/** OpenAI's routes, with agents as the models. They are written by hand, since their shapes and errors are not ours. */
@Injectable()
export class OpenAiRoutes implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly settings: Settings,
    private readonly dispatcher: Dispatcher,
    private readonly completions: Completions,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.hasRole('api')) return;
    await this.host.httpAdapter.getInstance<FastifyInstance>().register((app) => {
      this.addTo(app);
      return Promise.resolve();
    });
  }

  private addTo(app: FastifyInstance): void {
    const { dispatcher } = this;
    app.decorateRequest('caller', null);
    app.removeAllContentTypeParsers();
    app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
    app.setErrorHandler((error, _request, reply) =>
      sendError(reply, error instanceof OpenAiError ? error : fromProblem(dispatcher.problemOf(fromFramework(error)))),
    );
    app.addHook('onRequest', async (request) => {
      const principal = await dispatcher.authenticate(request);
      authorise(principal, startRun.permission);
      request.setDecorator('caller', principal);
    });

    app.get('/v1/models', async (request) => ({ object: 'list', data: await this.models(callerOf(request)) }));
    app.get<{ Params: { code: string } }>('/v1/models/:code', async (request) => {
      const { code } = request.params;
      const agent = (await dispatcher.dispatch(getAgent, callerOf(request), { code }, NEVER)).output as Agent;
      if (!isModelFor(callerOf(request), agent)) throw notFound('agent', code);
      return modelOf(agent);
    });
    app.post('/v1/chat/completions', (request, reply) => {
      const body = parseOrRefuse(CompletionRequest, parseSentJson(bodyText(request.body), 'The body'));
      const siteToken = parseOrRefuse(onBehalfOf, request.headers[ON_BEHALF_OF.toLowerCase()]);
      return this.completions.answer(callerOf(request), body, siteToken, reply);
    });
  }

  private async models(caller: Caller): Promise<object[]> {
    const models: object[] = [];
    let after: string | undefined;
    do {
      const { output } = await this.dispatcher.dispatch(listAgents, caller, { limit: LIMITS.pageSize, after }, NEVER);
      const { items, next } = output as Page<Agent>;
      models.push(...items.filter((agent) => isModelFor(caller, agent)).map(modelOf));
      after = next ?? undefined;
    } while (after !== undefined);
    return models;
  }
}
