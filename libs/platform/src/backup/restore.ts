import { isDeepStrictEqual } from 'node:util';
import { migrate, type MigrationPlan, type Sql } from '../database/migrate.js';
import { keyCheckOf } from '../sealing/key-check.js';
import { StartupError } from '../settings/settings.js';
import type { Backup } from './back-up.js';
import { checkBackupFile, readBatches, readManifest, TENANT_FORMAT, type Manifest } from './backup-file.js';
import { fixTextForms, hasSchema, tablesOf, type Table } from './catalogue.js';
import { writeRows } from './table-rows.js';

/** Reads the whole file, and refuses one that this release could not restore. */
export async function checkBackup(path: string, known: MigrationPlan['migrations']): Promise<Backup> {
  const manifest = await readManifest(path);
  if (manifest.format === TENANT_FORMAT)
    throw new StartupError(`${path} holds one tenant; load it with \`runledger tenants import\``);
  const unknown = manifest.migrations.find((name) => !known.some((migration) => migration.name === name));
  if (unknown) throw new StartupError(`${path} is of a later release of Runledger (migration ${unknown})`);
  return { ...manifest, ...(await checkBackupFile(path)) };
}

export function requireSecretKey(
  { keyCheck }: Manifest,
  secretKey: string | undefined,
  previous: string | undefined,
): void {
  if (keyCheck === null) return;
  if (secretKey === undefined) {
    throw new StartupError(
      "RUNLEDGER_SECRET_KEY: a backup holds no keys. Set the old installation's, or copy its keys.env into the data folder",
    );
  }
  const held = [secretKey, previous ?? secretKey].map(keyCheckOf);
  const needed = keyCheck.split(' ');
  if (needed.every((check) => held.includes(check))) return;
  throw new StartupError(
    needed.length > 1
      ? 'RUNLEDGER_SECRET_KEY, RUNLEDGER_PREVIOUS_SECRET_KEY: this backup was made during a rotation, and needs both its keys'
      : "RUNLEDGER_SECRET_KEY: this is not the key that encrypted this backup's data",
  );
}

/** The database's tables, with their columns in the file's order. No name from the file ever enters a statement. */
export function matched(path: string, manifest: Manifest, tables: Table[]): Map<string, Table> {
  const names = new Set([...Object.keys(manifest.tables), ...tables.map(({ name }) => name)]);
  return new Map(
    [...names].map((name) => {
      const table = tables.find((own) => own.name === name);
      const given = manifest.tables[name] ?? [];
      if (!table || !isDeepStrictEqual(table.columns.map((column) => column.name).sort(), given.toSorted()))
        throw new StartupError(`${path} and its migrations differ in the table ${name}; was that changed by hand?`);
      const columns = table.columns.toSorted((a, b) => given.indexOf(a.name) - given.indexOf(b.name));
      return [name, { ...table, columns }];
    }),
  );
}

async function load(sql: Sql, path: string, manifest: Manifest): Promise<void> {
  await fixTextForms(sql);
  const tables = matched(path, manifest, await tablesOf(sql));
  // What triggers wrote is in the backup, and so are the rows that migrations begin a table with.
  for (const name of tables.keys()) await sql(`ALTER TABLE ${name} DISABLE TRIGGER USER; DELETE FROM ${name}`);
  for await (const { table: name, lines } of readBatches(path)) {
    const table = tables.get(name);
    if (!table) throw new StartupError(`${path} has rows of ${name}, which its manifest does not list`);
    await writeRows(sql, table, lines);
  }
  for (const name of tables.keys()) await sql(`ALTER TABLE ${name} ENABLE TRIGGER USER; ANALYZE ${name}`);
  for (const sequence of Object.entries(manifest.sequences)) await sql('SELECT setval($1, $2)', sequence);
  await sql('SELECT platform.mark_restored($1, false)', [manifest.takenAt]);
}

/** In one transaction: migrates an empty database to the backup's release, loads it, pauses it, and migrates on. */
export async function restore(plan: MigrationPlan, path: string, manifest: Manifest): Promise<void> {
  await migrate(plan, async (sql, apply) => {
    if (await hasSchema(sql))
      throw new Error('this database holds an installation already, and none is overwritten; restore into a new one');
    await apply(manifest.migrations);
    await load(sql, path, manifest);
  });
}
