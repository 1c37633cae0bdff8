// The body of the thread that runs PGlite.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

const { folder, socket } = workerData as { folder: string; socket: string };

if (!existsSync(folder)) {
  // Made aside and then moved, so that a first start that is killed leaves no half database behind.
  const unfinished = `${folder}.new`;
  rmSync(unfinished, { recursive: true, force: true });
  await (await PGlite.create(unfinished)).close();
  renameSync(unfinished, folder);
}

const db = await PGlite.create(folder, { extensions: { vector } });
// The pool holds one connection, and the migrations another. Each keeps its place a moment after its client has closed it.
const server = new PGLiteSocketServer({ db, path: socket, maxConnections: 4 });
await server.start();

parentPort?.once('message', () => {
  void server
    .stop()
    .then(() => db.close())
    .then(() => parentPort?.postMessage('closed'));
});
parentPort?.postMessage('ready');
