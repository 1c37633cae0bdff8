import { createHmac, randomUUID } from 'node:crypto';
import { Client } from './support/client.js';
import { Command } from './support/command.js';
import { eventually } from './support/eventually.js';
import { defineAgent, endOf, eventsOf, replayOf, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn, type Received } from './support/stand-in.js';
import { onPostgres } from './support/store.js';

let server: Server;
/** A second process, where the database allows one. */
let second: Server;
let receiver: StandIn;
let admin: Admin & { code: string };

const signatureOf = (secret: string, id: unknown, time: unknown, body: string) =>
  `v1,${createHmac('sha256', Buffer.from(secret.slice(6), 'base64'))
    .update(`${id}.${time}.${body}`)
    .digest('base64')}`;
const isSignedBy = (secret: string, { headers, body }: Received) =>
  String(headers['webhook-signature'])
    .split(' ')
    .includes(signatureOf(secret, headers['webhook-id'], headers['webhook-timestamp'], body));

function deliver({ url, secret }, body = '{"request":"hi"}', { id = `${randomUUID()}`, age = 0, to = server } = {}) {
  const time = String(Math.floor(Date.now() / 1000) - age);
  return new Client(to, undefined).send('POST', new URL(url).pathname, body, {
    'webhook-id': id,
    'webhook-timestamp': time,
    'webhook-signature': signatureOf(secret, id, time, body),
  });
}

async function newTenant() {
  const code = randomUUID();
  const { id, adminKey } = await server.operator.post('/v1/tenants', { code, name: 'Test' });
  const client = Object.assign(new Client(server, adminKey), { tenant: id, code });
  await defineAgent(client, 'echo', [templateNode('got {{request}}')]);
  await client.put('/v1/users/robot', { name: 'Robot', roles: [] });
  return client;
}

const HOOK = { type: 'webhook', agent: 'echo', user: 'robot' };
const YEARLY = { type: 'cron', agent: 'echo', user: 'robot', cron: '0 9 29 2 *', input: { request: 'tick' } };
const putHook = (code = 'in', more = {}) => admin.put(`/v1/triggers/${code}`, { ...HOOK, ...more });
const runsOf = async (user: Client, trigger: string) =>
  (await user.get(`/v1/runs?limit=1000&label=trigger:${trigger}`)).items;
const deliveriesOf = async (webhook = 'out') => (await admin.get(`/v1/webhooks/${webhook}/deliveries`)).items;

async function sql(...scripts: string[]) {
  const results = await (onPostgres ? server.store.sql(...scripts) : server.sql(...scripts));
  expect(results.filter((result) => typeof result === 'string')).toEqual([]);
  return results as any[][];
}

beforeAll(async () => {
  receiver = await StandIn.start();
  const env = { RUNLEDGER_ALLOWED_HOSTS: '127.0.0.1', RUNLEDGER_LEASE_SECONDS: '3' };
  server = await Server.start(env);
  second = onPostgres ? await Server.start(env, server.store) : server;
});
beforeEach(async () => {
  admin = await newTenant();
  receiver.will(answers('ok'));
});

