import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { RunledgerError } from '#kernel';
import { Database } from './database/database.js';
import { Transport } from './messaging/transport.js';

const ANSWER_MS = 3000;

/** Whether this process can do its work just now. */
@Injectable()
export class Readiness {
  private readonly conditions: (() => string | undefined)[] = [];

  constructor(
    private readonly db: Database,
    private readonly transport: Transport,
  ) {}

  /** `fault` says what is wrong, if anything. */
  require(fault: () => string | undefined): void {
    this.conditions.push(fault);
  }

  /** Without Kafka runs go on and writes are stored, so that is told, but takes no process out of service. */
  async check(): Promise<{ status: 'ready' | 'degraded'; detail?: string }> {
    const fault = (await this.databaseFault()) ?? this.conditions.map((condition) => condition()).find(Boolean);
    if (fault) throw new RunledgerError('unavailable', fault);
    return this.transport.fault()
      ? { status: 'degraded', detail: 'Kafka is not available; messages wait in the outbox' }
      : { status: 'ready' };
  }

  private databaseFault(): Promise<string | undefined> {
    const asked = this.db
      .call<{ current_setting: string }>('pg_catalog.current_setting', ['transaction_read_only'])
      .then(([row]) => (row?.current_setting === 'on' ? 'The database takes no writes' : undefined))
      .catch(() => 'The database is not available');
    return Promise.race([asked, delay(ANSWER_MS, 'The database does not answer', { ref: false })]);
  }
}
