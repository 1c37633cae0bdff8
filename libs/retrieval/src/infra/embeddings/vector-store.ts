// Every look-up names its whole key, for the reason given in index-reader.ts.
import type { Transaction } from '#platform';
import { embeddedText, type Vector } from '../../domain/meaning.js';

export interface PassageKey {
  entry: string;
  position: number;
}

export async function removeVectors(tx: Transaction, entry: string): Promise<void> {
  await tx.query('DELETE FROM retrieval.vectors WHERE tenant = $1 AND entry = $2', [tx.tenant, entry]);
}

/** Gives the passages of a new entry the vectors that the same passages have in the old one. */
export async function keepVectors(tx: Transaction, old: string, entry: string): Promise<void> {
  await tx.query(
    `WITH known AS (
       SELECT jsonb_object_agg(digest, position) AS positions FROM retrieval.passages WHERE tenant = $1 AND entry = $2
     )
     INSERT INTO retrieval.vectors (tenant, entry, position, model, embedding)
     SELECT p.tenant, p.entry, p.position, v.model, v.embedding FROM known, retrieval.passages p, LATERAL (
       SELECT model, embedding FROM retrieval.vectors
       WHERE tenant = $1 AND entry = $2 AND position = (known.positions ->> p.digest)::int OFFSET 0
     ) v
     WHERE p.tenant = $1 AND p.entry = $3`,
    [tx.tenant, old, entry],
  );
}

const lacking = (entry: string): string =>
  `FROM retrieval.passages p WHERE p.tenant = $1 AND p.entry = ${entry} AND $2 IS DISTINCT FROM (
     SELECT model FROM retrieval.vectors v WHERE v.tenant = $1 AND v.entry = p.entry AND v.position = p.position
   )`;

/** Passages of these entries that the model has not embedded. Short documents are finished first. */
export async function unembeddedPassages(
  tx: Transaction,
  model: string,
  entries: readonly string[],
  most: number,
): Promise<(PassageKey & { text: string })[]> {
  const rows = await tx.query<PassageKey & { title: string | null; section: string | null; text: string }>(
    `SELECT claimed.id AS entry, p.position, p.section, p.text, (
       SELECT title FROM retrieval.documents WHERE tenant = $1
         AND code = (SELECT document FROM retrieval.entries WHERE tenant = $1 AND id = claimed.id)
     )
     FROM unnest($3::bigint[]) AS claimed (id),
       LATERAL (SELECT position, section, text ${lacking('claimed.id')} ORDER BY position LIMIT $4) p
     ORDER BY p.position LIMIT $4`,
    [tx.tenant, model, entries, most],
  );
  const parsed = (json: string | null): string => JSON.parse(json ?? '""') as string;
  return rows.map(({ entry, position, title, section, text }) => ({
    entry,
    position,
    text: embeddedText(parsed(title), parsed(section), parsed(text)),
  }));
}

const eachEntry = (ids: string, locking = ''): string =>
  `unnest(${ids}::bigint[]) AS given (id),
   LATERAL (SELECT * FROM retrieval.entries WHERE tenant = $1 AND id = given.id OFFSET 0 ${locking}) e`;

/** Stores vectors and ends the claim on the entries that have not failed. One that was replaced meanwhile gets none. */
export async function storeVectors(
  tx: Transaction,
  model: string,
  entries: readonly string[],
  vectors: readonly (PassageKey & { vector: Vector })[],
  failed: ReadonlySet<string>,
): Promise<void> {
  // In one order, so that two indexers cannot deadlock.
  const held = await tx.query<{ id: string }>(`SELECT e.id FROM ${eachEntry('$2', 'FOR UPDATE')}`, [
    tx.tenant,
    entries.toSorted(),
  ]);
  const kept = vectors.filter(({ entry }) => held.some(({ id }) => id === entry));
  await tx.query(
    `INSERT INTO retrieval.vectors (tenant, entry, position, model, embedding)
     SELECT $1, entry, position, $2, vector::vector
     FROM json_to_recordset($3) AS v (entry bigint, position int, vector text)
     ON CONFLICT (tenant, entry, position) DO UPDATE SET model = excluded.model, embedding = excluded.embedding`,
    [tx.tenant, model, JSON.stringify(kept.map(({ entry, position, vector }) => ({ entry, position, vector })))],
  );
  for (const { id } of held.filter((entry) => !failed.has(entry.id))) {
    await tx.query(
      `UPDATE retrieval.entries SET embed_after = '-infinity', embed_failures = 0, embed_error = NULL,
         embedded_with = CASE WHEN EXISTS (SELECT ${lacking('$3')}) THEN '' ELSE $2 END
       WHERE tenant = $1 AND id = $3`,
      [tx.tenant, model, id],
    );
  }
}

/** Leaves an entry alone for twice as long as after its last failure. */
export async function postpone(tx: Transaction, entry: string, cause: string, mostSeconds: number): Promise<void> {
  await tx.query(
    `UPDATE retrieval.entries SET embed_failures = embed_failures + 1, embed_error = $3,
       embed_after = now() + least(2 ^ least(embed_failures, 20), $4) * interval '1 second'
     WHERE tenant = $1 AND id = $2`,
    [tx.tenant, entry, cause, mostSeconds],
  );
}

/** Whether any of these entries has been neither embedded nor tried. */
export async function anyUntried(tx: Transaction, entries: readonly string[]): Promise<boolean> {
  const sql = `SELECT FROM ${eachEntry('$2')} WHERE e.embedded_with = '' AND e.embed_failures = 0 LIMIT 1`;
  return (await tx.query(sql, [tx.tenant, entries])).length > 0;
}

export interface Backlog {
  documents: number;
  unembedded: number;
  cause: string | null;
}

/** With no model, every document counts as unembedded. */
export async function backlog(tx: Transaction, model: string | undefined): Promise<Backlog> {
  const [row] = await tx.query<Backlog>(
    `SELECT count(*)::int AS documents, (count(*) FILTER (WHERE embedded_with IS DISTINCT FROM $2))::int AS unembedded,
       max(embed_error) FILTER (WHERE embedded_with IS DISTINCT FROM $2) AS cause
     FROM retrieval.entries WHERE tenant = $1`,
    [tx.tenant, model],
  );
  return row ?? { documents: 0, unembedded: 0, cause: null };
}
