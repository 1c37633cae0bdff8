import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Database, Metrics } from '#platform';

/** Only so many tenants are named, those that have waited longest, so that the series stay few. */
const TENANTS_NAMED = 10;

/** The runs that wait for a worker, in the whole installation. */
@Injectable()
export class QueueGauges implements OnModuleInit {
  constructor(
    private readonly metrics: Metrics,
    private readonly db: Database,
  ) {}

  onModuleInit(): void {
    const { metrics, db } = this;
    const runs = metrics.gauge('queued_runs', 'Runs that wait for a worker');
    const age = metrics.gauge('queue_age_seconds', 'How long the oldest of them has waited');
    const ages = metrics.gauge('tenant_queue_age_seconds', 'The same, of the tenants that waited longest', 'tenant');
    const workers = metrics.gauge('workers', 'Workers whose lease holds');
    metrics.onScrape('queue', [runs, age, ages, workers], async () => {
      const queues = await db.call<{ tenant: string; runs: number; age: number }>('execution.queues');
      const [live] = await db.call<{ workers: number }>('execution.live_workers');
      return () => {
        runs.set(queues.reduce((sum, queue) => sum + queue.runs, 0));
        age.set(queues[0]?.age ?? 0);
        for (const queue of queues.slice(0, TENANTS_NAMED)) ages.set({ tenant: queue.tenant }, queue.age);
        workers.set(live?.workers ?? 0);
      };
    });
  }
}
