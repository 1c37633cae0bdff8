import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { BackgroundLoop, Clock, Database, Hints, Log, OutboundClient, Settings } from '#platform';
import { CrawlLease, LeaseLost } from '../../infra/crawl/crawl-lease.js';
import { FileReader } from '../../infra/readers/file-reader.js';
import { DocumentWriter } from '../document-writer.js';
import { CrawlDriver, type CrawlServices } from './crawl-driver.js';
import { CRAWL_HINT, CrawlEvents } from './crawl-events.js';

const POLL_MS = 2000;
const SLOTS = 16;
const SLOTS_PER_TENANT = 4;
const PAUSE_AFTER_FAILURE_MS = 1000;
/** How long a page that is being read or written may take when the process stops. */
const HANDOVER_MS = 5000;

/** An indexer's share of the crawls: it claims those that are due while it has room, each for one turn. */
@Injectable()
export class Crawler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly services: CrawlServices;
  private readonly turns = new Map<CrawlLease, Promise<void>>();

  constructor(
    clock: Clock,
    outbound: OutboundClient,
    reader: FileReader,
    writer: DocumentWriter,
    events: CrawlEvents,
    private readonly db: Database,
    private readonly hints: Hints,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.services = { db, clock, outbound, reader, writer, events };
    this.loop = new BackgroundLoop('The crawler', POLL_MS, log, () => this.pass());
    events.onQueued = this.loop.nudge;
    hints.on(CRAWL_HINT, this.loop.nudge);
  }

  async onApplicationBootstrap(): Promise<void> {
    if (!this.settings.hasRole('indexer')) return;
    if (this.db.embedded) await this.db.call('retrieval.end_crawl_leases');
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.loop.stop();
    if (this.turns.size === 0) return;
    for (const lease of this.turns.keys()) lease.interrupt();
    await Promise.race([Promise.all(this.turns.values()), delay(HANDOVER_MS, undefined, { ref: false })]);
    await Promise.all([...this.turns.keys()].map((lease) => this.release(lease, 0)));
    this.hints.send(CRAWL_HINT);
  }

  private async pass(): Promise<boolean> {
    if (this.turns.size >= SLOTS) return false;
    const seconds = this.settings.env.RUNLEDGER_LEASE_SECONDS;
    const lease = await CrawlLease.claim(this.db, seconds, [...this.turns.keys()], SLOTS_PER_TENANT);
    if (lease) this.turns.set(lease, this.takeTurn(lease));
    return lease !== undefined;
  }

  private async takeTurn(lease: CrawlLease): Promise<void> {
    const driver = new CrawlDriver(this.services, lease);
    let blamed = false;
    try {
      await driver.drive();
    } catch (error) {
      // The database's errors count too: a page whose statement always times out would be tried without end.
      blamed = !(error instanceof LeaseLost) && !lease.signal.aborted;
      const { tenant, source } = lease;
      if (blamed) this.log.error('A crawl could not go on, and goes back to the queue', error, { tenant, source });
    }
    const pauseMs = Math.max(blamed ? PAUSE_AFTER_FAILURE_MS : 0, driver.pauseMs);
    await this.release(lease, pauseMs, blamed);
    this.turns.delete(lease);
    this.loop.nudge();
    if (pauseMs > 0) setTimeout(this.loop.nudge, pauseMs).unref();
  }

  private release(lease: CrawlLease, pauseMs: number, blamed = false): Promise<void> {
    return lease
      .release(pauseMs, blamed)
      .catch((error: unknown) => this.log.error("A crawl's lease is left to run out", error));
  }
}
