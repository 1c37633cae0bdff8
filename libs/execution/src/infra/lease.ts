import { randomUUID } from 'node:crypto';
import type { Database } from '#platform';
import { ENGINE_REVISION } from '../domain/decide.js';
import { findRun } from './run-rows.js';

/** From this many dead owners on, a run is tried with no other in the process; at the last count it fails. */
export const CRASHES = { suspect: [3, 4], fatal: 5 };

export interface Owned {
  tenant: string;
  id: string;
  epoch: number;
}

export interface Claim extends Owned {
  crashes: number;
}

/** One process's hold on its runs. The SQL is in the migration for leases. */
export class Lease {
  readonly worker = randomUUID();
  /** Rises whenever the lease is renewed after it had run out. What was ours in an earlier term may no longer be. */
  term = 0;
  /** By this process's steady clock, which goes on while the process is frozen. */
  private holdsUntil = 0;
  private waiting: (() => void)[] = [];

  constructor(
    private readonly db: Database,
    private readonly seconds: number,
  ) {}

  get holds(): boolean {
    return performance.now() < this.holdsUntil;
  }

  async whenHeld(): Promise<void> {
    while (!this.holds) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  /** Also frees the runs of dead workers, and gives the runs that the database has down as ours. */
  async renew(): Promise<Owned[]> {
    const asked = performance.now();
    // After the database was away every lease has run out. Whoever is back first gives the others time to renew.
    const reaps = this.holds || this.holdsUntil === 0;
    // The embedded database has one process, so any other lease there is a dead one's.
    const owned = await this.db.call<Owned>('execution.renew_lease', [
      this.worker,
      this.seconds,
      reaps,
      this.db.embedded,
    ]);
    if (!this.holds) this.term++;
    this.holdsUntil = asked + this.seconds * 1000;
    for (const wake of this.waiting.splice(0)) wake();
    return owned;
  }

  async owns({ tenant, id, epoch }: Owned): Promise<boolean> {
    const run = await this.db.inTenant({ tenant }, (tx) => findRun(tx, id));
    return run?.owner === this.worker && run.epoch === epoch;
  }

  claim(most: number, suspects = false, passedOver: string[] = []): Promise<Claim[]> {
    return this.db.call('execution.claim_runs', [
      this.worker,
      most,
      ENGINE_REVISION,
      CRASHES.suspect,
      suspects,
      passedOver,
    ]);
  }

  claimSignalled(most: number): Promise<Claim[]> {
    return this.db.call('execution.claim_signalled', [this.worker, most, ENGINE_REVISION]);
  }

  async suspectWaits(): Promise<boolean> {
    const [row] = await this.db.call<{ waits: boolean }>('execution.suspect_waits', [ENGINE_REVISION, CRASHES.suspect]);
    return row?.waits ?? false;
  }

  /** Wakes the resting runs for which a signal is due, and names ours that have one. */
  async deliverSignals(): Promise<string[]> {
    return (await this.db.call<{ id: string }>('execution.deliver_signals', [this.worker])).map(({ id }) => id);
  }

  /** A run that is blamed counts as having crashed its owner. */
  async release({ tenant, id, epoch }: Owned, blamed: boolean): Promise<void> {
    await this.db.call('execution.release_run', [this.worker, tenant, id, epoch, Number(blamed)]);
  }

  async retire(): Promise<void> {
    await this.db.call('execution.retire_worker', [this.worker]);
  }
}
