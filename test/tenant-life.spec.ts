import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { embedderSettings, embeds } from './support/embedder.js';
import { eventually } from './support/eventually.js';
import { defineAgent, endOf, httpNode, replayOf, runToEnd, startRun, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';
import { embeddedStore, KEYS, onPostgres, OPERATOR_KEY, scratchFolder } from './support/store.js';

const SECRET = 'the-value-of-a-secret';
const PASSPHRASE = { RUNLEDGER_EXPORT_PASSPHRASE: 'a passphrase for the move' };
const [FIRST, SECOND, THIRD] = ['1', '2', '3'].map((digit) => ({ RUNLEDGER_SECRET_KEY: digit.repeat(32) }));
const folder = scratchFolder();
const [file, kept] = [join(folder, 'acme.tenant'), join(folder, 'kept.json')];

let outside: StandIn;
let [source, target]: Server[] = [];
let admin: Client;
let neighbour: Admin;
let [tenant, done, calling, keyOfCall]: any[] = [];

const cli = (server: Server, key: string | undefined, ...args: string[]) =>
  runCommand(args, { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: key ?? '' });
async function json(server: Server, key: string | undefined, ...args: string[]) {
  const { code, stdout, stderr } = await cli(server, key, ...args, '--json');
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}
const atTarget = (env: object, ...args: string[]) => runCommand(args, { ...target.store.env, ...PASSPHRASE, ...env });
const load = (path: string, env = {}) => atTarget({ ...FIRST, ...env }, 'tenants', 'import', path, '--code', 'moved');
const refused = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) });
const logOf = async (user: Client, type: string) => (await user.get(`/v1/audit-log?type=${type}`)).items;
const document = (text: string) => ({ title: text, text, readers: 'everyone' });

async function sentSecret() {
  await runToEnd(admin, 'caller');
  return outside.requests.pop()?.headers.authorization;
}

/** The file with its lines changed, and a checksum that fits them. */
function forged(name: string, change: (lines: string[]) => string[]) {
  const lines = change(gunzipSync(readFileSync(file)).toString().split('\n').slice(0, -2));
  const rows = {};
  let table = '';
  for (const line of lines.slice(1)) {
    if (line.startsWith('[')) rows[table] = (rows[table] ?? 0) + 1;
    else table = JSON.parse(line).table;
  }
  const text = `${lines.join('\n')}\n`;
  const sha256 = createHash('sha256').update(text).digest('hex');
  writeFileSync(join(folder, name), gzipSync(`${text}${JSON.stringify({ rows, sha256 })}\n`));
  return join(folder, name);
}

// The source is always embedded, and it alone has pgvector turned on.
beforeAll(async () => {
  const embedder = await StandIn.start();
  embedder.will(embeds);
  outside = await StandIn.start();
  const settings = { RUNLEDGER_ALLOWED_HOSTS: outside.host };
  [source, target] = await Promise.all([
    Server.start({ ...settings, ...embedderSettings(embedder) }, onPostgres ? embeddedStore() : undefined),
    Server.start({ ...settings, ...FIRST }),
  ]);
  tenant = await json(source, OPERATOR_KEY, 'tenants', 'create', 'acme');
  admin = new Client(source, tenant.adminKey);
  await (await source.newTenant()).put('/v1/documents/theirs', document('Of a stranger'));
  await admin.put('/v1/secrets/crm', { value: SECRET, origin: outside.url });
  await admin.put('/v1/documents/leave', document('Thirty days of vacation'));
  await defineAgent(admin, 'echo', [templateNode('{{request}}')]);
  await defineAgent(admin, 'caller', [httpNode(outside.url, { credential: 'crm' })]);
  done = await runToEnd(admin, 'echo', 'NUL \0 and 🧾');
  await eventually(() => embedder.requests.length > 0);
  await target.operator.post('/v1/tenants', { code: 'acme', name: 'Another' });
  neighbour = await target.newTenant();
  await neighbour.put('/v1/secrets/theirs', { value: 'v', origin: outside.url });
});

