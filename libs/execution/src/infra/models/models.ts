import { Injectable } from '@nestjs/common';
import type { Passage } from '#contract/retrieval';
import { Log, Settings } from '#platform';
import { ModelCallAbandoned } from '../../contract/index.js';
import { failed } from '../../domain/effects.js';
import type { ModelRequest, Outcome } from '../../domain/events.js';
import { NodeFailure } from '../../domain/failure.js';
import { OFFLINE_MODEL, offlineReply } from '../../domain/offline-model.js';
import { modelFact } from '../../domain/spending.js';
import type { Attempt } from '../effects/attempt.js';
import { serverOf } from '../monitoring/call-spans.js';
import { QuotaGuard } from '../quotas/quota-guard.js';
import { tokensOf } from './dialect.js';
import type { Sending } from './exchange.js';
import type { Failed } from './faults.js';
import { callModel, estimatedTokens, type ModelServer, type Replied } from './model-call.js';
import { ModelServers } from './model-servers.js';
import { Painter } from './painter.js';

/** For a capped call to a server that has no cap of its own. Servers refuse one above what their model can give. */
const USUAL_MAX_TOKENS = 4096;

function asOutcome(error: unknown): Failed {
  if (error instanceof NodeFailure) return failed(error.code, error.message);
  throw error;
}

const billed = <T extends { facts?: object }>(outcome: T, model: string): T => ({
  ...outcome,
  facts: Object.assign({}, outcome.facts, { model: modelFact(model) }),
});

/** Sends each request to the model that it names. The offline one never stands in for another. */
@Injectable()
export class Models {
  private readonly defaultModel: string;

  constructor(
    { env }: Settings,
    private readonly log: Log,
    private readonly servers: ModelServers,
    private readonly painter: Painter,
    private readonly quotas: QuotaGuard,
  ) {
    this.defaultModel = env.OPENAI_MODEL ?? OFFLINE_MODEL;
    if (!env.OPENAI_MODEL)
      log.info('OPENAI_MODEL is not set: the built-in model "offline" answers, by quoting passages');
  }

  async complete(request: ModelRequest<string>, passages: readonly Passage[], attempt: Attempt): Promise<Outcome> {
    let said = '';
    const grown = attempt.grown && ((text: string) => attempt.grown?.((said = text)));
    try {
      const [outcome, server] = await this.reply(request, passages, { ...attempt, grown });
      if (server && attempt.signal.aborted) await this.chargeAbandoned(request, said, attempt);
      if (outcome.type !== 'ModelReplied') return outcome;
      const { pictures, ...replied } = outcome;
      return server && pictures.length > 0 ? await this.painter.keep(pictures, replied, server, attempt) : replied;
    } catch (error) {
      return asOutcome(error);
    }
  }

  /** For no run: the reply has at most so many tokens, and its pictures are dropped. */
  async tryOut(
    request: ModelRequest<string>,
    passages: readonly Passage[],
    sending: Sending,
    most: number,
  ): Promise<Omit<Replied, 'pictures'> | Failed> {
    try {
      const [outcome] = await this.reply(request, passages, sending, most);
      return outcome.type === 'ModelReplied'
        ? { type: outcome.type, facts: outcome.facts, data: outcome.data }
        : outcome;
    } catch (error) {
      return asOutcome(error);
    }
  }

  /** `step` is that of the image tool. */
  async paint(description: string, step: number, attempt: Attempt): Promise<Outcome> {
    await this.quotas.requireTokens(attempt.tenant);
    const { steps } = attempt.state;
    const caller = steps.get(step)?.parent;
    const model = caller === undefined ? undefined : steps.get(caller)?.asked?.request.model;
    const outcome = await this.painter.paint(description, model, attempt).catch(asOutcome);
    return outcome.type === 'ImageGenerated' ? billed(outcome, outcome.data.model) : outcome;
  }

  /** The run records no outcome, and cancelling a reply just before its end must not make it free. */
  private async chargeAbandoned(
    request: ModelRequest<string>,
    said: string,
    { tenant, run, state: { start } }: Attempt,
  ): Promise<void> {
    const spent = {
      model: modelFact(request.model ?? this.defaultModel),
      calls: 1,
      inputTokens: estimatedTokens(request),
      outputTokens: said ? estimatedTokens({ messages: [{ role: 'assistant', content: said }] }) : 0,
    };
    await this.quotas
      .charge({ tenant, actor: start.actor }, start.facts.workflow, ModelCallAbandoned, [spent])
      .catch((error: unknown) => this.log.error('An abandoned model call was not counted', error, { tenant, run }));
  }

  private async reply(
    request: ModelRequest<string>,
    passages: readonly Passage[],
    sending: Sending & Pick<Attempt, 'span'>,
    most?: number,
  ): Promise<[Replied | Failed, ModelServer?]> {
    const model = request.model ?? this.defaultModel;
    sending.span?.updateName(`chat ${modelFact(model)}`).setAttributes({
      'gen_ai.request.model': modelFact(model),
      // The conventions name a provider by the API that it speaks.
      'gen_ai.provider.name': model === OFFLINE_MODEL ? 'runledger' : 'openai',
    });
    if (model === OFFLINE_MODEL)
      return [{ type: 'ModelReplied', facts: tokensOf(), data: offlineReply(request, passages), pictures: [] }];

    // The default model is the operator's, whatever a tenant calls its providers.
    const own = await this.servers.named(sending, request.model);
    const { server, name } = own ?? { server: this.servers.installation, name: model };
    if (!server) {
      const cause = 'no provider of the tenant serves it, and neither OPENAI_BASE_URL nor OPENAI_API_KEY is set';
      return [failed('model-not-configured', `It asks for the model "${model}", but ${cause}`)];
    }
    sending.span?.setAttributes(serverOf(server.baseUrl));
    const capped =
      most === undefined ? server : { ...server, maxTokens: Math.min(server.maxTokens ?? USUAL_MAX_TOKENS, most) };
    await this.quotas.requireTokens(sending.tenant);
    const outcome = await callModel(capped, name, request, sending);
    const wasPaid = outcome.type === 'ModelReplied' || (outcome.facts?.inputTokens ?? outcome.facts?.outputTokens);
    return [wasPaid ? billed(outcome, model) : outcome, server];
  }
}
