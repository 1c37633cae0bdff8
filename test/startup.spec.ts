import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from './support/client.js';
import { Command, runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { Server } from './support/server.js';
import { StandIn } from './support/stand-in.js';
import { KEYS, newStore, scratchFolder } from './support/store.js';

const refusal = async (env: Record<string, string>, cwd?: string) => {
  const { code, stderr } = await runCommand(['serve'], { PORT: '0', ...env }, cwd);
  expect(code).toBe(2);
  return stderr;
};

it('names every bad setting at once, and quotes no key', async () => {
  const stderr = await refusal({
    PORT: 'eighty',
    DATABASE_URL: 'mysql://user:hunter2@db',
    RUNLEDGER_OPERATOR_KEY: 'hunter2',
    RUNLEDGER_ROLES: 'api,boss',
    RUNLEDGER_ALLOWED_HOSTS: 'http://crm',
    OPENAI_BASE_URL: 'http://127.0.0.1:1/v1',
  });
  expect(stderr.match(/^\w+/gm)?.sort()).toEqual([
    'DATABASE_URL',
    'OPENAI_MODEL',
    'PORT',
    'RUNLEDGER_ALLOWED_HOSTS',
    'RUNLEDGER_OPERATOR_KEY',
    'RUNLEDGER_ROLES',
    'RUNLEDGER_SECRET_KEY',
  ]);
  expect(stderr).not.toContain('hunter2');
});

it('passes over a folder that is named .env', async () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, '.env'));
  expect(await refusal({ PORT: 'never' }, cwd)).toBe('PORT: must be a number\n');
});

it('reads a .env file as Windows saves it, below the environment', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, '.env'), '\ufeffRUNLEDGER_LEASE_SECONDS=soon\r\n\r\n# a note\r\nPORT="never"\r\nHOST=\r\n');
  expect(await refusal({}, cwd)).toBe('RUNLEDGER_LEASE_SECONDS: must be a number\n');
});

it('names a port that is taken', async () => {
  const { port } = new URL((await StandIn.start()).url);
  expect(await refusal({ ...KEYS, PORT: port })).toMatch(/^HOST, PORT: cannot listen/);
});

it('stops by name at a wrong secret key, and at a schema that is too new', async () => {
  const store = await newStore();
  await (await Server.start({}, store)).stop();
  expect(await refusal({ ...store.env, RUNLEDGER_SECRET_KEY: 'x'.repeat(32) })).toMatch(/^RUNLEDGER_SECRET_KEY: /m);
  await store.sql(`INSERT INTO platform.migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')`);
  expect(await refusal(store.env)).toContain('too new');
});

it('makes an embedded database and its keys, keeps other processes out, and never makes a key anew', async () => {
  const cwd = scratchFolder();
  const folder = join(cwd, '.runledger');
  const first = new Command(['serve', '--json'], { PORT: '0' }, cwd);
  const server = await eventually(() => JSON.parse(first.stdout), 100);
  const keys = readFileSync(join(folder, 'keys.env'), 'utf8');
  expect(statSync(join(folder, 'keys.env')).mode & 0o777).toBe(0o600);
  const operator = new Client(server, /OPERATOR_KEY=(.*)/.exec(keys)![1]);
  expect(await operator.get('/v1/tenants')).toEqual({ items: [], next: null });
  expect([await operator.get('/healthz'), await operator.get('/readyz')]).toEqual([
    { status: 'alive' },
    { status: 'ready' },
  ]);

  const second = await refusal({ PORT: new URL(server.url).port }, cwd);
  expect(second).toMatch(/^RUNLEDGER_DATA_DIR: the data folder .*\.runledger is in use by another Runledger process/);

  await first.stop('SIGKILL');
  rmSync(join(folder, 'keys.env'));
  expect(await refusal({}, cwd)).toMatch(/^RUNLEDGER_SECRET_KEY: .* holds data/);
  expect(statSync(join(folder, 'keys.env'), { throwIfNoEntry: false })).toBeUndefined();
});
