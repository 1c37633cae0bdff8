import type { z } from 'zod';
import type { EventType } from '#kernel';
import type { Transaction } from '../database/transaction.js';
import { erasedPayloadsIn, EVENT_COLUMNS, PAYLOADS_ERASED, type EventRow } from '../ledger/chain.js';
import type { Appended } from '../ledger/ledger.js';

/** A stored event whose place in its chain has been checked. */
export interface PastEvent<Data = unknown> {
  type: string;
  actor: string | null;
  data: Data;
  /** What appending it gave the writer. */
  appended: Appended;
}

/** False if its payload is erased. The data is not parsed again: a stricter rule must not refuse what was once accepted. */
export function isEvent<S extends z.ZodType>(
  event: PastEvent | undefined,
  kind: EventType<S>,
): event is PastEvent<z.output<S>> {
  return event?.type === kind.type && event.data !== null;
}

export function pastEvent({ type, actor, payload, seq, at }: EventRow): PastEvent {
  return { type, actor, data: JSON.parse(payload ?? 'null'), appended: { version: seq, updatedAt: new Date(at) } };
}

export function readStream(tx: Transaction, stream: string, after: number, limit: number): Promise<EventRow[]> {
  return tx.query(
    `SELECT ${EVENT_COLUMNS} FROM platform.events WHERE tenant = $1 AND stream = $2 AND seq > $3 ORDER BY seq LIMIT $4`,
    [tx.tenant, stream, after, limit],
  );
}

/** `explained` for a paged `findChainFault`. Read it after the page, or under the stream's lock. */
export async function readErasedPayloads(tx: Transaction, stream: string): Promise<Set<number>> {
  const sql = 'SELECT type, seq, facts FROM platform.events WHERE tenant = $1 AND stream = $2 AND type = $3';
  return erasedPayloadsIn(await tx.query<EventRow>(sql, [tx.tenant, stream, PAYLOADS_ERASED]));
}

/** The streams, in order, of which a consumer has applied messages and has none parked. */
export async function streamsApplied(
  tx: Transaction,
  consumer: string,
  range: { after: string; upTo: string },
  limit: number,
): Promise<string[]> {
  const rows = await tx.query<{ stream: string }>(
    `SELECT stream FROM platform.inbox i WHERE tenant = $1 AND consumer = $2 AND stream > $3 AND stream <= $4
       AND NOT EXISTS (SELECT FROM platform.parked p WHERE p.tenant = $1 AND p.consumer = $2 AND p.stream = i.stream)
     ORDER BY stream LIMIT $5`,
    [tx.tenant, consumer, range.after, range.upTo, limit],
  );
  return rows.map(({ stream }) => stream);
}

/** No stream of which the consumer has applied a message sorts after this. */
export async function lastStreamApplied(tx: Transaction, consumer: string): Promise<string> {
  const [row] = await tx.query<{ stream: string }>(
    'SELECT stream FROM platform.inbox WHERE tenant = $1 AND consumer = $2 ORDER BY stream DESC LIMIT 1',
    [tx.tenant, consumer],
  );
  return row?.stream ?? '';
}
