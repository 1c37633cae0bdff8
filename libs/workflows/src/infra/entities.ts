import { EntitySchema } from 'typeorm';
import { CODED_COLUMNS, jsonColumn, type CodedRow } from '#platform';
import type { Standing } from '../domain/standing.js';

export interface WorkflowRow extends Standing {
  tenant: string;
  code: string;
  updatedAt: Date;
}

export const Workflows = new EntitySchema<WorkflowRow>({
  name: 'workflows',
  schema: 'workflows',
  columns: {
    ...CODED_COLUMNS,
    since: { type: 'int', nullable: true },
    roles: { type: 'text', array: true, nullable: true },
    draftRevision: { name: 'draft_revision', type: 'int', nullable: true },
  },
});

/** TypeORM's types would unfold the recursive `JsonObject` without end. Readers name the type again. */
type StoredJson = object;

export interface VersionRow {
  tenant: string;
  code: string;
  version: number;
  restoredFrom: number | null;
  actor: string | null;
  publishedAt: Date;
  definition: StoredJson;
  plan: StoredJson;
}

export const Versions = new EntitySchema<VersionRow>({
  name: 'versions',
  schema: 'workflows',
  columns: {
    tenant: { type: 'uuid', primary: true },
    code: { type: 'text', primary: true },
    version: { type: 'int', primary: true },
    restoredFrom: { name: 'restored_from', type: 'int', nullable: true },
    actor: { type: 'text', nullable: true },
    publishedAt: { name: 'published_at', type: 'timestamptz' },
    definition: jsonColumn(),
    plan: jsonColumn(),
  },
});

export interface DraftRow extends CodedRow {
  basedOn: number | null;
  definition: StoredJson;
}

export const Drafts = new EntitySchema<DraftRow>({
  name: 'drafts',
  schema: 'workflows',
  columns: { ...CODED_COLUMNS, basedOn: { name: 'based_on', type: 'int', nullable: true }, definition: jsonColumn() },
});
