import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';
import { Readers } from './readers.js';

const SiteUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an http or https address' })
  .max(2000)
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password');

const DataSourceFields = z.object({
  code: Code,
  title: Title,
  url: z.string().nullable(),
  readers: Readers.nullable(),
});
export type DataSourceFields = z.infer<typeof DataSourceFields>;

export const DataSourceView = DataSourceFields.extend({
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
    url: SiteUrl.nullish().describe('Stored, and not crawled yet'),
    readers: Readers.nullish().describe('The readers of crawled pages; required with a url'),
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
  summary: 'Delete a data source that has no documents',
  permission: 'search-settings:write',
  http: { method: 'DELETE', path: '/v1/data-sources/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const DataSourceDefined = defineEvent({ type: 'DataSourceDefined', data: DataSourceFields });
export const DataSourceDeleted = defineEvent({ type: 'DataSourceDeleted', data: ByCode });
