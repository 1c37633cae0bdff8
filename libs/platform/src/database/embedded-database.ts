import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { messageOf } from '#kernel';
import { StartupError } from '../settings/settings.js';

export interface EmbeddedDatabase {
  url: string;
  stop(): Promise<void>;
}

/** Runs PGlite in a thread of its own, behind a socket, so that the same driver and SQL serve both databases. */
export async function startEmbeddedDatabase(folder: string): Promise<EmbeddedDatabase> {
  // The socket has no password, so it lies in a folder of mode 0700. A data folder's path may be too long for it.
  const sockets = await mkdtemp(join(tmpdir(), 'runledger-'));
  const workerData = { folder, socket: join(sockets, '.s.PGSQL.5432') };
  const worker = new Worker(new URL('./embedded-worker.js', import.meta.url), { workerData, execArgv: [] });
  try {
    await once(worker, 'message');
  } catch (error) {
    await rm(sockets, { recursive: true });
    throw new StartupError(`RUNLEDGER_DATA_DIR: the database in ${folder} does not open: ${messageOf(error)}`);
  }
  return {
    url: `postgres://postgres@localhost:5432/postgres?sslmode=disable&host=${encodeURIComponent(sockets)}`,
    async stop() {
      worker.postMessage('stop');
      await once(worker, 'message');
      await worker.terminate();
      await rm(sockets, { recursive: true, force: true });
    },
  };
}
