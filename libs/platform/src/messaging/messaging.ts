import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import { Database } from '../database/database.js';
import { Catalog } from '../dispatch/catalog.js';
import { Log } from '../log.js';
import { Settings } from '../settings/settings.js';
import { Hints } from './hints.js';
import { Inbox } from './inbox.js';
import { Outbox } from './outbox.js';
import { ParkedMessages } from './parked-messages.js';
import { Transport } from './transport.js';

const PARKED_POLL_MS = 5000;

/** Starts and stops the flow of messages. Every role relays and consumes, so a write takes effect with any of them up. */
@Injectable()
export class Messaging implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly inbox: Inbox;
  private readonly retries: BackgroundLoop;

  constructor(
    db: Database,
    log: Log,
    parked: ParkedMessages,
    private readonly settings: Settings,
    private readonly catalog: Catalog,
    private readonly transport: Transport,
    private readonly outbox: Outbox,
    private readonly hints: Hints,
  ) {
    this.inbox = new Inbox(db, log);
    this.retries = new BackgroundLoop('Retrying parked messages', PARKED_POLL_MS, log, () =>
      parked.retryDue().then(() => false),
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    const { RUNLEDGER_ROLES: roles, DATABASE_URL: url } = this.settings.env;
    if (roles.length === 0) return;
    for (const consumer of this.catalog.consumers()) this.transport.subscribe(this.inbox.receiverFor(consumer));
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
}
