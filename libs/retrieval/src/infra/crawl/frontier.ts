import { toPage, type InputOf, type Page } from '#kernel';
import type { Transaction } from '#platform';
import type { CrawlCause, CrawledPage, listCrawledPages, PageOutcome } from '../../contract/index.js';
import { admit, countOutcome, type Bounds, type Found } from '../../domain/crawl/progress.js';
import type { KnownPage } from '../../domain/crawl/removals.js';
import type { Target } from '../../domain/crawl/visit.js';
import type { CrawlRow } from './crawl-rows.js';
import { codeOfPage, storedPages } from './crawled-documents.js';

const OWN = 'tenant = $1 AND source = $2';
/** No crawl has this number. */
const EARLIER = 0;

const causeOf = (stored: string | null): CrawlCause | null => JSON.parse(stored ?? 'null') as CrawlCause | null;

/** The addresses of one crawl, within one transaction. It keeps the counts in the crawl's `progress` in step. */
export class Frontier {
  constructor(
    private readonly tx: Transaction,
    private readonly crawl: CrawlRow,
  ) {}

  /** Nearest first, so that a bound cuts off what is farthest. The same one until it is settled. */
  async next(): Promise<Target | undefined> {
    const [target] = await this.query<Target>(
      `SELECT key, address, kind, depth, hops, leads FROM retrieval.crawl_pages
       WHERE ${OWN} AND outcome = 'waiting' ORDER BY depth, position LIMIT 1`,
    );
    return target;
  }

  /** Adds those that are new to this crawl, as far as the bounds allow. */
  async add(found: Found, bounds: Bounds): Promise<void> {
    const { source, number, progress } = this.crawl;
    if (found.addresses.length === 0) return;
    const prefix = found.kind === 'sitemap' ? 'sitemap-' : '';
    const fresh = new Map(found.addresses.map((address) => [prefix + codeOfPage(source, address), address]));
    // Key by key: with no statistics the planner would read all of the source's rows for each page.
    const known = await this.query<{ key: string }>(
      `SELECT p.key FROM unnest($4::text[]) AS given (name),
         LATERAL (SELECT key, crawl FROM retrieval.crawl_pages WHERE ${OWN} AND key = given.name LIMIT 1) p
       WHERE p.crawl = $3`,
      [number, [...fresh.keys()]],
    );
    for (const { key } of known) fresh.delete(key);
    const position = progress.addresses;
    await this.insert(found, [...fresh].slice(0, admit(progress, bounds, found, fresh.size)), position);
  }

  async settle(target: Target, outcome: PageOutcome, cause: CrawlCause | null, leads: boolean): Promise<void> {
    const sql = `UPDATE retrieval.crawl_pages SET outcome = $4, cause = $5, leads = $6 WHERE ${OWN} AND key = $3`;
    await this.query(sql, [target.key, outcome, cause && JSON.stringify(cause), leads]);
    countOutcome(this.crawl.progress, target.kind, outcome);
  }

  /** Every stored page of the source, whether or not this crawl has reached it. */
  async knownPages(): Promise<KnownPage[]> {
    const rows = await this.query<{ key: string; outcome: PageOutcome; cause: string | null }>(
      `SELECT key, outcome, cause FROM retrieval.crawl_pages WHERE ${OWN} AND crawl = $3`,
      [this.crawl.number],
    );
    const reached = new Map(rows.map(({ key, outcome, cause }) => [key, { outcome, cause: causeOf(cause) }]));
    const pages = await storedPages(this.tx, this.crawl.source);
    return pages.map(({ code, address }) => ({ code, address, ...reached.get(code) }));
  }

  async noteRemoved({ code, address, outcome }: KnownPage, cause: CrawlCause): Promise<void> {
    const { progress } = this.crawl;
    if (outcome) progress.counts[outcome]--;
    else await this.insert({ kind: 'recheck', depth: 0, hops: 0 }, [[code, address]], progress.addresses++);
    progress.counts.removed++;
    const sql = `UPDATE retrieval.crawl_pages SET outcome = 'removed', cause = $4 WHERE ${OWN} AND key = $3`;
    await this.query(sql, [code, JSON.stringify(cause)]);
  }

  /** Takes what still waits out of the crawl, and keeps what is remembered of it. */
  async dropWaiting(): Promise<void> {
    await this.query(
      `UPDATE retrieval.crawl_pages SET crawl = ${EARLIER}, outcome = 'skipped' WHERE ${OWN} AND outcome = 'waiting'`,
    );
    this.crawl.progress.counts.waiting = 0;
  }

  /** For a crawl that begins: nothing is known to it, also if it has been begun before. */
  async clear(): Promise<void> {
    await this.query(
      `UPDATE retrieval.crawl_pages SET crawl = ${EARLIER}, outcome = 'skipped'
       WHERE ${OWN} AND (outcome = 'waiting' OR crawl = $3)`,
      [this.crawl.number],
    );
  }

  async forgetEarlier(): Promise<void> {
    await this.query(`DELETE FROM retrieval.crawl_pages WHERE ${OWN} AND crawl <> $3`, [this.crawl.number]);
  }

  async list({ limit, after, outcome }: InputOf<typeof listCrawledPages>): Promise<Page<CrawledPage>> {
    const rows = await this.query<Target & { position: number; outcome: PageOutcome; cause: string | null }>(
      `SELECT key, address, position, outcome, cause FROM retrieval.crawl_pages
       WHERE ${OWN} AND crawl = $3 AND position > $4 AND outcome = coalesce($5, outcome)
         AND (kind <> 'sitemap' OR outcome = 'failed')
       ORDER BY position LIMIT $6`,
      [this.crawl.number, after ?? 0, outcome, limit + 1],
    );
    return toPage(
      rows,
      limit,
      (row) => String(row.position),
      (row) => ({
        url: row.address,
        outcome: row.outcome,
        cause: causeOf(row.cause),
        document: row.outcome === 'stored' || row.outcome === 'unchanged' ? row.key : null,
      }),
    );
  }

  private async insert(
    { kind, depth, hops }: Omit<Found, 'addresses'>,
    entries: [key: string, address: string][],
    after: number,
  ): Promise<void> {
    if (entries.length === 0) return;
    await this.query(
      `INSERT INTO retrieval.crawl_pages (tenant, source, key, crawl, position, address, kind, depth, hops, outcome)
       SELECT $1, $2, key, $3, $4 + n, address, $5, $6, $7, 'waiting'
       FROM unnest($8::text[], $9::text[]) WITH ORDINALITY AS given (key, address, n)
       ON CONFLICT (tenant, source, key) DO UPDATE
       SET (crawl, position, kind, depth, hops, outcome, cause) = ($3, excluded.position, $5, $6, $7, 'waiting', NULL)`,
      [this.crawl.number, after, kind, depth, hops, entries.map(([key]) => key), entries.map(([, address]) => address)],
    );
  }

  private query<Row>(sql: string, parameters: unknown[] = []): Promise<Row[]> {
    return this.tx.query(sql, [this.tx.tenant, this.crawl.source, ...parameters]);
  }
}
