import { randomBytes } from 'node:crypto';
import { eventually } from '../support/eventually.js';
import { Collector, inTrace, metricsOf } from '../support/monitoring.js';
import { defineAgent, llmNode, runToEnd } from '../support/runs.js';
import type { Admin, Server } from '../support/server.js';
import { allReady, Cluster, whileDown, withOwnBroker } from './cluster.js';

let cluster: Cluster;
let collector: Collector;
let [api, worker]: Server[] = [];
let admin: Admin;

beforeAll(async () => {
  collector = await Collector.start();
  cluster = await Cluster.create(collector.settings);
  [api, worker] = await Promise.all(['api', 'worker'].map((role) => cluster.add(role)));
  await allReady(api, worker);
  admin = await api.newTenant();
  await defineAgent(admin, 'answer', [llmNode()]);
});

it('makes one trace of the API, Kafka and a worker', async () => {
  const trace = randomBytes(16).toString('hex');
  const { id } = await admin.post('/v1/runs', { agent: 'answer', input: { request: 'hi' }, wait: 100 }, inTrace(trace));
  const run = 'POST /v1/runs > startRun > invoke_agent answer';
  const spans = await eventually(() => {
    const byPath = Object.fromEntries(collector.spansOf(trace).map((span) => [span.path, span]));
    const by = (role: string) => ({ process: { 'runledger.roles': role } });
    const kafka = { attributes: { 'messaging.system': 'kafka' } };
    expect(byPath).toMatchObject({
      'POST /v1/runs': by('api'),
      [`${run} > send run-requests`]: kafka,
      [`${run} > process run-requests`]: { ...kafka, ...by('worker') },
      [`${run} > llm ask > chat offline`]: by('worker'),
      [`${run} > process runs`]: kafka,
    });
    return byPath;
  });
  const record = cluster.read('run-requests').find(({ event }) => event.subject === `run/${id}`);
  expect(record?.event.traceparent).toBe(`00-${trace}-${spans[run].spanId}-01`);
});

it('shows the lag of a consumer that is held up, on a worker too', async () => {
  const lag = async () => (await metricsOf(worker))['consumer_lag_messages{consumer="agents.usage"}'];
  await eventually(async () => (await lag()) === 0);
  const release = await cluster.holdLock('LOCK platform.inbox');
  await runToEnd(admin, 'answer');
  await eventually(async () => (await lag()) > 0);
  await release();
  await eventually(async () => (await lag()) === 0);
});

withOwnBroker('shows the outbox while Kafka is away, and no lag that it cannot know', async () => {
  await whileDown('kafka', async () => {
    await runToEnd(admin, 'answer');
    const metrics = await metricsOf(api);
    expect(metrics.outbox_commits).toBeGreaterThan(0);
    expect(metrics.outbox_age_seconds).toBeGreaterThan(0);
    expect(metrics['source_up{source="consumers"}']).toBe(0);
    expect(Object.keys(metrics).filter((name) => name.startsWith('consumer_lag'))).toEqual([]);
  });
});
