import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { runAsDocumented, TABLE_DIGESTS } from './support/backups.js';
import { cleanUpLater } from './support/cleanup.js';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { embedderSettings, embeds } from './support/embedder.js';
import { eventually } from './support/eventually.js';
import { defineAgent, endOf, eventsOf, httpNode, replayOf, runToEnd, startRun, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';
import { embeddedStore, KEYS, newStore, onPostgres, postgresSql, scratchFolder, type Store } from './support/store.js';

const AWKWARD = 'NUL \0, a "quote", \\u0000, \r\n, \u2028 and 🧾';
const withPostgres = onPostgres ? it : it.skip;
const folder = scratchFolder();
const file = join(folder, 'first.backup');
const emptyStore = () => (onPostgres ? newStore() : embeddedStore());
const task = (settings = {}) => ({ id: 'approve', type: 'task', assignees: { initiator: true }, ...settings });
const hashesOf = async (user: Client, run) => (await eventsOf(user, run)).map(({ hash }) => hash);

let outside: StandIn;
let [source, target]: Store[] = [];
let [sourceAdmin, admin]: Client[] = [];
let server: Server;
let settings: Record<string, string>;
let [done, waiting, calling, parent, timed]: any[] = [];
let hashes: string[][];
let [digests, whileServing, keyOfCall]: any[] = [];

// The source is always embedded. With TEST_DATABASE_URL it moves to PostgreSQL.
beforeAll(async () => {
  const embedder = await StandIn.start();
  embedder.will(embeds);
  outside = await StandIn.start();
  settings = { RUNLEDGER_ALLOWED_HOSTS: outside.host, RUNLEDGER_LEASE_SECONDS: '2' };
  source = onPostgres ? embeddedStore() : await newStore();
  const old = await Server.start({ ...settings, ...embedderSettings(embedder) }, source);
  const owner: Admin = (sourceAdmin = await old.newTenant());
  await old.newTenant();
  await owner.put('/v1/secrets/kept', { value: 'sealed', origin: outside.url });
  await owner.put('/v1/documents/leave', { title: 'Leave', text: 'Thirty days of vacation.', readers: 'everyone' });
  await defineAgent(owner, 'echo', [templateNode('{{request}}')]);
  await defineAgent(owner, 'approval', [task(), httpNode(`${outside.url}/approved`)]);
  await defineAgent(owner, 'caller', [httpNode(`${outside.url}/cut-off`)]);
  await defineAgent(owner, 'child', [task()]);
  await defineAgent(owner, 'parent', [
    { id: 'ask', type: 'agent', agent: 'child', inputVariables: [{ name: 'request' }] },
  ]);
  await defineAgent(owner, 'timed', [task({ timers: [{ after: '1 day', actions: [{ notify: 'Still open' }] }] })]);
  [done, waiting, parent, timed] = await Promise.all(
    ['echo', 'approval', 'parent', 'timed'].map((agent) => runToEnd(owner, agent, AWKWARD)),
  );
  outside.will(neverAnswers);
  calling = await startRun(owner, 'caller');
  await eventually(() => outside.requests.length === 1 && embedder.requests.length > 0);
  keyOfCall = outside.requests[0].headers['idempotency-key'];
  whileServing = await runCommand(['backup', file], source.env);
  hashes = await Promise.all([done, waiting, calling, timed].map((run) => hashesOf(owner, run)));
  await old.stop('SIGKILL');
  outside.will(answers('ok'));

  [, digests] = await source.sql(
    `UPDATE execution.signals SET due_at = now() WHERE key LIKE 'timer/%' AND run = '${timed.id}';
     -- As if its message had been on its way through Kafka.
     DELETE FROM platform.inbox WHERE consumer = 'agents.usage'; DELETE FROM agents.usage`,
    TABLE_DIGESTS,
  );
  expect(await runCommand(['backup', file], source.env)).toMatchObject({ code: 0 });
  target = await emptyStore();
});

it('writes one private file, but not beside a running server, over another file, or of no database', async () => {
  expect([readdirSync(folder), statSync(file).mode & 0o777]).toEqual([['first.backup'], 0o600]);
  expect(whileServing).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('stop it for the time of the backup'),
  });
  const [again, ofNothing] = await Promise.all([
    runCommand(['backup', file], source.env),
    runCommand(['backup', join(folder, 'none')], target.env),
  ]);
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining('exists already') });
  expect(ofNothing).toMatchObject({ code: 2, stderr: expect.stringMatching(/holds no (database|installation)/) });
});

