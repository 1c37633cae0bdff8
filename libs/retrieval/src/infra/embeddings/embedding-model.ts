import { Injectable } from '@nestjs/common';
import { fetchThrough, OutboundClient, Settings } from '#platform';
import { MEANING_SAMPLES } from '../../domain/meaning-samples.js';
import { calibrate, type Calibration, type Vector } from '../../domain/meaning.js';
import { EmbeddingError, EmbeddingServer } from './embedding-server.js';

const SAMPLES_MS = 60_000;

export interface KnownModel extends Calibration {
  /** Stored with each vector. Only those with the same one compare. */
  id: string;
  dimensions: number;
}

export function vectorOrThrow(result: Vector | EmbeddingError | undefined): Vector {
  if (result instanceof EmbeddingError) throw result;
  return result ?? [];
}

/** The installation's embedding model, if it has one. */
@Injectable()
export class EmbeddingModel {
  readonly name: string | undefined;
  private readonly server: EmbeddingServer;
  private known: Promise<KnownModel> | undefined;

  constructor({ env }: Settings, outbound: OutboundClient) {
    this.name = env.OPENAI_EMBEDDING_MODEL;
    // A key goes only to the server that it was given for.
    const [baseUrl, apiKey] = env.OPENAI_EMBEDDING_BASE_URL
      ? [env.OPENAI_EMBEDDING_BASE_URL, env.OPENAI_EMBEDDING_API_KEY]
      : [env.OPENAI_BASE_URL, env.OPENAI_API_KEY];
    this.server = new EmbeddingServer({
      model: this.name ?? '',
      baseUrl,
      apiKey,
      fetch: fetchThrough(outbound.forOperator),
    });
  }

  /** Tries the model on the samples, once. A caller that stops waiting leaves that work to go on. */
  describe(signal: AbortSignal): Promise<KnownModel> {
    const known = (this.known ??= this.sample().catch((error: unknown) => {
      this.known = undefined;
      throw error;
    }));
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(new EmbeddingError('The embedding server did not answer in time')));
      known.then(resolve, reject);
    });
  }

  async embed(model: KnownModel, texts: readonly string[], signal: AbortSignal): Promise<(Vector | EmbeddingError)[]> {
    const results = await this.server.embed(texts, signal);
    if (results.every((result) => result instanceof EmbeddingError || result.length === model.dimensions))
      return results;
    this.known = undefined;
    throw new EmbeddingError('The embedding server has changed the length of its vectors');
  }

  private async sample(): Promise<KnownModel> {
    const signal = AbortSignal.timeout(SAMPLES_MS);
    const embed = async (texts: string[]): Promise<Vector[]> =>
      (await this.server.embed(texts, signal)).map(vectorOrThrow);
    // One text first: a server that refuses everything would be asked about each sample apart.
    const [{ length: dimensions } = []] = await embed(['Hello']);
    const questions = await embed(MEANING_SAMPLES.map(([question]) => question));
    const passages = await embed(MEANING_SAMPLES.map(([, passage]) => passage));
    return { id: `${this.name ?? ''}/${dimensions}`, dimensions, ...calibrate(questions, passages) };
  }
}
