import { Injectable } from '@nestjs/common';
import type { Passage } from '#contract/retrieval';
import { Log, Settings } from '#platform';
import { failed } from '../../domain/effects.js';
import type { ModelRequest, Outcome } from '../../domain/events.js';
import { NodeFailure } from '../../domain/failure.js';
import { OFFLINE_MODEL, offlineReply } from '../../domain/offline-model.js';
import type { Attempt } from '../effects/attempt.js';
import { tokensOf } from './dialect.js';
import { callModel } from './model-call.js';
import { ModelServers } from './model-servers.js';
import { Painter } from './painter.js';

function asOutcome(error: unknown): Outcome {
  if (error instanceof NodeFailure) return failed(error.code, error.message);
  throw error;
}

/** Sends each request to the model that it names. The offline one never stands in for another. */
@Injectable()
export class Models {
  private readonly defaultModel: string;

  constructor(
    { env }: Settings,
    log: Log,
    private readonly servers: ModelServers,
    private readonly painter: Painter,
  ) {
    this.defaultModel = env.OPENAI_MODEL ?? OFFLINE_MODEL;
    if (!env.OPENAI_MODEL)
      log.info('OPENAI_MODEL is not set: the built-in model "offline" answers, by quoting passages');
  }

  complete(request: ModelRequest<string>, passages: readonly Passage[], attempt: Attempt): Promise<Outcome> {
    return this.reply(request, passages, attempt).catch(asOutcome);
  }

  /** `step` is that of the image tool. */
  paint(description: string, step: number, attempt: Attempt): Promise<Outcome> {
    const { steps } = attempt.state;
    const caller = steps.get(step)?.parent;
    const model = caller === undefined ? undefined : steps.get(caller)?.asked?.request.model;
    return this.painter.paint(description, model, attempt).catch(asOutcome);
  }

  private async reply(request: ModelRequest<string>, passages: readonly Passage[], attempt: Attempt): Promise<Outcome> {
    const model = request.model ?? this.defaultModel;
    if (model === OFFLINE_MODEL)
      return { type: 'ModelReplied', facts: tokensOf(), data: offlineReply(request, passages) };

    // The default model is the operator's, whatever a tenant calls its providers.
    const own = await this.servers.named(attempt.tenant, request.model);
    const { server, name } = own ?? { server: this.servers.installation, name: model };
    if (!server) {
      const cause = 'no provider of the tenant serves it, and neither OPENAI_BASE_URL nor OPENAI_API_KEY is set';
      return failed('model-not-configured', `It asks for the model "${model}", but ${cause}`);
    }
    const outcome = await callModel(server, name, request, attempt);
    if (outcome.type !== 'ModelReplied') return outcome;
    const { pictures, ...replied } = outcome;
    return pictures.length > 0 ? this.painter.keep(pictures, replied, server, attempt) : replied;
  }
}
