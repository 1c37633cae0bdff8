import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { CloudEvent } from '#kernel';
import { inARow } from '../support/definitions.js';
import { eventually } from '../support/eventually.js';
import { modelSettings, says } from '../support/model.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  followRun,
  httpNode,
  llmNode,
  runToEnd,
  startRun,
  templateNode,
} from '../support/runs.js';
import type { Admin, Server } from '../support/server.js';
import { answers, neverAnswers, StandIn } from '../support/stand-in.js';
import { allReady, Cluster, through, whileDown, withOwnBroker, readiness } from './cluster.js';

let cluster: Cluster;
let [one, two, worker]: Server[] = [];
let [target, model]: StandIn[] = [];
let admin: Admin;

beforeAll(async () => {
  [target, model] = await Promise.all([StandIn.start(), StandIn.start()]);
  cluster = await Cluster.create({ RUNLEDGER_ALLOWED_HOSTS: target.host, ...modelSettings(model) });
  [one, two, worker] = await Promise.all(['api', 'api', 'worker,indexer'].map((roles) => cluster.add(roles)));
});
beforeEach(async () => {
  await allReady(one, two, worker);
  admin = await one.newTenant();
  target.will(answers('ok'));
});

it('migrates once when processes start together, and a worker serves no API', async () => {
  expect(await cluster.sql('SELECT name FROM platform.migrations GROUP BY name HAVING count(*) > 1')).toEqual([]);
  expect((await through(worker, admin).send('GET', '/v1/me')).status).toBe(404);
});

it('runs the new version through one process at once after it was published on another, a hundred times', async () => {
  await defineAgent(admin, 'echo', []);
  const users = [admin, through(two, admin)];
  for (let round = 0; round < 100; round++) {
    const { version } = await users[round % 2].put('/v1/workflows/echo', inARow(templateNode(`round ${round}`)));
    expect(await runToEnd(users[1 - (round % 2)], 'echo')).toMatchObject({ version, output: `round ${round}` });
  }
});

it('streams and cancels through one process a run that another drives', async () => {
  await defineAgent(admin, 'slow', [httpNode(target.url), httpNode(target.url, { id: 'second' })]);
  target.will(answers('ok'), neverAnswers);
  const run = await startRun(admin, 'slow');
  const live = await followRun(through(two, admin), run);
  await eventually(
    () => target.requests.length === 2 && live.frames.filter(({ event }) => event === 'HttpRequested').length === 2,
  );
  await admin.post(`/v1/runs/${run.id}/cancel`);
  await live.ended;
  expect(live.frames.map(({ data }) => data)).toEqual(await eventsOf(admin, run));
  expect(live.frames.at(-1)?.event).toBe('RunCancelled');
});

it('hands its runs over on SIGTERM, without waiting for its lease', async () => {
  await defineAgent(admin, 'slow', [
    httpNode(`${target.url}/first`),
    httpNode(`${target.url}/second`, { id: 'second' }),
  ]);
  await worker.stop();
  const leaving = await cluster.add('worker', { RUNLEDGER_LEASE_SECONDS: '3600' });
  target.will(neverAnswers, answers('ok'));
  const run = await startRun(admin, 'slow');
  await eventually(() => target.requests.length === 1);
  await worker.start();
  expect(await leaving.stop()).toBe(0);
  expect((await endOf(admin, run)).status).toBe('completed');
  expect(target.requests.map(({ url }) => url)).toEqual(['/first', '/first', '/second']);
});

