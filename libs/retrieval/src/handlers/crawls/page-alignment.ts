import { isDeepStrictEqual } from 'node:util';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { actsAs, RunledgerError, type Scope, type User } from '#kernel';
import { BackgroundLoop, Database, Ledger, Log, Settings, type Transaction } from '#platform';
import { DocumentStored, type DataSourceFields } from '../../contract/index.js';
import { Coverage } from '../../domain/crawl/addresses.js';
import { audienceOf, keysOf } from '../../domain/readers.js';
import { crawlStream } from '../../infra/crawl/crawl-rows.js';
import { hasPageClosedTo, isPageOf, storedPages, type StoredPage } from '../../infra/crawl/crawled-documents.js';
import { documentStream, findDocument, storeDocument } from '../../infra/document-store.js';
import { DataSources } from '../../infra/entities.js';
import { DocumentWriter } from '../document-writer.js';

const PAGES_AT_ONCE = 25;
const POLL_MS = 5000;
const OWN = 'tenant = $1 AND source = $2';

/** Undoes the removal of a page that a later change has made right again, or that is no longer the crawl's. */
class Spared extends Error {}

const covers = (source: DataSourceFields | null, address: string): boolean =>
  Boolean(source?.url && new Coverage(source.url).covers(address));

/**
 * Makes a source's pages obey it: those that its url no longer covers go, and the rest get its readers. That is too
 * much for one transaction, so the change notes the duty, and its request carries it out before it answers.
 * Each write goes by the source as it is then, so any number of these may run at once.
 */
@Injectable()
export class PageAlignment implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly writer: DocumentWriter,
    private readonly settings: Settings,
    log: Log,
  ) {
    this.loop = new BackgroundLoop("Aligning data sources' pages", POLL_MS, log, () => this.takeOver());
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('indexer')) this.loop.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    return this.loop.stop();
  }

  /** In the transaction that changes a source's url or readers, or deletes it. */
  async require(tx: Transaction, user: User, source: string): Promise<void> {
    if (!actsAs(user, 'admin') && (await hasPageClosedTo(tx, source, keysOf(user)))) {
      const message = `This would remove the pages of "${source}" or change their readers, which takes being one of their readers or an admin`;
      throw new RunledgerError('forbidden', message);
    }
    await tx.query(
      `INSERT INTO retrieval.alignments VALUES ($1, $2, gen_random_uuid(), now() + $3 * interval '1 second')
       ON CONFLICT (tenant, source) DO UPDATE SET change = excluded.change, due_at = excluded.due_at`,
      [tx.tenant, source, this.settings.env.RUNLEDGER_LEASE_SECONDS],
    );
  }

  /** Carries out what was required, by this request or by one that has not finished. */
  async carryOut(scope: Scope, code: string, stop?: AbortSignal): Promise<void> {
    // If the source changes meanwhile, pages that were passed over may have become wrong.
    for (;;) {
      const duty = await this.db.inTenant(scope, async (tx) => {
        const sql = `SELECT change FROM retrieval.alignments WHERE ${OWN}`;
        const [row] = await tx.query<{ change: string }>(sql, [tx.tenant, code]);
        return row && { ...row, source: await this.hold(tx, code), pages: await storedPages(tx, code) };
      });
      if (!duty) return;
      const { change, source, pages } = duty;
      const stale = pages.filter(({ readers }) => source?.readers && !isDeepStrictEqual(readers, source.readers));
      const outside = pages.filter(({ address }) => !covers(source, address));
      for (let first = 0; first < stale.length && !stop?.aborted; first += PAGES_AT_ONCE)
        await this.passOnReaders(scope, code, stale.slice(first, first + PAGES_AT_ONCE));
      for (const page of outside) if (!stop?.aborted) await this.remove(scope, code, page.code);
      if (stop?.aborted) return;
      await this.db.inTenant(scope, (tx) =>
        tx.query(`DELETE FROM retrieval.alignments WHERE ${OWN} AND change = $3`, [tx.tenant, code, change]),
      );
    }
  }

  private async takeOver(): Promise<boolean> {
    const [due] = await this.db.call<{ tenant: string; source: string }>('retrieval.claim_alignment', [
      this.settings.env.RUNLEDGER_LEASE_SECONDS,
    ]);
    if (due) await this.carryOut({ tenant: due.tenant }, due.source, this.stopping.signal);
    return due !== undefined;
  }

  /** A new version of each document, with the same text and index. */
  private passOnReaders(scope: Scope, sourceCode: string, pages: StoredPage[]): Promise<void> {
    return this.db.inTenant(scope, async (tx) => {
      const streams = [];
      for (const { code } of pages) streams.push({ code, stream: await this.ledger.open(tx, documentStream(code)) });
      const source = await this.hold(tx, sourceCode);
      const readers = source?.readers;
      for (const { code, stream } of streams) {
        const row = await findDocument(tx, code);
        if (!row || !readers || !isPageOf(sourceCode, row) || isDeepStrictEqual(row.readers, readers)) continue;
        // A page of the old url must not be opened to the readers of the new one, even for a moment.
        if (!covers(source, row.origin?.path ?? '')) continue;
        const { tenant, version, updatedAt, audience, entry, ...document } = row;
        const appended = await stream.append(DocumentStored, { ...document, readers }, { document: code });
        await storeDocument(tx, { ...row, ...appended, readers, audience: audienceOf(readers) });
      }
    });
  }

  private async remove(scope: Scope, sourceCode: string, code: string): Promise<void> {
    try {
      await this.writer.remove(scope, code, async (row, tx) => {
        const source = await this.hold(tx, sourceCode);
        if (row && (!isPageOf(sourceCode, row) || covers(source, row.origin?.path ?? ''))) throw new Spared();
      });
    } catch (error) {
      if (!(error instanceof Spared)) throw error;
    }
  }

  private async hold(tx: Transaction, code: string): Promise<DataSourceFields | null> {
    await this.ledger.open(tx, crawlStream(code));
    return tx.table(DataSources).findOneBy({ tenant: tx.tenant, code });
  }
}
