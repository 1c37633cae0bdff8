import { LIMITS } from '#kernel';
import type { CrawlCause, CrawlResult, DataSourceFields, PageOutcome } from '../../contract/index.js';

const MOST_SITEMAPS = 100;

export type Bounds = Pick<DataSourceFields, 'maxPages' | 'maxDepth'>;

/** A `start` is the url or what it redirects to. A `recheck` is a page of an earlier crawl that no link has led to. */
export type TargetKind = 'start' | 'page' | 'sitemap' | 'recheck';

/** Addresses that were found together. */
export interface Found {
  kind: TargetKind;
  addresses: string[];
  depth: number;
  /** How many redirects in a row led here. */
  hops: number;
}

/** All that a crawl knows besides its frontier. It is stored with each step. */
export interface Progress extends CrawlResult {
  /** How many addresses have a row, and how many of those are sitemaps. */
  addresses: number;
  sitemaps: number;
  /** Failed tries of the address in hand, and addresses in a row that failed all their tries. */
  tries: number;
  streak: number;
  /** False when robots.txt must be read next. */
  knowsRules: boolean;
  /** Links may have gone unseen, so that a page that was not reached may still be linked. */
  doubt: boolean;
  rechecked: boolean;
  /** Why the start page was not stored. */
  startCause: CrawlCause | null;
}

export const newProgress = (): Progress => ({
  counts: { waiting: 0, stored: 0, unchanged: 0, removed: 0, skipped: 0, failed: 0 },
  bound: null,
  error: null,
  addresses: 0,
  sitemaps: 0,
  tries: 0,
  streak: 0,
  knowsRules: false,
  doubt: false,
  rechecked: false,
  startCause: null,
});

const pagesKept = ({ counts }: Progress): number => counts.stored + counts.unchanged;

/** The bound that lets a crawl of this age ask for nothing more. */
export function boundReached(progress: Progress, { maxPages }: Bounds, ageMs: number): 'pages' | 'time' | undefined {
  if (pagesKept(progress) >= maxPages) return 'pages';
  return ageMs >= LIMITS.crawlHours * 3_600_000 ? 'time' : undefined;
}

/** Redirects, images and disallowed addresses are no pages, so there is room for more addresses than pages. */
const mostAddresses = ({ maxPages }: Bounds): number => 3 * maxPages + 200;

/** Takes in as many of `count` new addresses as the bounds allow, notes a bound that stops one, and says how many. */
export function admit(progress: Progress, bounds: Bounds, { kind, depth }: Found, count: number): number {
  const room: [CrawlResult['bound'], number][] = [
    ['depth', kind === 'page' && depth > bounds.maxDepth ? 0 : count],
    ['sitemaps', kind === 'sitemap' ? MOST_SITEMAPS - progress.sitemaps : count],
    ['addresses', mostAddresses(bounds) - progress.addresses],
  ];
  const taken = Math.max(0, Math.min(count, ...room.map(([, left]) => left)));
  progress.bound ??= room.find(([, left]) => Math.max(left, 0) < count)?.[0] ?? null;
  progress.addresses += taken;
  if (kind === 'sitemap') progress.sitemaps += taken;
  else progress.counts.waiting += taken;
  return taken;
}

/** A sitemap is no page, and is counted only if it fails. */
export function countOutcome(progress: Progress, kind: TargetKind, outcome: PageOutcome): void {
  if (kind !== 'sitemap') progress.counts.waiting--;
  if (kind !== 'sitemap' || outcome === 'failed') progress.counts[outcome]++;
  progress.tries = 0;
}

/** A crawl that went to its end has still failed if it found no page: the site may answer 404 while it is down. */
export function errorAtEnd(progress: Progress): CrawlCause | null {
  if (pagesKept(progress) > 0) return null;
  const why = progress.startCause ? `. The start page: ${progress.startCause.message}` : '';
  return { code: 'no-pages', message: `No page could be stored${why}` };
}
