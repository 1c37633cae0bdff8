import { Injectable } from '@nestjs/common';
import { invalid, RunledgerError, type Caller, type OutputOf, type User } from '#kernel';
import { Database, Handles } from '#platform';
import {
  searchStatus,
  type Passage,
  type ScoreExplanation,
  type SearchExplanation,
  type SearchMode,
  type SearchWarning,
} from '../contract/index.js';
import { embeddedQuery } from '../domain/meaning.js';
import { queryTerms } from '../domain/query.js';
import { keysOf } from '../domain/readers.js';
import { EmbeddingModel, vectorOrThrow } from '../infra/embeddings/embedding-model.js';
import { EmbeddingError } from '../infra/embeddings/embedding-server.js';
import { backlog } from '../infra/embeddings/vector-store.js';
import { explainRemovals, explainScore } from '../infra/explanation.js';
import { bestHits, weighQuery } from '../infra/index-reader.js';
import { requireBlueprint, requireDataSources } from '../infra/references.js';
import type { Meaning } from '../infra/score-sql.js';

const MODEL_MS = 10_000;

export interface Place {
  /** None means the library. */
  dataSources: string[];
  blueprint?: string;
  limit: number;
  minScore: number;
}

export interface Question {
  query: string;
  /** By default hybrid, where there is a model and it answers. */
  mode?: SearchMode;
  explain?: boolean;
}

export interface Found {
  items: (Passage & { explanation?: ScoreExplanation })[];
  mode: SearchMode;
  warnings?: SearchWarning[];
  explanation?: SearchExplanation;
}

function failureOf(error: unknown): EmbeddingError {
  if (error instanceof EmbeddingError) return error;
  throw error;
}

/** Searches what the tenant has stored here. */
@Injectable()
export class IndexSearch {
  constructor(
    private readonly db: Database,
    private readonly model: EmbeddingModel,
  ) {}

  /** The results of some searches for one query, best first. They share the statistics, so their scores compare. */
  async run(tenant: string, user: User, question: Question, places: Place[]): Promise<Found> {
    const terms = queryTerms(question.query);
    const { meaning, warnings } = await this.meaningOf(question);
    return this.db.inTenant({ tenant }, async (tx) => {
      const query = { ...(await weighQuery(tx, terms)), meaning };
      const items: Found['items'] = [];
      const explanation: SearchExplanation | undefined = question.explain ? { terms, removed: [] } : undefined;
      for (const { blueprint: code, dataSources, limit, minScore } of places) {
        const blueprint = code === undefined ? undefined : await requireBlueprint(tx, code);
        await requireDataSources(tx, dataSources);
        const selection = { keys: keysOf(user), dataSources, blueprint, limit, minScore };
        for (const hit of await bestHits(tx, query, selection, 'kept'))
          items.push(
            explanation ? { ...hit.passage, explanation: await explainScore(tx, query, selection, hit) } : hit.passage,
          );
        explanation?.removed.push(...(await explainRemovals(tx, query, selection)));
      }
      return {
        items: items.sort((a, b) => b.score - a.score),
        mode: meaning ? 'hybrid' : 'lexical',
        warnings,
        explanation,
      };
    });
  }

  @Handles(searchStatus)
  async status(caller: Caller): Promise<OutputOf<typeof searchStatus>> {
    const { name } = this.model;
    const described = name && (await this.model.describe(AbortSignal.timeout(MODEL_MS)).catch(failureOf));
    const failure = described instanceof EmbeddingError ? described : undefined;
    const id = described && !(described instanceof EmbeddingError) ? described.id : undefined;
    const { documents, unembedded, cause } = await this.db.inTenant(caller, (tx) => backlog(tx, id));
    if (!name) return { mode: 'lexical', embeddingModel: null, documents, awaitingEmbedding: 0, error: null };
    return {
      mode: 'hybrid',
      embeddingModel: name,
      documents,
      awaitingEmbedding: unembedded,
      error: failure?.message ?? cause,
    };
  }

  private async meaningOf({ query, mode }: Question): Promise<{ meaning?: Meaning; warnings?: SearchWarning[] }> {
    if (mode === 'hybrid' && !this.model.name) {
      const message =
        'mode: a hybrid search needs embeddings; the operator sets OPENAI_EMBEDDING_MODEL, on a database with pgvector';
      throw invalid([{ code: 'embeddings-off', message, field: 'mode' }]);
    }
    if (mode === 'lexical' || !this.model.name || !/[\p{L}\p{N}]/u.test(query)) return {};
    try {
      const signal = AbortSignal.timeout(MODEL_MS);
      const model = await this.model.describe(signal);
      const [vector] = await this.model.embed(model, [embeddedQuery(query)], signal);
      return { meaning: { ...model, vector: vectorOrThrow(vector) } };
    } catch (error) {
      const { message } = failureOf(error);
      if (mode === 'hybrid') throw new RunledgerError('bad-gateway', message);
      return { warnings: [{ code: 'embeddings-unavailable', message: `${message}, so only words were matched` }] };
    }
  }
}
