import type { Message, Subscription } from '#kernel';
import type { Database } from '../database/database.js';
import type { Transaction } from '../database/transaction.js';
import type { Receiver } from './transport.js';

export interface Consumer extends Subscription {
  /** Gets one tenant's messages, each once. What it writes commits with its position. */
  apply(tx: Transaction, messages: Message[]): Promise<void>;
}

type Group = [Message, ...Message[]];

/** One transaction's worth: a tenant's consecutive messages for which the same request waits. */
function inGroups(messages: Message[]): Group[] {
  const groups: Group[] = [];
  const latest = new Map<string, Group>();
  for (const message of messages) {
    const group = latest.get(message.header.tenant);
    if (group && group[0].request === message.request) {
      group.push(message);
    } else {
      const next: Group = [message];
      groups.push(next);
      latest.set(message.header.tenant, next);
    }
  }
  return groups;
}

/** Moves the consumer's position in each stream, under a lock, and gives the messages that lie beyond the old one. */
async function takeUnseen(tx: Transaction, consumer: string, messages: Message[]): Promise<Message[]> {
  const rows = await tx.query<{ stream: string; before: number }>(
    `INSERT INTO platform.inbox AS inbox (tenant, consumer, stream, seq)
     SELECT $1, $2, stream, max(seq) FROM unnest($3::text[], $4::int[]) AS m (stream, seq) GROUP BY stream ORDER BY stream
     ON CONFLICT (tenant, consumer, stream) DO UPDATE SET before = inbox.seq, seq = greatest(inbox.seq, excluded.seq)
     RETURNING stream, before`,
    [tx.tenant, consumer, messages.map(({ header }) => header.stream), messages.map(({ header }) => header.seq)],
  );
  const seen = new Map(rows.map((row) => [row.stream, row.before]));
  return messages.filter(({ header }) => {
    if (header.seq <= (seen.get(header.stream) ?? 0)) return false;
    seen.set(header.stream, header.seq);
    return true;
  });
}

/** Turns delivery at least once into application exactly once. */
export class Inbox {
  constructor(private readonly db: Database) {}

  receiverFor(consumer: Consumer): Receiver {
    return {
      consumer: consumer.consumer,
      types: consumer.types,
      receive: async (messages) => {
        for (const group of inGroups(messages)) await this.apply(consumer, group);
      },
    };
  }

  private apply(consumer: Consumer, group: Group): Promise<void> {
    const [{ header, request }] = group;
    const actor = request ? (header.actor ?? undefined) : undefined;
    return this.db.inTenant({ tenant: header.tenant, actor, request }, async (tx) => {
      const unseen = await takeUnseen(tx, consumer.consumer, group);
      if (unseen.length > 0) await consumer.apply(tx, unseen);
      if (!request) return;
      await tx.query(
        `DELETE FROM platform.awaited WHERE tenant = $1 AND request = $2 AND consumer = $3
           AND (stream, seq) IN (SELECT * FROM unnest($4::text[], $5::int[]))`,
        [tx.tenant, request, consumer.consumer, group.map((m) => m.header.stream), group.map((m) => m.header.seq)],
      );
    });
  }
}
