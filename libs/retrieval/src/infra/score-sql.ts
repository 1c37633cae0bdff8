import type { Calibration, Vector } from '../domain/meaning.js';
import { BM25, meaningScale, type WeightedTerm } from '../domain/scale.js';
import type { Bind } from './blueprint-sql.js';

export interface Meaning extends Calibration {
  /** The model's. */
  id: string;
  vector: Vector;
}

export interface WeightedQuery {
  terms: WeightedTerm[];
  averageLength: number;
  meaning?: Meaning;
}

/** The cut-off applies to the score as it is shown. */
export const rounded = (score: string): string => `round((${score}) * 10000) / 10000`;

/** Each posting of the query's terms that meets the condition, with what it adds to its passage's score. */
export function matchesSql({ terms, averageLength }: WeightedQuery, bind: Bind, condition = 'true'): string {
  const { k1, b, titleWeight, floor } = BM25;
  const frequency = `(in_text + ${titleWeight} * in_title)::float8`;
  const damping = `${k1 * (1 - b)} + ${bind((k1 * b) / (averageLength || 1))}::float8 * length`;
  return `
    SELECT q.term, p.*, q.weight * greatest(${floor}, ${k1 + 1} * ${frequency} / (${frequency} + ${damping})) AS words
    FROM unnest(${bind(terms.map(({ term }) => term))}::text[], ${bind(terms.map(({ weight }) => weight))}::float8[])
      AS q (term, weight),
    LATERAL (
      SELECT entry, position, length, in_text, in_title
      FROM retrieval.postings WHERE tenant = $1 AND term = q.term AND ${condition} OFFSET 0
    ) p`;
}

/** Every passage that has a term or a vector: `entry`, `position`, `words`, `similarity` and `meaning`. */
function passagesSql(query: WeightedQuery, bind: Bind): string {
  const matches = matchesSql(query, bind);
  const { meaning } = query;
  if (!meaning) {
    return `SELECT entry, position, sum(words) AS words, NULL::float8 AS similarity, 0 AS meaning
      FROM (${matches}) m GROUP BY entry, position`;
  }
  const { zero, slope } = meaningScale(meaning);
  const points = `greatest(0, max(similarity) - ${bind(zero)}::float8) * ${bind(slope)}::float8`;
  // A vector of zeros has no direction, and gives NaN.
  return `
    SELECT entry, position, sum(words) AS words, max(similarity) AS similarity, ${points} AS meaning
    FROM (
      SELECT entry, position, words, NULL::float8 AS similarity FROM (${matches}) m
      UNION ALL
      SELECT entry, position, 0, nullif(1 - (embedding <=> ${bind(JSON.stringify(meaning.vector))}::vector), 'NaN')
      FROM retrieval.vectors WHERE tenant = $1 AND model = ${bind(meaning.id)}
    ) both_ways GROUP BY entry, position`;
}

/** The best passage of each entry that scores at least `least`, best first. */
export function candidatesSql(query: WeightedQuery, least: number, bind: Bind): string {
  return `
    SELECT * FROM (
      SELECT DISTINCT ON (entry) * FROM (
        SELECT *, ${rounded('words + meaning')} AS score FROM (${passagesSql(query, bind)}) passages
      ) scored
      WHERE score >= ${bind(Math.max(least, 0.0001))}::float8
      ORDER BY entry, score DESC, position
    ) best
    ORDER BY score DESC OFFSET 0`;
}
