import OpenAI, { APIConnectionTimeoutError, APIError } from 'openai';
import { z } from 'zod';
import { messageOf } from '#kernel';
import type { Vector } from '../../domain/meaning.js';

const TOO_LONG = /token|length|too (long|large|big)|context|batch size/i;
const SHORTEST_TRY = 100;
const DETAIL_LENGTH = 300;

const Reply = z.object({
  data: z.array(
    z.object({ index: z.int().optional(), embedding: z.array(z.number().gt(-1e30).lt(1e30)).min(1).max(16_000) }),
  ),
});

/** The message is fit for users. `detail` has the server's words, which may quote a document, and is for the log. */
export class EmbeddingError extends Error {
  constructor(
    message: string,
    readonly detail = '',
    /** What was sent is at fault, or its length, and not the server. */
    readonly blames?: 'input' | 'length',
  ) {
    super(message);
  }
}

export interface EmbeddingOptions {
  model: string;
  baseUrl: string | undefined;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

/** An OpenAI-compatible `/embeddings`. The operator chose its address, so the guard does not judge it. */
export class EmbeddingServer {
  private readonly client: OpenAI;

  constructor(private readonly options: EmbeddingOptions) {
    this.client = new OpenAI({
      // Each is given, as the package would otherwise send what the environment holds for another server.
      baseURL: options.baseUrl ?? 'https://api.openai.com/v1',
      apiKey: options.apiKey ?? 'none',
      ...(options.baseUrl && { organization: null, project: null }),
      defaultHeaders: options.apiKey ? undefined : { Authorization: null },
      fetch: options.fetch,
      maxRetries: 0,
      logLevel: 'off',
    });
  }

  /** Gives each text its vector, or the cause for which the server refuses that text. A failing server throws. */
  async embed(texts: readonly string[], signal: AbortSignal): Promise<(Vector | EmbeddingError)[]> {
    try {
      return texts.length > 0 ? await this.request(texts, signal) : [];
    } catch (error) {
      if (!(error instanceof EmbeddingError) || !error.blames) throw error;
      const [text = ''] = texts;
      if (texts.length === 1) {
        const shorten = error.blames === 'length' && text.length > SHORTEST_TRY;
        return shorten ? this.embed([text.slice(0, text.length * 0.6)], signal) : [error];
      }
      // This finds the text at fault, and also suits a server that takes only a few at once.
      const half = Math.ceil(texts.length / 2);
      return [...(await this.embed(texts.slice(0, half), signal)), ...(await this.embed(texts.slice(half), signal))];
    }
  }

  private async request(texts: readonly string[], signal: AbortSignal): Promise<Vector[]> {
    const input = texts.map((text) => text.toWellFormed());
    const reply = await this.client.embeddings
      .create({ model: this.options.model, input, encoding_format: 'float' }, { signal })
      .catch((error: unknown) => Promise.reject(this.failure(error, signal)));
    const data = Reply.safeParse(reply).data?.data;
    if (data?.length !== texts.length)
      throw new EmbeddingError('The embedding server did not answer with a vector for each text');
    return data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
  }

  private failure(error: unknown, signal: AbortSignal): EmbeddingError {
    if (signal.aborted || error instanceof APIConnectionTimeoutError)
      return new EmbeddingError('The embedding server did not answer in time');
    const { apiKey } = this.options;
    const words = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    const detail = (apiKey ? words.replaceAll(apiKey, '[redacted]') : words).slice(0, DETAIL_LENGTH);
    const status: unknown = error instanceof APIError ? error.status : undefined;
    if (typeof status !== 'number') return new EmbeddingError('The embedding server cannot be reached', detail);
    const refused = [400, 413, 422].includes(status);
    // llama.cpp answers 500 to a text that is too long.
    const tooLong = status === 413 || ((refused || status === 500) && TOO_LONG.test(words));
    const blames = tooLong ? 'length' : refused ? 'input' : undefined;
    return new EmbeddingError(`The embedding server answered with status ${status}`, detail, blames);
  }
}
