import { NIL } from 'uuid';
import { messageOf, RunledgerError, type Message } from '#kernel';
import { isUnavailable, type Database } from '../database/database.js';
import type { Log } from '../log.js';
import { fromTraceparent } from '../monitoring/tracing.js';
import { applyTo, scopeOf, type Consumer } from './consumer.js';
import { processing } from './message-spans.js';
import { park, parkUnreadable, streamsHeldBack } from './parking.js';
import { takeUnseen } from './positions.js';
import type { Receiver } from './transport.js';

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

/** Turns delivery at least once into application exactly once. What cannot be applied is parked, with the rest of its stream. */
export class Inbox {
  constructor(
    private readonly db: Database,
    private readonly log: Log,
    /** Where its messages come from, for spans. */
    private readonly system = 'ledger',
  ) {}

  receiverFor(consumer: Consumer): Receiver {
    const { consumer: name, topic, types } = consumer;
    return {
      consumer: name,
      topic,
      types,
      receive: async (messages) => this.take(consumer, await this.ofThisGeneration(messages)),
      receiveUnreadable: async (place, cause) => {
        await this.db.inTenant({ tenant: NIL }, (tx) => parkUnreadable(tx, name, place, cause));
        this.log.warn('A record that is no message was parked', { consumer: name, place });
      },
    };
  }

  async take(consumer: Consumer, messages: Message[]): Promise<void> {
    for (const group of inGroups(messages)) await this.applyOrPark(consumer, group);
  }

  /** A topic that outlives a restore tells of events that the database no longer has. They must not even move a position. */
  private async ofThisGeneration(messages: Message[]): Promise<Message[]> {
    const [row] = await this.db.call<{ generation: number | null }>('platform.generation');
    const current = row?.generation ?? null;
    if (current === null) throw new RunledgerError('unavailable', 'Consumers are catching up after a restore');
    return messages.filter(({ generation = 0 }) => generation === current);
  }

  private async applyOrPark(consumer: Consumer, group: Group): Promise<void> {
    try {
      await processing(this.system, consumer.consumer, group, () => this.apply(consumer, group));
    } catch (error) {
      if (isUnavailable(error)) throw error;
      if (group.length > 1) {
        for (const message of group) await this.applyOrPark(consumer, [message]);
        return;
      }
      const { header, topic, requestId: request, traceparent } = group[0];
      const { tenant, stream, seq } = header;
      await this.db.inTenant({ tenant }, async (tx) => {
        for (const message of await takeUnseen(tx, consumer.consumer, group))
          await park(tx, consumer.consumer, message, messageOf(error));
      });
      this.log.error('A message could not be applied and was parked', error, {
        consumer: consumer.consumer,
        tenant,
        run: topic === 'runs' ? stream.split('/')[1] : undefined,
        request,
        trace: fromTraceparent(traceparent)?.traceId,
        stream,
        seq,
      });
    }
  }

  private apply(consumer: Consumer, group: Group): Promise<void> {
    return this.db.inTenant(scopeOf(group[0]), async (tx) => {
      const unseen = await takeUnseen(tx, consumer.consumer, group);
      const heldBack = await streamsHeldBack(tx, consumer.consumer, unseen);
      const free: Message[] = [];
      for (const message of unseen) {
        if (heldBack.has(message.header.stream))
          await park(tx, consumer.consumer, message, 'It waits behind an earlier message of its stream');
        else free.push(message);
      }
      if (free.length > 0) await applyTo(consumer, tx, free);
    });
  }
}
