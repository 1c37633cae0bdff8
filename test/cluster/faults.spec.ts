import { decodeJwt } from 'jose';
import { Kafka, logLevel } from 'kafkajs';
import pg from 'pg';
import { cleanUp } from '../support/cleanup.js';
import { inARow } from '../support/definitions.js';
import { eventually } from '../support/eventually.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  httpNode,
  replayOf,
  runToEnd,
  startRun,
  templateNode,
  typesOf,
} from '../support/runs.js';
import { answers, neverAnswers, StandIn } from '../support/stand-in.js';
import { allReady, Cluster, readiness, SERVICES, through, whileDown } from './cluster.js';
import { DatabaseProxy } from './database-proxy.js';

let cluster: Cluster;
let target: StandIn;

beforeEach(async () => {
  target = await StandIn.start();
  cluster = await Cluster.create({ RUNLEDGER_ALLOWED_HOSTS: target.host });
});
afterEach(cleanUp);

const step = (id: string, settings: object = {}) => httpNode(`${target.url}/${id}/{{request}}`, { id, ...settings });
const paths = () => target.requests.map(({ url }) => url);

async function tenantOf(roles: string, env: Record<string, string> = {}) {
  const server = await cluster.add(roles, env);
  await allReady(server);
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a'), step('b')]);
  return { server, admin };
}

async function expectVerified(admin, run, output = 'ok') {
  expect(await endOf(admin, run)).toMatchObject({ status: 'completed', output });
  expect((await replayOf(admin, run)).outcome).toBe('verified');
}

it('finishes a run whose commits lose their acknowledgements', async () => {
  const proxy = await DatabaseProxy.start(cluster.store.env.DATABASE_URL);
  const { admin } = await tenantOf('api,worker', { DATABASE_URL: proxy.url });
  await defineAgent(admin, 'child', [step('c')]);
  await defineAgent(admin, 'flow', [step('a'), { id: 'sub', type: 'agent', agent: 'child' }, step('b')]);
  proxy.loseAcknowledgements('RunStarted', 'HttpResponded', 'ChildStarted', 'RunCompleted', 'ChildEnded');
  await expectVerified(admin, await startRun(admin, 'flow', 'x'));
  expect(proxy.lost).toBe(5);
  expect(paths()).toEqual(['/a/x', '/c/x', '/b/x']);
  expect((await admin.get('/v1/runs')).items).toHaveLength(2);
});

it('takes back a run that it claimed without hearing of it', async () => {
  const proxy = await DatabaseProxy.start(cluster.store.env.DATABASE_URL);
  const { admin } = await tenantOf('api');
  const run = await startRun(admin, 'flow', 'x');
  proxy.loseAcknowledgements('claim_runs');
  await cluster.add('worker', { DATABASE_URL: proxy.url });
  await expectVerified(admin, run);
  expect([proxy.lost, await cluster.sql('SELECT epoch FROM execution.runs')]).toEqual([1, [{ epoch: 3 }]]);
});

const END_SESSIONS =
  'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()';
const readOnly = (value: string) => `
  BEGIN READ WRITE;
  DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = ${value}', current_database()); END $$;
  COMMIT; ${END_SESSIONS}`;

it('finishes its runs after a spell in which the database takes no writes, and says so meanwhile', async () => {
  const { server, admin } = await tenantOf('api,worker');
  const release = target.willHold(answers('ok'));
  const run = await startRun(admin, 'flow', 'x');
  await eventually(() => target.requests.length === 1);
  await cluster.sql(readOnly('on'));
  await eventually(async () =>
    expect(await readiness(server)).toMatchObject({ status: 503, detail: 'The database takes no writes' }),
  );
  release();
  expect((await admin.send('POST', '/v1/runs', { agent: 'flow', input: { request: 'refused' } })).status).toBe(503);
  expect(paths()).toEqual(['/a/x']);

  await cluster.sql(readOnly('off'));
  await allReady(server);
  await expectVerified(admin, run);
  expect(paths()).toEqual(['/a/x', '/b/x']);
});

it('does not blame a run for writes that the database refuses to all', async () => {
  const { admin } = await tenantOf('api,worker');
  const release = target.willHold(answers('ok'));
  const run = await startRun(admin, 'flow', 'x');
  await eventually(() => target.requests.length === 1);
  await cluster.sql(`
    CREATE SEQUENCE public.refusals;
    CREATE FUNCTION public.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN IF nextval('public.refusals') <= 7 THEN RAISE 'Not now'; END IF; RETURN NULL; END $$;
    CREATE TRIGGER refuse BEFORE INSERT ON execution.events EXECUTE FUNCTION public.refuse()`);
  release();
  await expectVerified(admin, run);
  expect(paths()).toEqual(['/a/x', '/b/x']);
});

