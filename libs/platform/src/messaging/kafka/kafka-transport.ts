import { setTimeout as delay } from 'node:timers/promises';
import { Partitioners, type Kafka, type Message as KafkaRecord, type Producer } from 'kafkajs';
import { messageOf, TOPICS, type Message, type Topic } from '#kernel';
import type { Log } from '../../log.js';
import { StartupError } from '../../settings/settings.js';
import { Transport, type Receiver } from '../transport.js';
import { kafkaClient, type KafkaSettings } from './client.js';
import { GroupMember } from './group-member.js';
import { lagsOf, type GroupNames } from './lags.js';
import { toRecord } from './records.js';

/** A published workflow travels whole, as its definition and its plan. */
const LARGEST_MESSAGE = 32 * 1024 * 1024;
/** Within a broker's default limit for a batch, even if all of it is in characters of three bytes. */
const CHARACTERS_PER_SEND = 300_000;
const JOIN_WAIT_MS = 15_000;
/** Another process may do all the sending from then on, so a failure is not told for ever. */
const FAULT_MEMORY_MS = 15_000;
const STOP_WAIT_MS = 3000;

/** kafkajs is no longer maintained, so nothing outside this folder knows of it. */
export class KafkaTransport extends Transport {
  readonly system = 'kafka';
  private readonly kafka: Kafka;
  private members: GroupMember[] = [];
  private producer: Producer | undefined;
  private providing: Promise<void> | undefined;
  private lastFault: string | undefined;
  private sendFault: { cause: string; until: number } | undefined;

  constructor(
    private readonly env: KafkaSettings,
    private readonly log: Log,
  ) {
    super();
    this.kafka = kafkaClient(env);
  }

  /** A broker that is away does not stop the start, since runs go on without it. A refused login does. */
  async start(): Promise<void> {
    await this.provideTopics().catch((error: unknown) => {
      if (error instanceof Error && error.name === 'KafkaJSSASLAuthenticationError') {
        throw new StartupError(`KAFKA_SASL_USERNAME, KAFKA_SASL_PASSWORD: ${error.message}`);
      }
      this.log.warn('KAFKA_BROKERS cannot be reached; messages wait in the outbox', { cause: messageOf(error) });
    });
    this.members = this.receivers.map(
      (receiver) => new GroupMember(this.kafka, this.groupOf(receiver), receiver, () => this.provideTopics(), this.log),
    );
    for (const member of this.members) member.start();
    const deadline = performance.now() + JOIN_WAIT_MS;
    while (!this.lastFault && this.fault() && performance.now() < deadline) await delay(25);
  }

  /** Outside consumers may want anything. */
  carries(): boolean {
    return true;
  }

  async send(messages: Message[]): Promise<void> {
    try {
      const producer = (this.producer ??= await this.connectProducer());
      for (const topic of TOPICS) {
        const items = messages
          .filter((message) => message.topic === topic)
          .map((message) => ({ message, record: toRecord(message) }));
        while (items.length > 0) {
          let size = 0;
          const over = items.findIndex(({ record }) => (size += record.value.length) > CHARACTERS_PER_SEND);
          await this.sendPart(producer, topic, items.splice(0, over === -1 ? items.length : Math.max(over, 1)));
        }
      }
      this.sendFault = undefined;
    } catch (error) {
      this.sendFault = { cause: messageOf(error), until: performance.now() + FAULT_MEMORY_MS };
      void this.producer?.disconnect().catch(() => undefined);
      this.producer = undefined;
      throw error;
    }
  }

  fault(): string | undefined {
    if (this.sendFault && performance.now() < this.sendFault.until) return this.sendFault.cause;
    return this.members.every(({ joined }) => joined)
      ? undefined
      : (this.lastFault ?? 'A consumer is joining its group');
  }

  lags(): Promise<Map<string, number>> {
    return lagsOf(this.kafka, new Map(this.receivers.map((receiver) => [receiver.consumer, this.groupOf(receiver)])));
  }

  async stop(): Promise<void> {
    const stopped = Promise.allSettled([...this.members.map((member) => member.stop()), this.producer?.disconnect()]);
    // A broker that is away never answers the farewell; it drops us when the session runs out.
    await Promise.race([stopped, delay(STOP_WAIT_MS, undefined, { ref: false })]);
  }

  private async sendPart(
    producer: Producer,
    topic: Topic,
    items: { message: Message; record: KafkaRecord }[],
  ): Promise<void> {
    try {
      await producer.send({
        topic: this.nameOf(topic),
        messages: items.map(({ record }) => record),
        acks: -1,
        timeout: 10_000,
      });
    } catch (error) {
      if (!(error instanceof Error && 'type' in error && /_TOO_LARGE$/.test(String(error.type)))) throw error;
      if (items.length > 1) {
        for (const item of items) await this.sendPart(producer, topic, [item]);
        return;
      }
      // No later try would go through, and every tenant's messages wait behind this one.
      const messages = items.map(({ message }) => message);
      this.log.warn(`A message is too large for the topic ${this.nameOf(topic)}, and reaches no outside consumer`, {
        tenant: messages[0]?.header.tenant,
        hash: messages[0]?.hash,
      });
      await this.handToOwnReceivers(messages);
    }
  }

  private groupOf({ consumer, topic }: Receiver): GroupNames {
    return { group: `${this.env.KAFKA_TOPIC_PREFIX}.${consumer}`, topic: this.nameOf(topic) };
  }

  private nameOf(topic: Topic): string {
    return `${this.env.KAFKA_TOPIC_PREFIX}.${topic}`;
  }

  private async connectProducer(): Promise<Producer> {
    await this.provideTopics();
    // Not idempotent: kafkajs's idempotent producer can drop a message after a lost acknowledgement. Consumers drop repeats.
    const producer = this.kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: Partitioners.DefaultPartitioner,
    });
    await producer.connect();
    return producer;
  }

  /** Before every new connection, so that a broker which has lost its data gets the topics again. */
  private provideTopics(): Promise<void> {
    return (this.providing ??= this.createMissingTopics().finally(() => (this.providing = undefined)));
  }

  private async createMissingTopics(): Promise<void> {
    const admin = this.kafka.admin();
    try {
      await admin.connect();
      const existing = await admin.listTopics();
      const topics = TOPICS.map((topic) => this.nameOf(topic))
        .filter((topic) => !existing.includes(topic))
        .map((topic) => ({
          topic,
          numPartitions: this.env.KAFKA_PARTITIONS,
          replicationFactor: this.env.KAFKA_REPLICATION_FACTOR ?? -1,
          configEntries: [
            { name: 'max.message.bytes', value: String(LARGEST_MESSAGE) },
            // kafkajs reads no other codec but gzip. This has the broker unpack whatever is written.
            { name: 'compression.type', value: 'uncompressed' },
          ],
        }));
      if (topics.length > 0) await admin.createTopics({ topics, waitForLeaders: false });
      this.lastFault = undefined;
    } catch (error) {
      this.lastFault = messageOf(error);
      throw error;
    } finally {
      await admin.disconnect();
    }
  }
}
