import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { LIMITS, MESSAGE_VERSION, RunledgerError, type Message, type Scope, type Topic } from '#kernel';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import type { Database } from '../database/database.js';
import type { Transaction } from '../database/transaction.js';
import type { SealedEvent } from '../ledger/chain.js';
import type { Log } from '../log.js';
import { activeSpan, toTraceparent } from '../monitoring/tracing.js';
import { visitOf } from '../monitoring/visit.js';
import { sending } from './message-spans.js';
import type { Transport } from './transport.js';

const POLL_MS = 250;
const ROWS_PER_PASS = 200;
const SETTLE_MS = 5000;
const STAND_BACK_MS = 1000;
const STOP_WAIT_MS = 2000;
/** A pass with this much in it was probably cut short by the limit on its size. */
const MESSAGES_OF_A_FULL_PASS = 2000;

/** One line of an outbox row. It is spliced from text that exists already, since every run event may pass here. */
export function outboxLine(topic: Topic, type: string, event: SealedEvent, rest = ''): string {
  return `{"topic":"${topic}","type":"${type}","version":${MESSAGE_VERSION},"header":${event.header},"hash":"${event.hash}"${rest}}`;
}

/** For the end of such a line. */
export function idFields(ids: Pick<Message, 'request' | 'requestId' | 'traceparent'>): string {
  const fields = JSON.stringify(ids).slice(1, -1);
  return fields && `,${fields}`;
}

/** Stores messages with the write that causes them, and relays them to the transport after the commit. */
export class Outbox {
  private readonly relay: BackgroundLoop;
  private readonly relayId = randomUUID();
  private readonly unsettled = new WeakSet<Scope>();
  private readonly overdue = new WeakSet<Scope>();

  constructor(
    private readonly db: Database,
    private readonly transport: Transport,
    log: Log,
  ) {
    this.relay = new BackgroundLoop('The outbox relay', POLL_MS, log, () => this.relayOnce());
  }

  start(): void {
    this.relay.start();
  }

  /** Relays now, not at the next interval. */
  nudge(): void {
    this.relay.nudge();
  }

  /** What is not sent stays stored, so a send that hangs is not waited for. */
  async stop(): Promise<void> {
    await Promise.race([this.relay.stop(), delay(STOP_WAIT_MS, undefined, { ref: false })]);
  }

  async enqueue(tx: Transaction, topic: Topic, stream: string, event: SealedEvent): Promise<void> {
    if (Buffer.byteLength(event.payload ?? '') > LIMITS.messageBytes) {
      throw new RunledgerError('too-large', `Written out in full, this is larger than ${LIMITS.messageBytes} bytes`);
    }
    if (!this.transport.carries(event.type)) return;
    const { request } = tx.scope;
    const span = activeSpan();
    const ids = idFields({ request, requestId: visitOf(tx.scope)?.request, traceparent: span && toTraceparent(span) });
    const rest = `,"data":${event.payload ?? 'null'}${ids}`;
    await tx.query('SELECT platform.enqueue($1)', [outboxLine(topic, event.type, event, rest)]);
    tx.afterCommit(this.relay.nudge);

    const consumers = this.transport.receivers
      .filter(({ types }) => types.includes(event.type))
      .map(({ consumer }) => consumer);
    if (!request || consumers.length === 0) return;
    // A consumer deletes its row and adds those of its own follow-ups in one commit, so the wait covers the whole chain.
    await tx.query(
      `INSERT INTO platform.awaited (tenant, request, consumer, stream, seq) SELECT $1, $2, unnest($3::text[]), $4, $5`,
      [tx.tenant, request, consumers, stream, event.seq],
    );
    this.unsettled.add(tx.scope);
  }

  /** Waits until all that a request's writes set off has been applied. False if that takes too long. */
  async settled(scope: Scope): Promise<boolean> {
    if (this.overdue.has(scope)) return false;
    if (!this.unsettled.has(scope)) return true;
    const deadline = performance.now() + SETTLE_MS;
    for (let pause = 4; performance.now() < deadline; pause = Math.min(pause * 1.5, 100)) {
      await delay(pause);
      const awaited = this.db.inTenant(scope, (tx) =>
        tx.query('SELECT 1 FROM platform.awaited WHERE tenant = $1 AND request = $2', [tx.tenant, scope.request]),
      );
      // The write is stored already, so a failure here must not look like its failure.
      if (await awaited.then((rows) => rows.length === 0).catch(() => false)) return true;
    }
    return false;
  }

  /** For a write that is not a message, and whose handler has waited in vain for it to be applied. */
  leaveUnsettled(scope: Scope): void {
    this.overdue.add(scope);
  }

  private async relayOnce(): Promise<boolean> {
    const rows = await this.db.call<{ id: string; lines: string; generation: number }>('platform.take_outbox', [
      this.relayId,
      ROWS_PER_PASS,
    ]);
    if (rows.length === 0) return false;
    const messages = rows.flatMap((row) => row.lines.split('\n')).map((line) => JSON.parse(line) as Message);
    // Whatever the outbox holds is of the database as it is now, even if it was written before a restore.
    const generation = rows[0]?.generation;
    if (generation) for (const message of messages) message.generation = generation;
    try {
      await sending(this.transport.system, messages, () => this.transport.send(messages));
    } catch (error) {
      // The fault may be this process's alone, so the others get their turn.
      await this.db.call('platform.clear_outbox', [this.relayId, []]);
      await delay(STAND_BACK_MS);
      throw error;
    }
    await this.db.call('platform.clear_outbox', [this.relayId, rows.map((row) => row.id)]);
    return rows.length === ROWS_PER_PASS || messages.length >= MESSAGES_OF_A_FULL_PASS;
  }
}
