import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { BackgroundLoop, Database, Log, Settings } from '#platform';
import { ErasureJobs } from './erasure-jobs.js';
import { RetentionPolicy } from './retention.js';

const POLL_MS = 1000;
/** The embedded database serves nobody while it is scrubbed, so it then rests for this many times as long. */
const REST_FACTOR = 20;

/** Works on erasures and retention in the background, one batch of each in turn. */
@Injectable()
export class Sweeper implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly loop: BackgroundLoop;
  private restsUntil = 0;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly jobs: ErasureJobs,
    private readonly retention: RetentionPolicy,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Erasing', POLL_MS, log, () => this.pass());
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.loop.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop.stop();
    await this.scrub({ atOnce: true });
  }

  /** What it leaves undone stays owed, also over a crash. */
  async scrub({ atOnce }: { atOnce: boolean }): Promise<void> {
    const began = performance.now();
    if (!atOnce && began < this.restsUntil) return;
    const tried = await this.db.scrub().catch((error: unknown) => {
      this.log.error("Erased content is still in the database's files; scrubbing will be tried again", error);
      return true;
    });
    if (tried) this.restsUntil = performance.now() + (performance.now() - began) * REST_FACTOR;
  }

  private async pass(): Promise<boolean> {
    const failures: unknown[] = [];
    let more = false;
    for (const { tenant, id } of await this.db.call<{ tenant: string; id: string | null }>('execution.erasures_due')) {
      try {
        if (id ? (await this.jobs.step(tenant, id)) === 'more' : await this.retention.step(tenant)) more = true;
      } catch (error) {
        // One tenant's trouble must not stop the others.
        failures.push(error);
      }
    }
    if (!more) await this.scrub({ atOnce: false });
    if (failures.length > 0) throw failures[0];
    return more;
  }
}
