import { runAsDocumented } from '../support/backups.js';
import { inARow } from '../support/definitions.js';
import { eventually } from '../support/eventually.js';
import { defineAgent, runToEnd, templateNode } from '../support/runs.js';
import { Server } from '../support/server.js';
import { newStore, scratchFolder } from '../support/store.js';
import { allReady, Cluster, rewindGroups, through } from './cluster.js';

it('after pg_restore, applies no later message of the old topics, hides no new one, and loses none in flight', async () => {
  const cluster = await Cluster.create({ KAFKA_PARTITIONS: '1' });
  const old = await cluster.add('api,worker');
  await allReady(old);
  const owner = await old.newTenant();
  const completed = (user, count: number) =>
    eventually(async () => expect((await user.get('/v1/agents/echo/usage')).runs.completed).toBe(count));
  await defineAgent(owner, 'echo', [templateNode('before')]);
  await runToEnd(owner, 'echo');
  await completed(owner, 1);

  // The backup falls between the sending of a plan and its being kept.
  const folder = scratchFolder();
  const release = await cluster.holdLock('LOCK execution.plans IN SHARE MODE');
  const publishing = owner.send('PUT', '/v1/workflows/echo', inARow(templateNode('in flight')));
  await eventually(() => JSON.stringify(cluster.read('workflows')).includes('in flight'));
  await cluster.outboxSent();
  await runAsDocumented('pg_dump', cluster.store.env.DATABASE_URL, folder);
  await release();
  await publishing;

  await allReady(old);
  const lost = await owner.put('/v1/workflows/echo', inARow(templateNode('lost')));
  await runToEnd(owner, 'echo');
  await completed(owner, 2);
  await old.stop();

  const copy = await newStore();
  await runAsDocumented('pg_restore', copy.env.DATABASE_URL, folder);
  expect(await copy.sql('SELECT max(version) FROM execution.plans')).toEqual([[{ max: lost.version - 2 }]]);
  await rewindGroups(cluster.prefix, { 'execution.plans': 'workflows', 'agents.usage': 'runs' });
  const server = await Server.start(cluster.settings, copy);
  const admin = through(server, owner);
  expect(await server.operator.get('/readyz')).toMatchObject({ status: 'paused' });
  const { generation } = await server.operator.post('/v1/installation/resume');
  await allReady(server);
  expect(await runToEnd(admin, 'echo')).toMatchObject({ output: 'in flight' });

  expect(await admin.put('/v1/workflows/echo', inARow(templateNode('new')))).toMatchObject({ version: lost.version });
  expect(await runToEnd(admin, 'echo')).toMatchObject({ output: 'new' });
  await completed(admin, 3);
  const [counted] = await copy.sql(`SELECT FROM platform.inbox WHERE consumer = 'agents.usage'`);
  expect(counted).toHaveLength(3);
  const [first, second] = cluster
    .read('workflows')
    .slice(-2)
    .map(({ event }) => event.data);
  expect([first.generation, second.generation, second.header.seq]).toEqual([undefined, generation, first.header.seq]);
});