it('refuses a damaged file, a later release and a wrong or missing secret key, by name', async () => {
  const packed = readFileSync(file);
  const changed = (from, to) => gzipSync(gunzipSync(packed).toString().replace(from, to));
  const refusals: [Buffer, string, Record<string, string>?][] = [
    [changed('Thirty days', 'Ninety days'), 'does not match its checksum'],
    [changed('"migrations":[', '"migrations":["Later1900000000000",'), 'later release of Runledger (migration Later19'],
    [packed, 'RUNLEDGER_SECRET_KEY: this is not the key', { ...target.env, RUNLEDGER_SECRET_KEY: 'x'.repeat(32) }],
    [packed, 'RUNLEDGER_SECRET_KEY: a backup holds no keys', { RUNLEDGER_DATA_DIR: scratchFolder() }],
  ];
  const tries = refusals.map(async ([bytes, cause, env = target.env]) => {
    const bad = join(scratchFolder(), 'bad');
    writeFileSync(bad, bytes);
    expect(await runCommand(['restore', bad], env)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
  await Promise.all(tries);
});

it('restores every row of every table, warns, and overwrites no installation', async () => {
  if (onPostgres) {
    const name = new URL(target.env.DATABASE_URL).pathname.slice(1);
    await target.sql(`ALTER DATABASE ${name} SET TimeZone = 'Asia/Kathmandu'`);
  }
  const { code, stderr } = await runCommand(['restore', file], target.env);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/Effects may repeat[^]*Revocations[^]*Erasures/)]);
  expect(await runCommand(['restore', file], target.env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('none is overwritten'),
  });

  const claims = `SELECT (SELECT count(*) FROM execution.claim_mail(9))::int AS mail,
    (SELECT count(*) FROM execution.claim_hub_calls(gen_random_uuid(), 9, 9, '{}'))::int AS hub,
    (SELECT count(*) FROM retrieval.claim_crawl(9, '{}', 9, NULL))::int AS crawl,
    (SELECT count(*) FROM retrieval.claim_unembedded('another', 9, 9))::int AS embedding`;
  const [restored, paused, resumed] = await target.sql(
    TABLE_DIGESTS,
    `BEGIN; UPDATE retrieval.entries SET embed_after = now();
     INSERT INTO execution.mail (tenant, run, seq) VALUES (gen_random_uuid(), gen_random_uuid(), 1);
     INSERT INTO execution.hub_calls (tenant, run, step, call) VALUES (gen_random_uuid(), gen_random_uuid(), 1, '{}');
     INSERT INTO retrieval.crawls (tenant, source, number, requested_at, progress, due_at)
     VALUES (gen_random_uuid(), 'site', 1, now(), '{}', now()); ${claims}`,
    `UPDATE platform.installation SET paused = false; ${claims}`,
    'ROLLBACK',
  );
  expect(digests.map(({ name }) => name)).toEqual(expect.arrayContaining(['execution.events', 'retrieval.vectors']));
  expect(restored).toEqual(digests);
  expect([paused, resumed]).toEqual([0, 1].map((n) => [{ mail: n, hub: n, crawl: n, embedding: n }]));
});

let started;

it('gives the same hashes, and in the pause reads, writes, cancels and erases, but drives nothing', async () => {
  server = await Server.start(settings, target);
  admin = new Client(server, sourceAdmin.key);
  const warnings = [/^Effects/, /^Revocations/, /^Erasures/].map((text) => expect.stringMatching(text));
  expect(await server.operator.get('/readyz')).toMatchObject({ status: 'paused', warnings });
  expect(await server.operator.get('/v1/installation')).toMatchObject({ paused: true, warnings });
  await eventually(() => server.process.stderr.includes('Revocations since the backup are undone'));
  expect((await admin.send('POST', '/v1/installation/resume', {})).status).toBe(403);

  started = await startRun(admin, 'echo', 'new');
  const open = (await admin.get('/v1/tasks')).items.find(({ run }) => run === waiting.id);
  const completion = admin.send('POST', `/v1/tasks/${open.id}/complete`, {});
  await admin.put('/v1/documents/pay', { title: 'Pay', text: 'Wages come monthly.', readers: 'everyone' });
  expect((await admin.post('/v1/search', { query: 'vacation', minScore: 0 })).items).toMatchObject([
    { document: 'leave' },
  ]);
  await admin.send('POST', `/v1/runs/${parent.id}/erase`, { reason: 'Asked for before the restore' });
  await eventually(async () => (await admin.get(`/v1/runs/${parent.id}`)).erased === true);
  expect(await admin.get(`/v1/runs/${parent.id}`)).toMatchObject({ status: 'cancelled' });
  expect(await replayOf(admin, parent)).toMatchObject({ outcome: 'erased', chainIntact: true });
  await eventually(async () => (await admin.get('/v1/agents/echo/usage')).runs.completed === 1);
  expect((await completion).status).toBe(202);

  expect(await Promise.all([done, waiting, calling, timed].map((run) => hashesOf(admin, run)))).toEqual(hashes);
  expect(await admin.get(`/v1/runs/${done.id}`)).toMatchObject({ output: AWKWARD });
  expect(await admin.get(`/v1/runs/${started.id}`)).toMatchObject({ status: 'queued' });
  expect(outside.requests).toEqual([]);
});