it('changes only what a command is given of quotas, users and keys', async () => {
  await source.operator.put('/v1/tenants/acme/quotas', { tokens: 5, concurrentRuns: 9 });
  await admin.put('/v1/users/ann', { name: 'Ann', roles: ['hr'], email: 'ann@example.com' });
  const narrow = ['--expires-at', '2999-01-31', '--permissions', 'users:read'];
  const [quotas, ann, key, tenants] = await Promise.all([
    json(source, OPERATOR_KEY, 'tenants', 'quotas', 'acme', '--tokens', 'none', '--token-period', 'day'),
    json(source, admin.key, 'users', 'put', 'ann', '--roles', 'builder, hr'),
    json(source, admin.key, 'keys', 'issue', 'admin', ...narrow),
    cli(source, OPERATOR_KEY, 'tenants', 'list'),
  ]);
  expect(quotas).toMatchObject({ tokens: null, tokenPeriod: 'day', concurrentRuns: 9 });
  expect(ann).toMatchObject({ name: 'Ann', roles: ['builder', 'hr'], email: 'ann@example.com' });
  expect(key).toMatchObject({ expiresAt: '2999-01-31T00:00:00.000Z', permissions: ['users:read'] });
  expect(tenants.stdout).toMatch(/^acme +active /m);
});

it("recovers an admin who is disabled and has lost the role, in the tenant's audit log", async () => {
  await admin.post('/v1/users/ann/disable');
  expect((await admin.send('POST', '/v1/tenants/acme/recover', {})).status).toBe(403);
  const { adminKey, keyId } = await json(
    source,
    OPERATOR_KEY,
    'tenants',
    'recover',
    'acme',
    '--user',
    'ann',
    '--reason',
    'Lost',
  );
  const ann = new Client(source, adminKey);
  expect(await ann.get('/v1/me')).toMatchObject({ name: 'Ann', roles: ['builder', 'hr', 'admin'] });
  expect(await logOf(ann, 'AdminRecovered')).toMatchObject([
    { actor: 'operator', code: 'ann', details: { key: keyId, reason: 'Lost' } },
  ]);
});

it('exports one tenant, with no secret in the clear', async () => {
  outside.will(neverAnswers);
  calling = await startRun(admin, 'caller');
  await eventually(() => outside.requests.length === 1);
  keyOfCall = outside.requests[0].headers['idempotency-key'];
  expect(await cli(source, admin.key, 'checkpoint', kept)).toMatchObject({ code: 0 });
  await source.stop('SIGKILL');
  outside.will(answers('ok'));
  // As if its message had been on its way through Kafka.
  await source.store.sql(`DELETE FROM platform.inbox WHERE consumer = 'agents.usage'; DELETE FROM agents.usage`);

  const args = ['tenants', 'export', 'acme', file];
  expect(await runCommand(args, { ...source.store.env, ...PASSPHRASE })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('is not suspended'),
  });
  const text = gunzipSync(readFileSync(file)).toString();
  expect(['Thirty days', 'Of a stranger', SECRET, 'PRIVATE KEY'].filter((part) => text.includes(part))).toEqual([
    'Thirty days',
  ]);
});

it('refuses a later release, a wrong passphrase, and a row that is not its own', async () => {
  const more =
    (table: string, ...row: string[]) =>
    (lines: string[]) => [...lines, JSON.stringify({ table }), JSON.stringify(row)];
  const foreign = forged('foreign', more('platform.storage', neighbour.tenant, '1'));
  const wide = forged('wide', more('identity.signing_keys', tenant.id, 'x'));
  const later = forged('later', (lines) => lines.with(0, lines[0].replace('"migrations":[', '$&"Future",')));
  expect(await Promise.all([load(later), load(file, { RUNLEDGER_EXPORT_PASSPHRASE: 'x'.repeat(16) })])).toMatchObject([
    refused('a later release'),
    refused('not the passphrase'),
  ]);
  // PostgreSQL serves on meanwhile.
  if (!onPostgres) await target.stop();
  expect(await load(foreign)).toMatchObject(refused("not its tenant's"));
  expect(await load(wide)).toMatchObject(refused('no table of a tenant'));
});

it('imports it suspended, under another code', async () => {
  expect(await load(file)).toMatchObject({ code: 0 });
  if (!onPostgres) await target.start();
  admin = new Client(target, admin.key);
  expect((await admin.send('GET', '/v1/me')).body.code).toBe('suspended');
  expect(outside.requests).toEqual([]);
});

