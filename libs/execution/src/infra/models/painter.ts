import { Injectable } from '@nestjs/common';
import { v5 } from 'uuid';
import { redacted } from '#contract/identity';
import { LIMITS, mayPass } from '#kernel';
import { isUnavailable, OutboundClient, OutboundError } from '#platform';
import { failed } from '../../domain/effects.js';
import type { Outcome } from '../../domain/events.js';
import type { Attempt } from '../effects/attempt.js';
import { textOf, tokensOf } from './dialect.js';
import { exchange } from './exchange.js';
import { failureOf, type Failed } from './faults.js';
import { digestOf, ImageStore, type Picture, type StoredPicture } from './image-store.js';
import type { ModelServer, Replied } from './model-call.js';
import { ModelServers } from './model-servers.js';
import { pictureType } from './picture-type.js';

/** A picture comes whole, after a silence that may last minutes. */
const STALLS_PER_PICTURE = 5;

interface Generation {
  data?: ({ b64_json?: unknown; url?: unknown } | null)[] | null;
  usage?: { input_tokens?: unknown; output_tokens?: unknown } | null;
}

const generated = ({ id, run: _own, inputTokens, outputTokens, ...data }: StoredPicture): Outcome => ({
  type: 'ImageGenerated',
  facts: { image: id, inputTokens, outputTokens },
  data,
});

/** Gets pictures from image models, and out of replies, into the store. */
@Injectable()
export class Painter {
  constructor(
    private readonly servers: ModelServers,
    private readonly store: ImageStore,
    private readonly outbound: OutboundClient,
  ) {}

  async paint(prompt: string, askingModel: string | undefined, attempt: Attempt): Promise<Outcome> {
    const { tenant, run, idempotencyKey } = attempt;
    // Every attempt has the same id, so one after a crash takes the picture that is paid for.
    const id = v5(idempotencyKey, run);
    const earlier = await this.store.find(tenant, id);
    if (earlier) return generated(earlier);

    const server = await this.servers.forImages(tenant, askingModel);
    const model = server?.imageModel;
    if (!server || !model) {
      const remedy = 'the operator names one in OPENAI_IMAGE_MODEL, or an admin as the imageModel of a model provider';
      return failed('image-not-configured', `No image model is set: ${remedy}`);
    }
    let answer: Generation = {};
    const take = (event: object): boolean => Boolean((answer = event));
    // No `response_format`: GPT image models reject it.
    const call = { path: '/images/generations', body: { model, prompt }, take };
    const fault = await exchange(server, { ...call, stallMs: server.stallMs * STALLS_PER_PICTURE }, attempt);
    if (fault) return failureOf(fault, server.apiKey);

    const { b64_json: inline, url } = answer.data?.[0] ?? {};
    const content = await this.load(textOf(inline) ? `data:;base64,${textOf(inline)}` : textOf(url), server, attempt);
    const facts = tokensOf(answer.usage?.input_tokens, answer.usage?.output_tokens);
    const stored = 'type' in content ? content : await this.save(tenant, { id, run, model, ...facts }, content);
    return 'type' in stored ? { ...stored, facts } : generated(stored);
  }

  /** For a model that draws by itself. */
  async keep(
    addresses: readonly string[],
    { facts, data }: Omit<Replied, 'pictures'>,
    server: ModelServer,
    attempt: Attempt,
  ): Promise<Outcome> {
    const { tenant, run, idempotencyKey } = attempt;
    if (addresses.length > LIMITS.replyImages)
      return { ...failed('invalid-image', `A reply may hold at most ${LIMITS.replyImages} pictures`), facts };
    const images = [];
    for (const address of new Set(addresses)) {
      const content = await this.load(address, server, attempt);
      if ('type' in content) return { ...content, facts };
      const picture = { id: v5(idempotencyKey + digestOf(content), run), run, model: '', ...tokensOf() };
      const stored = await this.save(tenant, picture, content);
      if ('type' in stored) return { ...stored, facts };
      const { id, mediaType, bytes, sha256 } = stored;
      images.push({ id, mediaType, bytes, sha256 });
    }
    return { type: 'ModelReplied', facts: { ...facts, images: images.map(({ id }) => id) }, data: { ...data, images } };
  }

  private async load(address: string, server: ModelServer, { tenant, signal }: Attempt): Promise<Buffer | Failed> {
    if (address.startsWith('data:')) return Buffer.from(address.slice(address.lastIndexOf(',') + 1), 'base64');
    const url = URL.parse(address);
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
      return failed('invalid-image', "The model's server sent neither a picture nor the address of one");
    try {
      const headers = { 'user-agent': 'Runledger', 'accept-encoding': 'identity' };
      const hostRule = await this.outbound.hostRuleOf({ tenant });
      const request = { url, method: 'GET', headers, credentials: {}, timeoutMs: server.stallMs, signal, hostRule };
      const { status, body } = await this.outbound.request(request);
      if (status === 200) return Buffer.from(body);
      return failed('image-unreachable', `The picture's address answered ${status}`, mayPass(status));
    } catch (error) {
      if (isUnavailable(error)) return failed('unavailable', 'The allowed hosts could not be read', true);
      if (!(error instanceof OutboundError)) throw error;
      const message = `The picture could not be fetched: ${redacted(error.message, [server.apiKey ?? ''])}`;
      return failed(error.code, message, error.code === 'timeout' || error.code === 'connection-failed');
    }
  }

  private async save(
    tenant: string,
    picture: Omit<Picture, 'mediaType'>,
    content: Buffer,
  ): Promise<StoredPicture | Failed> {
    if (content.length > LIMITS.responseBytes)
      return failed('response-too-large', `The picture has more than ${LIMITS.responseBytes} bytes`);
    const mediaType = pictureType(content);
    if (!mediaType) return failed('invalid-image', "What the model's server sent is no PNG, JPEG, GIF or WebP picture");
    try {
      return await this.store.put(tenant, { ...picture, mediaType }, content);
    } catch (error) {
      // The performer would try again off the record, but a call has gone out.
      if (isUnavailable(error)) return failed('unavailable', 'The picture could not be stored', true);
      throw error;
    }
  }
}
