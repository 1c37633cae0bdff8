import { Database, Log, Owner, Sealer, type DataDirectory } from '#platform';
import { parseEnvironment, readVariables, secretKeysOf, type Environment } from '#platform/settings';
import { migrationPlan } from '../../start-server.js';
import { withStoppedDatabase } from '../stopped-database.js';

export interface Site {
  env: Environment;
  owner: Owner;
  /** Of the embedded database. */
  folder: DataDirectory | undefined;
}

async function lend<T>(
  env: Environment,
  url: string,
  folder: Site['folder'],
  work: (site: Site) => Promise<T>,
): Promise<T> {
  const log = new Log(env.RUNLEDGER_LOG_LEVEL);
  const db = await Database.open(url, folder !== undefined, [], log);
  return Owner.lend(await migrationPlan(env, url, db), db, log, (owner) => work({ env, owner, folder }));
}

/** Migrates the database that `serve` would use, and lends it out. No context starts, so this needs no secret key. */
export async function withDatabase<T>(work: (site: Site) => Promise<T>): Promise<T> {
  const env = parseEnvironment(readVariables());
  if (env.DATABASE_URL) return lend(env, env.DATABASE_URL, undefined, work);
  return withStoppedDatabase(env.RUNLEDGER_DATA_DIR, 'stop it for the time of this command', (url, folder) =>
    lend(env, url, folder, work),
  );
}

/** With the installation's keys, or not at all. */
export async function ownSealer({ env, owner, folder }: Site): Promise<Sealer> {
  const sealer = new Sealer(secretKeysOf(env, folder?.keys(env) ?? { secret: env.RUNLEDGER_SECRET_KEY ?? '' }));
  await sealer.admit(owner);
  return sealer;
}
