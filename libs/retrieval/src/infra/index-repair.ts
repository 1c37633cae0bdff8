// Finds what the index holds beyond its documents. Each test is one statement, so it sees a live write whole or not at all.
import type { Rebuild, Transaction } from '#platform';
import { documentStream } from './document-store.js';
import { IndexWriter } from './index-writer.js';

const POSTINGS_AT_ONCE = 10_000;
const LOWEST_ID = '-9223372036854775808';

export async function removeEntry(tx: Transaction, entry: string): Promise<void> {
  const index = new IndexWriter(tx);
  await index.remove(entry);
  await index.finish();
}

/** The entry that a document's row names, unless that is missing or another document's. */
export async function ownEntry(tx: Transaction, code: string): Promise<string | undefined> {
  const [row] = await tx.query<{ id: string }>(
    `SELECT id FROM retrieval.entries WHERE tenant = $1 AND document = $2
       AND id = (SELECT entry FROM retrieval.documents WHERE tenant = $1 AND code = $2)`,
    [tx.tenant, code],
  );
  return row?.id;
}

/** Entries that their document does not name, and passages and vectors that have no entry. */
export async function removeStrayEntries(rebuild: Rebuild): Promise<void> {
  for await (const id of rebuild.keys(
    LOWEST_ID,
    ['retrieval.entries', 'id'],
    ['retrieval.passages', 'entry'],
    ['retrieval.vectors', 'entry'],
  )) {
    const stray = await rebuild.transaction(async (tx) => {
      const [entry] = await tx.query<{ document: string; named: string | null }>(
        `SELECT document, (SELECT entry FROM retrieval.documents WHERE tenant = $1 AND code = e.document) AS named
         FROM retrieval.entries e WHERE tenant = $1 AND id = $2`,
        [tx.tenant, id],
      );
      if (!entry) await removeEntry(tx, id);
      return entry?.named === id ? undefined : entry;
    });
    if (stray) await rebuild.fromLastEvent(documentStream(stray.document), (tx) => removeEntry(tx, id));
  }
}

/** Every document has a new entry by now, so whatever was changed or added among the postings has none. */
export async function removeStrayPostings(rebuild: Rebuild): Promise<void> {
  let last: string[] | null = ['', LOWEST_ID, '0'];
  while (last) {
    const after: string[] = last;
    last = await rebuild.inKeyOrder(async (tx) => {
      const [page] = await tx.query<{ last: string[] | null; strays: { entry: string; terms: string[] }[] | null }>(
        `WITH page AS (
           SELECT term, entry, position FROM retrieval.postings
           WHERE tenant = $1 AND (term, entry, position) > ($2, $3, $4)
           ORDER BY term, entry, position LIMIT ${POSTINGS_AT_ONCE}
         ), strays AS (
           SELECT entry::text, array_agg(DISTINCT term) AS terms FROM page
           WHERE (SELECT id FROM retrieval.entries WHERE tenant = $1 AND id = page.entry) IS NULL GROUP BY entry
         )
         SELECT (SELECT json_agg(strays) FROM strays) AS strays, (
           SELECT ARRAY[term, entry::text, position::text] FROM page ORDER BY term DESC, entry DESC, position DESC LIMIT 1
         ) AS last`,
        [tx.tenant, ...after],
      );
      for (const { entry, terms } of page?.strays ?? [])
        await tx.query('SELECT retrieval.remove_postings($1, $2, $3)', [tx.tenant, entry, terms]);
      return page?.last ?? null;
    });
  }
}

/** Writers change passages and totals together, so the difference in one snapshot stays true, and they need not wait. */
export async function correctTotals(tx: Transaction): Promise<void> {
  // Two rebuilds must not both add it.
  await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`retrieval.totals ${tx.tenant}`]);
  await tx.query('SET LOCAL statement_timeout = 0');
  await tx.query(
    `INSERT INTO retrieval.totals AS t (tenant, passages, length)
     SELECT $1::uuid, sum(passages), sum(length) FROM (
       SELECT count(*) AS passages, coalesce(sum(length), 0) AS length FROM retrieval.passages WHERE tenant = $1
       UNION ALL SELECT -passages, -length FROM retrieval.totals WHERE tenant = $1
     ) sides HAVING sum(passages) <> 0 OR sum(length) <> 0
     ON CONFLICT (tenant) DO UPDATE SET passages = t.passages + excluded.passages, length = t.length + excluded.length`,
    [tx.tenant],
  );
}
