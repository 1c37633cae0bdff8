import { setTimeout as delay } from 'node:timers/promises';
import type { Consumer, EachBatchPayload, Kafka } from 'kafkajs';
import { messageOf, type Message } from '#kernel';
import { BackgroundLoop } from '../../concurrency/background-loop.js';
import type { Log } from '../../log.js';
import type { Receiver } from '../transport.js';
import type { GroupNames } from './lags.js';
import { fromRecord } from './records.js';

const SESSION_MS = 6000;
const PAUSE_MS = 500;
/** Small enough that one transaction ends well within the session. */
const MESSAGES_AT_ONCE = 200;

/** This process's place in one consumer group. Whatever ends the membership, it joins again with a new client. */
export class GroupMember {
  /** Whether it has its share of the partitions, which may be none. */
  joined = false;
  private readonly loop: BackgroundLoop;
  private leave: (() => void) | undefined;
  private stopped = false;

  constructor(
    private readonly kafka: Kafka,
    private readonly names: GroupNames,
    private readonly receiver: Receiver,
    private readonly provideTopics: () => Promise<void>,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop(`The Kafka consumer ${receiver.consumer}`, 0, log, () => this.takePart());
  }

  start(): void {
    this.loop.start();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.leave?.();
    await this.loop.stop();
  }

  private async takePart(): Promise<boolean> {
    await this.provideTopics();
    if (this.stopped) return true;
    const consumer = this.kafka.consumer({
      groupId: this.names.group,
      sessionTimeout: SESSION_MS,
      heartbeatInterval: 500,
      rebalanceTimeout: 20_000,
      // Heartbeats go out between fetches, so this also bounds how long a rebalance waits for an idle member.
      maxWaitTimeInMs: 500,
      allowAutoTopicCreation: false,
      // Long enough for a new broker to set its coordinator up.
      retry: { retries: 7, restartOnFailure: () => Promise.resolve(false) },
    });
    try {
      await this.consume(consumer);
      return true;
    } finally {
      this.joined = false;
      await consumer.disconnect().catch(() => undefined);
    }
  }

  private consume(consumer: Consumer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.leave = resolve;
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      consumer.on(consumer.events.GROUP_JOIN, () => {
        this.joined = true;
        this.loop.works();
      });
      (async () => {
        await consumer.connect();
        await consumer.subscribe({ topics: [this.names.topic], fromBeginning: true });
        if (!this.stopped) await consumer.run({ eachBatchAutoResolve: false, eachBatch: (batch) => this.take(batch) });
      })().catch(reject);
    });
  }

  private async take(payload: EachBatchPayload): Promise<void> {
    const { topic, partition, messages: records } = payload.batch;
    let messages: Message[] = [];
    for (const [index, record] of records.entries()) {
      try {
        const message = fromRecord(record, this.receiver);
        if (message) messages.push(message);
      } catch (error) {
        const place = `${topic}/${partition}/${record.offset}`;
        if (!(await this.persist(payload, () => this.receiver.receiveUnreadable?.(place, messageOf(error))))) return;
      }
      if (messages.length < MESSAGES_AT_ONCE && index < records.length - 1) continue;
      if (messages.length > 0 && !(await this.persist(payload, () => this.receiver.receive(messages)))) return;
      messages = [];
      payload.resolveOffset(record.offset);
      await payload.heartbeat();
    }
  }

  /** Tries until it works, staying in the group meanwhile. False once the partition is no longer ours. */
  private async persist(payload: EachBatchPayload, work: () => Promise<void> | undefined): Promise<boolean> {
    for (let tries = 0; payload.isRunning() && !payload.isStale() && !this.stopped; tries++) {
      try {
        await work();
        return true;
      } catch (error) {
        if (tries === 0) this.log.error(`${this.receiver.consumer} cannot take its messages and keeps trying`, error);
      }
      await delay(PAUSE_MS);
      await payload.heartbeat();
    }
    return false;
  }
}
