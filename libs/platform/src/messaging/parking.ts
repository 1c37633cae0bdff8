// The rows of platform.parked. Whoever changes those of a stream holds the lock on its row in platform.inbox.
import { v7 as uuid } from 'uuid';
import type { Message } from '#kernel';
import type { Transaction } from '../database/transaction.js';

const CAUSE_LENGTH = 2000;
const causeText = (cause: string): string => JSON.stringify(cause.slice(0, CAUSE_LENGTH));

export interface ParkedStream {
  tenant: string;
  consumer: string;
  stream: string;
}

const keyOf = ({ tenant, consumer, stream }: ParkedStream): string[] => [tenant, consumer, stream];
const OF_STREAM = 'tenant = $1 AND consumer = $2 AND stream = $3';

export async function park(tx: Transaction, consumer: string, message: Message, cause: string): Promise<void> {
  await tx.query(
    'INSERT INTO platform.parked (tenant, consumer, stream, seq, id, type, message, cause) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)',
    [
      tx.tenant,
      consumer,
      message.header.stream,
      message.header.seq,
      uuid(),
      message.type,
      JSON.stringify(message),
      causeText(cause),
    ],
  );
}

/** Only its place is kept: it belongs to no tenant, and could hold anything. */
export async function parkUnreadable(tx: Transaction, consumer: string, place: string, cause: string): Promise<void> {
  await tx.query(
    `INSERT INTO platform.parked (tenant, consumer, stream, seq, id, cause, retry_at) VALUES ($1, $2, $3, 0, $4, $5, 'infinity')
     ON CONFLICT DO NOTHING`,
    [tx.tenant, consumer, place, uuid(), causeText(cause)],
  );
}

export async function streamsHeldBack(tx: Transaction, consumer: string, messages: Message[]): Promise<Set<string>> {
  const rows = await tx.query<{ stream: string }>(
    'SELECT DISTINCT stream FROM platform.parked WHERE tenant = $1 AND consumer = $2 AND stream = ANY ($3)',
    [tx.tenant, consumer, messages.map(({ header }) => header.stream)],
  );
  return new Set(rows.map(({ stream }) => stream));
}

export async function firstParked(tx: Transaction, stream: ParkedStream): Promise<Message | undefined> {
  const sql = `SELECT message FROM platform.parked WHERE ${OF_STREAM} AND message IS NOT NULL ORDER BY seq LIMIT 1`;
  const [row] = await tx.query<{ message: string }>(sql, keyOf(stream));
  return row && (JSON.parse(row.message) as Message);
}

/** False if someone else has taken it meanwhile. */
export async function unpark(tx: Transaction, stream: ParkedStream, seq: number): Promise<boolean> {
  await tx.query(`SELECT FROM platform.inbox WHERE ${OF_STREAM} FOR UPDATE`, keyOf(stream));
  const taken = await tx.query(`DELETE FROM platform.parked WHERE ${OF_STREAM} AND seq = $4 RETURNING 1`, [
    ...keyOf(stream),
    seq,
  ]);
  return taken.length > 0;
}

/** The pause before the next automatic try doubles, from ten seconds to about ten minutes. */
export async function noteFailure(tx: Transaction, stream: ParkedStream, seq: number, cause: string): Promise<void> {
  await tx.query(
    `UPDATE platform.parked SET cause = $5, attempts = attempts + 1, retry_at = now() + interval '10 seconds' * 2 ^ least(attempts, 6)
     WHERE ${OF_STREAM} AND seq = $4`,
    [...keyOf(stream), seq, causeText(cause)],
  );
}
