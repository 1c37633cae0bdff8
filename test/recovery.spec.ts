import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { modelSettings, says } from './support/model.js';
import { defineAgent, endOf, eventsOf, httpNode, llmNode, replayOf, startRun, typesOf } from './support/runs.js';
import { Server } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let model: StandIn;

beforeAll(async () => {
  [target, model] = await Promise.all([StandIn.start(), StandIn.start()]);
  server = await Server.start({
    RUNLEDGER_ALLOWED_HOSTS: target.host,
    RUNLEDGER_LEASE_SECONDS: '1',
    ...modelSettings(model),
  });
});

const step = (id: string, settings: object = {}) => httpNode(`${target.url}/${id}/{{request}}`, { id, ...settings });
const requestsTo = (path: string) => target.requests.filter((request) => request.url === path);

it('finishes twenty runs after kill -9, repeating only the calls that were cut off, with their keys', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'child', [step('c')]);
  await defineAgent(admin, 'flow', [
    llmNode(),
    step('a'),
    step('b'),
    { id: 'sub', type: 'agent', agent: 'child' },
    step('d'),
  ]);
  const steps = ['a', 'b', 'c', 'd'];
  // Each run is caught in another step, some inside their child.
  const caught = (n: number) => `/${steps[n % steps.length]}/${n}`;
  let holding = true;
  model.will(says('ok'));
  target.will((response, { url }) =>
    holding && url === caught(Number(url.split('/')[2])) ? undefined : response.end(url),
  );
  const runs = await Promise.all(Array.from({ length: 20 }, (_, n) => startRun(admin, 'flow', n)));
  await eventually(() => runs.every((_, n) => requestsTo(caught(n)).length === 1));

  await server.stop('SIGKILL');
  holding = false;
  await server.start();

  for (const [n, run] of runs.entries()) {
    expect(await endOf(admin, run)).toMatchObject({ status: 'completed', output: `/d/${n}` });
    expect((await replayOf(admin, run)).outcome).toBe('verified');
    for (const path of steps.map((id) => `/${id}/${n}`)) {
      const keys = requestsTo(path).map((request) => request.headers['idempotency-key']);
      expect(keys).toEqual(Array(path === caught(n) ? 2 : 1).fill(keys[0]));
    }
  }
  expect(new Set(target.requests.map((request) => request.headers['idempotency-key'])).size).toBe(80);
  expect(model.requests).toHaveLength(20);
  expect((await admin.get('/v1/runs?agent=child')).items).toHaveLength(20);
  expect((await eventsOf(admin, runs[0])).filter((event) => event.node === 'a')).toMatchObject([
    { type: 'NodeStarted' },
    { type: 'HttpRequested', attempt: 1 },
    { type: 'AttemptFailed', attempt: 1, data: { code: 'interrupted' } },
    { type: 'AttemptStarted', attempt: 2 },
    { type: 'HttpResponded', attempt: 2 },
    { type: 'NodeCompleted' },
  ]);
  await eventually(async () =>
    expect(await admin.get('/v1/agents/flow/usage')).toMatchObject({ runs: { completed: 20 }, inputTokens: 200 }),
  );
});

it('keeps timers, queued runs, test runs and cancellations over a restart', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a', { retry: { attempts: 2, delay: 1500 } })]);
  target.will(answers('', 503), answers('again'));
  const paused = await startRun(admin, 'flow', 'paused');
  await eventually(async () => (await typesOf(admin, paused)).includes('RetryScheduled'));
  await server.stop('SIGKILL');

  await server.start({ RUNLEDGER_ROLES: 'api' });
  const [queued, dropped] = [await startRun(admin, 'flow', 'queued'), await startRun(admin, 'flow', 'dropped')];
  expect((await admin.post(`/v1/runs/${dropped.id}/cancel`)).status).toBe('queued');
  const tested = await admin.post('/v1/workflows/flow/test', {
    definition: inARow(step('b')),
    input: { request: 'x' },
  });
  await server.stop('SIGKILL');

  await server.start();
  expect([await endOf(admin, paused), await endOf(admin, queued), await endOf(admin, tested)]).toMatchObject([
    { output: 'again' },
    { output: 'again' },
    { output: 'again', test: true },
  ]);
  expect((await typesOf(admin, paused)).filter((type) => type === 'TimerFired')).toHaveLength(1);
  await endOf(admin, dropped);
  expect(await typesOf(admin, dropped)).toEqual(['RunStarted', 'CancelRequested', 'RunCancelled']);
});

