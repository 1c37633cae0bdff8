import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { overLimit, Quotas, RunledgerError, type Stamp } from '#kernel';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import { Batcher } from '../concurrency/batcher.js';
import { Database } from '../database/database.js';
import { Log } from '../log.js';
import { Settings } from '../settings/settings.js';

export interface Standing extends Quotas {
  suspended: boolean;
  /** Only where storage has a quota. */
  storedBytes: number | null;
}

interface Answer {
  standing: Standing;
  granted: boolean;
  stamp: Stamp | undefined;
}

const UNBOUNDED: Standing = { ...Quotas.parse({}), suspended: false, storedBytes: null };
const ADD_UP_MS = 10_000;
/** Room is made by people, so this only keeps clients from asking in a tight loop. */
const STORAGE_RETRY_SECONDS = 600;

export async function suspendedTenants(db: Database): Promise<string[]> {
  return (await db.call<{ suspended_tenants: string[] }>('platform.suspended_tenants'))[0]?.suspended_tenants ?? [];
}

/** What the operator allows each tenant. Every request asks the database, so a change holds at once on every process. */
@Injectable()
export class Standings implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly recent = new LRUCache<string, Standing>({ max: 10_000, ttl: 1000 });
  private readonly asked = new Batcher<[tenant: string, requests: 0 | 1], Answer>((all) => this.take(all));
  private readonly adding: BackgroundLoop;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    log: Log,
  ) {
    this.adding = new BackgroundLoop('Adding up storage', ADD_UP_MS, log, () =>
      db.call('platform.add_up_storage').then(() => false),
    );
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.adding.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.adding.stop();
  }

  /** Refuses a suspended tenant, and one that is over its rate if this counts as a request. */
  async admit(tenant: string, counts: boolean): Promise<Stamp | undefined> {
    const { standing, granted, stamp } = await this.asked.add([tenant, counts ? 1 : 0]);
    const { suspended, requestsPerMinute: rate } = standing;
    if (suspended) throw new RunledgerError('suspended', 'The operator has suspended this tenant');
    if (!granted)
      throw overLimit('requestsPerMinute', `The tenant may make ${rate ?? 0} requests a minute`, 60 / (rate ?? 1));
    return stamp;
  }

  /** As the tenant's last request found it, or a second old at most. */
  async of(tenant: string): Promise<Standing> {
    return this.recent.get(tenant) ?? (await this.asked.add([tenant, 0])).standing;
  }

  async storageRefusal(tenant: string): Promise<RunledgerError | undefined> {
    const { storageBytes, storedBytes } = await this.of(tenant);
    if (storageBytes === null || (storedBytes ?? 0) < storageBytes) return undefined;
    const message = `The tenant stores ${storedBytes ?? 0} bytes, and its quota is ${storageBytes}; erase runs or delete documents`;
    return overLimit('storageBytes', message, STORAGE_RETRY_SECONDS);
  }

  async requireStorage(tenant: string): Promise<void> {
    const refusal = await this.storageRefusal(tenant);
    if (refusal) throw refusal;
  }

  private async take(asked: [string, number][]): Promise<Answer[]> {
    const wanted = new Map<string, number>();
    for (const [tenant, requests] of asked) wanted.set(tenant, (wanted.get(tenant) ?? 0) + requests);
    type Row = Standing & { id: string; granted: number; stamp: string | null };
    const askedAt = performance.now();
    const rows = await this.db.call<Row>('platform.take_standings', [[...wanted.keys()], [...wanted.values()]]);
    const found = new Map(rows.map((row) => [row.id, row]));
    for (const tenant of wanted.keys()) this.recent.set(tenant, found.get(tenant) ?? UNBOUNDED);
    return asked.map(([tenant, requests]) => {
      const row = found.get(tenant);
      const stamp = row?.stamp ? { value: row.stamp, askedAt } : undefined;
      return { standing: row ?? UNBOUNDED, granted: !row || requests === 0 || row.granted-- > 0, stamp };
    });
  }
}
