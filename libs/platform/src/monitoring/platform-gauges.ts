import { Injectable, type OnModuleInit } from '@nestjs/common';
import { isPaused } from '../backup/installation.js';
import { Database } from '../database/database.js';
import { Transport } from '../messaging/transport.js';
import { Metrics } from './metrics.js';

/** How far messages are behind, in the whole installation. */
@Injectable()
export class PlatformGauges implements OnModuleInit {
  constructor(
    private readonly metrics: Metrics,
    private readonly db: Database,
    private readonly transport: Transport,
  ) {}

  onModuleInit(): void {
    const { metrics, db, transport } = this;
    metrics.watchProcess();

    const commits = metrics.gauge('outbox_commits', 'Commits whose messages are not sent yet');
    const age = metrics.gauge('outbox_age_seconds', 'How long the oldest of them has waited');
    const parked = metrics.gauge('parked_messages', 'Messages that a consumer could not apply', 'consumer');
    const paused = metrics.gauge('paused', 'Whether the installation is paused after a restore');
    metrics.onScrape('outbox', [commits, age, parked, paused], async () => {
      const [outbox] = await db.call<{ commits: number; age: number }>('platform.outbox_backlog');
      const counts = await db.call<{ consumer: string; messages: number }>('platform.parked_counts');
      const pause = await isPaused(db);
      return () => {
        commits.set(outbox?.commits ?? 0);
        age.set(outbox?.age ?? 0);
        for (const { consumer } of transport.receivers) parked.set({ consumer }, 0);
        for (const { consumer, messages } of counts) parked.set({ consumer }, messages);
        paused.set(Number(pause));
      };
    });

    const lag = metrics.gauge('consumer_lag_messages', "Records of its topic that a consumer hasn't read", 'consumer');
    metrics.onScrape('consumers', [lag], async () => {
      const lags = await transport.lags();
      return () => lags.forEach((behind, consumer) => lag.set({ consumer }, behind));
    });
  }
}