it('refuses a trigger that could never run, by the field at fault, and takes back what it gave', async () => {
  await defineAgent(admin, 'closed', [], { roles: [] });
  await admin.put('/v1/users/away', { name: 'Away', roles: [], disabled: true });
  for (const [terms, field] of [
    [{ cron: '0 0 30 2 *' }, 'cron'],
    [{ cron: undefined }, 'cron'],
    [{ timeZone: 'Berlin' }, 'timeZone'],
    [{ user: 'nobody' }, 'user'],
    [{ user: 'away' }, 'user'],
    [{ agent: 'closed' }, 'agent'],
    [{ agent: 'unknown' }, 'agent'],
    [{ input: {} }, 'input.request'],
    [{ type: 'webhook' }, 'cron'],
  ] as const) {
    const { status, body } = await admin.send('PUT', '/v1/triggers/t', { ...YEARLY, ...terms });
    expect([terms, status, body.errors[0].field]).toEqual([terms, 422, field]);
  }
  const made = await admin.put('/v1/triggers/t', { ...YEARLY, timeZone: 'Asia/Tokyo' });
  expect(made).toMatchObject({ nextAt: expect.stringContaining('-02-29T00:00:00'), url: null, hasSecret: false });
  expect(await admin.put('/v1/triggers/t', { ...made, active: false })).toMatchObject({ version: 2, nextAt: null });
  expect((await admin.send('PUT', '/v1/triggers/t', made, { 'if-match': '"1"' })).status).toBe(409);
  expect((await admin.graphql('{ triggers { items { code user } } }')).data.triggers.items).toEqual([
    { code: 't', user: 'robot' },
  ]);
  await admin.delete('/v1/triggers/t');
  expect((await admin.get('/v1/triggers')).items).toEqual([]);
});

it('starts one run for each id of a signed delivery, as the user, on whichever process', async () => {
  const hook = await putHook('in%20ü%2F');
  const replies = await Promise.all(
    [server, second, server, second].map((to, n) => deliver(hook, `{"request":"hi","try":${n}}`, { id: 'one', to })),
  );
  expect(replies.map(({ body }) => body.repeated).sort()).toEqual([false, true, true, true]);
  expect(new Set(replies.map(({ body }) => body.run)).size).toBe(1);
  const run = await endOf(admin, { id: replies[0].body.run });
  expect(run).toMatchObject({ output: 'got hi', user: 'robot', trigger: 'in ü/' });
  expect((await replayOf(admin, run)).outcome).toBe('verified');
  expect((await deliver(hook)).body.run).not.toBe(run.id);
});

it('answers alike to all that is not signed for a trigger, and counts none of it as a request', async () => {
  const hook = await putHook();
  const other = await putHook('other');
  await admin.put('/v1/triggers/cron', YEARLY);
  await server.operator.put(`/v1/tenants/${admin.code}/quotas`, { requestsPerMinute: 1 });
  const at = (path: string) => deliver({ ...hook, url: `${server.url}/v1/hooks/${path}` });
  const refusals = await Promise.all([
    deliver({ ...hook, secret: other.secret }),
    deliver(hook, '{}', { age: 400 }),
    deliver(hook, '{}', { age: -400 }),
    ...[`${admin.tenant}/none`, `${admin.tenant}/cron`, `${admin.tenant}/%00`, `${randomUUID()}/in`, 'x/in'].map(at),
    admin.send('POST', new URL(hook.url).pathname, {}),
  ]);
  expect(new Set(refusals.map(({ status, text }) => status + text)).size).toBe(1);
  expect(refusals[0].status).toBe(401);
  expect((await deliver(hook, 'x'.repeat(2 ** 20 + 1))).body).toMatchObject({ status: 413, limit: 'hookBodyBytes' });
  expect((await deliver(hook)).status).toBe(200);
  const over = await deliver(hook);
  expect([over.body.limit, over.headers.has('retry-after')]).toEqual(['requestsPerMinute', true]);
});

it('shows a secret once, and keeps the old one only as long as a rotation says', async () => {
  const hook = await putHook();
  expect([(await putHook()).secret, (await admin.get('/v1/triggers/in')).secret]).toEqual([undefined, undefined]);
  const next = await admin.post('/v1/triggers/in/secret', { keepOldSeconds: 600 });
  const statuses = (...hooks: any[]) => Promise.all(hooks.map(async (one) => (await deliver(one)).status));
  expect(await statuses(hook, next)).toEqual([200, 200]);
  const last = await admin.post('/v1/triggers/in/secret');
  expect(await statuses(hook, next, last)).toEqual([401, 401, 200]);
  expect(JSON.stringify(await admin.get('/v1/audit-log?kind=trigger'))).toMatch(/^(?!.*whsec_).*SigningSecretRotated/);
});

