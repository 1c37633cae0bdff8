import { Socket } from 'node:net';
import { LRUCache } from 'lru-cache';
import type pg from 'pg';
import {
  DataSource,
  QueryFailedError,
  QueryRunnerAlreadyReleasedError,
  type EntitySchema,
  type QueryRunner,
} from 'typeorm';
import { validate as isUuid } from 'uuid';
import { isObject, messageOf, RunledgerError, type Scope, type Stamped } from '#kernel';
import { Batcher } from '../concurrency/batcher.js';
import type { Log } from '../log.js';
import { StartupError } from '../settings/settings.js';
import { APP_ROLE } from './migrate.js';
import { scrub } from './scrub.js';
import { assertOutsideTransaction, markedAsTransaction, Transaction } from './transaction.js';

/** SQLSTATEs that say "not now": lost connection, deadlock, no resources, shutdown, I/O, read-only, idle too long. */
const PASSING_STATE = /^(08|40|53|57|58|25006|25P03|55P03)/;

function unavailable(cause: unknown): RunledgerError {
  const error = new RunledgerError('unavailable', 'The database is not available; try again shortly');
  error.stack = `${error.message}: ${messageOf(cause)}`;
  return error;
}

function translated(error: unknown): unknown {
  if (error instanceof QueryRunnerAlreadyReleasedError) return unavailable(error);
  if (!(error instanceof QueryFailedError)) return error;
  const { severity, code = '' } = error.driverError as { severity?: string; code?: string };
  // With no severity the server said nothing: the socket broke.
  return severity === undefined || PASSING_STATE.test(code) ? unavailable(error) : error;
}

/** Whether the same statement may succeed later. */
export function isUnavailable(error: unknown): boolean {
  return error instanceof RunledgerError && error.code === 'unavailable';
}

/** Whether the database refuses for a reason other than what the statement holds: its values, a constraint or a size. */
export function refusesForNow(error: unknown): boolean {
  const state = error instanceof QueryFailedError ? (error.driverError as { code?: string }).code : undefined;
  return isUnavailable(error) || (state !== undefined && !/^(22|23|54)/.test(state));
}

const NO_TENANT: Scope = { tenant: '' };
const STATEMENT_MS = 30_000;
/** Whoever has waited longer since asking for a stamp, for a slow client or a busy process, reads afresh. */
const STAMP_MS = 250;

/** The server answers or times out within STATEMENT_MS, so a connection that is silent for longer is dead. */
function watchedSocket(): Socket {
  const socket: Socket = new Socket().setTimeout(STATEMENT_MS + 10_000, () => socket.destroy(new Error('No answer')));
  return socket;
}

export class Database {
  private readonly reads = new Map<string, Batcher<null, unknown>>();
  private readonly stamped = new LRUCache<string, Promise<unknown>>({ max: 10_000, ttl: 10_000, ttlResolution: 100 });
  /** Part of the names of prepared statements, so that all are made anew when it rises. */
  private preparation = 0;

  private constructor(
    private readonly source: DataSource,
    /** The embedded database has one session, and no other process uses it. */
    readonly embedded: boolean,
  ) {}

  static async open(url: string, embedded: boolean, entities: EntitySchema[], log: Log): Promise<Database> {
    const source = new DataSource({
      type: 'postgres',
      url,
      entities,
      applicationName: 'runledger',
      installExtensions: false,
      poolSize: embedded ? 1 : 10,
      connectTimeoutMS: embedded ? 60_000 : 10_000,
      poolErrorHandler: (error) => log.warn('A database connection broke', { cause: messageOf(error) }),
      extra: {
        idleTimeoutMillis: embedded ? 0 : STATEMENT_MS,
        stream: embedded ? undefined : watchedSocket,
        keepAlive: true,
        statement_timeout: STATEMENT_MS,
        idle_in_transaction_session_timeout: 10_000,
      },
    });
    try {
      return new Database(await source.initialize(), embedded);
    } catch (error) {
      throw new StartupError(`DATABASE_URL: ${messageOf(error)}`);
    }
  }

