import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { connected, END, inARow, START, variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { servesTools } from './support/mcp-server.js';
import { echoes, modelSettings, says } from './support/model.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  followRun,
  httpNode,
  llmNode,
  replayOf,
  runToEnd,
  templateNode,
} from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

let server: Server;
let target: StandIn;
let model: StandIn;
let admin: Admin;
let ann, bob;

const approve = { id: 'approve', type: 'task', assignees: { roles: ['boss'] }, actions: [{ notify: 'Please look' }] };
const pay = () => httpNode(`${target.url}/pay`, { id: 'pay', method: 'POST', payload: '{{request}}' });
const askingAbove = (amount: number) =>
  connected(
    [
      START,
      { id: 'check', type: 'condition', expression: `int(request) > ${amount} ? "approve" : "end"` },
      approve,
      END,
    ],
    'start>check check>approve check>end approve>end',
  );
const searching = { rag: { contentRetriever: { key: 'liferay' } } };
const fork = (user, run, body) => user.send('POST', `/v1/runs/${run.id}/fork`, { wait: 100, ...body });
const retry = (user, run) => user.send('POST', `/v1/runs/${run.id}/retry`, { wait: 100 });
const command = (user, ...args) => runCommand(args, { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: user.key });

async function approved(run) {
  const [task] = (await bob.get('/v1/tasks')).items;
  await bob.post(`/v1/tasks/${task.id}/complete`);
  return Object.assign(await endOf(ann, run), { shown: task });
}

async function putPolicy(readers) {
  await admin.put('/v1/documents/policy', { title: 'Refund policy', text: 'A refund takes ten days.', readers });
}

beforeAll(async () => {
  [target, model] = await Promise.all([StandIn.start(), StandIn.start()]);
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host, ...modelSettings(model) });
});
beforeEach(async () => {
  admin = await server.newTenant();
  [ann, bob] = [await admin.newUser('ann', ['staff']), await admin.newUser('bob', ['boss'])];
  target.will(answers('paid'));
  model.will(echoes);
});

