import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Database, Transaction } from '#platform';
import type { CrawlCause, DocumentFields, PageOutcome } from '../../contract/index.js';
import type { Progress } from '../../domain/crawl/progress.js';
import type { KnownPage } from '../../domain/crawl/removals.js';
import { linksAfter, type Content, type Target, type Visit } from '../../domain/crawl/visit.js';
import type { CrawlLease } from '../../infra/crawl/crawl-lease.js';
import { saveProgress, type CrawlRow } from '../../infra/crawl/crawl-rows.js';
import { isPageOf } from '../../infra/crawl/crawled-documents.js';
import { Frontier } from '../../infra/crawl/frontier.js';
import { DataSources, type DataSourceRow, type DocumentRow } from '../../infra/entities.js';
import type { DocumentWriter } from '../document-writer.js';
import type { CrawlEvents, OpenCrawls } from './crawl-events.js';

/** What a step reads and changes, with the crawl known to be ours and the source held still. */
export interface Step {
  tx: Transaction;
  crawl: CrawlRow;
  progress: Progress;
  frontier: Frontier;
  source: DataSourceRow;
  events: OpenCrawls;
}

/** Undoes a write whose document is not the crawl's. */
class Foreign extends Error {}
/** Undoes a write that was made ready for readers that have changed since. */
class ReadersChanged extends Error {
  constructor(readonly source: DataSourceRow) {
    super();
  }
}

const TAKEN: CrawlCause = { code: 'replaced', message: 'A document that was put by hand has taken its place' };

function fieldsOf(source: DataSourceRow, { key, address }: Target, { title, text }: Content): DocumentFields {
  const digest = hash('sha256', JSON.stringify([title, text]), 'hex');
  return {
    code: key,
    title,
    url: address,
    type: null,
    tags: [],
    fields: {},
    dataSource: source.code,
    readers: source.readers ?? {},
    origin: { kind: 'crawl', collection: source.code, path: address, digest },
  };
}

/** A crawl's writes. Each is behind the lease's fence, and a document commits with the frontier's record of it. */
export class PageStore {
  constructor(
    private readonly services: { db: Database; writer: DocumentWriter; events: CrawlEvents },
    private readonly lease: CrawlLease,
  ) {}

  /** For work that saves no progress. */
  look<T>(work: (step: Step) => Promise<T>): Promise<T> {
    return this.services.db.inTenant(this.lease, async (tx) => work(await this.open(tx)));
  }

  advance(work: (step: Step) => void | Promise<void>): Promise<void> {
    return this.services.db.inTenant(this.lease, (tx) => this.advanceIn(tx, work));
  }

  /** It removes no page, as the crawl may yet fail. `also` is further work for the same commit. */
  async record(source: DataSourceRow, target: Target, visit: Visit, also: (step: Step) => void): Promise<void> {
    const settle = async (step: Step, outcome: PageOutcome, cause: CrawlCause | null): Promise<void> => {
      const { doubt, leads } = linksAfter(target, visit);
      step.progress.doubt ||= doubt;
      if (target.kind === 'start') step.progress.startCause = cause;
      await step.frontier.settle(target, outcome, cause, target.kind === 'recheck' ? (target.leads ?? true) : leads);
      if (visit.is !== 'failure') for (const found of visit.found) await step.frontier.add(found, step.source);
      also(step);
    };
    if (visit.is === 'failure') return this.advance((step) => settle(step, 'failed', visit.cause));
    if (visit.is === 'absence') return this.advance((step) => settle(step, 'skipped', visit.cause));
    try {
      await this.put(source, target, visit, (step, outcome) => settle(step, outcome, null));
    } catch (error) {
      if (!(error instanceof Foreign)) throw error;
      await this.advance((step) => settle(step, 'skipped', TAKEN));
    }
  }

  async remove(page: KnownPage, cause: CrawlCause): Promise<void> {
    const check = (before: DocumentRow | null, tx: Transaction): Promise<void> =>
      this.advanceIn(tx, async ({ frontier }) => {
        this.requireOwn(before);
        if (before) await frontier.noteRemoved(page, cause);
      });
    try {
      await this.services.writer.remove(this.lease, page.code, check);
    } catch (error) {
      if (!(error instanceof Foreign)) throw error;
    }
  }

  private async put(
    source: DataSourceRow,
    target: Target,
    content: Content,
    settle: (step: Step, outcome: PageOutcome) => Promise<void>,
  ): Promise<void> {
    const fields = fieldsOf(source, target, content);
    const check = (before: DocumentRow | null, tx: Transaction): Promise<void> =>
      this.advanceIn(tx, (step) => {
        this.requireOwn(before);
        if (!isDeepStrictEqual(step.source.readers, source.readers)) throw new ReadersChanged(step.source);
        return settle(step, before?.origin?.digest === fields.origin?.digest ? 'unchanged' : 'stored');
      });
    try {
      await this.services.writer.put(this.lease, { fields, text: content.text, check, onlyChanges: true });
    } catch (error) {
      if (!(error instanceof ReadersChanged)) throw error;
      await this.put(error.source, target, content, settle);
    }
  }

  private requireOwn(document: DocumentRow | null): void {
    if (document && !isPageOf(this.lease.source, document)) throw new Foreign();
  }

  private async advanceIn(tx: Transaction, work: (step: Step) => void | Promise<void>): Promise<void> {
    const step = await this.open(tx);
    await work(step);
    await saveProgress(tx, step.crawl);
    tx.afterCommit(() => (this.lease.crashes = 0));
  }

  private async open(tx: Transaction): Promise<Step> {
    const events = await this.services.events.open(tx, this.lease.source);
    const crawl = await this.lease.fence(tx);
    const source = await tx.table(DataSources).findOneByOrFail({ tenant: tx.tenant, code: crawl.source });
    return { tx, crawl, progress: crawl.progress, frontier: new Frontier(tx, crawl), source, events };
  }
}
