import pg from 'pg';
import { messageOf } from '#kernel';
import type { MigrationPlan, Sql } from '../database/migrate.js';
import { StartupError } from '../settings/settings.js';
import { FORMAT, writeBackupFile, type Batch, type Manifest, type Totals } from './backup-file.js';
import { fixTextForms, hasSchema, sequencesOf, tablesOf, type Table } from './catalogue.js';
import { prepareReading, readRows } from './table-rows.js';

export type Backup = Manifest & Totals;

export async function manifestOf(sql: Sql, tables: Table[]): Promise<Manifest> {
  const [{ now, keyCheck }] = (await sql('SELECT now(), key_check AS "keyCheck" FROM platform.installation')) as [
    { now: Date; keyCheck: string | null },
  ];
  const migrations = await sql<{ name: string }>('SELECT name FROM platform.migrations ORDER BY timestamp');
  return {
    ...FORMAT,
    takenAt: now.toISOString(),
    migrations: migrations.map(({ name }) => name),
    keyCheck,
    tables: Object.fromEntries(tables.map(({ name, columns }) => [name, columns.map((column) => column.name)])),
    sequences: await sequencesOf(sql),
  };
}

async function* batchesOf(sql: Sql, tables: Table[]): AsyncGenerator<Batch> {
  for (const table of tables) for await (const lines of readRows(sql, table)) yield { table: table.name, lines };
}

/** Leaves a read-only transaction open, and gives the tables as it sees them. */
export async function beginSnapshot(sql: Sql): Promise<Table[]> {
  if (!(await hasSchema(sql))) throw new Error('this database holds no installation of Runledger');
  const tables = await tablesOf(sql);
  // Row-level security would hide rows without a word, and the backup would look whole.
  const hidden = tables.find(({ whole }) => !whole);
  if (hidden)
    throw new Error(`this login cannot read all of ${hidden.name}; give the owner's as DATABASE_MIGRATION_URL`);

  await prepareReading(sql);
  await sql('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  await fixTextForms(sql);
  // Before the snapshot begins, so that no migration changes a table under it.
  await sql(`LOCK TABLE platform.migrations, ${tables.map(({ name }) => name).join(', ')} IN ACCESS SHARE MODE`);
  return tablesOf(sql);
}

async function writeSnapshot(sql: Sql, path: string): Promise<Backup> {
  const current = await beginSnapshot(sql);
  const manifest = await manifestOf(sql, current);
  const totals = await writeBackupFile(path, manifest, batchesOf(sql, current));
  return { ...manifest, ...totals };
}

/** Writes one snapshot of the whole database. It migrates nothing, so a new release can back up before its first start. */
export async function backUp({ url, setting }: Pick<MigrationPlan, 'url' | 'setting'>, path: string): Promise<Backup> {
  const client = new pg.Client({
    connectionString: url,
    application_name: 'runledger',
    connectionTimeoutMillis: 60_000,
  });
  // The statement under way, or the next, fails with the cause.
  client.on('error', () => undefined);
  try {
    await client.connect();
    return await writeSnapshot(async (text, values) => (await client.query(text, values)).rows as never[], path);
  } catch (error) {
    throw error instanceof StartupError ? error : new StartupError(`${setting}: ${messageOf(error)}`);
  } finally {
    await client.end();
  }
}