describe('a fork', () => {
  it('reuses earlier results, child runs too, and pays only for its own', async () => {
    await defineAgent(admin, 'inner', [llmNode()]);
    await defineAgent(admin, 'flow', [
      llmNode({ id: 'first' }),
      { id: 'sub', type: 'agent', agent: 'inner' },
      llmNode(),
    ]);
    const run = await runToEnd(ann, 'flow', 'one', { labels: { claim: '7' } });
    model.will(echoes);
    const { body: forked } = await fork(ann, run, { node: 'ask', variables: { request: 'two' } });
    expect(forked).toMatchObject({ output: 'two', origin: run.id, labels: { claim: '7' }, usage: { inputTokens: 10 } });
    expect(model.requests).toHaveLength(1);
    expect((await replayOf(ann, forked)).verified).toBe(true);
    expect(await eventsOf(ann, forked)).toContainEqual(
      expect.objectContaining({ type: 'VariablesChanged', node: 'ask', data: { variables: { request: 'two' } } }),
    );
    const again = await command(ann, 'fork', forked.id, 'end', '--json');
    expect([again.code, JSON.parse(again.stdout).output, model.requests.length]).toEqual([0, 'two', 1]);
  });

  it('calls nothing before a new approval of the changed amount', async () => {
    await defineAgent(admin, 'flow', [llmNode(), approve, pay()]);
    const run = await approved(await runToEnd(ann, 'flow', '10'));
    const { body: forked } = await fork(ann, run, { node: 'pay', variables: { request: '9000' } });
    expect([forked.status, target.requests.length, model.requests.length]).toEqual(['waiting', 1, 1]);
    expect(await approved(forked)).toMatchObject({
      status: 'completed',
      shown: { variables: { request: '9000' }, changedVariables: ['request'] },
    });
    expect(run.shown.changedVariables).toEqual([]);
    expect(target.requests.map(({ body }) => body)).toEqual(['10', '9000']);
    expect(new Set(target.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(2);
  });

  it('is found by its approver, also once they are deleted', async () => {
    await defineAgent(admin, 'flow', [approve]);
    const run = await approved(await runToEnd(ann, 'flow'));
    const forked = await approved((await fork(ann, run, { node: 'end' })).body);
    await fork(ann, run, { node: 'end' });
    await admin.delete('/v1/users/bob');
    expect((await admin.get('/v1/runs?approver=bob')).items.map(({ id }) => id)).toEqual([forked.id, run.id]);
  });

  it('asks again where the approval was in a child run', async () => {
    await defineAgent(admin, 'inner', [approve]);
    await defineAgent(admin, 'flow', [{ id: 'sub', type: 'agent', agent: 'inner' }, pay()]);
    const run = await approved(await runToEnd(ann, 'flow', '10'));
    const { body: forked } = await fork(ann, run, { node: 'pay', variables: { request: '9000' } });
    expect([forked.status, target.requests.length]).toEqual(['waiting', 1]);
    expect((await approved(forked)).shown).toMatchObject({
      variables: { request: '9000' },
      changedVariables: ['request'],
    });
  });

  it('cannot slip an amount past a child run that asks a person only about large ones', async () => {
    await defineAgent(admin, 'inner', []);
    await admin.put('/v1/workflows/inner', askingAbove(100));
    await defineAgent(admin, 'flow', [{ id: 'sub', type: 'agent', agent: 'inner' }, pay()]);
    const run = await runToEnd(ann, 'flow', '10');
    const { body: forked } = await fork(ann, run, { node: 'pay', variables: { request: '9000' } });
    expect([run.status, forked.status, target.requests.length]).toEqual(['completed', 'waiting', 1]);
  });

  it("is refused in the run's own version once an approval has been added or tightened, except to a builder", async () => {
    await defineAgent(admin, 'flow', [templateNode('paid')]);
    const [unasked, builders] = [await runToEnd(ann, 'flow', '10'), await runToEnd(admin, 'flow', '10')];
    await admin.put('/v1/workflows/flow', askingAbove(100));
    const lenient = await runToEnd(ann, 'flow', '10');
    const outcomeOf = async (run, more = {}, user = ann) =>
      (await fork(user, run, { node: 'start', variables: { request: '90' }, ...more })).body;
    await admin.put('/v1/workflows/flow', { ...askingAbove(100), description: 'The same checks' });
    expect((await outcomeOf(lenient)).status).toBe('completed');
    const { version } = await admin.put('/v1/workflows/flow', askingAbove(50));
    expect([
      await outcomeOf(unasked),
      await outcomeOf(lenient),
      await outcomeOf(lenient, { version }),
      await outcomeOf(builders, {}, admin),
    ]).toMatchObject([
      { status: 403, detail: expect.stringMatching(`"approve".*in force, ${version}`) },
      { status: 403, detail: expect.stringContaining('"check"') },
      { status: 'waiting' },
      { status: 'completed' },
    ]);
  });

  it('is for its own user, while they may run the agent and read what it drew on', async () => {
    await putPolicy({ roles: ['staff'] });
    const nodes = [llmNode(searching), templateNode('done')];
    await defineAgent(admin, 'flow', nodes);
    const run = await runToEnd(ann, 'flow', 'refund policy');
    expect(run.sources).toHaveLength(1);
    const statusOf = async (user, node = 'fill') => (await fork(user, run, { node })).status;
    expect([await statusOf(ann), await statusOf(admin), await statusOf(bob)]).toEqual([200, 403, 404]);
    await putPolicy({ roles: ['boss'] });
    expect((await fork(ann, run, { node: 'fill' })).body).toMatchObject({
      status: 403,
      detail: expect.stringContaining('"policy"'),
    });
    expect((await fork(ann, run, { node: 'ask' })).body).toMatchObject({ status: 'completed', sources: [] });
    await defineAgent(admin, 'flow', nodes, { roles: ['boss'] });
    expect(await statusOf(ann, 'ask')).toBe(403);
  });

  it('takes another version, and an older one only from a builder', async () => {
    const publish = async (text) => (await defineAgent(admin, 'flow', [llmNode(), templateNode(text)])).version;
    const [old] = [await publish('old'), await publish('own')];
    const run = await runToEnd(ann, 'flow');
    const version = await publish('new');
    const outcomeOf = async (body) => (await fork(ann, run, { node: 'fill', ...body })).body;
    expect([
      await outcomeOf({}),
      await outcomeOf({ version }),
      await outcomeOf({ version: old }),
      await outcomeOf({ version: 99 }),
    ]).toMatchObject([{ output: 'own' }, { output: 'new', version }, { status: 403 }, { status: 404 }]);
    expect(model.requests).toHaveLength(1);
  });

  it('sees the history that its origin saw, and is no turn of the chat', async () => {
    await defineAgent(admin, 'flow', [llmNode()]);
    const { id: chat } = await ann.post('/v1/chats', { agent: 'flow' });
    await runToEnd(ann, 'flow', 'one', { chat });
    const second = await runToEnd(ann, 'flow', 'two', { chat });
    expect((await fork(ann, second, { node: 'ask', variables: { request: 'three' } })).body.output).toBe(
      'one\none\nthree',
    );
    expect((await ann.get(`/v1/chats/${chat}/messages`)).items).toHaveLength(2);
  });
});

describe('a retry', () => {
  it('keeps approvals and the Idempotency-Key, acts as the user, and is made once', async () => {
    await defineAgent(admin, 'flow', [llmNode(), approve, pay()]);
    target.will(answers('down', 500), answers('down', 500), answers('paid'));
    const run = await approved(await runToEnd(ann, 'flow', '10'));
    const auditor = await admin.newUser('eve', ['auditor']);
    expect([run.status, (await retry(auditor, run)).status, (await retry(bob, run)).status]).toEqual([
      'failed',
      403,
      404,
    ]);

    const replies = await Promise.all([retry(ann, run), retry(admin, run)]);
    const [{ body: second }, refused] = replies.toSorted((a, b) => a.status - b.status);
    expect(refused.body).toMatchObject({ status: 409, detail: expect.stringContaining(second.id) });
    const { code, stdout } = await command(admin, 'retry', second.id, '--json');
    const third = JSON.parse(stdout);
    expect([code, third]).toMatchObject([
      0,
      { output: 'paid', user: 'ann', origin: second.id, usage: { inputTokens: null } },
    ]);
    expect(target.requests.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(3).fill(`${run.id}.4.1`));
    expect([model.requests.length, (await bob.get('/v1/notifications')).items.length]).toEqual([1, 1]);
    expect((await eventsOf(ann, third)).findLast(({ type }) => type === 'RunRetried').actor).toBe(
      (await admin.get('/v1/me')).id,
    );
    expect([(await replayOf(ann, third)).verified, (await retry(ann, third)).status]).toEqual([true, 409]);
  });

  it('goes on within the child run that failed, and in its chat', async () => {
    await defineAgent(admin, 'inner', [approve, pay()]);
    await defineAgent(admin, 'flow', [{ id: 'sub', type: 'agent', agent: 'inner' }]);
    const { id: chat } = await ann.post('/v1/chats', { agent: 'flow' });
    target.will(answers('down', 500), answers('paid'));
    const run = await approved(await runToEnd(ann, 'flow', '10', { chat }));
    const [child] = (await ann.get('/v1/runs?agent=inner')).items;
    expect((await retry(ann, child)).body).toMatchObject({ status: 409, detail: expect.stringContaining(run.id) });
    const { body: retried } = await retry(ann, run);
    expect(retried).toMatchObject({ status: 'completed', output: 'paid' });
    expect(target.requests.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(2).fill(`${child.id}.3.1`));
    expect((await ann.get(`/v1/chats/${chat}/messages`)).items).toMatchObject([
      { status: 'failed' },
      { output: 'paid' },
    ]);
    expect((await replayOf(ann, retried)).verified).toBe(true);
  });
});

describe('a test run', () => {
  const PATH = '/v1/workflows/flow';
  const test = (user, body = {}) =>
    user.send('POST', `${PATH}/test`, { input: { request: 'one' }, wait: 100, ...body });
  const drafting = (more = {}) => inARow({ ...templateNode('draft {{request}}'), ...more });
  const keptPlans = async () => (await admin.get('/v1/audit-log?kind=test-plan')).items;
  let builder;

  beforeEach(async () => {
    builder = await admin.newUser('bea', ['builder']);
  });

  it('runs the draft as its agent would, and streams, replays and verifies', async () => {
    await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
    await defineAgent(admin, 'flow', [templateNode('published')], { active: false, dataSources: ['wiki'] });
    expect((await test(builder)).body).toMatchObject({ status: 404, detail: expect.stringContaining('no draft') });
    await admin.put(`${PATH}/draft`, drafting());
    const { body: run } = await test(builder);
    expect(run).toMatchObject({ output: 'draft one', agent: 'flow', user: 'bea', version: 0, test: true });
    expect((await builder.get('/v1/runs?version=0')).items).toMatchObject([{ id: run.id, test: true }]);
    expect(await admin.get(PATH)).toMatchObject({ version: 2, hasDraft: true });
    const { body: searched } = await test(builder, { definition: inARow(llmNode()) });
    expect((await eventsOf(builder, searched)).find(({ type }) => type === 'SearchRequested').data.dataSources).toEqual(
      ['wiki'],
    );

    for (const kind of ['agents', 'workflows']) await admin.delete(`/v1/${kind}/flow`);
    const { frames, ended } = await followRun(builder, run);
    await ended;
    expect(frames.at(-1)!.event).toBe('RunCompleted');
    expect((await replayOf(builder, run)).outcome).toBe('verified');
    expect(await builder.get(`/v1/runs/${run.id}/report`)).toContain('a test of an unpublished draft');
    const file = join(scratchFolder(), 'test-run.json');
    writeFileSync(file, (await builder.send('GET', `/v1/runs/${run.id}/export`)).text);
    expect((await command(builder, 'verify', file)).code).toBe(0);
  });

  it('takes a file where there is no workflow, keeps its plan once, and draws it', async () => {
    const graphAt = async (position) => {
      const { body: run } = await test(builder, { definition: JSON.stringify(drafting({ position })) });
      expect(run).toMatchObject({ status: 'completed', agent: null, variables: { response: 'draft one' } });
      return builder.get(`/v1/runs/${run.id}/graph`);
    };
    for (const [x, kept] of [
      [1, 1],
      [1, 1],
      [5, 2],
    ]) {
      expect((await graphAt({ x, y: 2 })).nodes[1]).toEqual({ id: 'fill', type: 'service', position: { x, y: 2 } });
      expect(await keptPlans()).toHaveLength(kept);
    }
    expect((await builder.send('GET', `${PATH}/versions`)).status).toBe(404);
  });

  it('is refused for its errors, its input, the roles of its agent or a narrow key, and leaves nothing', async () => {
    const definition = drafting();
    expect((await test(builder, { definition: { nodes: [START] } })).body).toMatchObject({
      status: 422,
      errors: [{ code: 'no-end' }, { code: 'no-outgoing', node: 'start' }],
    });
    await defineAgent(admin, 'flow', []);
    expect((await test(builder, { definition, input: {} })).body.errors).toMatchObject([{ code: 'missing-input' }]);
    const { key } = await admin.post('/v1/users/bea/keys', { permissions: ['workflows:write'] });
    expect((await test(new Client(server, key), { definition })).status).toBe(403);
    await defineAgent(admin, 'flow', [], { roles: ['boss'] });
    for (const user of [builder, admin, bob]) expect((await test(user, { definition })).status).toBe(403);
    expect((await builder.send('POST', '/v1/workflows/L_MAKE_LONGER/test', { definition })).body.detail).toContain(
      'built',
    );
    expect([await keptPlans(), (await admin.get('/v1/runs')).items]).toEqual([[], []]);
  });

  it('moves an inline token to a secret, and into no event', async () => {
    const params = { server_url: target.url, auth_token: 'hunter2-hunter2' };
    const definition = deepAgent({}, [{ id: 'mcp', type: 'mcp-server', params }], 'agent+mcp');
    expect((await test(builder, { definition, input: { aiHubCellLiferayDXPURL: 'x' } })).status).toBe(422);
    expect((await admin.get('/v1/secrets')).items).toEqual([]);
    target.will(servesTools({ look: () => ({ content: [] }) }));
    expect((await test(builder, { definition })).body.status).toBe('completed');
    expect(target.requests[0].headers.authorization).toBe('Bearer hunter2-hunter2');
    const holding = (table) => `SELECT count(*)::int AS rows FROM ${table} t WHERE t::text LIKE '%hunter2%'`;
    expect(await server.sql(...['platform.events', 'execution.events', 'execution.test_plans'].map(holding))).toEqual(
      Array(3).fill([{ rows: 0 }]),
    );
  });

  it('is forked and retried as a test, by builders alone, or forked onto a version', async () => {
    await defineAgent(admin, 'flow', [llmNode()]);
    target.will(answers('down', 500), answers('paid'));
    const { body: run } = await test(builder, { definition: inARow(llmNode(), pay()) });
    const { key } = await admin.post('/v1/users/bea/keys', { permissions: ['runs:write'] });
    const narrow = new Client(server, key);
    expect([(await fork(narrow, run, { node: 'pay' })).status, (await retry(narrow, run)).status]).toEqual([403, 403]);
    for (const { body } of [await retry(builder, run), await fork(builder, run, { node: 'pay' })]) {
      expect(body).toMatchObject({ output: 'paid', test: true, origin: run.id });
      expect((await replayOf(builder, body)).verified).toBe(true);
    }
    expect(model.requests).toHaveLength(1);
    expect((await fork(builder, run, { node: 'ask', version: 2 })).body).toMatchObject({ version: 2, test: false });
    await admin.put('/v1/users/bea', { name: 'Bea', roles: [] });
    expect([(await fork(builder, run, { node: 'pay' })).status, (await retry(admin, run)).status]).toEqual([403, 403]);
  });

  it('is passed over by backtests and webhooks', async () => {
    await defineAgent(admin, 'flow', []);
    await admin.put('/v1/webhooks/out', { url: target.url });
    await admin.put(`${PATH}/draft`, drafting());
    const [{ body: tested }, real] = [await test(builder), await runToEnd(ann, 'flow')];
    expect(await admin.post(`${PATH}/backtest`)).toMatchObject({ total: 1, items: [{ run: real.id }] });
    expect(await admin.post(`${PATH}/backtest`, { runs: { version: 0 } })).toMatchObject({
      total: 1,
      counts: { same: 1 },
    });
    await eventually(() => target.requests.length === 1);
    expect([tested.status, (await admin.get('/v1/webhooks/out/deliveries')).items]).toMatchObject([
      'completed',
      [{ run: real.id }],
    ]);
  });
});

describe('a backtest', () => {
  const flow = (threshold: number, prompt = 'Rate it') =>
    connected(
      [
        START,
        llmNode({
          ...searching,
          prompt,
          userMessage: 'refund policy {{request}}',
          outputVariables: variables('score'),
        }),
        { id: 'check', type: 'condition', expression: `int(request) >= ${threshold} ? "high" : "low"` },
        { ...templateNode('high {{score}}'), id: 'high', inputVariables: variables('score') },
        { ...templateNode('low {{score}}'), id: 'low', inputVariables: variables('score') },
        END,
      ],
      'start>ask ask>check check>high check>low high>end low>end',
    );
  const backtest = (body = {}, user = admin) => user.post('/v1/workflows/flow/backtest', body);
  let runs;

  beforeEach(async () => {
    await putPolicy('everyone');
    await defineAgent(admin, 'flow', []);
    await admin.put('/v1/workflows/flow', flow(5));
    model.will(says('7'));
    runs = await Promise.all(
      [...Array(10).keys()].map((n) => runToEnd(ann, 'flow', `${n}`, { labels: { odd: `${n % 2}` } })),
    );
    model.will(says('8'));
  });

  it('finds exactly the runs that a changed condition affects, and calls nothing', async () => {
    await admin.put('/v1/workflows/flow/draft', flow(8));
    const report = await backtest();
    expect(report).toMatchObject({
      counts: { same: 7, changedPath: 3, changedOutput: 0, diverged: 0 },
      total: 10,
      next: null,
    });
    expect(report.items.map(({ run }) => run).sort()).toEqual(
      runs
        .slice(5, 8)
        .map(({ id }) => id)
        .sort(),
    );
    expect(report.items[0]).toMatchObject({
      path: { node: 'check', was: { to: ['high'] }, now: { to: ['low'] } },
      result: { was: { output: 'high 7' }, now: { output: 'low 7' } },
    });
    expect((await backtest({ runs: { label: ['odd:1'] } })).counts).toMatchObject({ same: 3, changedPath: 2 });
    const first = await backtest({ version: 3, limit: 6 });
    expect([first.counts.same, (await backtest({ version: 3, after: first.next })).counts.same]).toEqual([6, 4]);
    expect((await backtest({}, await admin.newUser('kim', ['builder']))).total).toBe(0);
    expect((await ann.send('POST', '/v1/workflows/flow/backtest', {})).status).toBe(403);
    expect(model.requests).toEqual([]);
  });

  it('reports a new request with the old one, and sends it only within a budget', async () => {
    const definition = flow(5, 'Rate it kindly');
    const { counts, items } = await backtest({ definition });
    const systemOf = ({ messages }) => messages[0].content;
    expect([counts.diverged, systemOf(items[0].request.was), systemOf(items[0].request.now)]).toEqual([
      10,
      'Rate it',
      'Rate it kindly',
    ]);
    expect(model.requests).toEqual([]);

    const live = await backtest({ definition, liveModelTokens: 200 });
    expect(live.counts).toMatchObject({ changedOutput: model.requests.length, diverged: 10 - model.requests.length });
    expect([live.liveCalls > 0, live.liveTokens, live.items.at(-1).reason]).toEqual([
      true,
      13 * live.liveCalls,
      'The token budget is used up',
    ]);
    expect(JSON.parse(model.requests[0].body).max_tokens).toBeLessThan(200);
    const calling = await backtest({ definition: inARow(pay()), liveModelTokens: 10_000 });
    expect([calling.counts.diverged, target.requests]).toEqual([10, []]);
    const auditor = await admin.newUser('eve', ['auditor']);
    expect((await auditor.send('POST', '/v1/workflows/flow/backtest', { definition, liveModelTokens: 1 })).status).toBe(
      403,
    );
  });

  it('gates a deployment by its exit code', async () => {
    const file = join(scratchFolder(), 'flow.json');
    writeFileSync(file, `\uFEFF${JSON.stringify(flow(8), null, 2).replaceAll('\n', '\r\n')}`);
    const [changed, allowed, same, none] = await Promise.all(
      [
        ['--file', file],
        ['--file', file, '--allow', 'changed-path'],
        ['--test', '3'],
        ['--test', '3', '--user', 'bob'],
      ].map((args) => command(admin, 'backtest', 'flow', ...args)),
    );
    expect([changed, allowed, same, none].map(({ code }) => code)).toEqual([1, 0, 0, 2]);
    expect(changed.stdout).toContain('check leaves by low, not by high');
    expect(changed.stdout).toContain('Same: 7. Changed path: 3.');
    expect(changed.stderr).toContain('10/10 runs');
  });
});
