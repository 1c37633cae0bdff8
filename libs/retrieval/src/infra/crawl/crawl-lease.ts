import type { Database, Transaction } from '#platform';
import { CRAWL_COLUMNS, crawlOf, type CrawlRow, type StoredCrawl } from './crawl-rows.js';

/** From this many dead holders on, a crawl is tried apart from others like it; at the last count its step fails. */
export const CRASHES = { suspect: 2, fatal: 4 };

interface Claim {
  tenant: string;
  source: string;
  /** New with each claim. It is the fence. */
  claim: string;
  crashes: number;
}

export class LeaseLost extends Error {}

const CLAIMED = 'tenant = $1 AND source = $2 AND claim = $3';

/** One process's hold on one crawl. It renews itself until it is released. */
export class CrawlLease {
  readonly tenant: string;
  readonly source: string;
  /** How many holders in a row died over the step that is next. */
  crashes: number;
  private readonly claim: string;
  private readonly ending = new AbortController();
  private readonly renewals: NodeJS.Timeout;
  private renewing = false;

  private constructor(
    private readonly db: Database,
    private readonly seconds: number,
    claim: Claim,
    /** By this process's steady clock, which goes on while the process is frozen. */
    private renewedAt: number,
  ) {
    ({ tenant: this.tenant, source: this.source, claim: this.claim, crashes: this.crashes } = claim);
    this.renewals = setInterval(() => void this.renew(), (seconds * 1000) / 3);
  }

  static async claim(
    db: Database,
    seconds: number,
    held: CrawlLease[],
    perTenant: number,
  ): Promise<CrawlLease | undefined> {
    const asked = performance.now();
    const tenants = held.map(({ tenant }) => tenant);
    const mostCrashes = held.some(({ crashes }) => crashes >= CRASHES.suspect) ? CRASHES.suspect - 1 : null;
    const [claim] = await db.call<Claim>('retrieval.claim_crawl', [seconds, tenants, perTenant, mostCrashes]);
    return claim && new CrawlLease(db, seconds, claim, asked);
  }

  /** Aborts when the crawl is another's, or is to be handed over. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  readonly holds = (): boolean => !this.signal.aborted && performance.now() < this.renewedAt + this.seconds * 1000;

  interrupt(): void {
    this.ending.abort(new LeaseLost());
  }

  /** Throws unless the crawl is still ours, and keeps it ours until the transaction ends. */
  async fence(tx: Transaction): Promise<CrawlRow> {
    const asked = performance.now();
    const [row] = await tx.query<StoredCrawl>(
      `UPDATE retrieval.crawls SET due_at = clock_timestamp() + $4 * interval '1 second'
       WHERE ${CLAIMED} RETURNING ${CRAWL_COLUMNS}`,
      [this.tenant, this.source, this.claim, this.seconds],
    );
    if (!row) throw new LeaseLost();
    tx.afterCommit(() => (this.renewedAt = Math.max(this.renewedAt, asked)));
    return crawlOf(row);
  }

  /** Gives the crawl back, to be taken up after a pause. If it is blamed, it counts as having crashed its holder. */
  async release(pauseMs: number, blamed = false): Promise<void> {
    clearInterval(this.renewals);
    this.interrupt();
    await this.db.inTenant(this, (tx) =>
      tx.query(
        `UPDATE retrieval.crawls SET claim = NULL, due_at = now() + $4 * interval '1 millisecond', crashes = crashes + $5
         WHERE ${CLAIMED}`,
        [this.tenant, this.source, this.claim, pauseMs, Number(blamed)],
      ),
    );
  }

  private async renew(): Promise<void> {
    if (this.renewing) return;
    this.renewing = true;
    // After any other error the next renewal may succeed, and `holds` turns false if none does.
    await this.db
      .inTenant(this, (tx) => this.fence(tx))
      .catch((error: unknown) => error instanceof LeaseLost && this.interrupt());
    this.renewing = false;
  }
}
