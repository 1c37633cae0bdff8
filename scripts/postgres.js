// A throwaway PostgreSQL on loopback, for tests and benchmarks. fsync stays on.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Debian keeps the server's programs off the PATH. POSTGRES_BIN names the folder of another build. */
function program(name) {
  if (process.env.POSTGRES_BIN) return join(process.env.POSTGRES_BIN, name);
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return versions.map((version) => join(DEBIAN, version, 'bin', name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
function account() {
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'runledger-postgres-'));
  const owner = account();
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  const run = (name, ...args) => execFileSync(program(name), ['-D', 'data', ...args], { ...owner, cwd: folder });
  const port = await freePort();
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300`;

  const running = () => existsSync(join(folder, 'data', 'postmaster.pid'));
  const start = () => void run('pg_ctl', '-w', '-l', 'log', '-o', options, 'start');
  const stop = (mode = 'fast') => void run('pg_ctl', '-w', '-m', mode, 'stop');
  run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale');
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop,
    remove() {
      if (running()) stop('immediate');
      rmSync(folder, { recursive: true });
    },
  };
}
