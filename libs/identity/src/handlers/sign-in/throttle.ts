import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { overLimit, RunledgerError, type Presented } from '#kernel';
import { Database, Log, Settings } from '#platform';
import { clientOf } from '../../infra/browser.js';
import { Lapsed } from '../../infra/issuer-tokens.js';

/** Counts failures by address, across processes. Only failures are refused, so nobody can lock out those who share their address. */
@Injectable()
export class Throttle {
  /** Those over the limit cause no more writes until their minute is up. */
  private readonly over = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 });

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async counting<T>(presented: Presented, attempt: () => Promise<T>): Promise<T> {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof RunledgerError && error.code === 'unauthenticated' && !(error instanceof Lapsed))
        await this.count(clientOf(presented, this.settings.env.RUNLEDGER_TRUSTED_PROXIES));
      throw error;
    }
  }

  private async count(client: string): Promise<void> {
    const most = this.settings.env.RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE;
    if (!this.over.has(client)) {
      const [row] = await this.db.call<{ failures: number; seconds: number }>('identity.count_failed_sign_in', [
        hash('sha256', client),
      ]);
      if (!row || row.failures <= most) return;
      if (row.failures === most + 1) this.log.warn('Failed sign-ins are throttled', { client });
      this.over.set(client, true, { ttl: Math.ceil(row.seconds * 1000) });
    }
    const message = `The credential is not valid, and this address has failed more than ${most} times in a minute (RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE)`;
    throw overLimit('failedSignIns', message, this.over.getRemainingTTL(client) / 1000);
  }
}
