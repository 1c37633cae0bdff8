import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { Hints, Ledger, type OpenStream, type Transaction } from '#platform';
import {
  CrawlCancelled,
  CrawlCompleted,
  CrawlFailed,
  CrawlRequested,
  type CrawlCause,
  type CrawlView,
  type DataSourceFields,
} from '../../contract/index.js';
import { newProgress } from '../../domain/crawl/progress.js';
import { crawlStream, findCrawls, putCrawl, removeCrawl, type CrawlRow } from '../../infra/crawl/crawl-rows.js';
import { Frontier } from '../../infra/crawl/frontier.js';

export const CRAWL_HINT = 'crawls';

export function crawlView(crawl: CrawlRow, { intervalMinutes }: DataSourceFields): CrawlView {
  const { requestedAt, startedAt, endedAt } = crawl;
  const { counts, bound, error } = crawl.progress;
  const ending = error ? 'failed' : 'completed';
  const unended = startedAt ? 'running' : 'queued';
  return {
    status: endedAt ? ending : unended,
    requestedAt: requestedAt.toISOString(),
    startedAt: startedAt?.toISOString() ?? null,
    endedAt: endedAt?.toISOString() ?? null,
    nextAt: endedAt && intervalMinutes ? new Date(endedAt.getTime() + intervalMinutes * 60_000).toISOString() : null,
    counts,
    bound,
    error,
  };
}

export async function queueCrawl(
  tx: Transaction,
  source: string,
  number: number,
  requestedAt: Date,
): Promise<CrawlRow> {
  const crawl = { source, number, requestedAt, startedAt: null, endedAt: null, progress: newProgress() };
  await putCrawl(tx, crawl, null);
  await new Frontier(tx, crawl).clear();
  return crawl;
}

/** The beginnings and ends of one source's crawls, in a transaction that holds their stream. */
export class OpenCrawls {
  constructor(
    private readonly tx: Transaction,
    private readonly stream: OpenStream,
    private readonly code: string,
    private readonly wake: () => void,
  ) {}

  async latest(): Promise<CrawlRow | undefined> {
    return (await findCrawls(this.tx, [this.code]))[0];
  }

  /** Cancels a crawl that has not ended. */
  async request(reason: z.infer<typeof CrawlRequested.data>['reason']): Promise<CrawlRow> {
    const { tx, code } = this;
    await this.cancel();
    const { version, updatedAt } = await this.stream.append(CrawlRequested, { code, reason }, { dataSource: code });
    tx.afterCommit(this.wake);
    return queueCrawl(tx, code, version, updatedAt);
  }

  async end(crawl: CrawlRow, error: CrawlCause | null, intervalMinutes: number | null): Promise<void> {
    const { tx, code } = this;
    const { number, requestedAt, startedAt, progress } = crawl;
    await new Frontier(tx, crawl).dropWaiting();
    const times = { requestedAt: requestedAt.toISOString(), startedAt: (startedAt ?? requestedAt).toISOString() };
    const data = { code, number, ...times, counts: progress.counts, bound: progress.bound, error };
    const { updatedAt } = await this.stream.append(error ? CrawlFailed : CrawlCompleted, data, { dataSource: code });
    await putCrawl(tx, { ...crawl, endedAt: updatedAt, progress: { ...progress, error } }, intervalMinutes);
  }

  /** For a source that no longer has the url that was crawled. */
  async stop(): Promise<void> {
    await this.cancel();
    await removeCrawl(this.tx, this.code);
  }

  private async cancel(): Promise<void> {
    const { code } = this;
    const crawl = await this.latest();
    if (crawl && !crawl.endedAt)
      await this.stream.append(CrawlCancelled, { code, number: crawl.number }, { dataSource: code });
  }
}

@Injectable()
export class CrawlEvents {
  /** Called when this process has queued a crawl. */
  onQueued: (() => void) | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly hints: Hints,
  ) {}

  /** Locks come in this order: documents, this, then the source's own stream and any row. */
  async open(tx: Transaction, source: string): Promise<OpenCrawls> {
    return new OpenCrawls(tx, await this.ledger.open(tx, crawlStream(source)), source, () => {
      this.onQueued?.();
      this.hints.send(CRAWL_HINT);
    });
  }
}
