import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { RunledgerError } from '#kernel';
import { Database, isUnavailable, Log, Settings } from '#platform';
import { nextTimeOf } from '../../infra/triggers/schedule.js';
import { Lanes } from '../../infra/triggers/lanes.js';
import { moveOn, postpone, triggers } from '../../infra/triggers/trigger-rows.js';
import { TriggerRuns } from './trigger-runs.js';

const QUOTA_PAUSE_SECONDS = 5;

interface Occurrence {
  tenant: string;
  code: string;
  dueAt: Date;
  /** By the database's clock. */
  now: Date;
}

/** Fires cron triggers. A claim only saves work: what makes an occurrence's run the only one is its idempotency key. */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly lanes: Lanes<Occurrence>;

  constructor(
    private readonly db: Database,
    private readonly runs: TriggerRuns,
    private readonly settings: Settings,
    log: Log,
  ) {
    this.lanes = new Lanes<Occurrence>(
      {
        name: 'Firing triggers',
        atOnce: 4,
        perLane: 1,
        laneOf: ({ tenant }) => tenant,
        claim: (full, most) => db.call('execution.claim_triggers', [settings.env.RUNLEDGER_LEASE_SECONDS, full, most]),
        perform: (occurrence) => this.fire(occurrence),
      },
      log,
    );
  }

  onApplicationBootstrap(): void {
    if (this.settings.hasRole('worker')) this.lanes.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.lanes.stop();
  }

  private async fire({ tenant, code, dueAt, now }: Occurrence): Promise<void> {
    const trigger = await this.db.inTenant({ tenant }, (tx) => triggers.find(tx, code));
    if (trigger?.dueAt?.getTime() !== dueAt.getTime()) return;
    try {
      await this.runs.forOccurrence(tenant, trigger, dueAt);
    } catch (error) {
      if (!(error instanceof RunledgerError) || isUnavailable(error)) throw error;
      if (error.code === 'over-limit')
        return this.db.inTenant({ tenant }, (tx) => postpone(tx, code, dueAt, QUOTA_PAUSE_SECONDS));
    }
    // From now and not from the occurrence, so that all that were missed make one run.
    const next = nextTimeOf(trigger.definition, now);
    await this.db.inTenant({ tenant }, (tx) => moveOn(tx, code, dueAt, next));
  }
}
