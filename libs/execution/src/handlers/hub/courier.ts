import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { BackgroundLoop, Database, isUnavailable, Log, Settings } from '#platform';
import { claimHubCalls, settleHubCall, type ClaimedCall } from '../../infra/hub/hub-calls.js';
import { Worker } from '../worker/worker.js';
import { Errands } from './errands.js';

const POLL_MS = 1000;
const CLAIMS_PER_PASS = 32;
/** Requests under way, in all and for one tenant, so that one slow hub does not hold up the others. */
const MOST_REQUESTS = 512;
const TENANT_SHARE = 64;

interface Underway {
  tenant: string;
  stop: AbortController;
  done: Promise<void>;
}

/**
 * Talks to hubs for the runs that wait for one. The calls lie in a table, not with the runs' owners, so waiting takes no
 * slot, asking again writes no event, and a cancellation is delivered even after its run has ended.
 */
@Injectable()
export class Courier implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly loop: BackgroundLoop;
  private readonly underway = new Set<Underway>();
  private crowded = false;

  constructor(
    private readonly db: Database,
    private readonly worker: Worker,
    private readonly errands: Errands,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Calling hubs', POLL_MS, log, () => this.pass());
    worker.onHubCall = this.loop.nudge;
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.loop.start();
  }

  /** Its claims end with the worker's lease. */
  async onModuleDestroy(): Promise<void> {
    await this.loop.stop();
    for (const { stop } of this.underway) stop.abort();
    await Promise.all([...this.underway].map(({ done }) => done));
  }

  private async pass(): Promise<boolean> {
    const loads = new Map<string, number>();
    for (const { tenant } of this.underway) loads.set(tenant, (loads.get(tenant) ?? 0) + 1);
    const busy = [...loads].flatMap(([tenant, load]) => (load >= TENANT_SHARE ? [tenant] : []));
    const most = Math.min(MOST_REQUESTS - this.underway.size, CLAIMS_PER_PASS);
    this.crowded = most === 0 || busy.length > 0;
    const calls = most > 0 ? await claimHubCalls(this.db, this.worker.id, most, busy) : [];
    for (const call of calls) {
      const { tenant } = call;
      const load = loads.get(tenant) ?? 0;
      loads.set(tenant, load + 1);
      const mayHold = load < TENANT_SHARE / 2 && this.underway.size < MOST_REQUESTS / 2;
      const stop = new AbortController();
      const entry = { tenant, stop, done: this.carry(call, mayHold, stop.signal) };
      this.underway.add(entry);
      void entry.done.then(() => {
        this.underway.delete(entry);
        if (this.crowded) this.loop.nudge();
      });
    }
    return calls.length === CLAIMS_PER_PASS;
  }

  /** If it fails, the claim runs out and the turn is taken again. */
  private async carry(call: ClaimedCall, mayHold: boolean, stopped: AbortSignal): Promise<void> {
    const { tenant, run } = call;
    try {
      const settlement = await this.errands.run(call, mayHold, stopped);
      await this.db.inTenant({ tenant }, (tx) => settleHubCall(tx, call, settlement));
      const { signal, next } = settlement;
      if (signal) this.worker.signalled();
      if (next && next.afterMs < POLL_MS) setTimeout(this.loop.nudge, next.afterMs).unref();
    } catch (error) {
      if (!stopped.aborted && !isUnavailable(error)) this.log.error('A call to a hub failed', error, { tenant, run });
    }
  }
}
