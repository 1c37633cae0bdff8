import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { RunledgerError } from '#kernel';
import type { Clock, Database, OutboundClient } from '#platform';
import type { CrawlCause } from '../../contract/index.js';
import { addressesOf, Coverage } from '../../domain/crawl/addresses.js';
import { backOffMs, MOST_TRIES } from '../../domain/crawl/patience.js';
import { boundReached, errorAtEnd, type Progress } from '../../domain/crawl/progress.js';
import { causeOfRemoval, sawAllLinks } from '../../domain/crawl/removals.js';
import { DISALLOWED, failure, type Failure, type Target, type Visit } from '../../domain/crawl/visit.js';
import { CRASHES, LeaseLost, type CrawlLease } from '../../infra/crawl/crawl-lease.js';
import { markStarted, readRobots, saveRobots } from '../../infra/crawl/crawl-rows.js';
import { fetchRobots, Robots, RobotsTooCostly } from '../../infra/crawl/robots.js';
import { Site } from '../../infra/crawl/site.js';
import type { DataSourceRow } from '../../infra/entities.js';
import type { FileReader } from '../../infra/readers/file-reader.js';
import type { DocumentWriter } from '../document-writer.js';
import type { CrawlEvents } from './crawl-events.js';
import { PageStore } from './page-store.js';
import { SITEMAP_DEPTH, Visitor } from './visitor.js';

/** After this long a crawl goes to the back of the queue. */
const TURN_MS = 10_000;
/** A longer pause is spent in the queue, where it takes no slot. */
const LONGEST_HELD_PAUSE_MS = 2000;
/** After this many failed addresses in a row, asking for robots.txt shows whether the site is down. */
const STREAK = 5;

const CRASH_LOOP = failure('crash-loop', `Indexers died or failed over it ${CRASHES.fatal} times`);

export interface CrawlServices {
  db: Database;
  clock: Clock;
  outbound: OutboundClient;
  reader: FileReader;
  writer: DocumentWriter;
  events: CrawlEvents;
}

interface Situation {
  source: DataSourceRow;
  coverage: Coverage;
  progress: Progress;
}

/** One turn at a crawl, one address at a time. All that it knows is stored, so any process can take the next turn. */
export class CrawlDriver {
  private readonly store: PageStore;
  private readonly site: Site;
  private robots: Robots | undefined;
  private quietUntil = 0;

  constructor(
    private readonly services: CrawlServices,
    private readonly lease: CrawlLease,
  ) {
    this.store = new PageStore(services, lease);
    this.site = new Site(services.outbound, lease);
  }

  /** How long the site is still to be left alone. */
  get pauseMs(): number {
    return Math.max(0, this.quietUntil - performance.now());
  }

  async drive(): Promise<void> {
    const until = performance.now() + TURN_MS;
    try {
      while ((await this.step()) && performance.now() < until && this.pauseMs <= LONGEST_HELD_PAUSE_MS) {
        if (this.pauseMs > 0) await delay(this.pauseMs, undefined, { signal: this.lease.signal });
        this.lease.signal.throwIfAborted();
      }
    } catch (error) {
      const isFull = error instanceof RunledgerError && error.code === 'over-limit';
      if (!isFull && !(error instanceof RobotsTooCostly)) throw error;
      await this.end({ code: isFull ? 'storage-quota' : 'robots-too-costly', message: error.message });
    }
  }

  /** Says whether there is more to do under this lease. */
  private async step(): Promise<boolean> {
    const now = this.services.clock.now();
    const next = await this.store.look(async ({ tx, crawl, progress, frontier, source, events }) => {
      // A crawl that has ended is due only by its interval.
      if (crawl.endedAt) {
        await events.request('interval');
        return undefined;
      }
      if (!crawl.startedAt) await markStarted(tx, source.code, new Date(now));
      const bound = boundReached(progress, source, now - (crawl.startedAt?.getTime() ?? now));
      const rules = progress.knowsRules && !this.robots ? await readRobots(tx, source.code) : undefined;
      return { source, progress, bound, rules, target: await frontier.next() };
    });
    if (!next) return false;
    const { source, progress, bound, rules, target } = next;
    const situation = { source, progress, coverage: new Coverage(source.url ?? '') };
    const { knowsRules } = progress;
    const { crashes } = this.lease;

    if (crashes === CRASHES.fatal && knowsRules && target) return this.settle(situation, target, CRASH_LOOP);
    if (crashes >= CRASHES.fatal) return this.end(CRASH_LOOP.cause);
    if (rules !== undefined) this.robots = new Robots(situation.coverage.origin, rules);
    if (!knowsRules || !this.robots) return this.readRules(situation);
    if (!target) return this.finish(this.robots, bound);
    if (!bound) return this.visit(situation, this.robots, target);
    await this.store.advance(({ progress, frontier }) => {
      progress.bound = bound;
      return frontier.dropWaiting();
    });
    return true;
  }

