import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { rehashed, rewriteSql } from './support/forgery.js';
import { modelSettings, says } from './support/model.js';
import { defineAgent, endOf, eventsOf, httpNode, llmNode, replayOf, runToEnd, startRun } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { neverAnswers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let model: StandIn;
let admin: Admin;

const ROWS = `format, seq, type, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS at, actor, node, step, facts,
  salt, payload, encode(hash, 'hex') AS hash`;

beforeAll(async () => {
  [target, model] = await Promise.all([StandIn.start(), StandIn.start()]);
  server = await Server.start({
    RUNLEDGER_ALLOWED_HOSTS: target.host,
    RUNLEDGER_LEASE_SECONDS: '1',
    ...modelSettings(model),
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
  model.will(says('Approved'));
  // Events: 4–7 are the model's node, 8–11 the call's, and 14 ends the run.
  await defineAgent(admin, 'flow', [llmNode(), httpNode(target.url)]);
});

it('replays with no outside call, after the workflow has changed and after it is gone', async () => {
  const run = await runToEnd(admin, 'flow');
  const calls = target.requests.length + model.requests.length;
  await admin.put('/v1/workflows/flow', inARow());
  expect(await replayOf(admin, run)).toEqual({ verified: true, outcome: 'verified', chainIntact: true, events: 14 });
  await admin.delete('/v1/agents/flow');
  await admin.delete('/v1/workflows/flow');
  expect((await replayOf(admin, run)).verified).toBe(true);
  expect(target.requests.length + model.requests.length).toBe(calls);
});

it('chains every stream as documented, with no content in a header', async () => {
  const run = await runToEnd(admin, 'flow', 'Confidential', { labels: { claim: 'Confidential' } });
  const [events, users] = (await server.sql(
    `SELECT ${ROWS} FROM execution.events WHERE run = '${run.id}' ORDER BY seq`,
    `SELECT ${ROWS} FROM platform.events WHERE tenant = '${admin.tenant}' AND stream = 'users' ORDER BY seq`,
  )) as any[][];
  expect(rehashed(admin.tenant, `run/${run.id}`, events).map(({ hash }) => hash)).toEqual(
    events.map(({ hash }) => hash),
  );
  expect(rehashed(admin.tenant, 'users', users).map(({ hash }) => hash)).toEqual(users.map(({ hash }) => hash));
  expect(users).toMatchObject([{ type: 'UserDefined', actor: 'operator' }, { type: 'KeyIssued' }]);
  expect(JSON.stringify(events.map(({ payload: _content, ...header }) => header))).not.toMatch(/Confidential|Approved/);
});

it('finds each kind of tampering, at its sequence number', async () => {
  const update = (set: string, seq: number) => `UPDATE execution.events SET ${set} WHERE run = $run AND seq = ${seq};`;
  const remove = (where: string) => `DELETE FROM execution.events WHERE run = $run AND ${where}`;
  const forged = `payload = '{}', digest = sha256(convert_to(salt::text || '{}', 'UTF8'))`;
  const cases: [string, number][] = [
    [update(`payload = replace(payload, 'Approved', 'Rejected')`, 6), 6],
    [update(forged, 6), 6],
    [update('payload = NULL, salt = NULL', 10), 10],
    [update(`payload = '{}', salt = gen_random_uuid()`, 4), 4],
    [update(`at = at + interval '1 millisecond'`, 3), 3],
    [update(`facts = replace(facts, '10', '1')`, 6), 6],
    [update(`type = 'NodeCancelled'`, 7), 7],
    [update(`actor = 'someone'`, 1), 1],
    [remove('seq = 8'), 8],
    [remove('seq > 11'), 12],
    [remove('true'), 1],
    [update('seq = 0', 5) + update('seq = 5', 9) + update('seq = 9', 0), 5],
  ];
  const runs = await Promise.all([...cases, 'untouched'].map(() => runToEnd(admin, 'flow')));
  expect(await server.sql(...cases.map(([sql], index) => sql.replaceAll('$run', `'${runs[index].id}'`)))).toEqual(
    cases.map(() => []),
  );

  const verdicts = await Promise.all(runs.map((run) => replayOf(admin, run)));
  expect(verdicts).toMatchObject([
    ...cases.map(([, seq]) => ({ verified: false, outcome: 'tampered', chainIntact: false, divergence: { seq } })),
    { verified: true },
  ]);
  expect((await admin.send('GET', `/v1/runs/${runs[0].id}`)).body).toMatchObject({ status: 409, code: 'tampered' });
  for (const run of runs) expect((await admin.send('GET', `/v1/runs/${run.id}/events`)).status).toBe(200);
  const shown = await eventsOf(admin, runs[0]);
  expect(shown[5]).toMatchObject({ type: 'ModelReplied', data: { unreadable: true } });
  expect(JSON.stringify(shown)).not.toContain('Rejected');
});

it('reports a rewritten chain whose story the engine would not have told as diverged', async () => {
  const run = await runToEnd(admin, 'flow');
  await server.stop();
  const [rows] = (await server.store.sql(
    `SELECT ${ROWS} FROM execution.events WHERE run = '${run.id}' ORDER BY seq`,
  )) as any[][];
  rows[0].payload = rows[0].payload.replace('hello', 'other');
  await server.store.sql(rewriteSql(admin.tenant, run.id, rows));
  await server.start();
  expect(await replayOf(admin, run)).toMatchObject({
    outcome: 'diverged',
    chainIntact: true,
    divergence: { seq: 5, node: 'ask' },
  });
});

it('notices a changed plan', async () => {
  const run = await runToEnd(admin, 'flow');
  await server.sql(`UPDATE execution.plans SET plan = replace(plan, 'GET', 'PUT') WHERE tenant = '${admin.tenant}'`);
  expect(await replayOf(admin, run)).toMatchObject({ outcome: 'tampered', divergence: { seq: 1 } });
});

it('does not resume a run that was tampered with', async () => {
  model.will(neverAnswers);
  const run = await startRun(admin, 'flow');
  await eventually(() => model.requests.length === 1);
  await server.stop('SIGKILL');
  await server.store.sql(
    `UPDATE execution.events SET payload = replace(payload, 'hello', 'other') WHERE run = '${run.id}' AND seq = 5`,
  );
  await server.start();
  await endOf(admin, run).catch(() => undefined);
  expect((await admin.get('/v1/runs')).items).toMatchObject([{ status: 'failed' }]);
  expect(model.requests).toHaveLength(1);
});
