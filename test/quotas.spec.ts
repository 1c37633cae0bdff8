import { connected, END, inARow, START, variables } from './support/definitions.js';
import { Client } from './support/client.js';
import { eventually } from './support/eventually.js';
import { begins, delta, modelSettings, says } from './support/model.js';
import { defineAgent, endOf, httpNode, llmNode, runToEnd, startRun, templateNode } from './support/runs.js';
import { Server } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { onPostgres } from './support/store.js';
import { randomUUID } from 'node:crypto';

let server: Server;
let target: StandIn;
let model: StandIn;
let code: string;
let admin: Client;
/** The same admin on a second process, where the database allows one. */
let elsewhere: Client;
let second: Server;

const setQuotas = (quotas: object) => server.operator.put(`/v1/tenants/${code}/quotas`, quotas);
const tryRun = (user: Client, agent = 'flow') => user.send('POST', '/v1/runs', { agent, input: { request: 'hi' } });
const refusalOf = ({ status, body, headers }) => [status, body.limit, Number(headers.get('retry-after')) > 0];
const sub = (agent: string, id = 'sub') => ({ id, type: 'agent', agent });

beforeAll(async () => {
  [target, model] = await Promise.all([StandIn.start(), StandIn.start()]);
  const env = {
    RUNLEDGER_ALLOWED_HOSTS: '127.0.0.1',
    RUNLEDGER_MODEL_PRICES: 'stand-in=2/10',
    ...modelSettings(model),
  };
  server = await Server.start({ ...env, RUNLEDGER_WORKER_SLOTS: '30' });
  second = onPostgres ? await Server.start({ ...env, RUNLEDGER_ROLES: 'api' }, server.store) : server;
});
beforeEach(async () => {
  code = randomUUID();
  const { adminKey } = await server.operator.post('/v1/tenants', { code, name: 'Test' });
  [admin, elsewhere] = [new Client(server, adminKey), new Client(second, adminKey)];
  target.will(answers('ok'));
  model.will(says('Hello'));
});

it('holds the request rate across processes and ways in, for that tenant alone', async () => {
  const other = await server.newTenant();
  await setQuotas({ requestsPerMinute: 1 });
  const replies = await Promise.all([admin, elsewhere, admin, elsewhere].map((user) => user.send('GET', '/v1/me')));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 429, 429, 429]);
  expect(refusalOf(replies.find(({ status }) => status === 429)!)).toEqual([429, 'requestsPerMinute', true]);
  for (const [method, path, body] of [
    ['POST', '/graphql', { query: '{ me { code } }' }],
    ['POST', '/mcp', {}],
    ['GET', '/v1/models'],
  ] as const) {
    const { status, headers } = await admin.send(method, path, body);
    expect([path, status, headers.has('retry-after')]).toEqual([path, 429, true]);
  }
  expect((await other.send('GET', '/v1/me')).status).toBe(200);

  const { code: otherCode } = (await other.get('/v1/session')).tenant;
  await server.operator.put(`/v1/tenants/${otherCode}/quotas`, { requestsPerMinute: 2 });
  const batch = [1, 2, 3].map((id) => ({ jsonrpc: '2.0', id, method: 'ping' }));
  expect((await other.send('POST', '/mcp', batch)).status).toBe(429);
});

it('admits exactly the quota of runs at once, and with one a parent and its child finish', async () => {
  await defineAgent(admin, 'inner', [httpNode(target.url)]);
  await defineAgent(admin, 'flow', [sub('inner')]);
  await defineAgent(admin, 'asking', [{ id: 'ask', type: 'task', assignees: { initiator: true } }]);
  await setQuotas({ concurrentRuns: 1 });
  expect((await runToEnd(admin, 'asking')).status).toBe('waiting');
  const release = target.willHold(answers('done'));
  const replies = await Promise.all(Array.from({ length: 10 }, (_, n) => tryRun(n % 2 ? admin : elsewhere)));
  const [taken, ...refused] = replies.toSorted((a, b) => a.status - b.status);
  expect(refused.map(refusalOf)).toEqual(Array(9).fill([429, 'concurrentRuns', true]));
  expect((await admin.get('/v1/quotas')).used.concurrentRuns).toBe(1);
  release();
  expect(await endOf(admin, taken.body)).toMatchObject({ status: 'completed', output: 'done' });
  expect((await tryRun(admin)).status).toBe(200);
});

