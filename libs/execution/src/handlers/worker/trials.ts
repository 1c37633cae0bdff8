import type { Log } from '#platform';
import { CRASHES, type Claim, type Lease } from '../../infra/lease.js';

/** How long other runs are kept out, first for the process to empty, then for the suspect to have it. */
const PAUSE_MS = 3000;

/**
 * Tries the runs that may be killing their processes, one at a time and as far as possible alone. Only a run on trial
 * can come to fail as a crash loop: any other that dies with it at most becomes a suspect, and gets a trial of its own.
 * The pauses are bounded, so that neither a long call nor a row of suspects keeps other tenants waiting.
 */
export class Trials {
  waiting = false;
  private onTrial: string | undefined;
  private draining = false;
  private pausedUntil = 0;

  constructor(
    private readonly lease: Lease,
    private readonly log: Log,
  ) {}

  get pausesOthers(): boolean {
    return performance.now() < this.pausedUntil;
  }

  async look(): Promise<void> {
    this.waiting = await this.lease.suspectWaits();
  }

  /** The suspect to drive now, if it is time for one. */
  async next(othersHeld: number): Promise<Claim | undefined> {
    if (!this.waiting || this.onTrial) return undefined;
    if (othersHeld > 0 && !this.draining && performance.now() > this.pausedUntil + PAUSE_MS) this.pause(true);
    if (othersHeld > 0 && (!this.draining || this.pausesOthers)) return undefined;

    const [claim] = await this.lease.claim(1, true);
    this.onTrial = claim?.id;
    this.waiting = claim !== undefined;
    this.pause(false, claim ? PAUSE_MS : 0);
    if (claim)
      this.log.warn(`A run has outlived ${claim.crashes} owners and is tried alone; at ${CRASHES.fatal} it fails`, {
        tenant: claim.tenant,
        run: claim.id,
      });
    return claim;
  }

  /** The run has made progress or left. */
  close(id: string): void {
    if (this.onTrial !== id) return;
    this.onTrial = undefined;
    this.pausedUntil = Math.min(this.pausedUntil, performance.now());
  }

  private pause(draining: boolean, ms = PAUSE_MS): void {
    this.draining = draining;
    this.pausedUntil = performance.now() + ms;
  }
}
