import { runCommand } from './support/command.js';
import { connected, END, inARow, START, variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { defineAgent, endOf, eventsOf, httpNode, llmNode, replayOf, runToEnd } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { onPostgres } from './support/store.js';

let server: Server;
let target: StandIn;
let admin: Admin;
let ann, bob, eve;

const task = (id: string, settings: object = {}) => ({
  id,
  type: 'task',
  assignees: { roles: ['editor'] },
  ...settings,
});
const inbox = async (user, query = '') => (await user.get(`/v1/tasks${query}`)).items;
const act = (user, { id }, action: string, body: object = {}) => user.send('POST', `/v1/tasks/${id}/${action}`, body);
const statusOf = async (...args: Parameters<typeof act>) => (await act(...args)).status;
const complete = (user, { id }, body: object = {}) => user.post(`/v1/tasks/${id}/complete`, body);
const forked = (type: string, ...nodes: any[]) =>
  connected(
    [START, { id: 'fork', type: 'fork' }, ...nodes, { id: 'join', type }, END],
    `start>fork ${nodes.map(({ id }) => `fork>${id} ${id}>join`).join(' ')} join>end`,
  );

/** Runs it as Ann, until it waits. */
async function started(definition: object, input: object = {}) {
  await admin.put('/v1/workflows/w', { ...definition, roles: ['editor'] });
  return ann.post('/v1/runs', { workflow: 'w', input, wait: 100 });
}

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host, RUNLEDGER_LEASE_SECONDS: '2' });
});
beforeEach(async () => {
  admin = await server.newTenant();
  [ann, bob, eve] = [
    await admin.newUser('ann', ['editor']),
    await admin.newUser('bob', ['editor']),
    await admin.newUser('eve'),
  ];
});

it('goes through reject, resubmit and approve, and records who decided', async () => {
  const review = task('review', {
    label: 'Review',
    instructions: 'Is {{amount}} right?',
    assignees: { roles: ['editor'], excludeInitiator: true },
  });
  const update = task('update', {
    assignees: { initiator: true },
    inputVariables: [],
    outputVariables: variables('amount', '__proto__'),
  });
  const approved = { id: 'approved', type: 'end', actions: [{ status: 'approved' }] };
  const run = await started(
    connected([START, review, update, approved], 'start>review review>approved* review>update update>review'),
    { amount: 900 },
  );
  expect(run).toMatchObject({ status: 'waiting', contentStatus: null, endedAt: null });
  expect((await ann.get('/v1/runs?status=waiting')).items).toMatchObject([{ id: run.id }]);

  const [first] = await inbox(bob);
  expect(first).toMatchObject({
    run: run.id,
    node: 'review',
    label: 'Review',
    initiator: 'ann',
    instructions: 'Is 900 right?',
  });
  expect(first).toMatchObject({ transitions: ['approved', 'update'], variables: { amount: 900 }, status: 'open' });
  expect(await complete(bob, first, { transition: 'update', comment: 'Too much\0\ud800' })).toMatchObject({
    status: 'completed',
    decision: { user: 'bob', transition: 'update' },
    comments: [{ user: 'bob', text: 'Too much\0\ud800' }],
  });

  const [mending] = await inbox(ann);
  expect([mending.variables, await inbox(bob)]).toEqual([{}, []]);
  await complete(ann, mending, JSON.parse('{"variables": {"amount": 400, "__proto__": "x"}}'));
  const [second] = await inbox(bob);
  expect([second.id === first.id, second.variables]).toEqual([false, { amount: 400 }]);
  await complete(bob, second);

  const ended = await endOf(ann, run);
  expect([ended.status, ended.contentStatus, Object.entries(ended.variables)]).toEqual([
    'completed',
    'approved',
    [
      ['amount', 400],
      ['__proto__', 'x'],
    ],
  ]);
  expect((await eventsOf(ann, run)).filter(({ type }) => type === 'TaskCompleted')).toMatchObject([
    { actor: bob.id, at: expect.any(String), data: { user: 'bob', transition: 'update', actorRoles: ['editor'] } },
    { actor: ann.id },
    { actor: bob.id, data: { transition: 'approved' } },
  ]);
  expect(await replayOf(ann, run)).toMatchObject({ verified: true });
});

