// Each step of a search is a LATERAL look-up by a table's only index, and `OFFSET 0` keeps the planner from
// rearranging them. So the plan is the same with no statistics, as after a bulk load or on the embedded database.
import type { Transaction } from '#platform';
import type { BlueprintFields, Passage } from '../contract/index.js';
import { BM25, weighTerms, type TermFrequency, type Totals, type WeightedTerm } from '../domain/scale.js';
import { boostSql, filterSql, type Bind } from './blueprint-sql.js';

export interface WeightedQuery {
  terms: WeightedTerm[];
  averageLength: number;
}

export interface Selection {
  /** The searching user's keys to an audience. */
  keys: string[];
  /** None means the library. */
  dataSources: string[];
  blueprint: BlueprintFields | undefined;
  limit: number;
  minScore: number;
}

interface HitRow extends Omit<Passage, 'url'> {
  url: string | null;
}

/** Frequencies are counted from the postings, so there is no second copy for writers to queue on or let drift. */
export async function weighQuery(tx: Transaction, terms: string[]): Promise<WeightedQuery> {
  // The planner's guesses can be large enough for it to compile a statement, which takes longer than running it.
  await tx.query(`SET LOCAL jit = off; SET LOCAL work_mem = '32MB'`);
  const [totals] = await tx.query<Totals & { frequencies: TermFrequency[] | null }>(
    `SELECT passages::float8, length::float8, (
       SELECT json_agg(json_build_object(
         'term', q.term,
         'passages', (SELECT count(*) FROM retrieval.postings p WHERE p.tenant = $1 AND p.term = q.term)
       ))
       FROM unnest($2::text[]) AS q (term)
     ) AS frequencies
     FROM retrieval.totals WHERE tenant = $1`,
    [tx.tenant, terms],
  );
  if (!totals?.frequencies) return { terms: [], averageLength: 0 };
  return { terms: weighTerms(totals, totals.frequencies), averageLength: totals.length / totals.passages };
}

/** The cut-off applies to the score as it is shown. */
const rounded = (score: string): string => `round(${score} * 10000) / 10000`;

/** The best passage of each entry that scores at least `least`, best first. */
function candidatesSql({ terms, averageLength }: WeightedQuery, least: number, bind: Bind): string {
  const { k1, b, titleWeight, floor } = BM25;
  const damping = `${k1 * (1 - b)} + ${bind((k1 * b) / averageLength)}::float8 * p.length`;
  const score = rounded(`sum(q.weight * greatest(${floor}, ${k1 + 1} * p.frequency / (p.frequency + ${damping})))`);
  return `
    SELECT * FROM (
      SELECT DISTINCT ON (entry) * FROM (
        SELECT p.entry, p.position, ${score} AS score
        FROM unnest(${bind(terms.map(({ term }) => term))}::text[], ${bind(terms.map(({ weight }) => weight))}::float8[])
          AS q (term, weight),
        LATERAL (
          SELECT entry, position, length, (in_text + ${titleWeight} * in_title)::float8 AS frequency
          FROM retrieval.postings WHERE tenant = $1 AND term = q.term OFFSET 0
        ) p
        GROUP BY p.entry, p.position
      ) scored
      WHERE score >= ${bind(least)}::float8
      ORDER BY entry, score DESC, position
    ) best
    ORDER BY score DESC OFFSET 0`;
}

/** Readers, place and blueprint are tested before the limit, so a hidden document never takes a readable one's place. */
export async function bestPassages(tx: Transaction, query: WeightedQuery, selection: Selection): Promise<Passage[]> {
  if (query.terms.length === 0) return [];
  const { keys, dataSources, blueprint, limit, minScore } = selection;
  const parameters: unknown[] = [tx.tenant];
  const bind: Bind = (value) => `$${parameters.push(value)}`;

  const boosts = blueprint ? boostSql(blueprint, bind) : [];
  const greatestBoost = (blueprint?.boosts ?? []).reduce((product, { weight }) => product * Math.max(weight, 1), 1);
  // With no boost the candidates are in their final order, and only as many are looked up as the limit needs.
  const score = boosts.length > 0 ? rounded(['c.score', ...boosts].join(' * ')) : 'c.score';
  const conditions = [
    `d.audience && ${bind(keys)}::text[]`,
    dataSources.length > 0 ? `d.data_source = ANY (${bind(dataSources)}::text[])` : 'd.data_source IS NULL',
    ...(blueprint ? filterSql(blueprint, bind) : []),
    `${score} >= ${bind(minScore)}::float8`,
  ];
  const rows = await tx.query<HitRow>(
    `SELECT document, version, title, url, score,
       (SELECT text FROM retrieval.passages p WHERE p.tenant = $1 AND p.entry = hit.entry AND p.position = hit.position)
     FROM (
       SELECT e.document, d.version, d.title, d.url, c.entry, c.position, ${score} AS score
       FROM (${candidatesSql(query, (minScore - 0.0001) / greatestBoost, bind)}) c,
         LATERAL (SELECT document FROM retrieval.entries WHERE tenant = $1 AND id = c.entry OFFSET 0) e,
         LATERAL (SELECT * FROM retrieval.documents WHERE tenant = $1 AND code = e.document OFFSET 0) d
       WHERE ${conditions.join(' AND ')}
       ORDER BY score DESC, e.document
       LIMIT ${bind(limit)}
     ) hit
     ORDER BY score DESC, document`,
    parameters,
  );
  const text = (json: string): string => JSON.parse(json) as string;
  return rows.map((row) => ({
    document: row.document,
    version: row.version,
    title: text(row.title),
    ...(row.url !== null && { url: text(row.url) }),
    text: text(row.text),
    score: row.score,
  }));
}
