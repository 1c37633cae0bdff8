import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { MIGRATIONS } from '#migrations';
import {
  checkBackup,
  Database,
  DataDirectory,
  Installation,
  Log,
  PAUSED,
  requireSecretKey,
  restore,
  RESTORE_WARNINGS,
  startEmbeddedDatabase,
  type Backup,
} from '#platform';
import { parseEnvironment, readVariables, StartupError, type Environment } from '#platform/settings';
import { migrationPlan, withIdleContexts } from '../../start-server.js';
import { printAside, printJson, show } from '../terminal.js';
import { summaryOf } from './backup.js';

async function load(env: Environment, url: string, file: string, backup: Backup): Promise<void> {
  const db = await Database.open(url, !env.DATABASE_URL, [], new Log(env.RUNLEDGER_LOG_LEVEL));
  const plan = await migrationPlan(env, url, db).finally(() => db.close());
  await restore(plan, file, backup);
}

/** Made aside and then moved, so that a restore which fails or is killed leaves no database. */
async function restoreEmbedded(env: Environment, file: string, backup: Backup): Promise<void> {
  const folder = DataDirectory.open(env.RUNLEDGER_DATA_DIR);
  const unfinished = `${folder.databasePath}.restoring`;
  const clear = (): Promise<void> => rm(unfinished, { recursive: true, force: true });
  try {
    if (existsSync(folder.databasePath)) {
      throw new StartupError(
        `RUNLEDGER_DATA_DIR: ${folder.path} holds a database already, and none is overwritten; restore into a new folder`,
      );
    }
    const stored = DataDirectory.storedKeys(folder.path);
    requireSecretKey(
      backup,
      env.RUNLEDGER_SECRET_KEY ?? stored.RUNLEDGER_SECRET_KEY,
      env.RUNLEDGER_PREVIOUS_SECRET_KEY ?? stored.RUNLEDGER_PREVIOUS_SECRET_KEY,
    );
    await clear();
    const embedded = await startEmbeddedDatabase(unfinished);
    await load(env, embedded.url, file, backup).finally(() => embedded.stop());
    // The last moment at which an operator key that is not known can be generated.
    folder.keys(env);
    await rename(unfinished, folder.databasePath);
  } finally {
    await clear();
    folder.close();
  }
}

function warn(): void {
  printAside(`${PAUSED}.`);
  for (const warning of RESTORE_WARNINGS) printAside(`- ${warning}`);
  printAside('Start the server, and when you are ready: runledger resume');
}

export async function restoreFile(file: string, { json, check }: { json?: boolean; check?: boolean }): Promise<number> {
  const env = check ? undefined : parseEnvironment(readVariables());
  const backup = await checkBackup(file, MIGRATIONS);
  const summary = summaryOf(file, backup);
  const content = `${summary.rows} rows, as they were at ${summary.takenAt}`;
  if (!env) {
    show({ json }, summary, `${file} is whole: ${content}.`);
    return 0;
  }

  if (env.DATABASE_URL) {
    requireSecretKey(backup, env.RUNLEDGER_SECRET_KEY, env.RUNLEDGER_PREVIOUS_SECRET_KEY);
    await load(env, env.DATABASE_URL, file, backup);
  } else {
    await restoreEmbedded(env, file, backup);
  }
  show({ json }, { ...summary, paused: true, warnings: RESTORE_WARNINGS }, `Restored ${content}.`);
  warn();
  return 0;
}

export async function markRestored({ json }: { json?: boolean }): Promise<number> {
  const env = parseEnvironment(readVariables());
  if (!env.DATABASE_URL) DataDirectory.requireDatabase(env.RUNLEDGER_DATA_DIR);
  const installation = await withIdleContexts(env, (app) => app.get(Installation).markRestored());
  if (json) printJson(installation);
  warn();
  return 0;
}
