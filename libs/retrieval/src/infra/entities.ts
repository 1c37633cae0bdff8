import { EntitySchema } from 'typeorm';
import { CODED_COLUMNS, jsonColumn, type CodedRow } from '#platform';
import type { BlueprintFields, DataSourceFields, DocumentFields } from '../contract/index.js';

export interface DocumentRow extends CodedRow, DocumentFields {
  body: string;
  audience: string[];
  /** Its id in the index. */
  entry: string;
}

export const Documents = new EntitySchema<DocumentRow>({
  name: 'documents',
  schema: 'retrieval',
  columns: {
    ...CODED_COLUMNS,
    title: jsonColumn(),
    url: jsonColumn(),
    type: { type: 'text', nullable: true },
    tags: { type: 'text', array: true },
    fields: jsonColumn(),
    dataSource: { name: 'data_source', type: 'text', nullable: true },
    readers: jsonColumn(),
    origin: jsonColumn(),
    body: { type: 'text' },
    audience: { type: 'text', array: true },
    entry: { type: 'bigint' },
  },
});

export interface DataSourceRow extends CodedRow, DataSourceFields {}

export const DataSources = new EntitySchema<DataSourceRow>({
  name: 'data_sources',
  schema: 'retrieval',
  columns: {
    ...CODED_COLUMNS,
    title: jsonColumn(),
    url: jsonColumn(),
    readers: jsonColumn(),
    maxPages: { name: 'max_pages', type: 'int' },
    maxDepth: { name: 'max_depth', type: 'int' },
    intervalMinutes: { name: 'interval_minutes', type: 'int', nullable: true },
  },
});

export interface BlueprintRow extends CodedRow, BlueprintFields {}

export const Blueprints = new EntitySchema<BlueprintRow>({
  name: 'blueprints',
  schema: 'retrieval',
  columns: {
    ...CODED_COLUMNS,
    title: jsonColumn(),
    types: { type: 'text', array: true },
    filters: jsonColumn(),
    boosts: jsonColumn(),
  },
});