it('lets a call under way finish on SIGTERM, and starts no other', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a'), step('b')]);
  const release = target.willHold(answers('ok'));
  const waiting = startRun(admin, 'flow', 'x', { wait: 100 });
  await eventually(() => target.requests.length === 1);
  const exited = server.stop();
  const run = await waiting;
  expect(run.status).toBe('running');
  release();
  expect(await exited).toBe(0);

  await server.start();
  expect((await endOf(admin, run)).status).toBe('completed');
  expect(requestsTo('/a/x')).toHaveLength(1);
});

it('tries a run that keeps killing its process alone, then fails it, and its neighbour finishes', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a')]);
  target.will(neverAnswers);
  const runs = [await startRun(admin, 'flow', 'killer'), await startRun(admin, 'flow', 'neighbour')];
  for (let deaths = 1; deaths <= 5; deaths++) {
    // The neighbour dies with it three times. From then on the two are tried apart.
    await eventually(
      () => requestsTo('/a/killer').length === deaths && requestsTo('/a/neighbour').length >= Math.min(deaths, 3),
    );
    await server.stop('SIGKILL');
    if (deaths === 3) {
      const { requests } = target;
      target.will((response, { url }) => url.endsWith('neighbour') && response.end('fine'));
      target.requests = requests;
    }
    await server.start();
  }
  expect((await endOf(admin, runs[0])).error).toMatchObject({ code: 'crash-loop', node: 'a' });
  expect(await endOf(admin, runs[1])).toMatchObject({ status: 'completed', output: 'fine' });
  expect([requestsTo('/a/killer').length, requestsTo('/a/neighbour').length]).toEqual([5, 4]);
  expect((await replayOf(admin, runs[0])).outcome).toBe('verified');
});

it('keeps no other run and no cancellation waiting while suspects are in long calls', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a')]);
  await defineAgent(admin, 'quick', []);
  target.will(neverAnswers);
  const runs = await Promise.all([1, 2, 3].map((n) => startRun(admin, 'flow', n)));
  for (let deaths = 1; deaths <= 3; deaths++) {
    await eventually(() => target.requests.length === deaths * runs.length);
    await server.stop('SIGKILL');
    await server.start();
  }
  await eventually(() => target.requests.length === 10);
  expect((await endOf(admin, await startRun(admin, 'quick'))).status).toBe('completed');
  const onTrial = Number(target.requests[9].url.at(-1)) - 1;
  for (const run of [...runs.filter((_, n) => n !== onTrial), runs[onTrial]]) {
    await admin.post(`/v1/runs/${run.id}/cancel`);
    expect((await endOf(admin, run)).status).toBe('cancelled');
  }
  expect(target.requests).toHaveLength(10);
});

it('fails alone a run whose events the database rejects', async () => {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [step('a')]);
  await server.sql(`ALTER TABLE execution.events ADD CONSTRAINT refuse CHECK (payload NOT LIKE '%poisonous%')`);
  const release = target.willHold((response, { url }) => response.end(url === '/a/3' ? 'poisonous' : 'fine'));
  const runs = await Promise.all(Array.from({ length: 8 }, (_, n) => startRun(admin, 'flow', n)));
  await eventually(() => target.requests.length === 8);
  release();
  const ends = await Promise.all(runs.map((run) => endOf(admin, run)));
  expect(ends.map((run) => run.error?.code ?? run.output)).toEqual([
    'fine',
    'fine',
    'fine',
    'crash-loop',
    'fine',
    'fine',
    'fine',
    'fine',
  ]);
  expect(target.requests.filter(({ url }) => url !== '/a/3')).toHaveLength(7);
  expect(server.process.stderr).not.toContain('poisonous');
});