it('asks for the agent and the user at each delivery, and says why it started nothing', async () => {
  const hook = await putHook();
  const failure = async (body?: string) => [
    (await deliver(hook, body)).status,
    (await admin.get('/v1/triggers/in')).lastFailure.message,
  ];
  expect(await failure('{}')).toEqual([422, expect.stringContaining('needs the input variable "request"')]);
  await defineAgent(admin, 'echo', [], { roles: ['staff'] });
  expect(await failure()).toEqual([403, expect.stringContaining('not open')]);
  await admin.delete('/v1/users/robot');
  await admin.put('/v1/users/robot', { name: 'Another', roles: ['staff'] });
  expect(await failure()).toEqual([409, expect.stringContaining('deleted')]);
  expect(await runsOf(admin, 'in')).toEqual([]);
});

it("sends a run's end until it is taken, with one id, and holds up no other receiver meanwhile", async () => {
  const stuck = await StandIn.start();
  stuck.will(neverAnswers);
  await admin.put('/v1/webhooks/stuck', { url: stuck.url });
  for (let n = 0; n < 6; n++) await runToEnd(admin, 'echo');
  await eventually(() => stuck.requests.length >= 4);

  receiver.will(answers('', 500), answers('', 204));
  const { secret } = await admin.put('/v1/webhooks/out', { url: `${receiver.url}/ends?a=1` });
  await admin.put('/v1/webhooks/failures', { url: receiver.url, statuses: ['failed'] });
  await admin.put('/v1/webhooks/others', { url: receiver.url, agents: ['other'] });
  const run = await runToEnd(admin, 'echo', 'private', { labels: { claim: 'private' } });
  await eventually(async () => (await deliveriesOf())[0].status === 'delivered');
  const [delivery] = await deliveriesOf();
  expect(delivery).toMatchObject({ run: run.id, tries: 2, responseStatus: 204, error: null, nextAt: null });
  expect(receiver.requests.map((sent) => [sent.url, sent.headers['webhook-id'], isSignedBy(secret, sent)])).toEqual(
    Array(2).fill(['/ends?a=1', delivery.id, true]),
  );
  const { body } = receiver.requests[1];
  expect(JSON.parse(body)).toMatchObject({ type: 'run.completed', data: { id: run.id, agent: 'echo' } });
  expect(body).not.toContain('private');
  expect([await deliveriesOf('failures'), await deliveriesOf('others')]).toEqual([[], []]);
  expect((await deliveriesOf('stuck')).map(({ status }) => status)).toEqual(Array(7).fill('pending'));
  await admin.delete('/v1/webhooks/stuck');
});

it('sends the output only if asked and not erased, gives up where it is told to, and sends again on request', async () => {
  const old = await admin.put('/v1/webhooks/out', { url: receiver.url, includeOutput: true });
  const { secret } = await admin.post('/v1/webhooks/out/secret', { keepOldSeconds: 600 });
  await defineAgent(admin, 'outer', [{ id: 'sub', type: 'agent', agent: 'echo' }]);
  receiver.will(answers('', 410), answers('', 429, { 'retry-after': '3600' }));
  const run = await runToEnd(admin, 'outer', 'private');
  await eventually(async () => (await deliveriesOf())[0].status === 'failed');
  await admin.post(`/v1/runs/${run.id}/erase`, { reason: 'Asked for' });
  expect(await admin.post('/v1/webhooks/out/redeliver')).toEqual({ queued: 1 });
  await eventually(async () => (await deliveriesOf())[0].responseStatus === 429);
  const [{ triedAt, nextAt }, ...ofChildren] = await deliveriesOf();
  expect([Date.parse(nextAt) - Date.parse(triedAt) >= 3_600_000, ofChildren]).toEqual([true, []]);
  expect(receiver.requests.map(({ body }) => JSON.parse(body).data.output)).toEqual(['got private', null]);
  expect([old.secret, secret].map((one) => isSignedBy(one, receiver.requests[0]))).toEqual([true, true]);
});