it('publishes CloudEvents that kcat reads, with every header and nothing of what a run holds', async () => {
  await admin.put('/v1/documents/page', { title: 'Leave', text: 'Leave is MARKED passage.', readers: 'everyone' });
  await admin.put('/v1/secrets/crm', { value: 'MARKED-secret', origin: target.url });
  model.will(says('MARKED answer'));
  target.will(answers('MARKED response'));
  await defineAgent(admin, 'child', [httpNode(`${target.url}/{{request}}`, { credential: 'crm' })]);
  await defineAgent(admin, 'all', [
    llmNode({ rag: { contentRetriever: { key: 'liferay' } } }),
    { id: 'sub', type: 'agent', agent: 'child' },
  ]);
  const run = await runToEnd(admin, 'all', 'MARKED leave', { labels: { claim: 'MARKED label' } });
  expect(run).toMatchObject({ output: 'MARKED response', sources: [{ document: 'page' }] });
  await cluster.outboxSent();

  const topics = Object.fromEntries(
    ['agents', 'workflows', 'runs', 'run-requests'].map((topic) => [topic, cluster.read(topic)]),
  );
  for (const { key, headers, event } of Object.values(topics).flat()) {
    expect(CloudEvent.safeParse(event).error).toBeUndefined();
    expect(key).toBe(`${event.data.header.tenant}/${event.subject}`);
    expect(headers.slice(0, 2)).toEqual(['content-type', 'application/cloudevents+json; charset=UTF-8']);
    expect(createHash('sha256').update(stringify(event.data.header)!).digest('hex')).toBe(event.data.hash);
  }
  expect(JSON.stringify(topics)).not.toMatch(/MARKED/i);
  const about = (topic: string, subject: string) =>
    topics[topic].map(({ event }) => event).filter((event) => event.subject === subject);
  expect([...new Set(about('runs', `run/${run.id}`).map(({ id }) => id))]).toEqual(
    (await eventsOf(admin, run)).map(({ hash }) => hash),
  );
  expect(about('run-requests', `run/${run.id}`)[0].type).toBe('runledger.RunRequested.v1');
  expect(about('agents', 'agent/all')[0]).toMatchObject({
    type: 'runledger.AgentDefined.v1',
    data: { definition: { code: 'all' } },
  });
});

withOwnBroker('goes on while Kafka is down, keeps closed agents closed, and catches up with no restart', async () => {
  for (const code of ['open', 'closed', 'deleted']) await defineAgent(admin, code, [templateNode('old')]);
  await defineAgent(admin, 'parent', [{ id: 'sub', type: 'agent', agent: 'closed' }]);
  const other = through(two, admin);
  const statusOf = async (agent: string) =>
    (await other.send('POST', '/v1/runs', { agent, input: { request: '' } })).status;
  let run: any;
  await whileDown('kafka', async () => {
    const closed = { title: 'Closed', inputVariables: ['request'], outputVariable: 'response', roles: [] };
    const writes = [
      admin.send('PUT', '/v1/agents/closed', closed),
      admin.send('PUT', '/v1/workflows/open', inARow(templateNode('new'))),
      admin.send('DELETE', '/v1/agents/deleted'),
    ];
    expect((await Promise.all(writes)).map(({ status }) => status)).toEqual([202, 202, 200]);
    expect([await statusOf('closed'), await statusOf('deleted')]).toEqual([403, 404]);
    expect((await runToEnd(other, 'parent')).error.code).toBe('forbidden');
    expect((run = await runToEnd(other, 'open')).output).toBe('old');
    await eventually(async () =>
      expect(await readiness(one)).toMatchObject({ status: 'degraded', detail: expect.stringContaining('Kafka') }),
    );
    await two.stop();
    await two.start();
    expect((await runToEnd(other, 'open')).status).toBe('completed');
  });
  await allReady(one, two, worker);
  await eventually(async () => (await admin.get('/v1/agents/open/usage')).runs.completed === 2);
  await eventually(async () => (await runToEnd(other, 'open')).output === 'new');
  expect(
    new Set(
      cluster
        .read('runs')
        .filter(({ key }) => key.endsWith(run.id))
        .map(({ event }) => event.id),
    ).size,
  ).toBe(run.seq);
});

it('parks a record that is no message, and a message that is too new, and goes on', async () => {
  await defineAgent(admin, 'echo', [templateNode('old')]);
  const { key, event } = cluster
    .read('workflows')
    .findLast((record) => record.key === `${admin.tenant}/workflow/echo`)!;
  const header = { ...event.data.header, stream: 'workflow/future' };
  cluster.write('workflows', key, 'not JSON');
  cluster.write(
    'workflows',
    key,
    JSON.stringify({ ...event, type: 'runledger.WorkflowPublished.v2', data: { ...event.data, header } }),
  );
  const parked = async () => (await one.operator.get('/v1/parked-messages')).items;
  await eventually(async () =>
    expect(await parked()).toMatchObject([
      {
        tenant: null,
        stream: expect.stringMatching(/workflows\/\d+\/\d+$/),
        cause: expect.stringContaining('not valid JSON'),
      },
      { tenant: admin.tenant, stream: 'workflow/future', cause: expect.stringContaining('later release') },
    ]),
  );
  await admin.put('/v1/workflows/echo', inARow(templateNode('new')));
  expect((await runToEnd(admin, 'echo')).output).toBe('new');
  for (const { id } of await parked()) await one.operator.delete(`/v1/parked-messages/${id}`);
  expect(await parked()).toEqual([]);
});