it('takes one of many completions, and refuses a bad one by its cause', async () => {
  const run = await started(
    connected(
      [START, task('t', { outputVariables: variables('n') }), END, { id: 'no', type: 'end' }],
      'start>t t>end t>no',
    ),
  );
  const [open] = await inbox(bob);
  for (const [body, detail] of [
    [{}, 'has no default transition; choose one of "end", "no"'],
    [{ transition: 'maybe' }, 'has no transition "maybe"'],
    [{ transition: 'end', variables: { amount: 1 } }, 'does not let you set "amount"'],
  ] as const)
    expect((await act(bob, open, 'complete', body)).body).toMatchObject({
      status: 422,
      detail: expect.stringContaining(detail),
    });

  const statuses = await Promise.all(
    [0, 1, 2, 3, 4, 5].map((n) =>
      statusOf(n % 2 ? ann : bob, open, 'complete', { transition: 'end', variables: { n } }),
    ),
  );
  expect(statuses.filter((status) => status !== 409)).toHaveLength(1);
  expect((await endOf(ann, run)).variables).toEqual({ n: statuses.findIndex((status) => status !== 409) });
  const events = await eventsOf(ann, run);
  expect([await statusOf(bob, open, 'complete', { transition: 'no' }), await eventsOf(ann, run)]).toEqual([
    409,
    events,
  ]);
});

it('is completed by someone when a claim and two completions cross', async () => {
  for (let round = 0; round < 3; round++) {
    const open = { id: `${(await started(inARow(task('t')))).id}.2` };
    const [, ...statuses] = await Promise.all([
      statusOf(bob, open, 'claim'),
      statusOf(ann, open, 'complete'),
      statusOf(bob, open, 'complete'),
    ]);
    expect(statuses.filter((status) => status !== 409)).toHaveLength(1);
  }
});

it('is for its assignees as their roles are now, and never for an excluded initiator', async () => {
  await started(inARow(task('t', { assignees: { roles: ['editor'], excludeInitiator: true } })));
  const [open] = await inbox(bob);
  const [auditor, stranger] = [await admin.newUser('auditor', ['auditor']), await server.newTenant()];
  expect([await inbox(ann), await inbox(eve), await inbox(admin), await inbox(stranger, '?all=true')]).toEqual([
    [],
    [],
    [],
    [],
  ]);
  expect([await inbox(auditor, '?all=true'), (await eve.send('GET', '/v1/tasks?all=true')).status]).toEqual([
    [open],
    403,
  ]);
  const tries = (action: string, body?: object) =>
    Promise.all([ann, eve, auditor, stranger].map((user) => statusOf(user, open, action, body)));
  for (const [action, body] of Object.entries({
    complete: {},
    claim: {},
    release: {},
    reassign: { users: ['eve'] },
    comments: { text: 'Hi' },
  }))
    expect(await tries(action, body)).toEqual([403, 404, 403, 404]);
  expect([await statusOf(admin, open, 'complete'), await statusOf(bob, open, 'reassign', { users: ['ann'] })]).toEqual([
    403, 422,
  ]);

  await admin.put('/v1/users/bob', { name: 'Bob', roles: [] });
  expect([await inbox(bob), await statusOf(bob, open, 'complete')]).toEqual([[], 404]);
  await admin.post(`/v1/tasks/${open.id}/reassign`, { users: ['ann', 'eve'] });
  expect([await inbox(ann), await statusOf(ann, open, 'complete')]).toEqual([[], 403]);
  expect(await complete(eve, open)).toMatchObject({ status: 'completed' });
});

