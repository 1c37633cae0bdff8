import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';
import { ADDRESS_LENGTH, CrawlView } from './crawls.js';
import { Readers } from './readers.js';

const MINUTES_IN_A_YEAR = 365 * 24 * 60;

const SiteUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an http or https address' })
  .refine(
    (url) => Math.max(url.length, new URL(url).href.length) <= ADDRESS_LENGTH,
    `must have at most ${ADDRESS_LENGTH} characters`,
  )
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password');

const DataSourceFields = z.object({
  code: Code,
  title: Title,
  url: z.string().nullable(),
  readers: Readers.nullable(),
  maxPages: z.int(),
  maxDepth: z.int(),
  intervalMinutes: z.int().nullable(),
});
export type DataSourceFields = z.infer<typeof DataSourceFields>;

export const DataSourceView = DataSourceFields.extend({
  crawl: CrawlView.nullable().describe('The latest crawl; null without a url'),
  warnings: z.array(z.object({ message: z.string() })),
  version: z.int(),
  updatedAt: Timestamp,
}).meta({ id: 'DataSource' });
export type DataSourceView = z.infer<typeof DataSourceView>;

export const putDataSource = defineOperation({
  name: 'putDataSource',
  kind: 'command',
  summary: 'Create or replace a data source: a set of documents apart from the library',
  permission: 'search-settings:write',
  http: { method: 'PUT', path: '/v1/data-sources/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    title: Title,
    url: SiteUrl.nullish().describe('Where a crawl starts. It covers this origin, at and below this path'),
    readers: Readers.nullish().describe('The readers of crawled pages; required with a url'),
    maxPages: z
      .int()
      .min(1)
      .max(LIMITS.crawlPages)
      .default(1000)
      .describe('How many pages a crawl stores or finds unchanged'),
    maxDepth: z
      .int()
      .min(0)
      .max(LIMITS.crawlDepth)
      .default(10)
      .describe('How many links away from the url a page may be'),
    intervalMinutes: z
      .int()
      .min(1)
      .max(MINUTES_IN_A_YEAR)
      .nullish()
      .describe('Crawl again this long after each crawl ends'),
  }).refine(({ url, readers }) => !url || Boolean(readers), { path: ['readers'], error: 'is required with a url' }),
  output: DataSourceView,
});

export const getDataSource = defineOperation({
  name: 'dataSource',
  kind: 'query',
  summary: 'Read a data source',
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/data-sources/{code}', etag: 'version' },
  input: ByCode,
  output: DataSourceView,
});

export const listDataSources = defineOperation({
  name: 'dataSources',
  kind: 'query',
  summary: 'List the data sources',
  permission: 'search-settings:read',
  http: { method: 'GET', path: '/v1/data-sources' },
  input: PageRequest,
  output: pageSchema(DataSourceView),
});

export const deleteDataSource = defineOperation({
  name: 'deleteDataSource',
  kind: 'command',
  summary: 'Delete a data source with its crawled pages. It must have no other documents',
  permission: 'search-settings:write',
  http: { method: 'DELETE', path: '/v1/data-sources/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const crawlDataSource = defineOperation({
  name: 'crawlDataSource',
  kind: 'command',
  summary: 'Crawl a data source again, unless a crawl of it is queued or running',
  permission: 'search-settings:write',
  http: { method: 'POST', path: '/v1/data-sources/{code}/crawl' },
  input: ByCode,
  output: DataSourceView,
});

export const DataSourceDefined = defineEvent({ type: 'DataSourceDefined', data: DataSourceFields });
export const DataSourceDeleted = defineEvent({ type: 'DataSourceDeleted', data: ByCode });
