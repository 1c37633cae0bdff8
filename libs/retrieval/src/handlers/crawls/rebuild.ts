import { Injectable } from '@nestjs/common';
import { isEvent, Rebuilds, type PastEvent, type Rebuild, type Transaction } from '#platform';
import { CrawlCompleted, CrawlFailed, CrawlRequested } from '../../contract/index.js';
import { newProgress } from '../../domain/crawl/progress.js';
import { crawlStream, putCrawl, removeCrawl } from '../../infra/crawl/crawl-rows.js';
import { DataSources } from '../../infra/entities.js';
import { queueCrawl } from './crawl-events.js';

async function restore(tx: Transaction, code: string, last: PastEvent | undefined): Promise<void> {
  const source = await tx.table(DataSources).findOneBy({ tenant: tx.tenant, code });
  if (source?.url && isEvent(last, CrawlRequested)) {
    const { version, updatedAt } = last.appended;
    await queueCrawl(tx, code, version, updatedAt);
  } else if (source?.url && (isEvent(last, CrawlCompleted) || isEvent(last, CrawlFailed))) {
    const { number, requestedAt, startedAt, counts, bound, error } = last.data;
    const times = {
      requestedAt: new Date(requestedAt),
      startedAt: new Date(startedAt),
      endedAt: last.appended.updatedAt,
    };
    const progress = { ...newProgress(), counts, bound, error };
    await putCrawl(tx, { source: code, number, ...times, progress }, source.intervalMinutes);
  } else await removeCrawl(tx, code);
}

@Injectable()
export class CrawlRebuild {
  /** A crawl that is under way begins again: a frontier that has lost rows would make pages seem unlinked. */
  @Rebuilds({ readModel: 'crawls', after: ['data-sources'] })
  async crawls(rebuild: Rebuild): Promise<void> {
    for await (const code of rebuild.codes('crawl/', ['retrieval.crawls', 'source']))
      await rebuild.fromLastEvent(crawlStream(code), (tx, last) => restore(tx, code, last));
  }
}
