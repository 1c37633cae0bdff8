import type { EntitySchema, Repository } from 'typeorm';
import { notFound, requireMatch, type ByCodeIfMatch, type Deleted, type EventType, type Facts } from '#kernel';
import type { z } from 'zod';
import type { CodedRow } from '../database/columns.js';
import type { Transaction } from '../database/transaction.js';
import type { Ledger } from './ledger.js';

type Fields<Row> = Omit<Row, Exclude<keyof CodedRow, 'code'>>;

/** A kind of thing that people name. Each has a stream of its own, and a row that is that stream's last event. */
export class CodedThings<Row extends CodedRow> {
  /** `kind` is the word for it in messages and, with hyphens, the start of its streams' names. */
  constructor(
    private readonly kind: string,
    private readonly entity: EntitySchema<Row>,
  ) {}

  find(tx: Transaction, code: string): Promise<Row | null> {
    return this.rows(tx).findOneBy({ tenant: tx.tenant, code }) as Promise<Row | null>;
  }

  async require(tx: Transaction, code: string): Promise<Row> {
    const row = await this.find(tx, code);
    if (!row) throw notFound(this.kind, code);
    return row;
  }

  async put<S extends z.ZodType>(
    ledger: Ledger,
    tx: Transaction,
    fields: Fields<Row>,
    {
      ifMatch,
      event,
      data,
      facts,
    }: { ifMatch: string | undefined; event: EventType<S>; data: z.output<S>; facts?: Facts },
  ): Promise<Row> {
    const stream = await ledger.open(tx, this.streamOf(fields.code));
    requireMatch(ifMatch, (await this.find(tx, fields.code))?.version);
    const row = { ...fields, ...(await stream.append(event, data, facts)), tenant: tx.tenant } as Row;
    await this.rows(tx).upsert(row, ['tenant', 'code']);
    return row;
  }

  async delete(
    ledger: Ledger,
    tx: Transaction,
    { code, ifMatch }: ByCodeIfMatch,
    event: EventType,
    facts?: Facts,
  ): Promise<Deleted> {
    const stream = await ledger.open(tx, this.streamOf(code));
    requireMatch(ifMatch, (await this.require(tx, code)).version);
    await stream.append(event, { code }, facts);
    await this.rows(tx).delete({ tenant: tx.tenant, code });
    return { deleted: true };
  }

  private streamOf(code: string): string {
    return `${this.kind.replaceAll(' ', '-')}/${code}`;
  }

  private rows(tx: Transaction): Repository<CodedRow> {
    return tx.table(this.entity as EntitySchema<CodedRow>);
  }
}
