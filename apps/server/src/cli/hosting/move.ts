import { existsSync } from 'node:fs';
import {
  MOVES_STREAM,
  SUSPENSION_STREAM,
  TENANT_STREAM,
  TenantCreated,
  TenantExported,
  TenantImported,
  TenantSuspended,
} from '#contract/identity';
import { Code } from '#kernel';
import { MIGRATIONS } from '#migrations';
import {
  checkBackupFile,
  loadTenantFile,
  openTenantFile,
  PASSPHRASE_SETTING,
  writeTenantFile,
  type Owner,
} from '#platform';
import { readVariables, StartupError } from '#platform/settings';
import { printAside, show, type Output } from '../terminal.js';
import { ownSealer, withDatabase } from './database.js';

const SHORTEST_PASSPHRASE = 16;

function passphrase(): string {
  const given = readVariables()[PASSPHRASE_SETTING] ?? '';
  if (given.length >= SHORTEST_PASSPHRASE) return given;
  throw new StartupError(
    `${PASSPHRASE_SETTING}: must have at least ${SHORTEST_PASSPHRASE} characters; it encrypts the secrets in the file`,
  );
}

async function idOf({ sql }: Owner, code: string): Promise<string | undefined> {
  return (await sql<{ tenant: string }>('SELECT tenant FROM identity.tenants WHERE code = $1', [code]))[0]?.tenant;
}

export async function exportTenant(code: string, file: string, options: Output): Promise<void> {
  const phrase = passphrase();
  if (existsSync(file)) throw new StartupError(`${file} exists already, and an export replaces no file`);
  await withDatabase(async (site) => {
    const { owner } = site;
    const own = await ownSealer(site);
    const id = await idOf(owner, code);
    if (!id) throw new StartupError(`There is no tenant "${code}"`);
    const suspended =
      (await owner.sql('SELECT FROM platform.standings WHERE tenant = $1 AND suspended', [id])).length > 0;
    // First, so that no file exists of which the ledger knows nothing.
    await owner.transaction(async () => (await owner.stream(id, MOVES_STREAM)).append(TenantExported, {}));
    const written = await writeTenantFile(owner.sql, file, { id, code }, { own, passphrase: phrase });
    const { takenAt, sha256, unopened } = written;
    const rows = Object.values(written.rows).reduce((sum, count) => sum + count, 0);
    show(options, { file, id, code, takenAt, rows, sha256, suspended }, `Wrote ${rows} rows of "${code}" to ${file}.`);
    for (const name of unopened) printAside(`A secret in ${name} did not open, and was left out.`);
    printAside("Only the file's secrets are encrypted. Its runs and documents are not.");
    if (!suspended)
      printAside(`"${code}" is not suspended, so it goes on here. To move it, suspend it and export again.`);
  });
}

/** A tenant's row is rebuilt from the last event of its stream, so a new code is the tenant's creation here. */
async function recordCode(owner: Owner, id: string, code: string, formerCode: string): Promise<void> {
  const [row] = await owner.sql<{ name: string }>('SELECT name FROM identity.tenants WHERE tenant = $1', [id]);
  const data = { code, name: JSON.parse(row?.name ?? '') as string };
  const { updatedAt } = await (await owner.stream(id, TENANT_STREAM)).append(TenantCreated, data, { formerCode });
  await owner.sql('UPDATE identity.tenants SET created_at = $2 WHERE tenant = $1', [id, updatedAt]);
}

export async function importTenant(file: string, options: Output & { code?: string }): Promise<void> {
  const opened = await openTenantFile(
    file,
    passphrase(),
    MIGRATIONS.map(({ name }) => name),
  );
  const { tenant, takenAt } = opened.manifest;
  const { id } = tenant;
  const { data: code, error } = Code.safeParse(options.code ?? tenant.code);
  if (code === undefined) throw new StartupError(`--code: ${error.issues[0]?.message ?? ''}`);
  const { sha256 } = await checkBackupFile(file);

  const rows = await withDatabase(async (site) => {
    const { owner } = site;
    const own = await ownSealer(site);
    return owner.transaction(async () => {
      if (((await idOf(owner, code)) ?? id) !== id)
        throw new StartupError(`There is another tenant "${code}" already; give this one a new code with --code`);
      await owner.sql('SELECT identity.begin_import($1)', [id]);
      const count = await loadTenantFile(owner.sql, file, opened, own, { 'identity.tenants': { code } });
      if ((await idOf(owner, code)) !== id) throw new StartupError(`${file} lacks its tenant's own row`);
      await owner.sql('SELECT identity.end_import($1)', [id]);
      if (code !== tenant.code) await recordCode(owner, id, code, tenant.code);
      await (await owner.stream(id, MOVES_STREAM)).append(TenantImported, {}, { exportedAt: takenAt, sha256 });
      await (await owner.stream(id, SUSPENSION_STREAM)).append(TenantSuspended, {}, { imported: true });
      return count;
    });
  });
  show(
    options,
    { file, id, code, takenAt, rows, sha256, suspended: true },
    `Imported "${code}", as it was at ${takenAt}.`,
  );
  printAside(
    `It is suspended. Check its quotas and, once it no longer runs elsewhere: runledger tenants resume ${code}`,
  );
}