it('goes on once resumed: the run that waited for a person, a timer, and a call with its old key', async () => {
  expect(await runCommand(['resume', '--url', server.url], KEYS)).toMatchObject({ code: 0, stdout: 'Resumed.\n' });
  expect(await server.operator.get('/readyz')).toEqual({ status: 'ready' });
  for (const run of [waiting, calling, started]) {
    await eventually(async () => (await endOf(admin, run)).status === 'completed');
    expect(await replayOf(admin, run)).toMatchObject({ verified: true });
  }
  await eventually(async () => (await eventsOf(admin, timed)).some(({ type }) => type === 'TimerFired'));
  expect(outside.requests.map(({ url, headers }) => [url, headers['idempotency-key']]).sort()).toEqual([
    ['/approved', expect.stringContaining(waiting.id)],
    ['/cut-off', keyOfCall],
  ]);
  await eventually(async () => (await admin.get('/v1/agents/echo/usage')).runs.completed === 2);

  await server.operator.post('/v1/installation/resume');
  await server.stop();
  const [recorded] = await target.sql(
    `SELECT array_agg(type ORDER BY seq) AS types FROM platform.events WHERE stream = 'installation' GROUP BY tenant`,
  );
  expect(recorded).toEqual(new Array(2).fill({ types: ['InstallationRestored', 'InstallationResumed'] }));
});

it('pauses a copy that it cannot notice when told of it', async () => {
  const { stdout } = await runCommand(['mark-restored', '--json'], target.env);
  expect(JSON.parse(stdout)).toMatchObject({ paused: true, backupAt: null });
});

withPostgres('loads a backup into the schema that it was made under, and then migrates it', async () => {
  const later = await newStore();
  const nextRelease = `
    import { MIGRATIONS } from '#migrations';
    import { checkBackup, restore } from '#platform';
    class Later1900000000000 {
      up = (runner) => runner.query("ALTER TABLE agents.agents RENAME title TO label; UPDATE agents.agents SET label = 'migrated'");
    }
    const [url, file] = process.argv.slice(1);
    const migrations = [...MIGRATIONS, Later1900000000000];
    const plan = { url, setting: 'URL', appLogin: new URL(url).username, migrations, options: [] };
    await restore(plan, file, await checkBackup(file, migrations));`;
  execFileSync(process.execPath, ['--input-type=module', '-e', nextRelease, later.env.DATABASE_URL, file]);
  expect(await later.sql('SELECT DISTINCT label FROM agents.agents')).toEqual([[{ label: 'migrated' }]]);
});

withPostgres('with two logins: restores, backs up only as the owner, and pauses after pg_restore unasked', async () => {
  const url = process.env.TEST_DATABASE_URL!;
  const name = `runledger_test_${randomBytes(6).toString('hex')}`;
  const [owner, app, databases] = [`${name}_owner`, `${name}_app`, [name, `${name}_copy`]];
  await postgresSql(
    url,
    `CREATE ROLE ${owner} LOGIN PASSWORD '${name}'`,
    `CREATE ROLE ${app} LOGIN PASSWORD '${name}' IN ROLE runledger_app`,
    ...databases.map((database) => `CREATE DATABASE ${database} OWNER ${owner}`),
  );
  cleanUpLater(() =>
    postgresSql(
      url,
      ...databases.map((database) => `DROP DATABASE ${database} WITH (FORCE)`),
      `DROP ROLE ${owner}, ${app}`,
    ),
  );
  const [first, copy] = databases.map((pathname) => {
    const as = (username: string) => Object.assign(new URL(url), { username, password: name, pathname }).href;
    const env = { ...KEYS, DATABASE_URL: as(app), DATABASE_MIGRATION_URL: as(owner) };
    return { env, sql: (...scripts: string[]) => postgresSql(as(owner), ...scripts) };
  });
  const second = join(scratchFolder(), 'second.backup');
  expect(await runCommand(['restore', file], first.env)).toMatchObject({ code: 0 });
  expect(await runCommand(['backup', second], { ...first.env, DATABASE_MIGRATION_URL: '' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('this login cannot read all of'),
  });
  expect(await runCommand(['backup', second], first.env)).toMatchObject({ code: 0 });
  const countsIn = (path: string) => JSON.parse(gunzipSync(readFileSync(path)).toString().split('\n').at(-2)!).rows;
  expect(countsIn(second)).toEqual(countsIn(file));

  const [[before]] = (await first.sql(
    'UPDATE platform.installation SET paused = false, settled = true RETURNING generation::float8',
  )) as any;
  await runAsDocumented('pg_dump', first.env.DATABASE_MIGRATION_URL, folder);
  await runAsDocumented('pg_restore', copy.env.DATABASE_MIGRATION_URL, folder);
  expect(await copy.sql(TABLE_DIGESTS)).toEqual([digests]);

  const restored = await Server.start(settings, copy);
  const { paused, generation } = await restored.operator.get('/v1/installation');
  expect([paused, generation > before.generation]).toEqual([true, true]);
  await restored.operator.post('/v1/installation/resume');
  const user = new Client(restored, sourceAdmin.key);
  const open = (await user.get('/v1/tasks')).items.find(({ run }) => run === waiting.id);
  await user.post(`/v1/tasks/${open.id}/complete`);
  await eventually(async () => (await endOf(user, waiting)).status === 'completed');
  await user.put('/v1/workflows/echo', inARow(templateNode('changed')));
  expect(await runToEnd(user, 'echo')).toMatchObject({ output: 'changed' });
});
