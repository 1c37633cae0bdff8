import { DataSource, MigrationExecutor, type MigrationInterface, type QueryRunner } from 'typeorm';
import { messageOf } from '#kernel';
import { StartupError } from '../settings/settings.js';

export const APP_ROLE = 'runledger_app';
const OLDEST_POSTGRES = 15;
const MIGRATION_LOCK = 7_264_512_041;

export interface MigrationPlan {
  url: string;
  /** The setting that gave the URL, for messages. */
  setting: string;
  /** The login that the application uses; it is made a member of the application's role. */
  appLogin: string;
  migrations: (new () => MigrationInterface)[];
  /** What only some settings need of the schema. Each script runs at every start, after the migrations. */
  options: { setting: string; sql: string }[];
}

export type Sql = <Row>(text: string, parameters?: unknown[]) => Promise<Row[]>;

/** Runs first in the migrations' transaction. `apply` runs the named ones, and the rest follow afterwards. */
export type Prelude = (sql: Sql, apply: (names: string[]) => Promise<void>) => Promise<void>;

async function requireSuitableServer(runner: QueryRunner): Promise<void> {
  const [server] = (await runner.query(
    `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding`,
  )) as [{ major: number; encoding: string }];
  if (server.major < OLDEST_POSTGRES) throw new Error(`PostgreSQL ${OLDEST_POSTGRES} or later is needed`);
  if (server.encoding !== 'UTF8') throw new Error(`the database must be encoded as UTF8, not ${server.encoding}`);
}

/** Roles belong to the whole server, so another database's first start may be making this one at the same moment. */
async function provideAppRole(runner: QueryRunner, login: string): Promise<void> {
  await runner.query(`SELECT set_config('runledger.login', $1, true)`, [login]);
  await runner.query(`DO $$
    DECLARE login text := current_setting('runledger.login');
    BEGIN
      BEGIN
        IF to_regrole('${APP_ROLE}') IS NULL THEN CREATE ROLE ${APP_ROLE} NOLOGIN; END IF;
      EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
      END;
      IF NOT pg_has_role(login, '${APP_ROLE}', 'USAGE') THEN EXECUTE format('GRANT ${APP_ROLE} TO %I', login); END IF;
      IF (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = '${APP_ROLE}') THEN
        RAISE 'the role ${APP_ROLE} must not be able to bypass row-level security';
      END IF;
    EXCEPTION
      WHEN unique_violation THEN NULL;
      WHEN insufficient_privilege THEN
        RAISE 'the login needs CREATEROLE, or an administrator runs: CREATE ROLE ${APP_ROLE}; GRANT ${APP_ROLE} TO %', quote_ident(login);
    END $$`);
}

async function migrateLocked(
  source: DataSource,
  runner: QueryRunner,
  { appLogin, options }: MigrationPlan,
  prelude: Prelude | undefined,
): Promise<void> {
  await requireSuitableServer(runner);
  await runner.startTransaction();
  // A process that freezes here must not keep every other from starting.
  await runner.query(`SET LOCAL idle_in_transaction_session_timeout = '30s'`);
  // Processes that start together wait here; all but the first then find nothing to do.
  await runner.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
  await provideAppRole(runner, appLogin);
  await runner.query('CREATE SCHEMA IF NOT EXISTS platform');
  const executor = new MigrationExecutor(source, runner);
  await prelude?.(
    (text, parameters) => runner.query(text, parameters),
    async (names) => {
      for (const migration of await executor.getPendingMigrations())
        if (names.includes(migration.name)) await executor.executeMigration(migration);
    },
  );
  const known = new Set(source.migrations.map((migration) => migration.constructor.name));
  const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !known.has(name));
  if (unknown) throw new Error(`the schema is too new for this release of Runledger (migration ${unknown.name})`);
  await executor.executePendingMigrations();
  for (const { setting, sql } of options) {
    await runner
      .query(sql)
      .catch((error: unknown) => Promise.reject(new StartupError(`${setting}: ${messageOf(error)}`)));
  }
  await runner.commitTransaction();
}

export async function migrate(plan: MigrationPlan, prelude?: Prelude): Promise<void> {
  const { url, setting, migrations } = plan;
  const source = new DataSource({ type: 'postgres', url, migrations, schema: 'platform', poolSize: 1 });
  try {
    await source.initialize();
    await migrateLocked(source, source.createQueryRunner(), plan, prelude);
  } catch (error) {
    throw error instanceof StartupError ? error : new StartupError(`${setting}: ${messageOf(error)}`);
  } finally {
    if (source.isInitialized) await source.destroy();
  }
}