it('stops a webhook that restarts its own run at the depth of a tree', async () => {
  const { url, secret } = await putHook('in', { bodyVariable: 'request' });
  await admin.put('/v1/webhooks/out', { url });
  await admin.post('/v1/webhooks/out/secret', { secret });
  await deliver({ url, secret });
  await eventually(async () => (await deliveriesOf())[0].status === 'failed');
  expect((await admin.get('/v1/triggers/in')).lastFailure).toMatchObject({ code: 'depth-limit', limit: 'agentDepth' });
  expect(await runsOf(admin, 'in')).toHaveLength(9);
  expect((await deliveriesOf()).filter(({ status }) => status === 'pending')).toEqual([]);
});

it("stops such a loop for good at the tenant's allowance where a relay drops the header, and no other trigger", async () => {
  const [loop, quiet] = [await putHook('loop', { bodyVariable: 'request' }), await putHook('quiet')];
  const own = await putHook('own', { runsPerDay: 2 });
  for (const hook of [loop, quiet, own]) await endOf(admin, { id: (await deliver(hook)).body.run });
  // As if it had gone round for a while.
  await sql(`UPDATE execution.triggers SET runs = 1995 WHERE tenant = '${admin.tenant}' AND code = 'loop'`);
  const replies: any[] = [];
  receiver.will(async (response, { body }) => {
    replies.push((await deliver(loop, body)).body);
    response.writeHead(replies.at(-1).status ?? 200).end();
  });
  await admin.put('/v1/webhooks/out', { url: receiver.url });
  await deliver(loop);
  const refusal = await eventually(() => replies.find(({ status }) => status) ?? false);
  expect(refusal).toMatchObject({ status: 409, limit: 'triggeredRunsPerDay' });
  await admin.delete('/v1/webhooks/out');
  const stopped = await admin.get('/v1/triggers/loop');
  expect(stopped).toMatchObject({ active: false, lastFailure: { limit: 'triggeredRunsPerDay' } });
  expect((await runsOf(admin, 'loop')).length).toBeGreaterThanOrEqual(5);
  expect([(await deliver(quiet)).status, (await deliver(own)).status]).toEqual([200, 200]);
  expect((await deliver(own)).body).toMatchObject({ status: 409, limit: 'runsPerDay' });
  await admin.put('/v1/triggers/loop', { ...stopped, active: true });
  expect([(await deliver(loop)).status, (await deliver(loop)).status]).toEqual([200, 200]);
});

const MISSED = '2020-02-29T09:00:00.000Z';
const makeDue = (...tenants: Admin[]) =>
  `UPDATE execution.triggers SET due_at = '${MISSED}' WHERE tenant IN (${tenants.map(({ tenant }) => `'${tenant}'`)})`;
const settled = (user: Client) =>
  eventually(async () => {
    const { items } = await user.get('/v1/triggers');
    return items.every(({ nextAt }) => nextAt !== MISSED) && items;
  });

it('makes one run of all missed occurrences, waits out a quota and a suspension, and skips a closed agent', async () => {
  const [poor, suspended] = [await newTenant(), await newTenant()];
  await defineAgent(admin, 'closing', []);
  await admin.put('/v1/triggers/closing', { ...YEARLY, agent: 'closing' });
  await defineAgent(admin, 'closing', [], { active: false });
  for (const tenant of [admin, poor, suspended]) await tenant.put('/v1/triggers/tick', YEARLY);
  await server.operator.put(`/v1/tenants/${poor.code}/quotas`, { tokens: 0 });
  // Each process learns of the quota with a request.
  for (const each of [server, second]) await new Client(each, poor.key).get('/v1/me');
  await server.operator.post(`/v1/tenants/${suspended.code}/suspend`);
  await sql(makeDue(admin, poor, suspended));
  const [closing, tick] = await settled(admin);
  expect(closing).toMatchObject({ lastRun: null, lastFailure: { message: expect.stringContaining('not active') } });
  expect(Date.parse(tick.nextAt)).toBeGreaterThan(Date.now());
  expect(await runsOf(admin, 'tick')).toMatchObject([{ id: tick.lastRun.id, user: 'robot' }]);
  expect((await eventsOf(admin, tick.lastRun))[0].data).toMatchObject({ trigger: 'tick', occurrence: MISSED });

  await eventually(async () => (await poor.get('/v1/triggers/tick')).lastFailure.limit === 'tokens');
  const resumedAt = Date.now();
  await server.operator.put(`/v1/tenants/${poor.code}/quotas`, {});
  await server.operator.post(`/v1/tenants/${suspended.code}/resume`);
  for (const tenant of [poor, suspended]) {
    await settled(tenant);
    expect((await runsOf(tenant, 'tick')).map(({ createdAt }) => Date.parse(createdAt) >= resumedAt)).toEqual([true]);
  }
});