  private async readRules({ source, coverage, progress }: Situation): Promise<boolean> {
    const text = await fetchRobots(this.site, coverage);
    if (typeof text !== 'string') return (await this.triesAgain(progress, text)) || this.end(text.cause);
    const robots = new Robots(coverage.origin, text);
    this.keepQuiet(robots.delayMs);
    const named = source.maxDepth < SITEMAP_DEPTH ? [] : [...robots.sitemaps, '/sitemap.xml'];
    const sitemaps = addressesOf(named, coverage.origin).filter((address) => coverage.isOnOrigin(address));
    await this.store.advance(async ({ tx, frontier, progress }) => {
      await saveRobots(tx, source.code, text);
      Object.assign(progress, { knowsRules: true, tries: 0, streak: 0 });
      await frontier.add({ kind: 'start', addresses: [coverage.start], depth: 0, hops: 0 }, source);
      await frontier.add({ kind: 'sitemap', addresses: sitemaps, depth: SITEMAP_DEPTH, hops: 0 }, source);
    });
    this.robots = robots;
    return true;
  }

  private async visit(situation: Situation, robots: Robots, target: Target): Promise<boolean> {
    if (!robots.allows(target.address))
      return this.settle(situation, target, { is: 'absence', cause: DISALLOWED, found: [] });
    const visit = await new Visitor(this.site, this.services.reader, situation.coverage).visit(target);
    this.keepQuiet(robots.delayMs);
    if (visit.is === 'failure' && (await this.triesAgain(situation.progress, visit))) return true;
    return this.settle(situation, target, visit);
  }

  private async settle({ source }: Situation, target: Target, visit: Visit): Promise<boolean> {
    if (target.kind === 'start' && visit.is === 'failure') {
      const { code, message } = visit.cause;
      return this.end({ code, message: `The start page ${target.address} failed. ${message}` }, target, visit.cause);
    }
    await this.store.record(source, target, visit, ({ progress }) => {
      progress.streak = visit.is === 'failure' && visit.passing ? progress.streak + 1 : 0;
      if (progress.streak >= STREAK) progress.knowsRules = false;
    });
    return true;
  }

  private async triesAgain({ tries }: Progress, { passing, retryAfterMs }: Failure): Promise<boolean> {
    // The call may have failed because it was held back, which is not the site's fault.
    if (!this.lease.holds()) throw new LeaseLost();
    const again = passing === true && tries + 1 < MOST_TRIES;
    this.keepQuiet(retryAfterMs ?? (again ? backOffMs(tries + 1) : 0));
    if (!again) return false;
    await this.store.advance(({ progress }) => {
      progress.tries++;
    });
    return true;
  }

  /** Asks for the stored pages that may only have been missed. After that, removes what is gone and ends the crawl. */
  private async finish(robots: Robots, bound: Progress['bound'] | undefined): Promise<boolean> {
    const { progress, pages } = await this.store.look(async ({ progress, frontier }) => ({
      progress,
      pages: await frontier.knownPages(),
    }));
    const allLinksSeen = sawAllLinks(progress, pages);
    if (!allLinksSeen && !bound && !progress.rechecked) {
      const addresses = pages.filter(({ outcome }) => !outcome).map(({ address }) => address);
      await this.store.advance(({ progress, frontier, source }) => {
        progress.rechecked = true;
        return frontier.add({ kind: 'recheck', addresses, depth: 0, hops: 0 }, source);
      });
      return true;
    }
    const error = errorAtEnd(progress);
    if (error) return this.end(error);
    for (const page of pages) {
      // Matching robots.txt holds the thread.
      await nextTurn(undefined, { signal: this.lease.signal });
      const cause = causeOfRemoval(page, allLinksSeen, (address) => robots.allows(address));
      if (cause) await this.store.remove(page, cause);
    }
    return this.store.look(async ({ crawl, frontier, source, events }) => {
      await frontier.forgetEarlier();
      await events.end(crawl, null, source.intervalMinutes);
      return false;
    });
  }

  /** Ends the crawl early, and removes nothing. */
  private end(error: CrawlCause, failed?: Target, cause = error): Promise<boolean> {
    return this.store.look(async ({ crawl, frontier, source, events }) => {
      if (failed) await frontier.settle(failed, 'failed', cause, true);
      await events.end(crawl, error, source.intervalMinutes);
      return false;
    });
  }

  private keepQuiet(ms: number): void {
    this.quietUntil = Math.max(this.quietUntil, performance.now() + ms);
  }
}