it('lets its runs go on, replay and verify under the same signer, and pass the audit', async () => {
  await target.operator.post('/v1/tenants/moved/resume');
  expect((await admin.get('/v1/agents/echo/usage')).runs.completed).toBe(1);
  expect((await endOf(admin, calling)).status).toBe('completed');
  expect(outside.requests).toMatchObject([
    { headers: { authorization: `Bearer ${SECRET}`, 'idempotency-key': keyOfCall } },
  ]);
  for (const run of [done, calling]) expect((await replayOf(admin, run)).outcome).toBe('verified');

  writeFileSync(join(folder, 'run.json'), (await admin.send('GET', `/v1/runs/${done.id}/export`)).text);
  expect(
    await Promise.all([
      json(target, admin.key, 'verify', join(folder, 'run.json'), '--key', kept),
      json(target, admin.key, 'audit', '--checkpoint', kept),
    ]),
  ).toMatchObject([{ outcome: 'verified', signerChecked: true }, { passed: true }]);
  expect((await admin.get('/v1/audit-log?kind=moves')).items).toMatchObject([
    { type: 'TenantImported', actor: 'operator' },
    { type: 'TenantExported', actor: 'operator' },
  ]);

  // The second would be given the id that the imported document has in the index.
  for (const code of ['a', 'b']) await admin.put(`/v1/documents/${code}`, document('More vacation'));
  expect(JSON.stringify(await admin.post('/v1/search', { query: 'thirty' }))).toContain('Thirty days');
});

it('rotates the secret key, and starts only with the keys that are in use', async () => {
  const both = { ...SECOND, RUNLEDGER_PREVIOUS_SECRET_KEY: FIRST.RUNLEDGER_SECRET_KEY };
  await target.stop();
  await target.start(both);
  await neighbour.put('/v1/secrets/newer', { value: 'v', origin: outside.url });
  expect(await sentSecret()).toBe(`Bearer ${SECRET}`);
  if (!onPostgres) await target.stop();
  expect(await atTarget({ ...FIRST, PORT: '0' }, 'serve')).toMatchObject(refused('RUNLEDGER_PREVIOUS_SECRET_KEY'));
  expect(JSON.parse((await atTarget(both, 'secret-key', 'rotate', '--json')).stdout)).toEqual({
    resealed: expect.any(Number),
    unopened: [],
  });
  await target.stop();
  await target.start(SECOND);
  expect(await sentSecret()).toBe(`Bearer ${SECRET}`);
  expect((await admin.post('/v1/checkpoints')).key).toBe(JSON.parse(readFileSync(kept, 'utf8')).key);
});

it("rotates a data folder's own key, and keeps the former for earlier backups", async () => {
  const { RUNLEDGER_DATA_DIR } = source.store.env;
  const read = (name: string) => readFileSync(join(RUNLEDGER_DATA_DIR, name), 'utf8');
  const former = Object.entries(KEYS)
    .map((pair) => `${pair.join('=')}\n`)
    .join('');
  writeFileSync(join(RUNLEDGER_DATA_DIR, 'keys.env'), former);
  const { stdout } = await runCommand(['secret-key', 'rotate', '--json'], { RUNLEDGER_DATA_DIR });
  expect(JSON.parse(stdout)).toEqual({ resealed: expect.any(Number), unopened: [] });
  expect(
    readdirSync(RUNLEDGER_DATA_DIR)
      .filter((name) => name.startsWith('keys.env.until'))
      .map(read),
  ).toEqual([former]);
  expect(read('keys.env')).toMatch(
    new RegExp(`^RUNLEDGER_OPERATOR_KEY=${OPERATOR_KEY}\nRUNLEDGER_SECRET_KEY=[\\w-]{43}\n$`),
  );
});

it('resets a lost key only when told to, lists what is lost, and signs on', async () => {
  const reset = (env: object, ...args: string[]) => atTarget(env, 'secret-key', 'reset', '--json', ...args);
  if (onPostgres) expect(await reset(THIRD)).toMatchObject(refused('is running'));
  await target.stop();
  const asked = await reset(THIRD, '--confirm', 'yes');
  expect(asked).toMatchObject(refused('Nothing was changed'));
  const { confirm, lost } = JSON.parse(asked.stdout);
  expect(lost).toContainEqual({ tenant: 'moved', kind: 'secret', name: 'crm' });
  expect(await reset(SECOND, '--confirm', confirm)).toMatchObject(refused('nothing to reset'));
  expect(JSON.parse((await reset(THIRD, '--confirm', confirm)).stdout)).toEqual({ reset: true, confirm, lost });

  await target.start(THIRD);
  expect((await logOf(admin, 'SecretLost')).map(({ details }) => details)).toContainEqual({
    kind: 'secret',
    name: 'crm',
  });
  expect((await replayOf(admin, done)).outcome).toBe('verified');
  expect((await runToEnd(admin, 'caller')).error.code).toBe('unknown-secret');
  await admin.put('/v1/secrets/crm', { value: 'again', origin: outside.url });
  expect(await sentSecret()).toBe('Bearer again');

  const { key } = await admin.post('/v1/signing-keys/rotate');
  writeFileSync(join(folder, 'new.json'), (await admin.send('GET', `/v1/runs/${done.id}/export`)).text);
  const [verdict, audit] = await Promise.all([
    json(target, admin.key, 'verify', join(folder, 'new.json'), '--key', key),
    cli(target, admin.key, 'audit', '--checkpoint', kept, '--json'),
  ]);
  expect(verdict.outcome).toBe('verified');
  // The log still extends the kept checkpoint, but a lost key has vouched for no successor.
  expect(JSON.parse(audit.stdout).findings).toMatchObject([{ code: 'wrong-signer' }]);
});