(onPostgres ? it : it.skip)(
  'runs each occurrence once with two processes, also if both die before noting it',
  async () => {
    const codes = Array.from({ length: 20 }, (_, n) => `t${n}`);
    await Promise.all(codes.map((code) => admin.put(`/v1/triggers/${code}`, YEARLY)));
    await admin.put('/v1/webhooks/out', { url: receiver.url });
    const count = async () => (await sql(`SELECT FROM execution.runs WHERE tenant = '${admin.tenant}'`))[0].length;
    // Holds each process between the commit of a run and that of the trigger's next time.
    await sql(
      `CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(100); RETURN NEW; END'`,
      makeDue(admin) +
        '; CREATE TRIGGER hold BEFORE UPDATE OF due_at ON execution.triggers FOR EACH ROW EXECUTE FUNCTION hold()',
    );
    const held = `FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`;
    await eventually(async () => (await sql(`SELECT ${held}`))[0].length > 0);
    await Promise.all([server.stop('SIGKILL'), second.stop('SIGKILL')]);
    const [, , due] = await sql(
      `SELECT pg_terminate_backend(pid) ${held}`,
      'DROP FUNCTION hold CASCADE',
      `SELECT FROM execution.triggers WHERE tenant = '${admin.tenant}' AND due_at = '${MISSED}'`,
    );
    expect([due.length, (await count()) > 0]).toEqual([20, true]);

    await Promise.all([server.start(), second.start()]);
    const triggers = await settled(admin);
    expect([new Set(triggers.map(({ lastRun }) => lastRun.id)).size, await count()]).toEqual([20, 20]);
    await eventually(() => new Set(receiver.requests.map(({ headers }) => headers['webhook-id'])).size === 20);
  },
);

it('rebuilds triggers and webhooks from their events, and names a secret that is lost', async () => {
  await admin.put('/v1/triggers/tick', YEARLY);
  await putHook('gone');
  await admin.delete('/v1/triggers/gone');
  await putHook();
  const hook = await admin.post('/v1/triggers/in/secret');
  await admin.put('/v1/webhooks/out', { url: receiver.url });
  const [triggers, webhook] = [await admin.get('/v1/triggers'), await admin.get('/v1/webhooks/out')];
  if (!onPostgres) await server.stop();
  await server.store.sql(
    `DELETE FROM execution.triggers WHERE code = 'tick'; DELETE FROM execution.webhooks;
     UPDATE execution.triggers SET version = 9, definition = '{}' WHERE code = 'in'`,
  );
  const rebuild = new Command(['rebuild', '--tenant', admin.code], server.store.env);
  await rebuild.exited;
  expect(rebuild.stdout + rebuild.stderr).toMatch(/webhook\/out.*secret is missing/);
  if (!onPostgres) await server.start();
  const withoutUrl = ({ items }) => items.map((trigger) => ({ ...trigger, url: undefined }));
  expect(withoutUrl(await admin.get('/v1/triggers'))).toEqual(withoutUrl(triggers));
  expect(await admin.get('/v1/webhooks/out')).toEqual({ ...webhook, hasSecret: false });
  expect((await deliver(hook)).status).toBe(200);
});
