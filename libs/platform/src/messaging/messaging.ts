import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import { Clock } from '../database/clock.js';
import { Database } from '../database/database.js';
import { Catalog } from '../dispatch/catalog.js';
import { Log } from '../log.js';
import { Metrics } from '../monitoring/metrics.js';
import { Settings } from '../settings/settings.js';
import { Hints } from './hints.js';
import { Inbox } from './inbox.js';
import { Outbox } from './outbox.js';
import { ParkedMessages } from './parked-messages.js';
import { Transport, type Receiver } from './transport.js';

const PARKED_POLL_MS = 5000;

/** Starts and stops the flow of messages. Every role relays and consumes, so a write takes effect with any of them up. */
@Injectable()
export class Messaging implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly inbox: Inbox;
  private readonly retries: BackgroundLoop;
  private readonly delays;

  constructor(
    db: Database,
    log: Log,
    parked: ParkedMessages,
    metrics: Metrics,
    private readonly clock: Clock,
    private readonly settings: Settings,
    private readonly catalog: Catalog,
    private readonly transport: Transport,
    private readonly outbox: Outbox,
    private readonly hints: Hints,
  ) {
    this.inbox = new Inbox(db, log, transport.system);
    this.delays = metrics.durations('consumer_delay', 'From an event until a consumer has taken it', 'consumer');
    this.retries = new BackgroundLoop('Retrying parked messages', PARKED_POLL_MS, log, () =>
      parked.retryDue().then(() => false),
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    const { RUNLEDGER_ROLES: roles, DATABASE_URL: url } = this.settings.env;
    if (roles.length === 0) return;
    for (const consumer of this.catalog.consumers())
      this.transport.subscribe(this.timed(this.inbox.receiverFor(consumer)));
    await this.transport.start();
    this.outbox.start();
    this.retries.start();
    // The embedded database has no other process to tell.
    if (url) this.hints.start(url);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.retries.stop(), this.outbox.stop(), this.hints.stop()]);
    await this.transport.stop();
  }

  private timed(receiver: Receiver): Receiver {
    const delays = this.delays.labels(receiver.consumer);
    return {
      ...receiver,
      receive: async (messages) => {
        await receiver.receive(messages);
        const now = this.clock.now();
        for (const { header } of messages) delays.observe(Math.max(now - Date.parse(header.at), 0) / 1000);
      },
    };
  }
}
