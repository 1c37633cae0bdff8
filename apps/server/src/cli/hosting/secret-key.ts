import {
  placeOfSigningKey,
  SECRET_KEY_STREAM,
  SecretLost,
  SIGNING_KEYS_STREAM,
  SigningKeyCreated,
  type LostSigningKeys,
  type SigningKey,
} from '#contract/identity';
import {
  DataDirectory,
  headerOf,
  keepOnlyKey,
  newKey,
  replaceSealed,
  resealAll,
  sealedValues,
  Sealer,
  type Owner,
  type SealedValue,
} from '#platform';
import { secretKeysOf, StartupError } from '#platform/settings';
import { printAside, show, table, type Output } from '../terminal.js';
import { ownSealer, withDatabase, type Site } from './database.js';

const CHECKPOINT_KEYS = 'identity.checkpoint_keys';
/** Their rows have no use without the value. */
const DROPPED = ['identity.signing_keys', 'execution.site_tokens'];
const WORD_LENGTH = 8;

interface Described {
  /** Its code. Null for the installation's own. */
  tenant: string | null;
  kind: string;
  name: string | null;
}

/** A place is the kind of value, its tenant, and then what names it. */
async function describe({ sql }: Owner, { tenant, sealed, table: source }: SealedValue): Promise<Described> {
  const [kind = source, name = null] = headerOf(sealed)?.place.filter((part) => part !== tenant) ?? [];
  const [row] = await sql<{ code: string }>('SELECT code FROM identity.tenants WHERE tenant = $1', [tenant]);
  return { tenant: row?.code ?? tenant, kind, name };
}

const tableOf = (values: Described[]): string =>
  table(
    ['TENANT', 'KIND', 'NAME'],
    values.map(({ tenant, kind, name }) => [tenant, kind, name]),
  );

/** Earlier backups still need the keys that the file had. */
function replaceStoredKey(folder: DataDirectory, secret: string, previous?: string): void {
  const stored = DataDirectory.storedKeys(folder.path);
  if (stored.RUNLEDGER_SECRET_KEY) {
    const kept = `keys.env.until-${new Date().toISOString().replace(/\W/g, '')}`;
    folder.storeKeys(stored, kept);
    printAside(
      `The former key is in the data folder's ${kept}. Earlier backups need it: move it to where you keep keys.`,
    );
  }
  folder.storeKeys({ ...stored, RUNLEDGER_SECRET_KEY: secret, RUNLEDGER_PREVIOUS_SECRET_KEY: previous });
  printAside("The new key is in the data folder's keys.env. Keep a copy elsewhere.");
}

export function rotate(options: Output): Promise<number> {
  return withDatabase(async (site) => {
    const { env, folder, owner } = site;
    let sealer = await ownSealer(site);
    if (new Set(sealer.checks).size === 1) {
      if (!folder || env.RUNLEDGER_SECRET_KEY || env.RUNLEDGER_PREVIOUS_SECRET_KEY)
        throw new StartupError(
          'RUNLEDGER_PREVIOUS_SECRET_KEY: set it to the old key, and RUNLEDGER_SECRET_KEY to a new one',
        );
      // Both are stored first, so that a rotation which is cut off loses nothing.
      replaceStoredKey(folder, newKey(), folder.keys(env).secret);
      sealer = await ownSealer(site);
    }
    const { resealed, unopened } = await resealAll(owner.sql, sealer);
    const stored = folder && DataDirectory.storedKeys(folder.path);
    if (stored?.RUNLEDGER_PREVIOUS_SECRET_KEY)
      folder?.storeKeys({ ...stored, RUNLEDGER_PREVIOUS_SECRET_KEY: undefined });

    const damaged: Described[] = [];
    for (const value of unopened) damaged.push(await describe(owner, value));
    show(options, { resealed, unopened: damaged }, `Values encrypted with the new key: ${resealed}.`);
    if (damaged.length > 0) printAside(`These open with neither key, and are left as they are:\n${tableOf(damaged)}`);
    if (env.RUNLEDGER_PREVIOUS_SECRET_KEY)
      printAside('Now unset RUNLEDGER_PREVIOUS_SECRET_KEY. Keep it for earlier backups.');
    return damaged.length > 0 ? 1 : 0;
  });
}

/** A process that runs has the key, so it is not lost; and it would go on sealing with it. */
async function requireNoServer({ folder, owner }: Site): Promise<void> {
  if (folder) return;
  const others = await owner.sql(
    `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'runledger'`,
  );
  if (others.length > 0)
    throw new StartupError('A Runledger process is running, and still has the key. Rotate with that, or stop it first');
}

