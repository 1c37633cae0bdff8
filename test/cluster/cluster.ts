import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { Kafka, logLevel } from 'kafkajs';
import pg from 'pg';
import { Client } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { Server } from '../support/server.js';
import { newStore, type Store } from '../support/store.js';

export const SERVICES = JSON.parse(process.env.TEST_CLUSTER!);
/** A broker that was given by KAFKA_BROKERS is not ours to stop, and has no login that we know. */
export const withOwnBroker = SERVICES.ownBroker ? it : it.skip;

export const newPrefix = () => `test-${randomBytes(4).toString('hex')}`;

export async function whileDown(service: 'kafka' | 'postgres', work: () => Promise<void>) {
  await fetch(`${SERVICES.control}/${service}/stop`);
  try {
    await work();
  } finally {
    await fetch(`${SERVICES.control}/${service}/start`);
  }
}

/** Has the consumers, which must have stopped, read their topics again from the start. */
export async function rewindGroups(prefix: string, topicOf: Record<string, string>) {
  const admin = new Kafka({ brokers: SERVICES.brokers.split(','), logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  for (const [consumer, topic] of Object.entries(topicOf)) {
    const place = { groupId: `${prefix}.${consumer}`, topic: `${prefix}.${topic}` };
    await eventually(() => admin.resetOffsets({ ...place, earliest: true }));
  }
  await admin.disconnect();
}

export const readiness = async (server: Server) => (await server.operator.send('GET', '/readyz')).body;
export const allReady = (...servers: Server[]) =>
  eventually(
    async () => expect(await Promise.all(servers.map(readiness))).toEqual(servers.map(() => ({ status: 'ready' }))),
    120,
  );

/** The same user, through another process. */
export const through = (server: Server, user: Client) => new Client(server, user.key);

/** One installation: a database and topics of its own, and any number of processes. */
export class Cluster {
  readonly prefix = newPrefix();

  private constructor(
    readonly store: Store,
    private readonly env: Record<string, string>,
  ) {}

  static async create(env: Record<string, string> = {}) {
    return new Cluster(await newStore(), env);
  }

  get settings() {
    const kafka = { KAFKA_BROKERS: SERVICES.brokers, KAFKA_TOPIC_PREFIX: this.prefix, KAFKA_PARTITIONS: '3' };
    return { ...kafka, RUNLEDGER_PUBLIC_URL: 'https://runledger.example', RUNLEDGER_LEASE_SECONDS: '3', ...this.env };
  }

  add(roles: string, env: Record<string, string> = {}) {
    return Server.start({ ...this.settings, RUNLEDGER_ROLES: roles, ...env }, this.store);
  }

  async sql(script: string): Promise<any[]> {
    const [rows] = await this.store.sql(script);
    if (typeof rows === 'string') throw new Error(rows);
    return rows;
  }

  /** Gives the function that releases it. */
  async holdLock(statement: string) {
    const client = new pg.Client(this.store.env.DATABASE_URL);
    await client.connect();
    await client.query(`BEGIN; ${statement}`);
    return () => client.end();
  }

  outboxSent() {
    return eventually(async () => (await this.sql('SELECT FROM platform.outbox')).length === 0, 120);
  }

  /** Reads a topic with kcat, which shares no code with our client. */
  read(topic: string): { key: string; headers: string[]; partition: number; event: any }[] {
    const args = ['-C', '-b', SERVICES.brokers, '-t', `${this.prefix}.${topic}`, '-e', '-q', '-J'];
    const lines = execFileSync('kcat', args, { encoding: 'utf8', maxBuffer: 2 ** 28 }).split('\n');
    return lines.filter(Boolean).map((line) => {
      const record = JSON.parse(line);
      return { ...record, event: JSON.parse(record.payload) };
    });
  }

  write(topic: string, key: string, value: string, options: string[] = []) {
    execFileSync('kcat', ['-P', '-b', SERVICES.brokers, '-t', `${this.prefix}.${topic}`, '-k', key, ...options], {
      input: `${value}\n`,
    });
  }
}
