import { createContext, Script } from 'node:vm';
import robotsParser from 'robots-parser';
import { LIMITS } from '#kernel';
import { withPlainEscapes, type Coverage } from '../../domain/crawl/addresses.js';
import { PRODUCT_TOKEN } from '../../domain/crawl/directives.js';
import { crawlDelayMs } from '../../domain/crawl/patience.js';
import { failure, type Failure } from '../../domain/crawl/visit.js';
import type { Site } from './site.js';

/** What RFC 9309 asks a crawler to read at least. */
const MOST_BYTES = 500 * 1024;
const MATCHING_MS = 1000;

// The package is CommonJS, and its types describe an ES module.
const parse = robotsParser as unknown as typeof robotsParser.default;

const CALL = new Script('work()');
const context = createContext();

export class RobotsTooCostly extends Error {}

/** A file can be written so that applying it takes minutes, on the thread that serves every tenant. */
function inTime<T>(work: () => T): T {
  try {
    return CALL.runInContext(Object.assign(context, { work }), { timeout: MATCHING_MS }) as T;
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new RobotsTooCostly(`Applying robots.txt takes more than ${MATCHING_MS} ms`);
  }
}

export class Robots {
  private readonly rules: ReturnType<typeof parse>;

  constructor(origin: string, text: string) {
    this.rules = inTime(() => parse(`${origin}/robots.txt`, withPlainEscapes(text)));
  }

  get delayMs(): number {
    return crawlDelayMs(this.rules.getCrawlDelay(PRODUCT_TOKEN));
  }

  get sitemaps(): string[] {
    return this.rules.getSitemaps();
  }

  allows(address: string): boolean {
    return inTime(() => this.rules.isAllowed(address, PRODUCT_TOKEN)) === true;
  }
}

function textOf(body: Uint8Array): string | Failure {
  const text = new TextDecoder().decode(body.subarray(0, MOST_BYTES));
  // No rule in it would match, and so all that it forbids would be crawled.
  if (text.includes('\0')) return failure('robots-unreadable', 'robots.txt is UTF-16 or binary, and must be UTF-8');
  // Half a rule would cover more than the whole one.
  return body.length > MOST_BYTES ? text.slice(0, Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r'), 0)) : text;
}

/** The text of a site's robots.txt, which is empty if it has none. */
export async function fetchRobots(site: Site, coverage: Coverage): Promise<string | Failure> {
  let address = `${coverage.origin}/robots.txt`;
  for (let hops = 0; hops <= LIMITS.redirects; hops++) {
    const reply = await site.get(address);
    if (reply.is === 'body') return textOf(reply.body);
    if (reply.is === 'refusal') return '';
    if (reply.is === 'failure') {
      const { code, message } = reply.cause;
      if (code === 'address-refused') return reply;
      return { ...reply, ...failure('robots-unreachable', `Without its robots.txt a site is not crawled. ${message}`) };
    }
    if (!coverage.isOnOrigin(reply.to)) {
      const moved = new URL(reply.to).origin + coverage.start.slice(coverage.origin.length);
      return failure(
        'redirected',
        `robots.txt redirects to another origin. If the site has moved, use the url ${moved}`,
      );
    }
    address = reply.to;
  }
  return '';
}
