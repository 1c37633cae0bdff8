import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  RunledgerError,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { CodedThings, Database, Handles, Ledger, pageByCode, type Transaction } from '#platform';
import {
  crawlDataSource,
  DataSourceDefined,
  DataSourceDeleted,
  deleteDataSource,
  getDataSource,
  listCrawledPages,
  listDataSources,
  putDataSource,
  type CrawledPage,
  type DataSourceView,
} from '../contract/index.js';
import { audienceOf, mayOpen } from '../domain/readers.js';
import { findCrawls, putCrawl, type CrawlRow } from '../infra/crawl/crawl-rows.js';
import { hasOtherDocuments } from '../infra/crawl/crawled-documents.js';
import { Frontier } from '../infra/crawl/frontier.js';
import { DataSources, type DataSourceRow } from '../infra/entities.js';
import { ReaderNames } from '../infra/reader-names.js';
import { CrawlEvents, crawlView } from './crawls/crawl-events.js';
import { PageAlignment } from './crawls/page-alignment.js';

const OWN_READERS = 'These readers are for crawled pages only: a document that you put here keeps its own';

interface Shown {
  rows: DataSourceRow[];
  crawls: CrawlRow[];
}

async function withCrawls(tx: Transaction, rows: DataSourceRow[]): Promise<Shown> {
  const codes = rows.map(({ code }) => code);
  return { rows, crawls: await findCrawls(tx, codes) };
}

/** The order of readers, and an empty list, make no difference to who may read. */
const audienceIn = (row: DataSourceRow | null): Set<string> => new Set(audienceOf(row?.readers ?? {}));

const sources = new CodedThings('data source', DataSources);

@Injectable()
export class DataSourceHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly names: ReaderNames,
    private readonly events: CrawlEvents,
    private readonly alignment: PageAlignment,
  ) {}

  @Handles(putDataSource)
  async put(caller: Caller, input: InputOf<typeof putDataSource>): Promise<DataSourceView> {
    const { code, title, url = null, maxPages, maxDepth, intervalMinutes = null, ifMatch } = input;
    const readers = input.readers ? await this.names.withIds(caller.tenant, input.readers) : null;
    const source = { code, title, url, readers, maxPages, maxDepth, intervalMinutes };
    const shown = await this.db.inTenant(caller, async (tx) => {
      const crawls = await this.events.open(tx, code);
      const before = await sources.find(tx, code);
      const row = await sources.put(this.ledger, tx, source, { ifMatch, event: DataSourceDefined, data: source });
      if (before?.url !== url || !isDeepStrictEqual(audienceIn(before), audienceIn(row)))
        await this.alignment.require(tx, caller.user, code);

      if (before?.url !== url) await crawls.stop();
      if (url) {
        const latest = await crawls.latest();
        if (!latest || before?.maxPages !== maxPages || before.maxDepth !== maxDepth) await crawls.request('defined');
        else if (latest.endedAt) await putCrawl(tx, latest, intervalMinutes);
      }
      return withCrawls(tx, [row]);
    });
    await this.alignment.carryOut(caller, code);
    return this.view(caller, shown);
  }

  @Handles(deleteDataSource)
  async delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    const { code } = input;
    // In case an earlier request has deleted the source and died before its pages were gone.
    await this.alignment.carryOut(caller, code);
    const deleted = await this.db.inTenant(caller, async (tx) => {
      const crawls = await this.events.open(tx, code);
      // Deleting waits for the writers that hold the row, so the test after it sees their documents too.
      const deleted = await sources.delete(this.ledger, tx, input, DataSourceDeleted);
      if (await hasOtherDocuments(tx, code))
        throw new RunledgerError(
          'conflict',
          `The data source "${code}" still has documents; delete or move them first`,
        );
      await this.alignment.require(tx, caller.user, code);
      await crawls.stop();
      return deleted;
    });
    await this.alignment.carryOut(caller, code);
    return deleted;
  }

  @Handles(crawlDataSource)
  async crawl(caller: Caller, { code }: ByCode): Promise<DataSourceView> {
    const shown = await this.db.inTenant(caller, async (tx) => {
      const crawls = await this.events.open(tx, code);
      const row = await sources.require(tx, code);
      if (!row.url) throw new RunledgerError('conflict', `The data source "${code}" has no url to crawl`);
      const latest = await crawls.latest();
      return { rows: [row], crawls: [latest && !latest.endedAt ? latest : await crawls.request('asked')] };
    });
    return this.view(caller, shown);
  }

  @Handles(getDataSource)
  async get(caller: Caller, { code }: ByCode): Promise<DataSourceView> {
    const shown = await this.db.inTenant(caller, async (tx) => withCrawls(tx, [await sources.require(tx, code)]));
    return this.view(caller, shown);
  }

  @Handles(listDataSources)
  async list(caller: Caller, page: PageRequest): Promise<Page<DataSourceView>> {
    const { next, ...shown } = await this.db.inTenant(caller, async (tx) => {
      const { items, next } = await pageByCode(tx, DataSources, page, (row) => row);
      return { next, ...(await withCrawls(tx, items)) };
    });
    return { items: await this.views(caller, shown), next };
  }

  @Handles(listCrawledPages)
  pages(caller: Caller, input: InputOf<typeof listCrawledPages>): Promise<Page<CrawledPage>> {
    return this.db.inTenant(caller, async (tx) => {
      const row = await sources.require(tx, input.code);
      const [crawl] = await findCrawls(tx, [row.code]);
      if (!crawl) return { items: [], next: null };
      if (mayOpen(caller.user, [...audienceIn(row)])) return new Frontier(tx, crawl).list(input);
      throw new RunledgerError(
        'forbidden',
        `Listing the pages of "${row.code}" takes being one of its readers or an admin`,
      );
    });
  }

  private async view(caller: Caller, shown: Shown): Promise<DataSourceView> {
    return (await this.views(caller, shown))[0] as DataSourceView;
  }

  private async views(caller: Caller, { rows, crawls }: Shown): Promise<DataSourceView[]> {
    const show = await this.names.withCodes(caller.tenant, rows);
    const latest = new Map(crawls.map((crawl) => [crawl.source, crawl]));
    return rows.map((row) => {
      const { tenant, readers, updatedAt, ...fields } = row;
      const crawl = latest.get(row.code);
      return {
        ...fields,
        readers: readers && show(readers),
        crawl: crawl ? crawlView(crawl, row) : null,
        warnings: readers && !row.url ? [{ message: OWN_READERS }] : [],
        updatedAt: updatedAt.toISOString(),
      };
    });
  }
}
