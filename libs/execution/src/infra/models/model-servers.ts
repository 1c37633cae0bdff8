import { Injectable } from '@nestjs/common';
import { revealImageProvider, revealProvider, usualApi, type RevealedProvider } from '#contract/identity';
import { Code, type Stamped } from '#kernel';
import { OutboundClient, Questions, Settings } from '#platform';
import { NodeFailure } from '../../domain/failure.js';
import type { ModelServer } from './model-call.js';

const OPENAI = 'https://api.openai.com/v1';

/** The installation's model server, and those of its tenants. A provider whose key was lost throws a `NodeFailure`. */
@Injectable()
export class ModelServers {
  readonly installation: ModelServer | undefined;
  private readonly stallMs: number;

  constructor(
    { env }: Settings,
    private readonly questions: Questions,
    private readonly outbound: OutboundClient,
  ) {
    this.stallMs = env.RUNLEDGER_MODEL_STALL_SECONDS * 1000;
    if (!env.OPENAI_BASE_URL && !env.OPENAI_API_KEY) return;
    const baseUrl = (env.OPENAI_BASE_URL ?? OPENAI).replace(/\/+$/, '');
    this.installation = {
      id: '',
      baseUrl,
      apiKey: env.OPENAI_API_KEY,
      api: env.RUNLEDGER_MODEL_API ?? usualApi(baseUrl),
      contextWindow: env.RUNLEDGER_MODEL_CONTEXT_WINDOW,
      maxTokens: env.RUNLEDGER_MODEL_MAX_TOKENS,
      imageModel: env.OPENAI_IMAGE_MODEL,
      stallMs: this.stallMs,
      dispatcher: outbound.forOperator,
    };
  }

  async provider({ tenant, stamp }: Stamped, code: string): Promise<ModelServer | undefined> {
    if (!Code.safeParse(code).success) return undefined;
    return this.serverOf(await this.questions.ask(revealProvider, { tenant, stamp, code }));
  }

  /** The tenant's provider that `provider/name` names, if it has that one. */
  async named(of: Stamped, model = ''): Promise<{ server: ModelServer; name: string } | undefined> {
    const slash = model.indexOf('/');
    const server = slash > 0 ? await this.provider(of, model.slice(0, slash)) : undefined;
    return server && { server, name: model.slice(slash + 1) };
  }

  /** That of the model which asks for a picture, else any of the tenant's with an image model, else the installation's. */
  async forImages(tenant: string, model: string | undefined): Promise<ModelServer | undefined> {
    const own = (await this.named({ tenant }, model))?.server;
    if (own?.imageModel) return own;
    return this.serverOf(await this.questions.ask(revealImageProvider, { tenant })) ?? this.installation;
  }

  private serverOf(provider: RevealedProvider | undefined): ModelServer | undefined {
    if (!provider) return undefined;
    const { code, version, baseUrl, apiKey, api, hasKey } = provider;
    if (hasKey && !apiKey)
      throw new NodeFailure('model-not-configured', `The key of the model provider "${code}" was lost; put it again`);
    return {
      id: `${code}/${version}`,
      baseUrl,
      apiKey,
      api,
      contextWindow: provider.contextWindow ?? undefined,
      maxTokens: provider.maxTokens ?? undefined,
      imageModel: provider.imageModel ?? undefined,
      stallMs: this.stallMs,
      dispatcher: this.outbound.forStreams,
    };
  }
}
