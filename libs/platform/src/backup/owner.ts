import { DataSource, type QueryRunner } from 'typeorm';
import { messageOf } from '#kernel';
import { Clock } from '../database/clock.js';
import type { Database } from '../database/database.js';
import { migrate, type MigrationPlan, type Sql } from '../database/migrate.js';
import { Transaction } from '../database/transaction.js';
import { Ledger, type OpenStream } from '../ledger/ledger.js';
import type { Log } from '../log.js';
import { InProcessTransport } from '../messaging/in-process-transport.js';
import { Outbox } from '../messaging/outbox.js';
import { StartupError } from '../settings/settings.js';
import { fixTextForms } from './catalogue.js';

/** A session of the login that owns the tables, for commands that do what no request may. It sees every tenant. */
export class Owner {
  readonly sql: Sql = async (text, parameters) => (await this.runner.query(text, parameters, true)).records as never[];

  private constructor(
    private readonly runner: QueryRunner,
    private readonly ledger: Ledger,
  ) {}

  /** Migrates first. It closes `db`, since the embedded database has room for one session at a time. */
  static async lend<T>(plan: MigrationPlan, db: Database, log: Log, work: (owner: Owner) => Promise<T>): Promise<T> {
    const { url, setting } = plan;
    const source = new DataSource({ type: 'postgres', url, poolSize: 1, installExtensions: false });
    try {
      const clock = new Clock(db);
      await clock.synchronise().finally(() => db.close());
      await migrate(plan);
      // The events of these commands have no topic.
      const ledger = new Ledger(new Outbox(db, new InProcessTransport(), log), clock);
      return await work(new Owner((await source.initialize()).createQueryRunner(), ledger));
    } catch (error) {
      throw error instanceof StartupError ? error : new StartupError(`${setting}: ${messageOf(error)}`);
    } finally {
      if (source.isInitialized) await source.destroy();
    }
  }

  call<Row>(name: `${string}.${string}`, parameters: unknown[] = []): Promise<Row[]> {
    return this.sql(`SELECT * FROM ${name}(${parameters.map((_, index) => `$${index + 1}`).join(', ')})`, parameters);
  }

  /** With no time-out. */
  async transaction<T>(work: () => Promise<T>): Promise<T> {
    await this.sql('BEGIN');
    try {
      await fixTextForms(this.sql);
      const result = await work();
      await this.sql('COMMIT');
      return result;
    } catch (error) {
      await this.sql('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  /** Within a transaction. What is appended has the operator as its actor. */
  stream(tenant: string, name: string): Promise<OpenStream> {
    return this.ledger.open(new Transaction(this.runner, { tenant, actor: 'operator' }), name);
  }
}
