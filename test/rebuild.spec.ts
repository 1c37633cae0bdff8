import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { Client } from './support/client.js';
import { Command, runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { modelSettings, says } from './support/model.js';
import { defineAgent, endOf, httpNode, llmNode, replayOf, runToEnd, startRun, typesOf } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { onPostgres, scratchFolder } from './support/store.js';

let server: Server;
let outside: StandIn;
let admin: Admin;

beforeAll(async () => {
  const model = await StandIn.start();
  model.will(says('Answer'));
  outside = await StandIn.start();
  server = await Server.start({
    ...modelSettings(model),
    RUNLEDGER_ALLOWED_HOSTS: outside.host,
    RUNLEDGER_PUBLIC_URL: 'https://runledger.example',
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
});

const codeOf = async ({ tenant }: Admin) =>
  (await server.operator.get('/v1/tenants')).items.find(({ id }) => id === tenant).code as string;

/** `OWN` stands for the test's tenant. */
async function sql(...scripts: string[]) {
  const results = await server.store.sql(
    ...scripts.map((script) => script.replaceAll('OWN', `'${admin.tenant}'::uuid`)),
  );
  expect(results.filter((result) => typeof result === 'string')).toEqual([]);
  return results as any[][];
}

/** Does the damage and rebuilds the test's tenant: beside the server on PostgreSQL, else while it is stopped. */
async function rebuildAfter(damage: string[], { stopped = !onPostgres, all = false } = {}) {
  const only = all ? [] : ['--tenant', await codeOf(admin)];
  if (stopped) await server.stop();
  try {
    if (damage.length > 0) await sql(damage.join(';\n'));
    const { code, stdout, stderr } = await runCommand(['rebuild', '--json', ...only], server.store.env);
    if (!stdout) throw new Error(stderr);
    return { code, stderr, report: JSON.parse(stdout) };
  } finally {
    if (stopped) await server.start();
  }
}

const putDocument = (code: string, text: string, more: object = {}) =>
  admin.put(`/v1/documents/${code}`, { title: code, text, readers: 'everyone', ...more });
const keyed = (user: Client, key: string, agent = 'child') =>
  user.post(
    '/v1/runs',
    { agent, input: { request: key }, labels: { claim: '7' }, wait: 100 },
    { 'idempotency-key': key },
  );
const completed = async (agent: string) => (await admin.get(`/v1/agents/${agent}/usage`)).runs.completed;
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** Some of everything, with things that were replaced, deleted and made again. */
async function furnish({ hub = true } = {}) {
  const [ann] = [await admin.newUser('ann', ['staff']), await admin.newUser('gone', ['admin'])];
  await admin.delete('/v1/users/gone');
  await admin.put('/v1/users/bob', { name: 'B\0b', roles: ['hr'], identity: { issuer: 'i', subject: 's' } });
  const revoked = await admin.post('/v1/users/admin/keys', { name: 'old' });
  await admin.delete(`/v1/users/admin/keys/${revoked.id}`);
  await admin.put('/v1/secrets/token', { value: 'v', origin: 'https://a.example' });
  await admin.put('/v1/connections/site', { url: 'https://old.example' });
  await admin.delete('/v1/connections/site');
  await admin.put('/v1/connections/site', { url: 'https://portal.example/intranet' });
  for (const code of ['wiki', 'gone']) {
    await admin.put(`/v1/data-sources/${code}`, { title: code, readers: { users: ['ann'] } });
    await admin.put(`/v1/blueprints/${code}`, { title: code, filters: [{ field: 'status', noneOf: ['old'] }] });
  }
  await putDocument('leave', 'An older text.');
  await putDocument('leave', 'Parental leave lasts twelve weeks.', { tags: ['policy'], fields: { status: 'new' } });
  await putDocument('pay', 'Pay during leave is secret.', { readers: { roles: ['hr'] } });
  await putDocument('page', 'Leave on the wiki.', { dataSource: 'wiki', readers: { users: ['ann'] } });
  await putDocument('gone', 'Leave that was deleted.');
  await defineAgent(admin, 'child', [llmNode({ position: { x: 1, y: 2 } })]);
  await defineAgent(admin, 'parent', [{ id: 'sub', type: 'agent', agent: 'child' }]);
  await defineAgent(admin, 'closed', [llmNode()], { roles: ['hr'] });
  await defineAgent(admin, 'gone', [llmNode()]);
  await admin.post('/v1/workflows/closed/versions/1/restore');
  await admin.put('/v1/workflows/child/draft', inARow());
  await admin.put('/v1/workflows/sketch/draft', inARow());
  const runs = [await keyed(ann, 'one'), await keyed(ann, 'two', 'parent'), await runToEnd(admin, 'gone')];
  runs.push(await admin.post('/v1/runs', { agent: 'L_MAKE_LONGER', input: { text: 'Short' }, wait: 100 }));
  runs.push(await admin.post('/v1/workflows/sketch/test', { wait: 100 }));
  await admin.post('/v1/agents/L_MAKE_LONGER/copy', { code: 'copy' });
  await eventually(async () => (await completed('L_MAKE_LONGER')) === 1);
  for (const kind of ['data-sources', 'blueprints', 'documents', 'agents', 'workflows'])
    await admin.delete(`/v1/${kind}/gone`);
  await admin.put('/v1/workflows/gone', inARow());
  await eventually(async () => (await completed('child')) === 2 && (await completed('parent')) === 1);
  await admin.put('/v1/issuers/sso', { issuer: 'i', jwksUrl: 'https://a.example/keys', speaksFor: ['j'] });
  if (hub) await admin.put('/v1/connections/hub', { url: 'https://hub.example', tenant: randomUUID() });

  const paths = [
    ...['issuers', 'connections/hub'],
    ...['users', 'secrets', 'agents', 'workflows', 'data-sources', 'blueprints', 'documents', 'runs'],
    ...[
      'users/ann/keys',
      'users/admin/keys',
      'documents/leave',
      'documents/pay',
      'documents/gone',
      'me',
      'connections/site',
    ],
    ...['runs?label=claim:7', 'runs?status=completed', 'runs?agent=child', 'runs?user=ann'],
    ...['child', 'parent', 'closed', 'gone', 'sketch', 'forged', 'L_MAKE_LONGER', 'copy'].flatMap((code) => [
      `agents/${code}/usage`,
      ...['', '/versions', '/plan', '?version=draft'].map((rest) => `workflows/${code}${rest}`),
    ]),
    ...runs.flatMap(({ id }) => [`runs/${id}`, `runs/${id}/graph`]),
  ];
  const everything = async () => {
    const seen: Record<string, unknown> = { tenants: await server.operator.get('/v1/tenants') };
    for (const [name, user] of Object.entries({ admin, ann })) {
      for (const path of paths) seen[`${name} ${path}`] = (await user.send('GET', `/v1/${path}`)).body;
      seen[`${name} search`] = await user.post('/v1/search', { query: 'parental leave pay', minScore: 0, local: true });
    }
    seen.replays = await Promise.all(runs.map((run) => replayOf(admin, run)));
    seen.keyed = [await keyed(ann, 'one'), await keyed(ann, 'two', 'parent')];
    return seen;
  };
  return { ann, revoked, everything };
}

const own = (...statements: string[]) => statements.map((statement) => `${statement} WHERE tenant = OWN`);

it('changes no answer when nothing is wrong, and shows its progress', async () => {
  const { everything } = await furnish();
  const before = await everything();
  const { code, stderr, report } = await rebuildAfter([], { all: true });
  expect([code, report]).toMatchObject([0, { tenants: 1, streams: { runs: 6, documents: 4, usage: 6 }, findings: [] }]);
  expect(stderr).toContain('runs: 6 done');
  expect(await everything()).toEqual(before);
});

it('restores every read model after all its rows were deleted', async () => {
  const { everything } = await furnish();
  const before = await everything();
  const tables = `identity.issuers identity.hubs
    identity.tenants identity.users agents.agents agents.usage workflows.workflows workflows.versions
    workflows.drafts retrieval.data_sources retrieval.blueprints retrieval.documents retrieval.entries retrieval.passages
    retrieval.postings retrieval.totals execution.plans execution.test_plans
    execution.runs execution.run_labels identity.connections`.split(/\s+/);
  const { code, report } = await rebuildAfter(own(...tables.map((table) => `DELETE FROM ${table}`)));
  expect([code, report]).toMatchObject([0, { tenants: 1, findings: [] }]);
  expect(await everything()).toEqual(before);
});

it('puts changed rows right, and removes those that no event explains', async () => {
  const { everything, revoked, ann } = await furnish();
  const before = await everything();
  const { id: adminId } = await admin.get('/v1/me');
  const forgedRun = randomUUID();
  const { code, report } = await rebuildAfter([
    ...own(
      `UPDATE identity.tenants SET code = 'renamed', name = '"x"'`,
      `UPDATE identity.users SET roles = '{admin}', name = 'not JSON', code = code || 'x'`,
      `UPDATE identity.keys SET user_id = '${adminId}'`,
      `UPDATE identity.secrets SET origin = 'https://b.example'`,
      `UPDATE identity.connections SET url = 'https://b.example'`,
      `UPDATE agents.agents SET roles = NULL, title = 'not JSON'`,
      `UPDATE agents.usage SET completed = 99, input_tokens = 0`,
      `UPDATE workflows.workflows SET since = NULL, draft_revision = 9, version = 7`,
      `UPDATE workflows.versions SET definition = '{}', version = version + 10`,
      `UPDATE workflows.drafts SET definition = '{}', based_on = 9`,
      `UPDATE retrieval.data_sources SET readers = NULL`,
      `UPDATE retrieval.blueprints SET filters = '[]'`,
      `UPDATE retrieval.documents SET audience = (SELECT audience FROM retrieval.documents WHERE tenant = OWN AND code = 'leave'), entry = entry + 1`,
      `UPDATE retrieval.entries SET document = 'leave'`,
      `UPDATE retrieval.passages SET terms = '{}', text = '"x"'`,
      `UPDATE retrieval.postings SET in_text = 9`,
      `UPDATE retrieval.totals SET passages = 500`,
      `UPDATE execution.plans SET plan = '{}', positions = '[]'`,
      `UPDATE execution.test_plans SET plan = '{}'`,
      `UPDATE execution.runs SET user_id = '${ann.id}', status = 'failed', labels = NULL, input_tokens = 1, agent = 'x', start_key = NULL`,
    ),
    `UPDATE execution.runs SET start_key = 'k' WHERE tenant = OWN AND workflow = 'parent'`,
    `INSERT INTO identity.keys VALUES (OWN, '${revoked.id}', '${adminId}', '${sha256(revoked.key)}', NULL, now()),
       (OWN, gen_random_uuid(), '${adminId}', '${sha256('rl_forged')}', NULL, now())`,
    `INSERT INTO identity.users VALUES (OWN, 'forged', gen_random_uuid(), 1, now(), '"F"', NULL, '{admin}', NULL)`,
    `INSERT INTO identity.secrets VALUES (OWN, 'forged', 1, now(), 'o', 'h', '', 's')`,
    `INSERT INTO agents.agents VALUES (OWN, 'forged', 1, now(), '"F"', NULL, '[]', '"o"', '{}', NULL, true)`,
    `INSERT INTO agents.usage VALUES (OWN, 'closed', 1, 1, 1, 1, 1)`,
    `INSERT INTO workflows.workflows VALUES (OWN, 'forged', 1, 1, NULL, NULL, now())`,
    `INSERT INTO retrieval.blueprints VALUES (OWN, 'gone', 1, now(), '"F"', '{}', '[]', '[]')`,
    `INSERT INTO retrieval.documents VALUES (OWN, 'forged', 1, now(), 0, NULL, '{}', '{}', '"F"', NULL, NULL, '{}', '{}', '"everyone"', '')`,
    `INSERT INTO execution.runs (tenant, id, head_seq, head_hash, revision, status, workflow, version, user_id, user_code)
       VALUES (OWN, '${forgedRun}', 1, '', 1, 'completed', 'child', 1, '${ann.id}', 'ann')`,
    `INSERT INTO execution.run_labels SELECT DISTINCT r.tenant, label, id FROM execution.run_labels l, execution.runs r
       WHERE l.tenant = OWN AND r.tenant = OWN ON CONFLICT DO NOTHING`,
  ]);
  expect([code, report.findings]).toMatchObject([0, [{ kind: 'note', stream: `run/${forgedRun}` }]]);
  expect(await everything()).toEqual(before);
  for (const key of [revoked.key, 'rl_forged'])
    expect((await new Client(server, key).send('GET', '/v1/me')).status).toBe(401);
});

it('leaves tampered streams and other tenants as they are, names the streams, and exits with 1', async () => {
  const other = await server.newTenant();
  for (const owner of [admin, other]) await defineAgent(owner, 'fine', [llmNode()]);
  await defineAgent(admin, 'closed', [llmNode()], { roles: ['admin'] });
  const run = await runToEnd(admin, 'closed');
  await eventually(async () => (await completed('closed')) === 1);
  const { code, report, stderr } = await rebuildAfter([
    `UPDATE platform.events SET payload = replace(payload, '["admin"]', 'null') WHERE tenant = OWN AND stream = 'agent/closed'`,
    `UPDATE execution.events SET facts = replace(facts, 'completed', 'failed') WHERE run = '${run.id}' AND type = 'RunCompleted'`,
    `UPDATE agents.agents SET title = '"Changed"' WHERE tenant IN (OWN, '${other.tenant}')`,
  ]);
  expect([code, report.tampered]).toEqual([1, 2]);
  expect(report.findings.map(({ stream }) => stream)).toEqual(['agent/closed', `run/${run.id}`]);
  expect(stderr).toContain('tampered: agent/closed');
  expect((await admin.get('/v1/agents?after=Z')).items).toMatchObject([
    { title: 'Changed', roles: ['admin'] },
    { title: 'fine' },
  ]);
  expect((await admin.get('/v1/runs')).items).toMatchObject([{ status: 'completed' }]);
  expect([await completed('closed'), (await other.get('/v1/agents/fine')).title]).toEqual([1, 'Changed']);
});

it('says which keys, secrets and texts it cannot restore, until they are replaced', async () => {
  const ann = await admin.newUser('ann');
  const secret = { value: 'v', origin: 'https://a.example' };
  await admin.put('/v1/secrets/token', secret);
  await putDocument('leave', 'Twelve weeks.');
  const { code, report } = await rebuildAfter([
    `DELETE FROM identity.keys WHERE user_id = '${ann.id}'`,
    ...own('DELETE FROM identity.secrets', `UPDATE retrieval.bodies SET text = 'Another text'`),
  ]);
  expect([code, report.lost]).toEqual([1, 3]);
  expect(report.findings.map(({ stream }) => stream)).toEqual(['users', 'secret/token', 'document/leave']);
  expect([(await ann.send('GET', '/v1/me')).status, (await admin.send('GET', '/v1/documents/leave')).status]).toEqual([
    401, 409,
  ]);

  await admin.delete(`/v1/users/ann/keys/${(await admin.get('/v1/users/ann/keys')).items[0].id}`);
  await admin.put('/v1/secrets/token', secret);
  await putDocument('leave', 'Twelve weeks.');
  expect((await rebuildAfter([])).code).toBe(0);
  expect((await admin.get('/v1/documents/leave')).text).toBe('Twelve weeks.');
});

it('keeps a key revoked whose id was given in capitals', async () => {
  const { id } = await admin.post('/v1/users/admin/keys');
  await admin.delete(`/v1/users/admin/keys/${id.toUpperCase()}`);
  const { code, report } = await rebuildAfter([]);
  expect([code, report.findings]).toEqual([0, []]);
  expect((await admin.get('/v1/users/admin/keys')).items).toHaveLength(1);
});

it('reads long streams whole, and keeps the user who took over a missing code', async () => {
  const first = await admin.newUser('ann', ['admin']);
  for (let n = 0; n < 210; n++) await admin.put('/v1/users/bob', { name: `Bob ${n}`, roles: [] });
  await server.sql(`DELETE FROM identity.users WHERE id = '${first.id}'`);
  await admin.newUser('ann');
  const before = await admin.get('/v1/users');
  expect((await rebuildAfter(own('DELETE FROM identity.users'))).code).toBe(0);
  expect([await admin.get('/v1/users'), (await first.send('GET', '/v1/me')).status]).toEqual([before, 401]);
});

/** A parent that waits for a child, which waits for its timer to try a call again. */
async function waitingPair() {
  outside.will(answers('', 503), answers('second'));
  await defineAgent(admin, 'slow', [httpNode(outside.url, { retry: { attempts: 2, delay: 60_000 } })]);
  await defineAgent(admin, 'top', [{ id: 'sub', type: 'agent', agent: 'slow', timeout: 600_000 }]);
  const parent = await startRun(admin, 'top');
  const child = await eventually(async () => (await admin.get('/v1/runs?agent=slow')).items[0] ?? false);
  await eventually(async () => (await typesOf(admin, child)).includes('RetryScheduled'));
  return { parent, child };
}
const RING = `UPDATE execution.signals SET due_at = now() WHERE tenant = OWN AND due_at < now() + interval '2 minutes'`;

it('gives unfinished runs whose rows and signals are gone all that they need to finish', async () => {
  const { parent, child } = await waitingPair();
  const SIGNALS =
    'SELECT run, key, input, extract(epoch FROM due_at)::float8 AS due FROM execution.signals WHERE tenant = OWN ORDER BY run';
  const only = ['--tenant', await codeOf(admin)];
  await server.stop();
  const [before] = await sql(SIGNALS, ...own('DELETE FROM execution.runs', 'DELETE FROM execution.signals'));
  expect((await runCommand(['rebuild', ...only], server.store.env)).code).toBe(0);
  const [after] = await sql(SIGNALS, RING);
  await server.start();
  expect(before).toHaveLength(2);
  expect(after).toEqual(before.map((signal) => ({ ...signal, due: expect.closeTo(signal.due, -2) })));
  expect(await endOf(admin, parent)).toMatchObject({ status: 'completed', output: 'second' });
  expect([(await replayOf(admin, child)).verified, outside.requests.length]).toEqual([true, 2]);
});

it('exits with 2 for an unknown tenant, a folder with no database, or one that a server holds', async () => {
  const empty = await runCommand(['rebuild'], { RUNLEDGER_DATA_DIR: join(scratchFolder(), 'none') });
  expect(empty).toMatchObject({ code: 2, stderr: expect.stringContaining('holds no database') });
  const refused = await runCommand(['rebuild', '--tenant', 'nobody'], server.store.env);
  const cause = onPostgres ? 'no tenant "nobody"' : `${server.store.env.RUNLEDGER_DATA_DIR} is in use`;
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

(onPostgres ? describe : describe.skip)('beside a server under load', () => {
  /** Starts keyed runs, replaces a document and tries what is closed, until told to stop. */
  async function underLoad() {
    const { ann } = await furnish({ hub: false });
    const pair = await waitingPair();
    const runs = new Map<string, string>();
    let going = true;
    const repeat = async (action: () => Promise<unknown>) => {
      // Once there is enough to rebuild it eases off, or on a slow machine a rebuild would never catch up.
      while (going) await Promise.all([action(), delay(runs.size > 250 ? 150 : 0)]);
    };
    const start = async () => {
      const key = randomUUID();
      runs.set(key, (await keyed(ann, key)).id);
    };
    const load = Promise.all([
      ...[1, 2, 3].map(() => repeat(start)),
      repeat(() => putDocument('busy', `Leave ${'again '.repeat(runs.size % 9)}`)),
      repeat(async () => {
        expect((await ann.send('GET', '/v1/documents/pay')).status).toBe(404);
        expect(
          (await ann.send('POST', '/v1/runs', { workflow: 'closed', input: { request: '' } })).status,
        ).toBeGreaterThan(400);
        const { items } = await ann.post('/v1/search', { query: 'parental leave pay', minScore: 0, local: true });
        expect(items.map(({ document }) => document).filter((code) => code !== 'busy')).toEqual(['leave']);
      }),
    ]);
    await eventually(() => runs.size > 250);
    const nothingWasLost = async () => {
      going = false;
      await load;
      await eventually(async () => (await sql('SELECT FROM platform.outbox'))[0].length === 0);
      const total = runs.size + 2;
      const usage = { runs: { completed: total }, inputTokens: total * 10 };
      await eventually(async () => expect(await admin.get('/v1/agents/child/usage')).toMatchObject(usage));
      for (const [key, id] of runs) expect(await keyed(ann, key)).toMatchObject({ id, status: 'completed' });
      const [[totals], [counted]] = await sql(
        ...own(
          'SELECT passages, length FROM retrieval.totals',
          'SELECT count(*) AS passages, sum(length) AS length FROM retrieval.passages',
        ),
        RING,
      );
      expect(totals).toEqual(counted);
      expect((await endOf(admin, pair.parent)).output).toBe('second');
    };
    return { runs, nothingWasLost };
  }

  it('loses nothing, opens nothing, and counts each run once, also when two rebuilds overlap', async () => {
    const { nothingWasLost } = await underLoad();
    await sql(
      ...own('UPDATE agents.usage SET completed = completed + 1000', 'UPDATE retrieval.totals SET length = length + 5'),
    );
    const both = await Promise.all([rebuildAfter([]), rebuildAfter([])]);
    expect(both.map(({ code, report }) => [code, report.findings])).toEqual([
      [0, []],
      [0, []],
    ]);
    await nothingWasLost();
  });

  it('does the same when it is killed halfway', async () => {
    const { nothingWasLost } = await underLoad();
    const args = ['rebuild', '--tenant', await codeOf(admin)];
    // Each lock stops the rebuild at a known place: amid the documents, and in the recount of usage.
    for (const lock of [
      `SELECT FROM platform.streams WHERE tenant = '${admin.tenant}' AND stream = 'document/page' FOR UPDATE`,
      `SELECT FROM agents.usage WHERE tenant = '${admin.tenant}' AND agent = 'parent' FOR UPDATE`,
    ]) {
      const holder = new pg.Client(server.store.env.DATABASE_URL);
      await holder.connect();
      const [{ pid }] = (await holder.query('SELECT pg_backend_pid() AS pid')).rows;
      await holder.query(`BEGIN; ${lock}`);
      const rebuild = new Command(args, server.store.env);
      await eventually(
        async () =>
          (await sql(`SELECT FROM pg_stat_activity WHERE ${pid} = ANY (pg_blocking_pids(pid))`))[0].length > 0,
      );
      expect(await rebuild.stop('SIGKILL')).toBeNull();
      await holder.end();
    }
    await nothingWasLost();
    const before = await admin.get('/v1/agents/child/usage');
    expect((await rebuildAfter([])).code).toBe(0);
    expect(await admin.get('/v1/agents/child/usage')).toEqual(before);
  });
});
