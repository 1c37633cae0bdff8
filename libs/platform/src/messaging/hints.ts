import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import { Bell } from '../concurrency/bell.js';
import type { Database } from '../database/database.js';
import type { Log } from '../log.js';

const CHANNEL = 'runledger_hints';
/** NOTIFY takes a lock that all notifying commits share, so it is sent seldom, and never inside a write. */
const GATHER_MS = 20;
/** A payload must stay under 8,000 bytes. */
const PAYLOAD_LENGTH = 7900;
const PING_MS = 15_000;
/** With no word from another process for this long, there is nobody to tell. */
const ALONE_MS = 3 * PING_MS;
const [ARRIVAL, GREETING] = ['arrived:', 'here:'];
const ANSWER_MS = 3000;

/** Tells other processes that there is something new in the database. A hint may be lost, so whoever waits also polls. */
export class Hints {
  private readonly sender = randomUUID();
  private readonly listeners = new Map<string, (key: string) => void>();
  private readonly gathered = new Set<string>();
  private readonly interrupt = new Bell();
  private loop: BackgroundLoop | undefined;
  /** While it is not listening, it cannot know that it is alone. */
  private companyUntil = Infinity;

  constructor(
    private readonly db: Database,
    private readonly log: Log,
  ) {}

  on(subject: string, listener: (key: string) => void): void {
    this.listeners.set(subject, listener);
  }

  /** `key` is short, in ASCII with no space or colon. */
  send(subject: string, key = ''): void {
    if (this.loop && performance.now() < this.companyUntil) this.gather(`${subject}:${key}`);
  }

  start(url: string): void {
    this.loop = new BackgroundLoop('Listening to other processes', 0, this.log, () => this.listen(url));
    this.loop.start();
  }

  async stop(): Promise<void> {
    const { loop } = this;
    this.loop = undefined;
    this.interrupt.ring();
    await Promise.all([loop?.stop(), this.flush()]);
  }

  private gather(hint: string): void {
    if (this.gathered.size === 0) setTimeout(() => void this.flush(), GATHER_MS).unref();
    this.gathered.add(hint);
  }

  private async flush(): Promise<void> {
    const payloads: string[] = [];
    for (const hint of this.gathered) {
      const last = payloads.at(-1);
      if (last !== undefined && last.length + hint.length < PAYLOAD_LENGTH)
        payloads[payloads.length - 1] = `${last} ${hint}`;
      else payloads.push(`${this.sender} ${hint}`);
    }
    this.gathered.clear();
    for (const payload of payloads)
      await this.db.call('pg_catalog.pg_notify', [CHANNEL, payload]).catch(() => (payloads.length = 0));
  }

  private async listen(url: string): Promise<boolean> {
    const client = new pg.Client({
      connectionString: url,
      application_name: 'runledger',
      connectionTimeoutMillis: 5000,
      query_timeout: 5000,
    });
    client.on('error', this.interrupt.ring).on('notification', ({ payload = '' }) => {
      const [sender, ...hints] = payload.split(' ');
      if (sender === this.sender) return;
      // A newcomer is answered at once, so that it does not think itself alone until the next greeting.
      if (hints.includes(ARRIVAL)) this.gather(GREETING);
      this.companyUntil = performance.now() + ALONE_MS;
      for (const [subject = '', key = ''] of hints.map((hint) => hint.split(':'))) this.listeners.get(subject)?.(key);
    });
    try {
      await client.connect();
      // Repeated, because only a statement shows that the connection has died in silence.
      for (let { loop } = this; loop; { loop } = this) {
        await client.query(`LISTEN ${CHANNEL}`);
        loop.works();
        const isNew = this.companyUntil === Infinity;
        if (isNew) this.companyUntil = performance.now() + ANSWER_MS;
        this.gather(isNew ? ARRIVAL : GREETING);
        await this.interrupt.sleep(PING_MS);
      }
      return true;
    } finally {
      this.companyUntil = Infinity;
      void client.end().catch(() => undefined);
    }
  }
}
