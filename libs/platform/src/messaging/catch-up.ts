import { Injectable } from '@nestjs/common';
import { MESSAGE_VERSION, type Facts, type Message, type Topic } from '#kernel';
import { Database } from '../database/database.js';
import type { Transaction } from '../database/transaction.js';
import { Catalog } from '../dispatch/catalog.js';
import { EVENT_COLUMNS, type EventRow } from '../ledger/chain.js';
import { Log } from '../log.js';
import type { Consumer } from './consumer.js';
import { Inbox } from './inbox.js';

const EVENTS_PER_LOOK = 10_000;

/** Where the events of a topic are stored. A stream's name is `prefix` and then the column `key`. */
export interface EventTable {
  table: string;
  key: string;
  prefix: string;
  /** No higher than any key. */
  lowestKey: string;
  /** Whether messages carry the payload. */
  withData: boolean;
}

const PLATFORM_EVENTS: EventTable = {
  table: 'platform.events',
  key: 'stream',
  prefix: '',
  lowestKey: '',
  withData: true,
};

interface Place {
  key: string;
  seq: number;
}

/** Of the next events, those that lie beyond the consumer's position, and the last. */
function lookAfter(
  tx: Transaction,
  { table, key, prefix }: EventTable,
  { consumer, types }: Consumer,
  after: Place,
): Promise<(Place & { missed: boolean })[]> {
  return tx.query(
    `SELECT key, seq, missed FROM (
       SELECT key, seq, row_number() OVER (ORDER BY key DESC, seq DESC) = 1 AS is_last, type = ANY ($5) AND seq > coalesce(
         (SELECT i.seq FROM platform.inbox i WHERE tenant = $1 AND consumer = $4 AND stream = $6::text || key), 0
       ) AS missed
       FROM (
         SELECT ${key} AS key, seq, type FROM ${table} WHERE tenant = $1 AND (${key}, seq) > ($2, $3)
         ORDER BY ${key}, seq LIMIT ${EVENTS_PER_LOOK}
       ) next
     ) judged WHERE missed OR is_last ORDER BY key, seq`,
    [tx.tenant, after.key, after.seq, consumer, types, prefix],
  );
}

async function messagesAt(tx: Transaction, source: EventTable, topic: Topic, place: Place): Promise<Message[]> {
  const { table, key, prefix, withData } = source;
  const rows = await tx.query<EventRow & { previous: string | null }>(
    `SELECT ${EVENT_COLUMNS},
       (SELECT encode(hash, 'hex') FROM ${table} WHERE tenant = $1 AND ${key} = $2 AND seq = $3::int - 1) AS previous
     FROM ${table} WHERE tenant = $1 AND ${key} = $2 AND seq = $3`,
    [tx.tenant, place.key, place.seq],
  );
  return rows.map(({ format, seq, type, at, actor, node, step, facts, digest, previous, hash, payload }) => {
    const stream = { tenant: tx.tenant, stream: prefix + place.key, facts: JSON.parse(facts ?? '{}') as Facts };
    const header = { ...stream, format, seq, type, at, actor, node, step, digest, previous };
    const data: unknown = withData ? JSON.parse(payload ?? 'null') : undefined;
    return { topic, type, version: MESSAGE_VERSION, header, hash, data };
  });
}

/**
 * A backup lacks the messages that had left the outbox and were not yet applied, and after a restore no old record of
 * a topic counts. So consumers get from the ledger whatever lies beyond their positions.
 */
@Injectable()
export class CatchUp {
  private readonly sources = new Map<Topic, EventTable>();
  private readonly inbox: Inbox;

  constructor(
    private readonly db: Database,
    private readonly catalog: Catalog,
    log: Log,
  ) {
    this.inbox = new Inbox(db, log);
  }

  /** For a context that keeps a topic's events in a table of its own. */
  findsEventsIn(topic: Topic, source: EventTable): void {
    this.sources.set(topic, source);
  }

  async run(tenant: string, stopping: AbortSignal): Promise<void> {
    for (const consumer of this.catalog.consumers()) {
      const source = this.sources.get(consumer.topic) ?? PLATFORM_EVENTS;
      for (let next: Place | undefined = { key: source.lowestKey, seq: 0 }; next;) {
        const after: Place = next;
        const places = await this.db.inTenant({ tenant }, (tx) => lookAfter(tx, source, consumer, after));
        for (const place of places) {
          stopping.throwIfAborted();
          if (!place.missed) continue;
          const messages = await this.db.inTenant({ tenant }, (tx) => messagesAt(tx, source, consumer.topic, place));
          await this.inbox.take(consumer, messages);
        }
        next = places.at(-1);
      }
    }
  }
}
