import type { Transaction } from '#platform';
import type { BlueprintFields, ScoreExplanation, SearchExplanation } from '../contract/index.js';
import { bestHits, termsOfHit, type Hit, type Selection } from './index-reader.js';
import type { WeightedQuery } from './score-sql.js';

/** For each cause. */
const MOST_REMOVED = 20;

const shown = (value: number): number => Math.round(value * 10_000) / 10_000;

/** In the order of `filterSql`. */
function conditionsOf({ types, filters }: BlueprintFields): { clause: string; field: string }[] {
  const own = filters.map(({ field }, index) => ({ clause: `filters[${index}]`, field }));
  return types.length > 0 ? [{ clause: 'types', field: 'type' }, ...own] : own;
}

export async function explainScore(
  tx: Transaction,
  query: WeightedQuery,
  { blueprint }: Selection,
  hit: Hit,
): Promise<ScoreExplanation> {
  const boosts = (blueprint?.boosts ?? []).map(({ field, weight }, index) => ({
    clause: `boosts[${index}]`,
    field,
    weight,
  }));
  return {
    words: shown(hit.words),
    terms: await termsOfHit(tx, query, hit),
    meaning: shown(hit.meaning),
    similarity: hit.similarity && shown(hit.similarity),
    boosts: boosts.filter((_, index) => hit.factors[index] !== 1),
  };
}

/** Goes by the same search as the results, so it meets no document that the caller cannot read. */
export async function explainRemovals(
  tx: Transaction,
  query: WeightedQuery,
  selection: Selection,
): Promise<SearchExplanation['removed']> {
  const conditions = selection.blueprint ? conditionsOf(selection.blueprint) : [];
  const removed: SearchExplanation['removed'] = [];
  for (const by of conditions.length > 0 ? (['blueprint', 'cut-off'] as const) : (['cut-off'] as const)) {
    for (const { passage, passes } of await bestHits(tx, query, { ...selection, limit: MOST_REMOVED }, by)) {
      const { document, title, score } = passage;
      removed.push({ document, title, score, by, filters: conditions.filter((_, index) => !passes[index]) });
    }
  }
  return removed;
}
