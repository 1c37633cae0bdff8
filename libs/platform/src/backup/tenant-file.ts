// A tenant's file is a backup of its rows alone. Sealed values travel under a key that is made from a passphrase.
import { randomBytes, scryptSync } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { messageOf } from '#kernel';
import type { Sql } from '../database/migrate.js';
import { headerOf, Sealer } from '../sealing/sealer.js';
import { StartupError } from '../settings/settings.js';
import { beginSnapshot, manifestOf } from './back-up.js';
import { readBatches, readManifest, TENANT_FORMAT, writeBackupFile } from './backup-file.js';
import type { Batch, Manifest, Totals } from './backup-file.js';
import { hasColumn, tablesOf, type Table } from './catalogue.js';
import { matched } from './restore.js';
import { readRows, writeRows } from './table-rows.js';

export const PASSPHRASE_SETTING = 'RUNLEDGER_EXPORT_PASSPHRASE';
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 2 ** 28 };
/** Sequences serve all tenants, so no file may use one up. */
const HIGHEST_SERIAL = 10 ** 12;
/** More than running servers can draw within one statement, so that a sequence never moves back. */
const SERIAL_MARGIN = 100_000;

const Row = z.array(z.string().nullable());
type Row = z.infer<typeof Row>;
export type TenantManifest = Manifest & { tenant: NonNullable<Manifest['tenant']> };

const sealerOf = (passphrase: string, salt: string): Sealer =>
  new Sealer([scryptSync(passphrase.normalize(), salt, 32, SCRYPT).toString('hex')]);
const indexOf = ({ columns }: Table, name: string): number => columns.findIndex((column) => column.name === name);

/** Those with triggers come first, so that what the triggers write can make way for the file's own rows. */
const ofTenants = (tables: Table[]): Table[] =>
  tables.filter((table) => hasColumn(table, 'tenant')).sort((a, b) => Number(b.triggered) - Number(a.triggered));

/** A value that was sealed for another tenant is not handed over, whichever row it lies in. */
async function handOver(sealed: string, tenant: string, from: Sealer, to: Sealer): Promise<string | undefined> {
  return headerOf(sealed)?.place.some((part) => part.includes(tenant)) ? from.handTo(to, sealed) : undefined;
}

/** One snapshot. `unopened` names the table of each sealed value that did not open, and was left out. */
export async function writeTenantFile(
  sql: Sql,
  path: string,
  { id, code }: { id: string; code: string },
  keys: { own: Sealer; passphrase: string },
): Promise<Totals & { takenAt: string; unopened: string[] }> {
  const salt = randomBytes(16).toString('hex');
  const carrier = sealerOf(keys.passphrase, salt);
  const tables = ofTenants(await beginSnapshot(sql));
  const unopened: string[] = [];
  async function carried(table: Table, line: string): Promise<string> {
    const [row, at] = [JSON.parse(line) as Row, indexOf(table, 'sealed')];
    if (!row[at]) return line;
    const sealed = await handOver(row[at], id, keys.own, carrier);
    if (sealed === undefined) unopened.push(table.name);
    return JSON.stringify(row.with(at, sealed ?? ''));
  }
  async function* batches(): AsyncGenerator<Batch> {
    for (const table of tables) {
      for await (const read of readRows(sql, table, id)) {
        const lines = hasColumn(table, 'sealed') ? await Promise.all(read.map((line) => carried(table, line))) : read;
        yield { table: table.name, lines };
      }
    }
  }
  const own = { format: TENANT_FORMAT, keyCheck: carrier.checks.join(), sequences: {}, tenant: { id, code, salt } };
  const manifest = { ...(await manifestOf(sql, tables)), ...own };
  const totals = await writeBackupFile(path, manifest, batches());
  await sql('COMMIT');
  return { ...totals, takenAt: manifest.takenAt, unopened };
}