it('deletes only a suspended tenant with no hold, once confirmed', async () => {
  const refusal = async (query = '?confirm=moved') =>
    (await target.operator.send('DELETE', `/v1/tenants/moved${query}`)).body;
  const hold = await admin.post('/v1/holds', { reason: 'A lawsuit' });
  expect(await refusal()).toMatchObject({ status: 409, detail: expect.stringContaining('suspend it first') });
  await target.operator.post('/v1/tenants/moved/suspend');
  expect(await refusal()).toMatchObject({ status: 409, detail: expect.stringContaining('legal hold') });
  await target.operator.post('/v1/tenants/moved/resume');
  await admin.post(`/v1/holds/${hold.id}/release`, { reason: 'Settled' });
  await target.operator.post('/v1/tenants/moved/suspend');
  expect(await refusal('?confirm=acme')).toMatchObject({ status: 422 });
  expect(await cli(target, OPERATOR_KEY, 'tenants', 'delete', 'moved')).toMatchObject(refused('--confirm moved'));
  expect(await target.operator.get('/v1/tenants/moved')).toMatchObject({ suspended: true, deleting: false });
});

it('finishes a deletion after a crash, turns away late writes, leaves no row and frees the code', async () => {
  const { id } = tenant;
  const message = (of: string, data = '') => `{"header":{"stream":"s","tenant":"${of}","type":"T"},"hash":"0"${data}}`;
  const naming = (who: string) => `SELECT schemaname || '.' || tablename AS name FROM pg_tables
    WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND query_to_xml(format(
      'SELECT 1 AS found FROM %I.%I t WHERE strpos(t::text, %L) > 0 LIMIT 1', schemaname, tablename, '${who}'
    ), false, true, '')::text <> '' ORDER BY 1`;
  await target.stop('SIGKILL');
  const [before, theirs] = await target.store.sql(
    naming(id),
    naming(neighbour.tenant),
    `SELECT identity.order_deletion('${id}'); SELECT identity.delete_some('${id}')`,
  );
  expect(before.length).toBeGreaterThan(20);
  await target.start(THIRD);
  await eventually(async () => (await target.operator.send('GET', '/v1/tenants/moved')).status === 404);
  expect((await admin.send('GET', '/v1/me')).status).toBe(401);

  const again = await target.operator.post('/v1/tenants', { code: 'moved', name: 'New' });
  await target.operator.post('/v1/tenants/moved/suspend');
  await json(target, OPERATOR_KEY, 'tenants', 'delete', 'moved', '--confirm', 'moved');
  await eventually(async () => (await target.operator.send('GET', '/v1/tenants/moved')).status === 404);
  await target.stop();

  const stranger = message(neighbour.tenant, `,"data":${message(id)}`);
  const [write, position, ...after] = await target.store.sql(
    `INSERT INTO platform.streams (tenant, stream) VALUES ('${id}', 'late')`,
    `INSERT INTO platform.inbox (tenant, consumer, stream, seq) VALUES ('${id}', 'c', 'late', 7) RETURNING before >= seq AS seen`,
    naming(id),
    naming(again.id),
    naming(neighbour.tenant),
    `SELECT platform.enqueue('${message(neighbour.tenant)}'), platform.enqueue('${message(id)}'), platform.enqueue('${message(id)}\n${stranger}');
     UPDATE identity.deletions SET id = '${id}' WHERE digest = sha256(uuid_send('${id}')); SELECT identity.delete_some('${id}');
     SELECT lines FROM platform.outbox ORDER BY id`,
  );
  expect([write, position]).toEqual(['The tenant is deleted', [{ seen: true }]]);
  expect(after).toEqual([
    [],
    [],
    expect.arrayContaining(theirs as any[]),
    [{ lines: message(neighbour.tenant) }, { lines: stranger }],
  ]);
});
