import { z } from 'zod';
import { defineEvent, type EventType, type Facts } from '#kernel';
import type { Clock } from '../database/clock.js';
import type { Transaction } from '../database/transaction.js';
import type { Outbox } from '../messaging/outbox.js';
import { EMPTY_HEAD, PAYLOADS_ERASED, seal, type Head } from './chain.js';

const PayloadsErased = defineEvent({ type: PAYLOADS_ERASED, data: z.undefined() });

export interface Appended {
  /** The event's sequence number, which serves as the version of the thing that it changed. */
  version: number;
  updatedAt: Date;
}

/** A stream that this transaction has locked. */
export class OpenStream {
  constructor(
    private readonly tx: Transaction,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly stream: string,
    private last: Head,
  ) {}

  get head(): Head {
    return this.last;
  }

  async append<S extends z.ZodType>(event: EventType<S>, data: z.output<S>, facts?: Facts): Promise<Appended> {
    const { tx, stream } = this;
    const at = new Date(this.clock.now());
    const draft = { type: event.type, actor: tx.scope.actor, facts, data };
    const row = seal({ tenant: tx.tenant, stream }, this.head, draft, at.toISOString());
    await tx.query(
      `WITH head AS (UPDATE platform.streams SET seq = $3, hash = decode($12, 'hex') WHERE tenant = $1 AND stream = $2)
       INSERT INTO platform.events (tenant, stream, seq, format, type, at, actor, facts, digest, salt, payload, hash)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, decode($9, 'hex'), $10, $11, decode($12, 'hex'))`,
      // prettier-ignore
      [tx.tenant, stream, row.seq, row.format, row.type, row.at, row.actor, row.facts, row.digest, row.salt, row.payload, row.hash],
    );
    if (event.topic) await this.outbox.enqueue(tx, event.topic, stream, row);
    this.last = row;
    return { version: row.seq, updatedAt: at };
  }

  /** Drops the payloads of earlier events, and appends the event that explains it. */
  async erasePayloads(seqs: readonly number[], facts?: Facts): Promise<void> {
    if (seqs.length === 0) return;
    const { version } = await this.append(PayloadsErased, undefined, { ...facts, events: seqs.map(String) });
    await this.tx.query('SELECT platform.drop_payloads($1, $2)', [this.stream, version]);
  }
}

/** The event store for everything but runs, which append in batches through their own function. */
export class Ledger {
  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** Locks a stream until the transaction ends. Open it before reading the state that the write depends on. */
  async open(tx: Transaction, stream: string): Promise<OpenStream> {
    const [head = EMPTY_HEAD] = await tx.query<Head>(
      `INSERT INTO platform.streams AS s (tenant, stream) VALUES ($1, $2)
       ON CONFLICT (tenant, stream) DO UPDATE SET seq = s.seq
       RETURNING seq, encode(hash, 'hex') AS hash`,
      [tx.tenant, stream],
    );
    return new OpenStream(tx, this.outbox, this.clock, stream, head);
  }
}
