import { backUp, type Backup } from '#platform';
import { parseEnvironment, readVariables } from '#platform/settings';
import { ownerOf } from '../../start-server.js';
import { withStoppedDatabase } from '../stopped-database.js';
import { printAside, show } from '../terminal.js';

type Summary = Pick<Backup, 'takenAt' | 'sha256'> & { file: string; rows: number };

export function summaryOf(file: string, { takenAt, rows, sha256 }: Backup): Summary {
  return { file, takenAt, rows: Object.values(rows).reduce((sum, count) => sum + count, 0), sha256 };
}

export async function backup(file: string, { json }: { json?: boolean }): Promise<number> {
  const env = parseEnvironment(readVariables());
  const from = (url: string): Promise<Backup> => backUp(ownerOf(env, url), file);
  const written = await (env.DATABASE_URL
    ? from(env.DATABASE_URL)
    : withStoppedDatabase(env.RUNLEDGER_DATA_DIR, 'stop it for the time of the backup', from));
  const summary = summaryOf(file, written);
  show({ json }, summary, `Wrote ${summary.rows} rows to ${file}, as they were at ${summary.takenAt}.`);
  const key = env.RUNLEDGER_SECRET_KEY ? 'RUNLEDGER_SECRET_KEY' : "the data folder's keys.env";
  printAside(`The file holds every tenant's content, and no key. A restore needs ${key} too: keep that elsewhere.`);
  return 0;
}
