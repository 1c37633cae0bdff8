import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { validate as isUuid } from 'uuid';
import { LIMITS, CAUSE_HEADER, causeIn, Code, RunledgerError } from '#kernel';
import { Database, Dispatcher, fromFramework, Settings, Standings } from '#platform';
import { newSecret, SigningSecrets } from '../../infra/triggers/signing-secrets.js';
import { triggers, type TriggerRow } from '../../infra/triggers/trigger-rows.js';
import { TriggerRuns } from './trigger-runs.js';

export const hookPath = (tenant: string, code: string): string => `/v1/hooks/${tenant}/${code}`;

const SIGNED = ['webhook-id', 'webhook-timestamp', 'webhook-signature'] as const;

type HookRequest = FastifyRequest<{ Params: { tenant: string; code: string }; Body: Buffer | undefined }>;

const unsigned = (): RunledgerError =>
  new RunledgerError(
    'unauthenticated',
    `There is no such trigger, or ${SIGNED.join(', ')} do not sign this body with its secret within five minutes of now`,
  );

function tooLarge(): RunledgerError {
  const error = new RunledgerError('too-large', `The body is larger than ${LIMITS.hookBodyBytes} bytes`);
  return Object.assign(error, { limit: 'hookBodyBytes' });
}

/** Takes deliveries for webhook triggers. Their credential is the signature, so they pass no dispatcher. */
@Injectable()
export class HookRoute implements OnModuleInit {
  /** Checked where there is no trigger, so that the refusal costs about the same. */
  private readonly decoy = newSecret();

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly db: Database,
    private readonly dispatcher: Dispatcher,
    private readonly standings: Standings,
    private readonly secrets: SigningSecrets,
    private readonly runs: TriggerRuns,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.hasRole('api')) return;
    await this.host.httpAdapter.getInstance<FastifyInstance>().register((app) => {
      app.removeAllContentTypeParsers();
      app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
      app.setErrorHandler((error, _request, reply) => this.refuse(reply, fromFramework(error)));
      app.addHook('onRequest', ({ headers }, _reply, done) =>
        done(SIGNED.every((name) => headers[name]) ? undefined : unsigned()),
      );
      app.post(hookPath(':tenant', ':code'), { bodyLimit: LIMITS.hookBodyBytes }, (request: HookRequest) =>
        this.take(request),
      );
      return Promise.resolve();
    });
  }

  private async take({ params, headers, body: given }: HookRequest): Promise<{ run: string; repeated: boolean }> {
    const [tenant, body] = [params.tenant.toLowerCase(), given ?? Buffer.alloc(0)];
    const signed = Object.fromEntries(SIGNED.map((name) => [name, String(headers[name])]));
    const trigger = await this.signedFor(tenant, params.code, body, signed);
    await this.standings.admit(tenant, true);
    const delivery = { id: String(headers['webhook-id']), body, cause: causeIn(headers[CAUSE_HEADER]) };
    const { id: run, repeated } = await this.runs.forDelivery(tenant, trigger, delivery);
    return { run, repeated };
  }

  private async signedFor(
    tenant: string,
    code: string,
    body: Buffer,
    headers: Record<string, string>,
  ): Promise<TriggerRow> {
    const { Webhook } = await import('standardwebhooks');
    const holds = (secret: string): boolean => {
      try {
        new Webhook(secret).verify(body, headers, { jsonParse: false });
        return true;
      } catch {
        return false;
      }
    };
    const mayExist = isUuid(tenant) && Code.safeParse(code).success;
    const trigger = mayExist
      ? await this.db.sharedRead(tenant, `trigger ${code}`, (tx) => triggers.find(tx, code))
      : undefined;
    const secrets = await this.secrets.inForce(['trigger', tenant, code], trigger?.sealed ?? '');
    if (!(secrets.length > 0 ? secrets : [this.decoy]).some(holds) || !trigger) throw unsigned();
    return trigger;
  }

  private refuse(reply: FastifyReply, error: unknown): FastifyReply {
    const isTooLarge = error instanceof RunledgerError && error.code === 'too-large';
    const problem = this.dispatcher.problemOf(isTooLarge ? tooLarge() : error);
    if (problem.retryAfter) reply.header('retry-after', problem.retryAfter);
    return reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
  }
}
