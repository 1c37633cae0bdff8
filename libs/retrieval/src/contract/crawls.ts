import { z } from 'zod';
import { ByCode, Code, defineEvent, defineOperation, PageRequest, pageSchema, Timestamp } from '#kernel';

export const ADDRESS_LENGTH = 2000;

export const CrawlCause = z.object({ code: z.string(), message: z.string() }).meta({ id: 'CrawlCause' });
export type CrawlCause = z.infer<typeof CrawlCause>;

export const PageOutcome = z.enum(['waiting', 'stored', 'unchanged', 'removed', 'skipped', 'failed']);
export type PageOutcome = z.infer<typeof PageOutcome>;

const count = z.int();
const CrawlCounts = z
  .object({ waiting: count, stored: count, unchanged: count, removed: count, skipped: count, failed: count })
  .meta({ id: 'CrawlCounts' });

const CrawlResult = z.object({
  counts: CrawlCounts,
  bound: z
    .enum(['pages', 'depth', 'addresses', 'sitemaps', 'time'])
    .nullable()
    .describe('What left a part of the site unseen'),
  error: CrawlCause.nullable(),
});
export type CrawlResult = z.infer<typeof CrawlResult>;

export const CrawlView = CrawlResult.extend({
  status: z.enum(['queued', 'running', 'completed', 'failed']),
  requestedAt: Timestamp,
  startedAt: Timestamp.nullable(),
  endedAt: Timestamp.nullable(),
  nextAt: Timestamp.nullable().describe('When the interval starts the next crawl'),
}).meta({ id: 'Crawl' });
export type CrawlView = z.infer<typeof CrawlView>;

export const CrawledPage = z
  .object({
    url: z.string(),
    outcome: PageOutcome,
    cause: CrawlCause.nullable().describe('Why it was removed, was skipped or failed'),
    document: Code.nullable().describe('Where it was stored, or found unchanged'),
  })
  .meta({ id: 'CrawledPage' });
export type CrawledPage = z.infer<typeof CrawledPage>;

export const listCrawledPages = defineOperation({
  name: 'crawledPages',
  kind: 'query',
  summary: "List what the latest crawl did with each address, as one of the source's readers or an admin",
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/data-sources/{code}/pages' },
  input: PageRequest.extend({
    code: Code,
    after: z
      .string()
      .regex(/^\d{1,9}$/, 'must be the `next` of the page before')
      .optional(),
    outcome: PageOutcome.optional(),
  }),
  output: pageSchema(CrawledPage),
});

export const CrawlRequested = defineEvent({
  type: 'CrawlRequested',
  data: ByCode.extend({ reason: z.enum(['defined', 'asked', 'interval']) }),
});

/** `number` is the sequence number of the request. */
const Ending = CrawlResult.extend({ code: Code, number: z.int(), requestedAt: Timestamp, startedAt: Timestamp });
export const CrawlCompleted = defineEvent({ type: 'CrawlCompleted', data: Ending });
export const CrawlFailed = defineEvent({ type: 'CrawlFailed', data: Ending });
/** The source was changed or deleted before its crawl ended. */
export const CrawlCancelled = defineEvent({ type: 'CrawlCancelled', data: ByCode.extend({ number: z.int() }) });
