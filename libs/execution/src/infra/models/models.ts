import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Agent } from 'undici';
import type { Passage } from '#contract/retrieval';
import { LIMITS } from '#kernel';
import { Log, Settings, withLastCheck } from '#platform';
import { failed } from '../../domain/effects.js';
import type { ModelRequest, Outcome } from '../../domain/events.js';
import { OFFLINE_MODEL, offlineReply } from '../../domain/offline-model.js';
import type { Attempt } from '../effects/attempt.js';
import { ChatServer } from './chat-server.js';

/** Sends each request to the model that it names. The offline one never stands in for another. */
@Injectable()
export class Models implements OnApplicationShutdown {
  // The operator chose this address, not a tenant, so it does not pass the guard: it is often on a private network.
  private readonly dispatcher = withLastCheck(
    new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: LIMITS.runBytes }),
  );
  private readonly server: ChatServer | undefined;
  private readonly defaultModel: string;

  constructor({ env }: Settings, log: Log) {
    const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, RUNLEDGER_MODEL_STALL_SECONDS: stall } = env;
    this.defaultModel = env.OPENAI_MODEL ?? OFFLINE_MODEL;
    if (baseUrl ?? apiKey)
      this.server = new ChatServer({ baseUrl, apiKey, stallMs: stall * 1000, dispatcher: this.dispatcher });
    if (!env.OPENAI_MODEL)
      log.info('OPENAI_MODEL is not set: the built-in model "offline" answers, by quoting passages');
  }

  async complete(request: ModelRequest<string>, passages: readonly Passage[], attempt: Attempt): Promise<Outcome> {
    const model = request.model ?? this.defaultModel;
    if (model === OFFLINE_MODEL) {
      return {
        type: 'ModelReplied',
        facts: { inputTokens: null, outputTokens: null },
        data: offlineReply(request, passages),
      };
    }
    if (this.server) return this.server.complete(model, request, attempt);
    return failed(
      'model-not-configured',
      `It asks for the model "${model}", but neither OPENAI_BASE_URL nor OPENAI_API_KEY is set`,
    );
  }

  onApplicationShutdown(): Promise<void> {
    return this.dispatcher.destroy();
  }
}
