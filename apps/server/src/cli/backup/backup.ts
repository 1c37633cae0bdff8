import { backUp, DataDirectory, startEmbeddedDatabase, type Backup } from '#platform';
import { parseEnvironment, readVariables, type Environment } from '#platform/settings';
import { ownerOf } from '../../start-server.js';
import { print, printAside, printJson } from '../terminal.js';

type Summary = Pick<Backup, 'takenAt' | 'sha256'> & { file: string; rows: number };

export function summaryOf(file: string, { takenAt, rows, sha256 }: Backup): Summary {
  return { file, takenAt, rows: Object.values(rows).reduce((sum, count) => sum + count, 0), sha256 };
}

async function backUpEmbedded(env: Environment, file: string): Promise<Backup> {
  DataDirectory.requireDatabase(env.RUNLEDGER_DATA_DIR);
  const folder = DataDirectory.open(env.RUNLEDGER_DATA_DIR, '; stop it for the time of the backup');
  try {
    const embedded = await startEmbeddedDatabase(folder.databasePath);
    return await backUp(ownerOf(env, embedded.url), file).finally(() => embedded.stop());
  } finally {
    folder.close();
  }
}

export async function backup(file: string, { json }: { json?: boolean }): Promise<number> {
  const env = parseEnvironment(readVariables());
  const written = await (env.DATABASE_URL ? backUp(ownerOf(env, env.DATABASE_URL), file) : backUpEmbedded(env, file));
  const summary = summaryOf(file, written);
  if (json) printJson(summary);
  else print(`Wrote ${summary.rows} rows to ${file}, as they were at ${summary.takenAt}.`);
  const key = env.RUNLEDGER_SECRET_KEY ? 'RUNLEDGER_SECRET_KEY' : "the data folder's keys.env";
  printAside(`The file holds every tenant's content, and no key. A restore needs ${key} too: keep that elsewhere.`);
  return 0;
}