it('is claimed, released, commented on and reassigned', async () => {
  await started(inARow(task('t')));
  const [open] = await inbox(bob);
  expect(await bob.post(`/v1/tasks/${open.id}/claim`)).toMatchObject({ claimedBy: 'bob' });
  expect([await inbox(ann), await statusOf(ann, open, 'claim'), await statusOf(ann, open, 'complete')]).toEqual([
    [],
    409,
    409,
  ]);
  await ann.post(`/v1/tasks/${open.id}/comments`, { text: 'Mind page 2' });
  await bob.post(`/v1/tasks/${open.id}/release`);
  expect(await inbox(ann)).toMatchObject([{ claimedBy: null }]);
  expect((await act(bob, open, 'reassign', { users: ['nobody'] })).body.detail).toContain('no user "nobody"');
  await bob.post(`/v1/tasks/${open.id}/reassign`, { users: ['eve'], comment: 'Yours' });
  const { data } = await eve.graphql('{ tasks { items { assignees { users roles } comments { user text } } } }');
  const comments = [
    { user: 'ann', text: 'Mind page 2' },
    { user: 'bob', text: 'Yours' },
  ];
  expect([await inbox(bob), data.tasks.items]).toEqual([[], [{ assignees: { users: ['eve'], roles: [] }, comments }]]);
});

it('goes to a user by code or mail address, and not to a later one with that code', async () => {
  await admin.put('/v1/users/bob', { name: 'Bob', roles: [], email: 'Bob@example.com' });
  const run = await started(inARow(task('t', { assignees: { users: ['eve', 'bob@Example.com', 'nobody'] } })));
  expect((await eventsOf(ann, run)).at(-1).data).toMatchObject({ users: [eve.id, bob.id], unknownUsers: ['nobody'] });
  const naming = task('t', {
    assignees: { users: ['eve', 'bob@Example.com', 'nobody'] },
    timers: [
      { after: 1, actions: [{ reassign: { users: ['Bob'] } }, { notify: 'Hi', to: { users: ['cy@example.com'] } }] },
    ],
  });
  expect((await admin.put('/v1/workflows/other', inARow(naming))).warnings).toEqual(
    ['nobody', 'Bob', 'cy@example.com'].map((name) => ({
      code: 'unknown-user',
      node: 't',
      message: expect.stringContaining(`"${name}"`),
    })),
  );
  await admin.delete('/v1/users/eve');
  expect([await inbox(await admin.newUser('eve')), (await inbox(bob)).length]).toEqual([[], 1]);
});

it('is a task of its own in each branch, beside calls that are all under way at once', async () => {
  const release = target.willHold(answers('ok'));
  await admin.put(
    '/v1/workflows/w',
    forked('join', task('a'), task('b'), httpNode(target.url, { id: 'x' }), httpNode(target.url, { id: 'y' })),
  );
  const run = await admin.post('/v1/runs', { workflow: 'w' });
  await eventually(() => target.requests.length === 2);
  const page = await bob.get('/v1/tasks?limit=1');
  const [[a], [b]] = [page.items, await inbox(bob, `?after=${page.next}&run=${run.id}`)];
  await complete(bob, b);
  expect([a.node, b.node, (await admin.get(`/v1/runs/${run.id}`)).status]).toEqual(['a', 'b', 'running']);
  release();
  expect((await endOf(admin, run)).status).toBe('waiting');
  await complete(ann, a);
  expect((await endOf(admin, run)).status).toBe('completed');
});

it('is cancelled by a join-xor, and with its run', async () => {
  const run = await started(forked('join-xor', task('a'), task('b')));
  const [a, b] = await inbox(bob);
  await complete(bob, b);
  expect([(await endOf(ann, run)).status, await statusOf(bob, a, 'complete')]).toEqual(['completed', 409]);
  expect(await ann.post(`/v1/runs/${(await started(inARow(task('t')))).id}/cancel`)).toMatchObject({
    status: 'cancelled',
  });
  expect([await inbox(bob), (await bob.get(`/v1/tasks/${a.id}`)).status]).toEqual([[], 'cancelled']);
});