it('stops runs and model calls once the tokens are used, and a retry goes on when there are more', async () => {
  await defineAgent(
    admin,
    'flow',
    ['a', 'b', 'c'].map((id) => llmNode({ id })),
  );
  await setQuotas({ tokens: 20, tokenPeriod: 'month' });
  const run = await runToEnd(admin, 'flow');
  expect([run.error, model.requests.length]).toMatchObject([{ code: 'over-limit', node: 'c' }, 2]);
  expect(refusalOf(await tryRun(elsewhere))).toEqual([429, 'tokens', true]);
  await setQuotas({ tokens: 100 });
  expect((await admin.post(`/v1/runs/${run.id}/retry`, { wait: 100 })).status).toBe('completed');
  expect(await admin.get('/v1/quotas')).toMatchObject({ tokens: 100, used: { tokens: 39 } });
});

it('counts a reply that is cancelled before its end, by an estimate', async () => {
  await defineAgent(admin, 'flow', [llmNode()]);
  model.will(begins(delta({ content: 'Nearly all of it' })));
  const run = await startRun(admin, 'flow', 'a'.repeat(3000));
  await eventually(() => model.requests.length === 1);
  await admin.post(`/v1/runs/${run.id}/cancel`);
  await eventually(async () => (await admin.get('/v1/quotas')).used.tokens > 1000);
  expect((await admin.get('/v1/usage?from=2020-01-01&by=agent')).items).toMatchObject([{ agent: 'flow', calls: 1 }]);
});

it('refuses more content past the storage quota, until room is made', async () => {
  await defineAgent(admin, 'flow', []);
  const document = { title: 'Big', text: 'word '.repeat(20_000), readers: 'everyone' };
  await admin.put('/v1/documents/big', document);
  const run = await runToEnd(admin, 'flow', 'x'.repeat(100_000));
  const trigger = { type: 'webhook', agent: 'flow', user: 'admin' };
  await admin.put('/v1/triggers/in', trigger);
  await setQuotas({ storageBytes: 50_000 });
  await admin.put('/v1/triggers/in', { ...trigger, active: false });
  const attempts = [
    tryRun(elsewhere),
    admin.send('PUT', '/v1/documents/more', document),
    admin.send('PUT', '/v1/workflows/flow', inARow()),
    admin.send('PUT', '/v1/triggers/in', { ...trigger, active: false, input: { request: document.text } }),
  ];
  expect((await Promise.all(attempts)).map(refusalOf)).toEqual(Array(4).fill([429, 'storageBytes', true]));
  await admin.put('/v1/documents/big', { ...document, readers: { roles: ['hr'] } });
  await admin.delete('/v1/documents/big');
  expect((await tryRun(admin)).status).toBe(429);
  await admin.post(`/v1/runs/${run.id}/erase`, { reason: 'Too large' });
  expect((await tryRun(admin)).status).toBe(200);
});

it('adds usage up by tenant, agent, user, model and day, with cost where there is a price', async () => {
  const ann = await admin.newUser('ann');
  await defineAgent(admin, 'inner', [llmNode({ model: 'other' })]);
  await defineAgent(admin, 'flow', [llmNode(), sub('inner')]);
  const [run] = [await runToEnd(ann, 'flow'), await runToEnd(admin, 'inner')];
  await ann.post(`/v1/runs/${run.id}/fork`, { node: 'end', wait: 100 });
  await admin.post(`/v1/runs/${run.id}/erase`, { reason: 'Asked' });
  const usage = async (query: string) => (await admin.get(`/v1/usage?from=2020-01-01&${query}`)).items;
  expect(await usage('')).toMatchObject([
    { calls: 3, inputTokens: 30, outputTokens: 9, cost: 0.00005, unpricedCalls: 2 },
  ]);
  expect(await usage('by=agent&by=model')).toMatchObject([
    { agent: 'flow', model: 'stand-in', calls: 1, user: null },
    { agent: 'inner', model: 'other', calls: 2, cost: null },
  ]);
  expect((await usage('by=user')).map(({ user, calls }) => [user, calls]).sort()).toEqual([
    ['admin', 1],
    ['ann', 2],
  ]);
  expect((await usage('by=day'))[0].day).toBe(run.endedAt.slice(0, 10));
  expect(await usage('to=2020-01-02')).toEqual([]);

  await admin.put('/v1/prices', { models: [{ model: 'other', input: 1e6, output: 0 }] });
  expect(await usage('')).toMatchObject([{ cost: 20.00005, unpricedCalls: 0 }]);
  await admin.put('/v1/prices', { models: [{ model: 'stand-in', input: Number.MIN_VALUE, output: 0 }] });
  expect(await usage('')).toMatchObject([{ cost: 0 }]);
  const { items } = await server.operator.get('/v1/installation/usage?from=2020-01-01&by=tenant');
  expect(items.find(({ tenant }) => tenant === code)).toMatchObject({ calls: 3, cost: 0.00005 });
});