/** Refuses what this release could not load, and a wrong passphrase. Gives what opens the file's sealed values. */
export async function openTenantFile(
  path: string,
  passphrase: string,
  migrations: string[],
): Promise<{ manifest: TenantManifest; carrier: Sealer }> {
  const { tenant, ...manifest } = await readManifest(path, 'runledger tenants export');
  if (manifest.format !== TENANT_FORMAT || !tenant)
    throw new StartupError(`${path} is a backup of a whole installation; load it with \`runledger restore\``);
  if (!isDeepStrictEqual(manifest.migrations.toSorted(), migrations.toSorted())) {
    const later = manifest.migrations.some((name) => !migrations.includes(name));
    const advice = later
      ? 'a later release; upgrade this one'
      : 'an earlier release; upgrade its source, and export again';
    throw new StartupError(`${path} is of ${advice}`);
  }
  const carrier = sealerOf(passphrase, tenant.salt);
  if (carrier.checks.join() !== manifest.keyCheck)
    throw new StartupError(`${PASSPHRASE_SETTING}: this is not the passphrase that ${path} was made with`);
  return { manifest: { ...manifest, tenant }, carrier };
}

async function raiseSequences(sql: Sql, path: string, table: Table, tenant: string): Promise<void> {
  const serials = await sql<{ name: string; sequence: string }>(
    `SELECT quote_ident(attname) AS name, pg_get_serial_sequence($1::text, attname) AS sequence
     FROM pg_attribute WHERE attrelid = $1::text::regclass AND attidentity <> ''`,
    [table.name],
  );
  for (const { name, sequence } of serials) {
    const query = `SELECT max(${name})::float8 AS highest FROM ${table.name} WHERE tenant = $1`;
    const highest = (await sql<{ highest: number | null }>(query, [tenant]))[0]?.highest ?? 0;
    if (highest > HIGHEST_SERIAL) throw new StartupError(`${path} has an id above ${HIGHEST_SERIAL} in ${table.name}`);
    await sql(`SELECT setval($1, $2::bigint + ${SERIAL_MARGIN}) FROM ${sequence} WHERE last_value <= $2`, [
      sequence,
      highest,
    ]);
  }
}

/**
 * Within the caller's transaction, and with triggers on, since turning them off would lock every other tenant out.
 * `changes` gives columns another value, by table. Gives the number of rows.
 */
export async function loadTenantFile(
  sql: Sql,
  path: string,
  { manifest, carrier }: Awaited<ReturnType<typeof openTenantFile>>,
  own: Sealer,
  changes: Record<string, Record<string, string>>,
): Promise<number> {
  const { id } = manifest.tenant;
  const tables = matched(path, manifest, ofTenants(await tablesOf(sql)));
  for (const { name } of tables.values()) {
    if ((await sql(`SELECT FROM ${name} WHERE tenant = $1 LIMIT 1`, [id])).length > 0)
      throw new StartupError(`This installation has the tenant of ${path} already (id ${id}), and none is overwritten`);
  }

  // Written out again from what was checked, so that the database cannot read a line in another way.
  async function checked(table: Table, line: string): Promise<string> {
    const row = Row.length(table.columns.length).safeParse(JSON.parse(line)).data;
    if (row?.[indexOf(table, 'tenant')] !== id)
      throw new StartupError(`${path} has a row of ${table.name} that is not its tenant's`);
    for (const [name, value] of Object.entries(changes[table.name] ?? {})) row[indexOf(table, name)] = value;
    const at = indexOf(table, 'sealed');
    if (row[at]) {
      const sealed = await handOver(row[at], id, carrier, own);
      if (sealed === undefined) throw new StartupError(`${path} has a secret in ${table.name} that does not open`);
      row[at] = sealed;
    }
    return JSON.stringify(row);
  }

  let [count, cleared] = [0, false];
  for await (const { table: name, lines } of readBatches(path)) {
    const table = tables.get(name);
    if (!table) throw new StartupError(`${path} has rows of ${name}, which is no table of a tenant`);
    if (!table.triggered && !cleared) {
      for (const other of tables.values())
        if (!other.triggered) await sql(`DELETE FROM ${other.name} WHERE tenant = $1`, [id]);
      cleared = true;
    }
    try {
      await writeRows(sql, table, await Promise.all(lines.map((line) => checked(table, line))));
    } catch (error) {
      if (error instanceof StartupError) throw error;
      throw new StartupError(`${path}: its rows of ${name} cannot be loaded: ${messageOf(error)}`);
    }
    count += lines.length;
  }
  for (const table of tables.values()) await raiseSequences(sql, path, table, id);
  return count;
}
