// Each step of a search is a LATERAL look-up by a table's only index, and `OFFSET 0` keeps the planner from
// rearranging them. So the plan is the same with no statistics, as after a bulk load or on the embedded database.
import type { Transaction } from '#platform';
import type { BlueprintFields, Passage, ScoreExplanation } from '../contract/index.js';
import { weighTerms, type TermFrequency, type Totals } from '../domain/scale.js';
import { boostSql, filterSql, type Bind } from './blueprint-sql.js';
import { candidatesSql, matchesSql, rounded, type WeightedQuery } from './score-sql.js';

export interface Selection {
  /** The searching user's keys to an audience. */
  keys: string[];
  /** None means the library. */
  dataSources: string[];
  blueprint: BlueprintFields | undefined;
  limit: number;
  minScore: number;
}

/** The results, or the matches that were removed from them by this. */
export type Fate = 'kept' | 'blueprint' | 'cut-off';

export interface Hit extends Pick<ScoreExplanation, 'words' | 'meaning' | 'similarity'> {
  passage: Passage;
  entry: string;
  position: number;
  /** For each condition of the blueprint, whether it is met, and for each boost, its factor. */
  passes: boolean[];
  factors: number[];
}

type HitRow = Omit<Hit, 'passage'> &
  Pick<Passage, 'document' | 'version' | 'title' | 'text' | 'score'> & {
    url: string | null;
    page: number | null;
    section: string | null;
  };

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

function statement(tx: Transaction): { parameters: unknown[]; bind: Bind } {
  const parameters: unknown[] = [tx.tenant];
  return { parameters, bind: (value) => `$${parameters.push(value)}` };
}

function hitOf({ document, version, title, url, page, section, text, score, ...rest }: HitRow): Hit {
  const parsed = (json: string): string => JSON.parse(json) as string;
  const passage = {
    document,
    version,
    title: parsed(title),
    ...(url !== null && { url: parsed(url) }),
    ...(page !== null && { page }),
    ...(section !== null && { section: parsed(section) }),
    text: parsed(text),
    score,
  };
  return { ...rest, passage };
}

/** Readers, place and blueprint are tested before the limit, so a hidden document never takes a readable one's place. */
export async function bestHits(
  tx: Transaction,
  query: WeightedQuery,
  selection: Selection,
  fate: Fate,
): Promise<Hit[]> {
  if (query.terms.length === 0 && !query.meaning) return [];
  const { keys, dataSources, blueprint, limit, minScore } = selection;
  const { parameters, bind } = statement(tx);

  const filters = blueprint ? filterSql(blueprint, bind) : [];
  const boosts = blueprint ? boostSql(blueprint, bind) : [];
  const greatestBoost = (blueprint?.boosts ?? []).reduce((product, { weight }) => product * Math.max(weight, 1), 1);
  // With no boost the candidates are in their final order, and only as many are looked up as the limit needs.
  const score = boosts.length > 0 ? rounded(['c.score', ...boosts].join(' * ')) : 'c.score';
  const passes = ['true', ...filters].map((filter) => `(${filter})`).join(' AND ');
  const conditions = [
    `d.audience && ${bind(keys)}::text[]`,
    dataSources.length > 0 ? `d.data_source = ANY (${bind(dataSources)}::text[])` : 'd.data_source IS NULL',
    fate === 'blueprint'
      ? `(${passes}) IS NOT TRUE`
      : `${passes} AND ${score} ${fate === 'kept' ? '>=' : '<'} ${bind(minScore)}::float8`,
  ];
  const least = fate === 'kept' ? (minScore - 0.0001) / greatestBoost : 0;
  const rows = await tx.query<HitRow>(
    `SELECT hit.*, p.text, p.page, p.section FROM (
       SELECT e.document, d.version, d.title, d.url, c.entry, c.position, c.words, c.meaning, c.similarity,
         ARRAY[${filters.join(', ')}]::boolean[] AS passes, ARRAY[${boosts.join(', ')}]::float8[] AS factors, ${score} AS score
       FROM (${candidatesSql(query, least, bind)}) c,
         LATERAL (SELECT document FROM retrieval.entries WHERE tenant = $1 AND id = c.entry OFFSET 0) e,
         LATERAL (SELECT * FROM retrieval.documents WHERE tenant = $1 AND code = e.document OFFSET 0) d
       WHERE ${conditions.join(' AND ')}
       ORDER BY score DESC, e.document
       LIMIT ${bind(limit)}
     ) hit, LATERAL (
       SELECT * FROM retrieval.passages WHERE tenant = $1 AND entry = hit.entry AND position = hit.position OFFSET 0
     ) p
     ORDER BY score DESC, document`,
    parameters,
  );
  return rows.map(hitOf);
}

/** The terms that a hit has, those that add most first. */
export function termsOfHit(tx: Transaction, query: WeightedQuery, hit: Hit): Promise<ScoreExplanation['terms']> {
  const { parameters, bind } = statement(tx);
  const matches = matchesSql(query, bind, `entry = ${bind(hit.entry)} AND position = ${bind(hit.position)}`);
  return tx.query(
    `SELECT term, in_text AS "inText", in_title AS "inTitle", ${rounded('words')} AS score
     FROM (${matches}) m ORDER BY score DESC, term`,
    parameters,
  );
}