it("keeps slots for a quiet tenant while a busy one's runs wait for theirs", async () => {
  await defineAgent(admin, 'flow', [httpNode(target.url)]);
  const release = target.willHold(answers('late'));
  const runs = await Promise.all(Array.from({ length: 40 }, () => startRun(admin, 'flow')));
  await eventually(() => target.requests.length >= 27);
  const quiet = await server.newTenant();
  await defineAgent(quiet, 'flow', [llmNode()]);
  for (const user of [quiet, new Client(second, quiet.key)])
    expect((await runToEnd(user, 'flow')).output).toBe('Hello');
  expect(target.requests).toHaveLength(27);
  release();
  for (const run of runs) expect((await endOf(admin, run)).status).toBe('completed');
});

it('suspends a tenant where it stands, and lets it go on', async () => {
  const slow = httpNode(target.url, { retry: { attempts: 2, delay: 1500 } });
  await defineAgent(admin, 'flow', [slow]);
  const release = target.willHold(answers('busy', 503));
  const run = await startRun(admin, 'flow');
  await eventually(() => target.requests.length === 1);
  expect((await server.operator.post(`/v1/tenants/${code}/suspend`)).suspended).toBe(true);
  expect((await elsewhere.send('GET', '/v1/me')).body).toMatchObject({ status: 403, code: 'suspended' });
  target.will(answers('ok'));
  release();
  // Another tenant's later timer shows that this one's is past due.
  const other = await server.newTenant();
  await defineAgent(other, 'flow', [httpNode(model.url, { retry: { attempts: 2, delay: 2500 } })]);
  model.will(answers('busy', 503), answers('ok'));
  expect([(await runToEnd(other, 'flow')).status, target.requests.length]).toEqual(['completed', 0]);

  await server.operator.post(`/v1/tenants/${code}/resume`);
  expect((await endOf(admin, run)).output).toBe('ok');
  const { items } = await admin.get('/v1/audit-log?actor=operator');
  expect(items.map(({ type }) => type)).toEqual(expect.arrayContaining(['TenantSuspended', 'TenantResumed']));
});

describe('a runaway', () => {
  const settled = () => eventually(async () => (await admin.get('/v1/quotas')).used.concurrentRuns === 0);

  it('that forks into itself stops at the limit of its tree', async () => {
    const calls = Array.from({ length: 5 }, (_, n) => sub('flow', `sub${n}`));
    await defineAgent(admin, 'flow', []);
    await admin.put(
      '/v1/workflows/flow',
      connected(
        [START, { id: 'fork', type: 'fork' }, ...calls, { id: 'join', type: 'join' }, END],
        `start>fork ${calls.map(({ id }) => `fork>${id} ${id}>join`).join(' ')} join>end`,
      ),
    );
    expect((await runToEnd(admin, 'flow')).error.message).toContain('One run may set off only 2000 others');
    const { total } = await admin.post('/v1/workflows/flow/backtest', { version: 3, limit: 1 });
    expect(total).toBeLessThanOrEqual(2001);
  });

  it('that starts itself through the API stops at the limit of depth', async () => {
    await admin.put('/v1/secrets/own', { value: admin.key, origin: server.url });
    const payload = JSON.stringify({ agent: 'flow', input: { request: 'again' } });
    await defineAgent(admin, 'flow', [
      httpNode(`${server.url}/v1/runs`, { method: 'POST', payload, credential: 'own' }),
    ]);
    await runToEnd(admin, 'flow');
    await settled();
    const { items } = await admin.get('/v1/runs');
    expect(items).toHaveLength(9);
    expect((await endOf(admin, items[0])).error.message).toContain('only 8 deep');
  });

  it('that doubles a variable stops at the limit of a value', async () => {
    const double = { ...templateNode('{{request}}{{request}}'), outputVariables: variables('request') };
    await defineAgent(admin, 'flow', []);
    const again = { id: 'again', type: 'condition', expression: '"fill"' };
    await admin.put(
      '/v1/workflows/flow',
      connected([START, double, again, END], 'start>fill fill>again again>fill again>end'),
    );
    expect((await runToEnd(admin, 'flow')).error).toMatchObject({
      code: 'value-too-large',
      message: expect.stringContaining('8388608'),
    });
  });
});
