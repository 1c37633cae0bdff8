import { MoreThan, type EntitySchema, type EntitySchemaColumnOptions, type FindManyOptions } from 'typeorm';
import { toPage, type Page, type PageRequest } from '#kernel';
import type { Transaction } from './transaction.js';

/** JSON in a `text` column. Users' text goes there too: `text` and `jsonb` refuse NUL, and JSON escapes it. */
export function jsonColumn(name?: string): EntitySchemaColumnOptions {
  return {
    name,
    type: 'text',
    nullable: true,
    transformer: {
      to: (value: unknown) => (value === null || value === undefined ? value : JSON.stringify(value)),
      from: (text: string | null): unknown => (text === null ? null : JSON.parse(text)),
    },
  };
}

export interface CodedRow {
  tenant: string;
  code: string;
  /** The sequence number of the event that wrote the row. */
  version: number;
  updatedAt: Date;
}

/** The columns of every read model of things that people name. */
export const CODED_COLUMNS = {
  tenant: { type: 'uuid', primary: true },
  code: { type: 'text', primary: true },
  version: { type: 'int' },
  updatedAt: { name: 'updated_at', type: 'timestamptz' },
} as const satisfies Record<keyof CodedRow, EntitySchemaColumnOptions>;

export async function pageByCode<Row extends CodedRow, T>(
  tx: Transaction,
  entity: EntitySchema<Row>,
  { limit, after }: PageRequest,
  view: (row: Row) => T,
): Promise<Page<T>> {
  const options: FindManyOptions<CodedRow> = {
    where: { tenant: tx.tenant, code: MoreThan(after ?? '') },
    order: { code: 'ASC' },
    take: limit + 1,
  };
  const rows = await tx.table(entity).find(options as FindManyOptions<Row>);
  return toPage(rows, limit, (row) => row.code, view);
}