/** Sealed, so that whoever can write to the database cannot add a key of their own afterwards. */
async function lostSigningKeys({ sql }: Owner, sealer: Sealer, tenant: string): Promise<string> {
  const events = await sql<{ payload: string }>(
    'SELECT payload FROM platform.events WHERE tenant = $1 AND stream = $2 AND type = $3 ORDER BY seq',
    [tenant, SIGNING_KEYS_STREAM, SigningKeyCreated.type],
  );
  const ring: LostSigningKeys = { lost: events.map(({ payload }) => JSON.parse(payload) as SigningKey) };
  return sealer.seal(placeOfSigningKey(tenant), JSON.stringify(ring));
}

async function giveUp(owner: Owner, sealer: Sealer, value: SealedValue, { kind, name }: Described): Promise<void> {
  const { table: source, ctid, tenant } = value;
  if (DROPPED.includes(source)) await owner.sql(`DELETE FROM ${source} WHERE ctid = $1::tid`, [ctid]);
  else
    await replaceSealed(
      owner.sql,
      value,
      tenant && source === CHECKPOINT_KEYS ? await lostSigningKeys(owner, sealer, tenant) : '',
    );
  // The ledger of a tenant that is being deleted takes no more.
  if (!tenant || (await owner.sql('SELECT FROM identity.deletions WHERE id = $1', [tenant])).length > 0) return;
  await (await owner.stream(tenant, SECRET_KEY_STREAM)).append(SecretLost, {}, { kind, name });
}

/** With no `confirm` it only lists. The word comes from the lost key, so no script that ran once can reset again. */
export function reset(options: Output & { confirm?: string }): Promise<number> {
  return withDatabase(async (site) => {
    const { env, folder, owner } = site;
    const stored = folder ? DataDirectory.storedKeys(folder.path) : {};
    const given = env.RUNLEDGER_SECRET_KEY ?? stored.RUNLEDGER_SECRET_KEY;
    const secret = given ?? newKey();
    const sealer = new Sealer(secretKeysOf(env, { secret, previous: stored.RUNLEDGER_PREVIOUS_SECRET_KEY }));
    const [installation] = await owner.sql<{ checks: string | null }>(
      'SELECT key_check AS checks FROM platform.installation',
    );
    const missing = installation?.checks?.split(' ').find((check) => !sealer.checks.includes(check));
    if (!missing)
      throw new StartupError('RUNLEDGER_SECRET_KEY: this key opens the installation, so there is nothing to reset');
    if (stored.RUNLEDGER_SECRET_KEY && new Sealer([stored.RUNLEDGER_SECRET_KEY]).checks.includes(missing))
      throw new StartupError("RUNLEDGER_SECRET_KEY: the key is not lost: it is in the data folder's keys.env");
    await requireNoServer(site);

    const word = `lose-${missing.slice(0, WORD_LENGTH)}`;
    const confirmed = options.confirm === word;
    if (confirmed && folder) {
      // The operator key may have been lost with the file.
      const operator = stored.RUNLEDGER_OPERATOR_KEY ?? (env.RUNLEDGER_OPERATOR_KEY ? undefined : newKey());
      if (operator !== stored.RUNLEDGER_OPERATOR_KEY) folder.storeKeys({ ...stored, RUNLEDGER_OPERATOR_KEY: operator });
      if (!given) replaceStoredKey(folder, secret, stored.RUNLEDGER_PREVIOUS_SECRET_KEY);
    }
    const lost: Described[] = [];
    await owner.transaction(async () => {
      for await (const value of sealedValues(owner.sql)) {
        const kept = await sealer.handTo(sealer, value.sealed);
        if (kept === undefined) {
          const described = await describe(owner, value);
          lost.push(described);
          if (confirmed) await giveUp(owner, sealer, value, described);
        } else if (confirmed) {
          await replaceSealed(owner.sql, value, kept);
        }
      }
      if (confirmed) await keepOnlyKey(owner.sql, sealer);
    });
    show(options, { reset: confirmed, confirm: word, lost }, tableOf(lost));
    printAside(
      confirmed
        ? "These are gone. Signing keys are made anew; each tenant's admin enters the rest again, and finds them in the audit log."
        : `Nothing was changed. If the key cannot be found, give these up for good: runledger secret-key reset --confirm ${word}`,
    );
    return confirmed ? 0 : 2;
  });
}