  /** The one place where the tenant and the role that cannot bypass row-level security are set. */
  async inTenant<T>(scope: Scope, work: (tx: Transaction) => Promise<T>): Promise<T> {
    if (!isUuid(scope.tenant)) throw new Error('A tenant id must be a UUID');
    const { result, tx } = await this.connected(async (runner) => {
      const tx = new Transaction(runner, scope);
      try {
        // One round trip, which rules out parameters; the id was checked above.
        await tx.query(`BEGIN; SET LOCAL ROLE ${APP_ROLE}; SET LOCAL runledger.tenant = '${scope.tenant}'`);
        const result = await markedAsTransaction(() => work(tx));
        await tx.query('COMMIT');
        return { result, tx };
      } catch (error) {
        // If this fails too the connection is gone, and the first error says why.
        await tx.query('ROLLBACK').catch(() => undefined);
        throw error;
      }
    });
    for (const action of tx.committed) action();
    return result;
  }

  /**
   * A read that callers with the same key share. Each gets the result of a read that began after it asked,
   * so unlike a cache this never misses a write that was acknowledged before.
   */
  async sharedRead<T>(tenant: string, key: string, read: (tx: Transaction) => Promise<T>): Promise<T> {
    const name = `${tenant} ${key}`;
    let readers = this.reads.get(name);
    if (!readers) {
      readers = new Batcher<null, unknown>(
        async (waiting) => new Array<unknown>(waiting.length).fill(await this.inTenant({ tenant }, read)),
        { onIdle: () => this.reads.delete(name) },
      );
      this.reads.set(name, readers);
    }
    return (await readers.add(null)) as T;
  }

  /**
   * A shared read that is not made again while the tenant's stamp is the same. It misses no write that was acknowledged
   * before the stamp was asked for. Only for tables that change the stamp.
   */
  stampedRead<T>({ tenant, stamp }: Stamped, key: string, read: (tx: Transaction) => Promise<T>): Promise<T> {
    if (!stamp || performance.now() - stamp.askedAt > STAMP_MS) return this.sharedRead(tenant, key, read);
    const name = `${tenant} ${stamp.value} ${key}`;
    let result = this.stamped.get(name);
    if (!result) {
      result = this.sharedRead(tenant, key, read);
      this.stamped.set(name, result);
      result.catch(() => this.stamped.delete(name));
    }
    return result as Promise<T>;
  }

  /** Calls one of the fixed functions that span tenants. */
  call<Row>(name: `${string}.${string}`, values: unknown[] = []): Promise<Row[]> {
    const text = `SELECT * FROM ${name}(${values.map((_, index) => `$${index + 1}`).join(', ')})`;
    // The embedded database's one session outlives its connections, and would know the name already.
    const statement = this.embedded ? undefined : `${this.preparation} ${values.length} ${name}`;
    return this.connected(async (runner, client) => {
      try {
        return (await client.query({ name: statement, text, values })).rows as Row[];
      } catch (error) {
        if (!isObject(error) || error.routine !== 'RevalidateCachedQuery')
          throw new QueryFailedError(text, values, error as Error);
        // A newer release has migrated, and the function has more columns now. Nothing was run.
        this.preparation++;
        return new Transaction(runner, NO_TENANT).query<Row>(text, values);
      }
    });
  }

  /** What autovacuum would do. The embedded database has no background processes. */
  async vacuum(): Promise<void> {
    await this.connected(async (runner) => {
      const tx = new Transaction(runner, NO_TENANT);
      const worn = await tx.query<{ name: string }>(
        `SELECT relid::regclass::text AS name FROM pg_stat_user_tables JOIN pg_class ON oid = relid
         WHERE n_dead_tup + n_ins_since_vacuum > 1000 + 0.2 * reltuples`,
      );
      for (const { name } of worn) await tx.query(`VACUUM (ANALYZE) ${name}`);
    });
  }

  /** Takes what was erased out of the embedded database's files. All else waits meanwhile. False if nothing was owed. */
  async scrub(): Promise<boolean> {
    return this.embedded && this.connected((runner) => scrub(new Transaction(runner, NO_TENANT)));
  }

  async login(): Promise<string> {
    const [row] = await this.call<{ current_user: string }>('pg_catalog.current_user');
    return row?.current_user ?? '';
  }

  close(): Promise<void> {
    return this.source.destroy();
  }

  private async connected<T>(work: (runner: QueryRunner, client: pg.ClientBase) => Promise<T>): Promise<T> {
    assertOutsideTransaction('Opening a transaction');
    const runner = this.source.createQueryRunner();
    try {
      const client: unknown = await runner.connect().catch((error: unknown) => Promise.reject(unavailable(error)));
      return await work(runner, client as pg.ClientBase);
    } catch (error) {
      throw translated(error);
    } finally {
      await runner.release();
    }
  }
}
