import { auditOf } from './support/audits.js';
import type { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { delta, echoes, finish, modelSettings, says, streams } from './support/model.js';
import { PNG } from './support/pictures.js';
import {
  defineAgent,
  eventsOf,
  followRun,
  llmNode,
  replayOf,
  runToEnd,
  startRun,
  templateNode,
} from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { onPostgres } from './support/store.js';
import { DUMP, filesWith, formsOf, indexed, tablesWith } from './support/traces.js';

let server: Server;
let model: StandIn;
let admin: Admin;
let ann: Client & { id: string };

const reason = 'Request 7';
const erase = (run, as: Client = admin) => as.send('POST', `/v1/runs/${run.id}/erase`, { reason });
const order = (choice: object, as = admin) => as.post('/v1/erasures', { reason, ...choice });
const hold = (selection: object, as = admin) => as.post('/v1/holds', { reason: 'Case 9', ...selection });
const release = ({ id }, as = admin) => as.post(`/v1/holds/${id}/release`, { reason: 'Closed' });
const read = (run, as = admin) => as.get(`/v1/runs/${run.id}`);
const erasedOf = (runs: any[], as = admin) => Promise.all(runs.map(async (run) => (await read(run, as)).erased));
const childOf = async (run) => ({ id: (await eventsOf(admin, run)).find(({ data }) => data.child).data.child });
const taskOf = async (user: Client, run) => (await user.get(`/v1/tasks?run=${run.id}`)).items[0];
const cli = (...args: string[]) => runCommand(args, { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: admin.key! });

async function furnish(own: Admin) {
  await defineAgent(own, 'fill', [templateNode('{{request}}')]);
  await defineAgent(own, 'ask', [llmNode()]);
  await defineAgent(own, 'outer', [{ id: 'sub', type: 'agent', agent: 'fill' }]);
  const task = { id: 'ok', type: 'task', assignees: { roles: ['desk'] }, actions: [{ notify: 'See {{request}}' }] };
  await defineAgent(own, 'review', [task, templateNode('{{request}}')]);
}

beforeAll(async () => {
  model = await StandIn.start();
  server = await Server.start({ ...modelSettings(model), RUNLEDGER_LOG_LEVEL: 'info' });
  admin = await server.newTenant();
  ann = await admin.newUser('ann', ['desk']);
  await furnish(admin);
});
beforeEach(() => model.will(says('fine')));

it('erases a run with its child, and leaves headers that every reader can show', async () => {
  const body = { agent: 'outer', input: { request: 'private' }, labels: { claim: 'c1' }, wait: 100 };
  const run = await ann.post('/v1/runs', body, { 'idempotency-key': 'k' });
  const [child, before] = [await childOf(run), await eventsOf(ann, run)];
  expect((await erase(run, ann)).status).toBe(403);
  expect((await admin.send('POST', `/v1/runs/${run.id}/erase`, { reason: ' ' })).status).toBe(422);
  expect((await erase(child)).body).toMatchObject({ code: 'conflict', detail: expect.stringContaining(run.id) });

  expect(await erase(run)).toMatchObject({
    status: 200,
    body: { status: 'completed', erased: 2, run: run.id, reason },
  });
  const gone = { erased: true, output: null, variables: {}, labels: {}, user: ann.id, models: [], seq: run.seq + 1 };
  expect(await read(run)).toEqual({ ...run, ...gone });
  const after = await eventsOf(ann, run);
  expect(after.slice(0, -1).map(({ hash }) => hash)).toEqual(before.map(({ hash }) => hash));
  expect(after.at(-1)).toMatchObject({ type: 'RunErased', actor: (await admin.get('/v1/me')).id });
  const stream = await followRun(ann, run);
  await stream.ended;
  expect(stream.frames.map(({ data }) => data)).toEqual(after);
  expect(JSON.stringify([after, await eventsOf(ann, child), await read(child)])).not.toMatch(/private|unreadable/);
  for (const path of ['?at=1', '/requests/2'])
    expect((await ann.send('GET', `/v1/runs/${run.id}${path}`)).body).toMatchObject({ status: 409, code: 'erased' });
  expect(await ann.get(`/o/ai-hub/v1.0/agent-instances/${run.id}`)).toMatchObject({
    status: 'completed',
    output: null,
  });
  expect((await ann.get('/v1/runs?label=claim:c1')).items).toEqual([]);
  expect((await erase(run)).body).toMatchObject({ status: 'completed', erased: 0 });
  expect((await ann.post('/v1/runs', body, { 'idempotency-key': 'k' })).id).not.toBe(run.id);
});

it('cancels an unfinished run first, and takes its task and notification with it', async () => {
  const run = await runToEnd(ann, 'review');
  const task = await taskOf(ann, run);
  const notified = async () => (await ann.get('/v1/notifications')).items.some((item) => item.run === run.id);
  expect(await notified()).toBe(true);
  expect((await erase(run)).status).toBe(200);
  expect(await read(run)).toMatchObject({ status: 'cancelled', erased: true });
  expect([await notified(), (await ann.send('GET', `/v1/tasks/${task.id}`)).status]).toEqual([false, 404]);
});

it('takes forks and retries with their origin, also those that are made meanwhile, unless one is held', async () => {
  const fork = (run) => ann.send('POST', `/v1/runs/${run.id}/fork`, { node: 'ask', wait: 100 });
  model.will(answers('no', 400), says('fine'));
  const failed = await runToEnd(ann, 'ask');
  const retry = await ann.post(`/v1/runs/${failed.id}/retry`, { wait: 100 });
  const [first, second] = [(await fork(retry)).body, (await fork(retry)).body];
  await erase(second);
  expect(await erasedOf([retry, first, second])).toEqual([false, false, true]);
  const placed = await hold({ run: first.id });
  expect((await erase(failed)).body.code).toBe('held');
  await release(placed);

  const [, ...late] = await Promise.all([erase(failed), ...Array.from({ length: 8 }, () => fork(first))]);
  const family = [failed, retry, first, ...late.filter(({ status }) => status === 200).map(({ body }) => body)];
  expect(await erasedOf(family)).toEqual(family.map(() => true));
  expect(late.filter(({ status, body }) => status !== 200 && body.code !== 'erased')).toEqual([]);
  expect((await read(failed)).error).toEqual({ code: failed.error.code, message: 'The message has been erased' });
});

it('goes on with a chat after its first turn is erased', async () => {
  const chat = (await ann.post('/v1/chats', { agent: 'ask' })).id;
  const first = await runToEnd(ann, 'ask', 'one', { chat });
  const second = await runToEnd(ann, 'ask', 'two', { chat });
  await erase(first);
  expect(await runToEnd(ann, 'ask', 'three', { chat })).toMatchObject({ status: 'completed' });
  expect(JSON.parse(model.requests.at(-1)!.body).messages.map(({ content }) => content)).toEqual([
    'two',
    'fine',
    'three',
  ]);
  expect((await ann.get(`/v1/chats/${chat}/messages`)).items.map(({ input }) => input)).toEqual([null, 'two', 'three']);
  const { seq } = (await eventsOf(ann, second)).find(({ type }) => type === 'ModelRequested');
  expect((await ann.get(`/v1/runs/${second.id}/requests/${seq}`)).missingTurns).toEqual([first.id]);
});

it('lets a hold spare later matches, their families and the turns before them, and cancel nothing', async () => {
  const labels = { matter: 'm1' };
  const placed = await hold({ label: ['matter:m1'] });
  const chat = (await ann.post('/v1/chats', { agent: 'ask' })).id;
  const turns = [];
  for (const more of [{}, { labels }, {}]) turns.push(await runToEnd(ann, 'ask', 'hi', { chat, ...more }));
  const waiting = await runToEnd(ann, 'review', 'hi', { labels });
  for (const run of [turns[0], turns[1], waiting])
    expect((await erase(run)).body).toMatchObject({ code: 'held', detail: expect.stringContaining(placed.id) });
  expect((await erase(turns[2])).status).toBe(200);
  expect(await order({ label: ['matter:m1'] })).toMatchObject({
    status: 'held',
    erased: 0,
    held: 2,
    holds: [placed.id],
  });
  expect((await read(waiting)).status).toBe('waiting');

  expect(await release(placed)).toEqual({ ...placed, active: false, selection: {}, releasedAt: expect.any(String) });
  await ann.post(`/v1/tasks/${(await taskOf(ann, waiting)).id}/complete`);
  const parent = await runToEnd(ann, 'outer');
  const others = [await hold({ approver: 'ann' }), await hold({ run: (await childOf(parent)).id })];
  expect([(await erase(waiting)).body.code, (await erase(parent)).body.code]).toEqual(['held', 'held']);
  for (const other of others) await release(other);
  expect(await order({ label: ['matter:m1'] })).toMatchObject({
    status: 'completed',
    erased: 2,
    labelNames: ['matter'],
  });
  expect(await erasedOf(turns)).toEqual([false, true, true]);
});

it('refuses an order that would choose nothing or everything by mistake', async () => {
  for (const choice of [{}, { label: [] }, { user: 'nobody' }, { user: 'ann', label: ['a:b'] }, { label: ['a'] }])
    expect([choice, (await admin.send('POST', '/v1/erasures', { reason, ...choice })).status]).toEqual([choice, 422]);
  const slips = [
    { approver: 'nobody' },
    { agent: 'flil' },
    { workflow: 'flil' },
    { from: '2026-02-02', to: '2026-02-01' },
  ];
  for (const slip of slips)
    expect((await admin.send('POST', '/v1/holds', { reason, ...slip })).body.errors).toMatchObject([
      { field: Object.keys(slip)[0] },
    ]);

  await defineAgent(admin, 'past', []);
  await release(await hold({ agent: 'past', from: '2026-02-01T12:00:00Z', to: '2026-02-01' }));
  await runToEnd(ann, 'past');
  for (const kind of ['agents', 'workflows']) await admin.delete(`/v1/${kind}/past`);
  await release(await hold({ agent: 'past' }));
});

it('erases expired runs, but no held one, no unfinished one, and no turn that one refers to', async () => {
  const own = await server.newTenant();
  await furnish(own);
  await own.put('/v1/users/admin', { name: 'Admin', roles: ['admin', 'desk'] });
  const chat = (await own.post('/v1/chats', { agent: 'review' })).id;
  const earlier = await runToEnd(own, 'review', 'one', { chat });
  await own.post(`/v1/tasks/${(await taskOf(own, earlier)).id}/complete`);
  const waiting = await runToEnd(own, 'review', 'two', { chat });
  const [held, last] = [await runToEnd(own, 'fill'), await runToEnd(own, 'outer')];
  const foreign = await runToEnd(ann, 'fill');
  await hold({ run: held.id }, own);
  expect(await own.get('/v1/retention')).toMatchObject({ days: null });
  await own.put('/v1/retention', { days: 1e-6 });
  await eventually(async () => (await read(last, own)).erased);
  expect([await erasedOf([earlier, waiting, held], own), await erasedOf([foreign])]).toEqual([
    [false, false, false],
    [false],
  ]);
  expect((await eventsOf(own, last)).at(-1).data).toMatchObject({ cause: 'retention' });
  await own.post(`/v1/runs/${waiting.id}/cancel`);
  await eventually(async () => expect(await erasedOf([earlier, waiting, held], own)).toEqual([true, true, false]));
  await own.put('/v1/retention', { days: 30 });
});

it('erases, holds and sets retention from the command line', async () => {
  const run = await runToEnd(ann, 'fill', 'hi', { labels: { case: 'x=1' } });
  const placed = JSON.parse((await cli('hold', '-l', 'case=x=1', '--reason', reason, '--json')).stdout);
  expect(await cli('erase', '-l', 'case=x=1', '--reason', reason)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(placed.id),
  });
  await cli('release', placed.id, '--reason', reason);
  expect(await Promise.all([cli('erase', run.id, '--reason', reason), cli('retention', '90')])).toMatchObject([
    { code: 0, stdout: 'Erased 1 run.\n' },
    { stdout: expect.stringContaining('90 days') },
  ]);
});