it('comes back with no restart after PostgreSQL has been away, and keeps the answers that it got meanwhile', async () => {
  const { server, admin } = await tenantOf('api');
  const worker = await cluster.add('worker');
  const release = target.willHold(answers('ok'));
  const runs = await Promise.all([1, 2, 3].map((n) => startRun(admin, 'flow', n)));
  await eventually(() => target.requests.length === 3);
  await whileDown('postgres', async () => {
    release();
    for (const each of [server, worker]) expect((await readiness(each)).status).toBe(503);
    expect((await admin.send('GET', '/v1/runs')).body).toMatchObject({ status: 503, code: 'unavailable' });
    expect((await admin.send('GET', '/healthz')).status).toBe(200);
  });
  await allReady(server, worker);
  for (const run of runs) await expectVerified(admin, run);
  expect(paths().sort()).toEqual(['/a/1', '/a/2', '/a/3', '/b/1', '/b/2', '/b/3']);
  await eventually(async () => (await admin.get('/v1/agents/flow/usage')).runs.completed === 3);
});

it.each([10, -10])(
  'keeps leases, timers and dates right on a worker whose clock is %i minutes off',
  async (minutes) => {
    const { admin } = await tenantOf('api,worker', { RUNLEDGER_WORKER_SLOTS: '1', RUNLEDGER_LEASE_SECONDS: '300' });
    await defineAgent(admin, 'retrying', [step('r', { retry: { attempts: 2, delay: 300 } })]);
    await defineAgent(admin, 'resting', [step('r', { retry: { attempts: 2, delay: 300_000 } })]);
    target.will(neverAnswers, answers('', 503), answers('', 503), answers('ok'));
    // This one fills the right worker, so that the others go to the skewed one, which must not take it away.
    const held = await startRun(admin, 'flow', 'held');
    await eventually(() => target.requests.length === 1);
    const skew = `const D=Date,s=${minutes * 60_000};globalThis.Date=class extends D{constructor(...a){super(...(a.length?a:[D.now()+s]))}static now(){return D.now()+s}static[Symbol.hasInstance](x){return x instanceof D}}`;
    await cluster.add('worker', { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(skew)}` });

    const resting = await startRun(admin, 'resting');
    await eventually(async () => (await typesOf(admin, resting)).includes('RetryScheduled'));
    const run = await runToEnd(admin, 'retrying');
    await expectVerified(admin, run);
    expect([(await typesOf(admin, held)).at(-1), (await typesOf(admin, resting)).at(-1)]).toEqual([
      'HttpRequested',
      'RetryScheduled',
    ]);
    const dates = [Date.parse(run.endedAt), decodeJwt(target.requests[3].headers.authorization!.slice(7)).iat! * 1000];
    expect(dates.map((date) => Math.abs(Math.round((date - Date.now()) / 600_000)))).toEqual([0, 0]);
  },
);

it('gives the runs of a frozen worker to another, and lets it write and call nothing when it wakes', async () => {
  const { admin } = await tenantOf('api');
  const frozen = await cluster.add('worker');
  const release = target.willHold((response, request) => response.end(request === target.requests[0] ? 'stale' : 'ok'));
  const run = await startRun(admin, 'flow', 'x');
  await eventually(() => target.requests.length === 1);
  frozen.process.signal('SIGSTOP');
  await cluster.add('worker');
  await eventually(() => target.requests.length === 2);
  release();
  await expectVerified(admin, run);

  frozen.process.signal('SIGCONT');
  await allReady(frozen);
  expect(await frozen.stop()).toBe(0);
  await expectVerified(admin, run);
  expect(JSON.stringify(await eventsOf(admin, run))).not.toContain('stale');
  expect(paths()).toEqual(['/a/x', '/a/x', '/b/x']);
});

it('makes no call for a new run whose first commit it hears of only after another has finished it', async () => {
  const { server: frozen, admin } = await tenantOf('api,worker');
  const other = await cluster.add('api,worker');
  // The first commit waits for this lock, so that the process is frozen between sending it and hearing of it.
  const blocker = new pg.Client(cluster.store.env.DATABASE_URL);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK execution.run_labels');
  const started = startRun(admin, 'flow', 'x', { labels: { a: 'b' } });
  await eventually(
    async () => (await cluster.sql(`SELECT FROM pg_locks WHERE NOT granted AND locktype = 'relation'`)).length > 0,
  );
  frozen.process.signal('SIGSTOP');
  await blocker.end();
  await eventually(async () => (await through(other, admin).get('/v1/runs?status=completed')).items.length === 1);

  frozen.process.signal('SIGCONT');
  await expectVerified(admin, await started);
  await allReady(frozen);
  await frozen.stop();
  expect(paths()).toEqual(['/a/x', '/b/x']);
});

it('sends messages on while one process cannot reach Kafka', async () => {
  const { admin } = await tenantOf('api,worker');
  target.will((response) => response.destroy());
  const cutOff = await cluster.add('api', { KAFKA_BROKERS: target.host });
  for (const code of ['one', 'two']) await defineAgent(through(cutOff, admin), code, []);
  expect((await runToEnd(admin, 'two')).version).toBe(2);
  expect((await readiness(cutOff)).status).toBe('degraded');
});

it('is not held up by a workflow that is too large, for Runledger or for a topic, nor by a packed record', async () => {
  const kafka = new Kafka({ brokers: SERVICES.brokers.split(','), logLevel: logLevel.NOTHING }).admin();
  const configEntries = [{ name: 'max.message.bytes', value: '100000' }];
  await kafka.createTopics({
    topics: [{ topic: `${cluster.prefix}.workflows`, numPartitions: 1, configEntries }],
    waitForLeaders: false,
  });
  await kafka.disconnect();
  const { server, admin } = await tenantOf('api,worker');
  const swelling = JSON.stringify(inARow({ ...templateNode(''), params: { template: '', x: 'NUMBERS' } })).replace(
    '"NUMBERS"',
    `[${Array(900_000).fill('9e15')}]`,
  );
  expect((await admin.send('PUT', '/v1/workflows/flow', swelling)).status).toBe(413);
  await admin.put('/v1/workflows/flow', inARow(templateNode('x'.repeat(200_000))));
  expect((await runToEnd(admin, 'flow')).output).toHaveLength(200_000);

  cluster.write('agents', `${admin.tenant}/agent/next`, 'packed '.repeat(100), ['-z', 'snappy']);
  await eventually(async () => (await server.operator.get('/v1/parked-messages')).items.length === 1);
  await defineAgent(admin, 'next', []);
  expect((await runToEnd(admin, 'next')).version).toBe(2);
});

it('goes on when a process is left frozen inside a transaction', async () => {
  const { server: frozen, admin } = await tenantOf('api,worker');
  target.will(neverAnswers, answers('ok'));
  const run = await startRun(admin, 'flow', 'x');
  await eventually(() => target.requests.length === 1);

  const other = await cluster.add('api,worker', { RUNLEDGER_LEASE_SECONDS: '300' });
  // Holding the stream's lock keeps the process in its transaction until it is frozen there.
  const blocker = new pg.Client(cluster.store.env.DATABASE_URL);
  await blocker.connect();
  await blocker.query(`BEGIN; SELECT FROM platform.streams WHERE stream = 'users' FOR UPDATE`);
  const cutOff = admin.send('PUT', '/v1/users/ann', { name: 'Never stored', roles: [] });
  const sessions = (where: string) =>
    cluster.sql(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'runledger' AND ${where}`,
    );
  await eventually(async () => (await sessions(`wait_event_type = 'Lock'`)).length === 1);
  frozen.process.signal('SIGSTOP');
  await blocker.end();
  await eventually(async () => (await sessions(`state = 'idle in transaction'`)).length > 0);

  const elsewhere = through(other, admin);
  await elsewhere.put('/v1/users/bob', { name: 'Bob', roles: [] });
  await expectVerified(elsewhere, run);
  frozen.process.signal('SIGCONT');
  expect((await cutOff).status).toBe(503);
  expect((await elsewhere.get('/v1/users')).items.map(({ code }) => code)).toEqual(['admin', 'bob']);
});

it('fails alone a run that kills its worker each time', async () => {
  const { admin } = await tenantOf('api');
  const worker = await cluster.add('worker', { RUNLEDGER_LEASE_SECONDS: '1' });
  const deaths: Promise<unknown>[] = [];
  const killerCalls = () => paths().filter((path) => path.endsWith('killer')).length;
  // The neighbours' answers are slow enough for them to die with it, until it is tried alone.
  target.will((response, { url }) =>
    url.endsWith('killer') ? deaths.push(worker.stop('SIGKILL')) : killerCalls() >= 3 && response.end('ok'),
  );
  const neighbours = await Promise.all([1, 2, 3].map((n) => startRun(admin, 'flow', n)));
  await eventually(() => target.requests.length === 3);
  const killer = await startRun(admin, 'flow', 'killer');
  for (let death = 0; death < 5; death++) {
    await eventually(() => deaths.length > death);
    await deaths[death];
    await worker.start();
  }
  expect((await endOf(admin, killer)).error).toMatchObject({ code: 'crash-loop', node: 'a' });
  for (const run of neighbours) await expectVerified(admin, run);
  expect(killerCalls()).toBe(5);
});
