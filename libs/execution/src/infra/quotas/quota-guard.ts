import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { LIMITS, overLimit, RunledgerError, type Cause, type EventType } from '#kernel';
import {
  BackgroundLoop,
  Batcher,
  Clock,
  Database,
  Ledger,
  Log,
  Settings,
  Standings,
  type Transaction,
} from '#platform';
import { SPENDING_STREAM } from '../../contract/index.js';
import { dayOf, periodAt, type Spending } from '../../domain/spending.js';
import { addUsage, type UsageEntry } from './usage-rows.js';

const FORGET_MS = 10 * 60 * 1000;
const RUNS_RETRY_SECONDS = 1;

export async function tokensSince(tx: Transaction, day: string): Promise<number> {
  const sql =
    'SELECT coalesce(sum(input_tokens + output_tokens), 0) AS used FROM execution.usage WHERE tenant = $1 AND day >= $2';
  return (await tx.query<{ used: number }>(sql, [tx.tenant, day]))[0]?.used ?? 0;
}

export const tooManyRuns = (most: number): RunledgerError =>
  overLimit('concurrentRuns', `The tenant may have ${most} runs queued or running at once`, RUNS_RETRY_SECONDS);

/** What a run, or a call to a model, must be within before it begins. */
@Injectable()
export class QuotaGuard implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly forgetting: BackgroundLoop;
  private readonly counters = new Map<string, Batcher<null, number>>();
  private readonly overgrown = new LRUCache<string, true>({ max: 1000, ttl: FORGET_MS });

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly standings: Standings,
    private readonly clock: Clock,
    private readonly settings: Settings,
    log: Log,
  ) {
    this.forgetting = new BackgroundLoop('Forgetting old run trees', FORGET_MS, log, () =>
      db.call('execution.forget_trees').then(() => false),
    );
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.forgetting.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.forgetting.stop();
  }

  /** For a run with no parent. Gives the quota of runs at once, which its first commit checks. */
  async admitRun(tenant: string): Promise<number | undefined> {
    await this.requireTokens(tenant);
    await this.standings.requireStorage(tenant);
    return (await this.standings.of(tenant)).concurrentRuns ?? undefined;
  }

  /** Calls that are under way are not counted yet, so the quota can be passed by as much as they use. */
  async requireTokens(tenant: string): Promise<void> {
    const { tokens, tokenPeriod } = await this.standings.of(tenant);
    if (tokens === null) return;
    const now = this.clock.now();
    const { firstDay, end } = periodAt(now, tokenPeriod);
    if ((await this.db.sharedRead(tenant, `tokens ${firstDay}`, (tx) => tokensSince(tx, firstDay))) < tokens) return;
    const message = `The tenant has used its ${tokens} tokens for this ${tokenPeriod}; they renew at ${new Date(end).toISOString()}`;
    throw overLimit('tokens', message, (end - now) / 1000);
  }

  /** For calls that no event of a run will hold. */
  charge(
    scope: Record<'tenant' | 'actor', string>,
    agent: string,
    event: EventType,
    spendings: Iterable<Spending>,
  ): Promise<void> {
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, SPENDING_STREAM + agent);
      const entries: UsageEntry[] = [];
      for (const spent of spendings) {
        const { updatedAt } = await stream.append(event, {}, { ...spent });
        entries.push({ ...spent, tenant: tx.tenant, day: dayOf(updatedAt.getTime()), agent, userId: scope.actor });
      }
      await addUsage(tx, entries);
    });
  }

  /** Counts a run that another has set off, as its child or through a call. */
  async joinTree(tenant: string, { root, depth }: Cause): Promise<void> {
    if (depth > LIMITS.agentDepth)
      throw Object.assign(new RunledgerError('depth-limit', `Agents may call agents only ${LIMITS.agentDepth} deep`), {
        limit: 'agentDepth',
      });
    const key = `${tenant} ${root}`;
    // In batches, since they wait for the same row, and a runaway would hold every connection meanwhile.
    if (!this.overgrown.has(key) && (await this.counterOf(key, tenant, root).add(null)) <= LIMITS.treeRuns) return;
    this.overgrown.set(key, true);
    throw Object.assign(new RunledgerError('tree-limit', `One run may set off only ${LIMITS.treeRuns} others`), {
      limit: 'treeRuns',
    });
  }

  /** Gives each run its number in the tree. */
  private counterOf(key: string, tenant: string, root: string): Batcher<null, number> {
    const count = async (runs: null[]): Promise<number[]> => {
      const [tree] = await this.db.inTenant({ tenant }, (tx) =>
        tx.query<{ before: number }>(
          `INSERT INTO execution.trees AS t (tenant, root, runs) VALUES ($1, $2, $3)
           ON CONFLICT (tenant, root) DO UPDATE SET runs = t.runs + $3, at = now() RETURNING runs - $3 AS before`,
          [tenant, root, runs.length],
        ),
      );
      return runs.map((_, index) => (tree?.before ?? 0) + index + 1);
    };
    const counter = this.counters.get(key) ?? new Batcher(count, { onIdle: () => this.counters.delete(key) });
    this.counters.set(key, counter);
    return counter;
  }
}
