import type { Message } from '#kernel';
import type { Transaction } from '../database/transaction.js';

const places = (messages: Message[]): unknown[] => [
  messages.map(({ header }) => header.stream),
  messages.map(({ header }) => header.seq),
];

/** Moves the consumer's position in each stream, under a lock, and gives the messages that lie beyond the old one. */
export async function takeUnseen(tx: Transaction, consumer: string, messages: Message[]): Promise<Message[]> {
  const rows = await tx.query<{ stream: string; before: number }>(
    `INSERT INTO platform.inbox AS inbox (tenant, consumer, stream, seq)
     SELECT $1, $2, stream, max(seq) FROM unnest($3::text[], $4::int[]) AS m (stream, seq) GROUP BY stream ORDER BY stream
     ON CONFLICT (tenant, consumer, stream) DO UPDATE SET before = inbox.seq, seq = greatest(inbox.seq, excluded.seq)
     RETURNING stream, before`,
    [tx.tenant, consumer, ...places(messages)],
  );
  const seen = new Map(rows.map((row) => [row.stream, row.before]));
  return messages.filter(({ header }) => {
    if (header.seq <= (seen.get(header.stream) ?? 0)) return false;
    seen.set(header.stream, header.seq);
    return true;
  });
}

/** Lets the request that waits for these messages answer. */
export async function markApplied(tx: Transaction, consumer: string, messages: Message[]): Promise<void> {
  if (!tx.scope.request) return;
  await tx.query(
    `DELETE FROM platform.awaited WHERE tenant = $1 AND request = $2 AND consumer = $3
       AND (stream, seq) IN (SELECT * FROM unnest($4::text[], $5::int[]))`,
    [tx.tenant, tx.scope.request, consumer, ...places(messages)],
  );
}
