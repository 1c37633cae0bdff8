import { TOPICS } from '#kernel';
import { eventually } from '../support/eventually.js';
import { defineAgent, runToEnd, templateNode } from '../support/runs.js';
import { DUMP, formsOf, indexed, tablesWith } from '../support/traces.js';
import { allReady, Cluster } from './cluster.js';

it('lets a worker erase a user, publishes that, and has their content in no topic, table or log', async () => {
  const MARKER = 'zq7marker4xv9k2w';
  const cluster = await Cluster.create({ RUNLEDGER_LOG_LEVEL: 'info' });
  const [api, worker] = await Promise.all(['api', 'worker'].map((roles) => cluster.add(roles)));
  await allReady(api, worker);
  const admin = await api.newTenant();
  await defineAgent(admin, 'review', [
    templateNode('{{request}}'),
    { id: 'ok', type: 'task', assignees: { initiator: true } },
  ]);
  const run = await runToEnd(await admin.newUser(MARKER), 'review', MARKER, { labels: { who: MARKER } });
  await admin.delete(`/v1/users/${MARKER}`);
  const { id } = await admin.post('/v1/erasures', { user: MARKER, reason: 'Request 7', wait: 0 });
  await eventually(async () => (await admin.get(`/v1/erasures/${id}`)).status === 'completed');
  await cluster.outboxSent();

  const records = TOPICS.flatMap((topic) => cluster.read(topic));
  expect(records.map(({ event }) => [event.type, event.subject])).toContainEqual([
    'runledger.RunErased.v1',
    `run/${run.id}`,
  ]);
  const forms = [...formsOf(MARKER), indexed('who', MARKER)];
  const outside = JSON.stringify(records) + api.process.stderr + worker.process.stderr;
  expect([forms.filter((form) => outside.includes(form)), tablesWith(await cluster.sql(DUMP), forms)]).toEqual([
    [],
    [],
  ]);
});
