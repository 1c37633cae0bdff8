import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { RunledgerError } from '#kernel';
import { PAUSED, RESTORE_WARNINGS } from './contract/index.js';
import { isPaused } from './backup/installation.js';
import { Database } from './database/database.js';
import { Transport } from './messaging/transport.js';

const ANSWER_MS = 3000;

interface DatabaseState {
  fault?: string;
  paused?: boolean;
}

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

  /** A pause and the lack of Kafka are told, but take no process out of service: reads and writes go on. */
  async check(): Promise<{ status: 'ready' | 'degraded' | 'paused'; detail?: string; warnings?: string[] }> {
    const silent: DatabaseState = { fault: 'The database does not answer' };
    const database = await Promise.race([this.askDatabase(), delay(ANSWER_MS, silent, { ref: false })]);
    const fault = database.fault ?? this.conditions.map((condition) => condition()).find(Boolean);
    if (fault) throw new RunledgerError('unavailable', fault);
    if (database.paused) return { status: 'paused', detail: PAUSED, warnings: RESTORE_WARNINGS };
    return this.transport.fault()
      ? { status: 'degraded', detail: 'Kafka is not available; messages wait in the outbox' }
      : { status: 'ready' };
  }

  private async askDatabase(): Promise<DatabaseState> {
    try {
      const [row] = await this.db.call<{ current_setting: string }>('pg_catalog.current_setting', [
        'transaction_read_only',
      ]);
      if (row?.current_setting === 'on') return { fault: 'The database takes no writes' };
      return { paused: await isPaused(this.db) };
    } catch {
      return { fault: 'The database is not available' };
    }
  }
}
