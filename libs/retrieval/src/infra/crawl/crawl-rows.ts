import type { Transaction } from '#platform';
import type { Progress } from '../../domain/crawl/progress.js';

export interface CrawlRow {
  source: string;
  number: number;
  requestedAt: Date;
  startedAt: Date | null;
  endedAt: Date | null;
  progress: Progress;
}

/** Its lock puts a source's changes, its crawl's events and the writes of its pages in one order. */
export const crawlStream = (source: string): string => `crawl/${source}`;

export const CRAWL_COLUMNS =
  'source, number, requested_at AS "requestedAt", started_at AS "startedAt", ended_at AS "endedAt", progress';

export type StoredCrawl = Omit<CrawlRow, 'progress'> & { progress: string };
export const crawlOf = (row: StoredCrawl): CrawlRow => ({ ...row, progress: JSON.parse(row.progress) as Progress });

export async function findCrawls(tx: Transaction, sources: string[]): Promise<CrawlRow[]> {
  const sql = `SELECT ${CRAWL_COLUMNS} FROM retrieval.crawls WHERE tenant = $1 AND source = ANY ($2)`;
  return (await tx.query<StoredCrawl>(sql, [tx.tenant, sources])).map(crawlOf);
}

/** Takes the place of the row before, and so of any claim. A crawl that has not ended is due at once. */
export async function putCrawl(tx: Transaction, crawl: CrawlRow, intervalMinutes: number | null): Promise<void> {
  const { source, number, requestedAt, startedAt, endedAt, progress } = crawl;
  await tx.query(
    `INSERT INTO retrieval.crawls (tenant, source, number, requested_at, started_at, ended_at, progress, due_at)
     VALUES ($1, $2, $3, $4, $5, $6, $7,
       CASE WHEN $6::timestamptz IS NULL THEN now() ELSE $6::timestamptz + $8::int * interval '1 minute' END)
     ON CONFLICT (tenant, source) DO UPDATE
     SET (number, requested_at, started_at, ended_at, progress, due_at, robots, claim, crashes) =
       ($3, $4, $5, $6, $7, excluded.due_at, NULL, NULL, 0)`,
    [tx.tenant, source, number, requestedAt, startedAt, endedAt, JSON.stringify(progress), intervalMinutes],
  );
}

export async function removeCrawl(tx: Transaction, source: string): Promise<void> {
  for (const table of ['crawls', 'crawl_pages'])
    await tx.query(`DELETE FROM retrieval.${table} WHERE tenant = $1 AND source = $2`, [tx.tenant, source]);
}

/** A step is done, so the crashes before it no longer count. */
export async function saveProgress(tx: Transaction, { source, progress }: CrawlRow): Promise<void> {
  await tx.query('UPDATE retrieval.crawls SET progress = $3, crashes = 0 WHERE tenant = $1 AND source = $2', [
    tx.tenant,
    source,
    JSON.stringify(progress),
  ]);
}

export async function markStarted(tx: Transaction, source: string, at: Date): Promise<void> {
  const sql = 'UPDATE retrieval.crawls SET started_at = $3 WHERE tenant = $1 AND source = $2';
  await tx.query(sql, [tx.tenant, source, at]);
}

export async function saveRobots(tx: Transaction, source: string, text: string): Promise<void> {
  const sql = 'UPDATE retrieval.crawls SET robots = $3 WHERE tenant = $1 AND source = $2';
  await tx.query(sql, [tx.tenant, source, JSON.stringify(text)]);
}

export async function readRobots(tx: Transaction, source: string): Promise<string> {
  const sql = 'SELECT robots FROM retrieval.crawls WHERE tenant = $1 AND source = $2';
  const [row] = await tx.query<{ robots: string | null }>(sql, [tx.tenant, source]);
  if (!row?.robots) throw new Error('A crawl has lost its robots.txt');
  return JSON.parse(row.robots) as string;
}
