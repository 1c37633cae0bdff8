import type { Database } from './database.js';

/** Less than this may be the measurement's own delay. */
const TOLERANCE_MS = 1000;

/** The database's time, by this machine's clock and the difference last measured. So all processes date things alike. */
export class Clock {
  private offset = 0;

  constructor(private readonly db: Database) {}

  now(): number {
    return Date.now() + this.offset;
  }

  async synchronise(): Promise<void> {
    const asked = Date.now();
    const [row] = await this.db.call<{ now: Date }>('pg_catalog.now');
    const answered = Date.now();
    if (!row || answered - asked > TOLERANCE_MS) return;
    const offset = row.now.getTime() - Math.round((asked + answered) / 2);
    this.offset = Math.abs(offset) > TOLERANCE_MS ? offset : 0;
  }
}