// One story in three parts, as each waits for a server or a command to start.
describe('the erasure of a user', () => {
  const MARKER = 'zq7marker4xv9k2w';
  const forms = [...formsOf(MARKER), indexed('who', MARKER), indexed(MARKER)];
  const TURNS = 'SELECT * FROM execution.chat_turns ORDER BY run';
  const lists = ['runs?limit=1000', 'holds', 'erasures', 'retention', 'users', 'agents/fill/usage'];
  const views = () => Promise.all(lists.map((list) => admin.get(`/v1/${list}`)));
  let folder: string, chat: string, logs: string;
  let kept, seen, turns;

  it('goes on after the server is killed, and leaves chains that verify', async () => {
    folder = server.store.env.RUNLEDGER_DATA_DIR;
    // The explanation for the dropped payloads then stands on a later page of the users' stream than they do.
    const user = await admin.newUser(MARKER, ['desk']);
    for (let i = 0; i < 200; i++) await admin.put('/v1/users/filler', { name: 'Filler', roles: [] });
    await admin.put(`/v1/users/${MARKER}`, { name: MARKER, roles: ['desk'], email: `${MARKER}@example.org` });
    await admin.post(`/v1/users/${MARKER}/keys`, { name: MARKER });

    const labels = { who: MARKER };
    const url = `data:image/png;base64,${Buffer.concat([PNG, Buffer.from(MARKER)]).toString('base64')}`;
    model.will(
      streams(delta({ content: MARKER, images: [{ type: 'image_url', image_url: { url } }] }), finish()),
      echoes,
    );
    chat = (await user.post('/v1/chats', { agent: 'ask' })).id;
    const drawn = await runToEnd(user, 'ask', MARKER, { chat, labels });
    const runs = [drawn, await runToEnd(user, 'ask', MARKER, { chat }), await runToEnd(user, 'review', MARKER)];
    runs.push(
      await user.post('/v1/runs', { agent: 'outer', input: { request: MARKER } }, { 'idempotency-key': MARKER }),
    );
    runs.push(...(await Promise.all(Array.from({ length: 60 }, () => startRun(user, 'fill', MARKER)))));
    const anns = await runToEnd(ann, 'review');
    await user.post(`/v1/tasks/${(await taskOf(user, anns)).id}/complete`, { comment: 'Fine by me' });
    await eventually(async () => (await admin.get(`/v1/agents/fill/usage`)).runs.completed > 60);
    await release(await hold({ label: [`who:${MARKER}`] }));
    kept = await hold({ label: ['matter:open'] });
    await admin.delete(`/v1/users/${MARKER}`);

    const ordered = await admin.send('POST', '/v1/erasures', { reason, user: MARKER, wait: 0 });
    expect(ordered).toMatchObject({ status: 202, body: { status: 'running' } });
    await server.stop('SIGKILL');
    logs = server.process.stderr;
    const [before] = await server.store.sql('ANALYZE', DUMP).then((results) => results.slice(1));
    expect(tablesWith(before, forms)).toEqual(expect.arrayContaining(['execution.events', 'platform.events']));
    if (!onPostgres) expect(filesWith(folder, [MARKER])).not.toEqual([]);

    await server.start();
    await eventually(async () =>
      expect(await admin.get(`/v1/erasures/${ordered.body.id}`)).toMatchObject({
        status: 'completed',
        erased: runs.length + 1,
        accountErased: true,
        othersRuns: [anns.id],
      }),
    );
    expect(await erasedOf([anns])).toEqual([false]);
    expect(await order({ user: user.id, includeOthersRuns: true })).toMatchObject({ erased: 1, othersRunCount: 0 });
    await order({ label: [`who:${MARKER}`] });
    for (const run of runs.slice(0, 5)) expect((await replayOf(admin, run)).chainIntact).toBe(true);
    expect((await auditOf(admin)).findings).toEqual([]);
    expect((await admin.send('GET', drawn.images[0].url)).status).toBe(404);
  });

  it('leaves no trace in the tables, the files or the logs', async () => {
    seen = await views();
    await server.stop('SIGKILL');
    logs += server.process.stderr;
    if (!onPostgres) expect(filesWith(folder, forms)).toEqual([]);
    const lost = ['runs', 'holds', 'erasures', 'retention', 'chat_turns'].map(
      (name) => `DELETE FROM execution.${name}`,
    );
    const [dump, stored, chats] = await server.store.sql(
      DUMP,
      TURNS,
      `SELECT FROM execution.chats WHERE id = '${chat}'`,
      ...lost,
    );
    expect([tablesWith(dump, forms), chats, forms.filter((form) => logs.includes(form))]).toEqual([[], [], []]);
    turns = stored;
  });

  it('is rebuilt to the same', async () => {
    const rebuilt = await runCommand(['rebuild', '--json'], server.store.env);
    expect([rebuilt.code, JSON.parse(rebuilt.stdout).findings]).toEqual([0, []]);
    const whole = await server.store.sql(
      TURNS,
      `UPDATE execution.events SET payload = NULL WHERE seq = 1 AND run = (
       SELECT id FROM execution.runs WHERE tenant = '${admin.tenant}' AND NOT erased AND workflow = 'fill' AND parent IS NULL LIMIT 1
     ) RETURNING run AS id`,
      'SELECT FROM execution.erasures_due()',
      'BEGIN; UPDATE platform.installation SET paused = true; SELECT FROM execution.erasures_due()',
      'ROLLBACK',
    );
    // Retention is due after a rebuild, unless the installation is paused.
    expect([whole[2].length, whole[3]]).toEqual([2, []]);
    await server.start();
    expect([await views(), whole[0]]).toEqual([seen, turns]);
    expect((await erase(await runToEnd(ann, 'fill', 'hi', { labels: { matter: 'open' } }))).body.detail).toContain(
      kept.id,
    );

    // Erasure does not cover up a payload that went missing before it.
    await erase(whole[1][0]);
    expect((await eventsOf(admin, whole[1][0])).at(-1).data).toMatchObject({ tamperedAt: 1 });
  });
});