it('makes the runs above wait with a child, and goes when their time-out cancels it', async () => {
  await defineAgent(admin, 'inner', [task('t', { outputVariables: variables('response') })]);
  await defineAgent(admin, 'middle', [{ id: 'sub', type: 'agent', agent: 'inner' }]);
  await defineAgent(admin, 'outer', [{ id: 'sub', type: 'agent', agent: 'middle' }]);
  const run = await runToEnd(eve, 'outer');
  const [open] = await inbox(bob);
  expect([run.status, open.agent, open.variables]).toEqual(['waiting', 'inner', { request: 'hello' }]);
  await complete(bob, open, { variables: { response: 'Fine' } });
  await eventually(async () => expect(await endOf(eve, run)).toMatchObject({ status: 'completed', output: 'Fine' }));
  expect(await replayOf(eve, run)).toMatchObject({ verified: true });

  await defineAgent(admin, 'hasty', [{ id: 'sub', type: 'agent', agent: 'inner', timeout: 500 }]);
  const hasty = await runToEnd(eve, 'hasty');
  await eventually(async () => expect((await endOf(eve, hasty)).error).toMatchObject({ code: 'timeout' }));
  expect(await inbox(bob)).toEqual([]);
});

it('shows each assignee the sources that they may read, and records that', async () => {
  const store = (code: string, readers: unknown) =>
    admin.put(`/v1/documents/${code}`, { title: code, text: 'Parental leave is long.', readers });
  await store('open', 'everyone');
  await store('secret', { users: ['eve', 'ann'] });
  await defineAgent(admin, 'ask', [llmNode({ rag: { contentRetriever: { key: 'liferay' } } }), task('t')]);
  const run = await runToEnd(eve, 'ask', 'parental leave');
  const documents = ({ sources }) => sources.map(({ document }) => document);
  const [[ofBob], , [ofAnn]] = [await inbox(bob), await inbox(bob), await inbox(ann)];
  expect([documents(ofBob), documents(ofAnn), Object.keys(ofBob.variables)]).toEqual([
    ['open'],
    ['open', 'secret'],
    ['request'],
  ]);
  await store('open', { users: ['eve'] });
  expect(await complete(bob, ofBob)).toMatchObject({ sources: [] });
  const recorded = (await eventsOf(eve, run)).filter(({ type }) => /TaskShown|TaskCompleted/.test(type));
  expect(recorded.map(({ type, data }) => [type, data.user, documents(data)])).toEqual([
    ['TaskShown', 'bob', ['open']],
    ['TaskShown', 'ann', ['open', 'secret']],
    ['TaskCompleted', 'bob', []],
  ]);
});

it('outlives a crash and the loss of its inbox, and fires once a timer that came due meanwhile', async () => {
  const timers = [{ after: '1 day', every: '1 hour', actions: [{ notify: 'Late' }, { reassign: { users: ['eve'] } }] }];
  const run = await started(inARow(task('t', { timers, actions: [{ notify: 'New' }] })));
  const [open] = await inbox(bob);
  expect(Date.parse(open.dueAt) - Date.parse(open.createdAt)).toBe(86_400_000);
  await server.stop('SIGKILL');
  await server.store.sql(
    `UPDATE execution.signals SET due_at = due_at - interval '9 days'; DELETE FROM execution.tasks; DELETE FROM execution.notifications`,
  );
  expect(await runCommand(['rebuild'], server.store.env)).toMatchObject({ code: 0 });
  await server.start();
  await eventually(async () => (await inbox(eve)).length === 1);
  expect((await bob.get('/v1/notifications')).items).toMatchObject([{ text: 'Late', task: open.id }, { text: 'New' }]);
  await complete(eve, open);
  expect((await endOf(ann, run)).status).toBe('completed');
  expect((await eventsOf(ann, run)).filter(({ type }) => type === 'TimerFired')).toHaveLength(1);
});

(onPostgres ? it : it.skip)('keeps a completion while no worker runs, and refuses a second', async () => {
  const run = await started(inARow(task('t')));
  await server.stop();
  await server.start({ RUNLEDGER_ROLES: 'api' });
  const [open] = await inbox(bob);
  const statuses = await Promise.all([bob, ann].map((user) => statusOf(user, open, 'complete')));
  expect([...statuses].sort()).toEqual([202, 409]);
  await server.stop();
  await server.start();
  await eventually(async () => (await endOf(ann, run)).status === 'completed');
  expect((await bob.get(`/v1/tasks/${open.id}`)).decision.user).toBe(statuses[0] === 202 ? 'bob' : 'ann');
});
