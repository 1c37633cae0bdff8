import { inARow, variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { group, RESPONSE, TRIGGER, wired } from './support/groups.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  followRun,
  httpNode,
  runToEnd,
  startRun,
  templateNode,
  typesOf,
} from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let admin: Admin;

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host });
});
beforeEach(async () => {
  admin = await server.newTenant();
  await defineAgent(admin, 'echo', [templateNode('{{request}}')]);
});

async function heldRun(user = admin) {
  await defineAgent(admin, 'slow', [httpNode(target.url), httpNode(target.url, { id: 'second' })]);
  const release = target.willHold(answers('done'));
  const run = await startRun(user, 'slow');
  await eventually(() => target.requests.length === 1);
  return { run, release };
}

describe('starting a run', () => {
  const refusal = async (user, body: object) => (await user.send('POST', '/v1/runs', body)).body;

  it('works at once for a new agent, which ends with no output', async () => {
    await admin.put('/v1/agents/new', { title: 'New', inputVariables: ['request'], outputVariable: 'response' });
    const run = await runToEnd(admin, 'new');
    expect(run).toMatchObject({
      status: 'completed',
      output: null,
      version: 1,
      user: 'admin',
      usage: { inputTokens: null, outputTokens: null },
    });
    expect(await typesOf(admin, run)).toEqual([
      'RunStarted',
      'NodeStarted',
      'NodeCompleted',
      'NodeStarted',
      'NodeCompleted',
      'RunCompleted',
    ]);
    expect(await admin.get(`/v1/runs/${run.id}`)).toEqual(run);
  });

  it('uses the version that was just published, or gone back to', async () => {
    for (let round = 0; round < 10; round++) {
      const { version } = await admin.put('/v1/workflows/echo', inARow(templateNode(`round ${round}`)));
      expect(await runToEnd(admin, 'echo')).toMatchObject({ version, output: `round ${round}` });
    }
    await admin.post('/v1/workflows/echo/versions/2/restore');
    expect(await runToEnd(admin, 'echo')).toMatchObject({ version: 13, output: 'hello' });
  });

  it('pins the version and the agent that it started with', async () => {
    const { run, release } = await heldRun();
    await defineAgent(admin, 'slow', [templateNode('changed')], { outputVariable: 'other' });
    release();
    expect(await endOf(admin, run)).toMatchObject({ status: 'completed', output: 'done', version: 2 });
  });

  it('names a missing or undeclared input variable', async () => {
    expect(await refusal(admin, { agent: 'echo', input: { question: 'x' } })).toMatchObject({
      status: 422,
      errors: [
        { code: 'missing-input', field: 'input.request' },
        { code: 'unknown-input', field: 'input.question' },
      ],
    });
  });

  it("obeys the agent's roles and `active`, by its workflow too", async () => {
    const [plain, hr] = [await admin.newUser('plain'), await admin.newUser('hr', ['hr'])];
    const statuses = (user) =>
      Promise.all(
        ['agent', 'workflow'].map(
          async (way) => (await user.send('POST', '/v1/runs', { [way]: 'echo', input: { request: '' } })).status,
        ),
      );
    const define = (fields: object) =>
      admin.put('/v1/agents/echo', { title: 'E', inputVariables: ['request'], outputVariable: 'response', ...fields });
    expect(await statuses(plain)).toEqual([200, 200]);
    await define({ roles: ['hr'] });
    expect([await statuses(plain), await statuses(hr)]).toEqual([
      [403, 403],
      [200, 200],
    ]);
    await define({ roles: [] });
    expect([await statuses(hr), await statuses(admin)]).toEqual([
      [403, 403],
      [403, 403],
    ]);
    await define({ active: false });
    expect(await statuses(hr)).toEqual([409, 409]);
    await admin.delete('/v1/agents/echo');
    expect(await statuses(hr)).toEqual([404, 403]);
  });

  it('lets builders start a workflow without an agent, with any input, unless it names roles', async () => {
    const [builder, ops] = [await admin.newUser('builder', ['builder']), await admin.newUser('ops', ['ops'])];
    const definition = inARow({
      ...templateNode('{{x}}'),
      inputVariables: variables('x'),
      outputVariables: variables('output'),
    });
    const body = { workflow: 'free', input: { x: 1, y: 2 }, wait: 100 };
    await admin.put('/v1/workflows/free', definition);
    expect(await builder.post('/v1/runs', body)).toMatchObject({ agent: null, output: '1', variables: { x: 1, y: 2 } });
    expect((await refusal(ops, body)).status).toBe(403);
    expect((await refusal(builder, { ...body, input: { aiHubCellLiferayDXPURL: 'https://a.example' } })).status).toBe(
      422,
    );
    await admin.put('/v1/workflows/free', { ...definition, roles: ['ops'] });
    expect([(await ops.post('/v1/runs', body)).status, (await refusal(builder, body)).status]).toEqual([
      'completed',
      403,
    ]);
    await admin.delete('/v1/workflows/free');
    expect((await refusal(ops, body)).status).toBe(404);
  });

  it('keeps any text and any name through storage, streams and replay', async () => {
    const text = 'nul \0 lone \ud800 \udc00 😀 \u2028 \r\n \\u0000 "{}", {"id":9007199254740993}';
    await admin.put(
      '/v1/workflows/odd',
      inARow({
        ...templateNode('{{__proto__}}'),
        inputVariables: variables('__proto__'),
        outputVariables: variables('constructor'),
      }),
    );
    const quoted = JSON.stringify(text);
    const { id } = await admin.post(
      '/v1/runs',
      `{"workflow":"odd","wait":100,"input":{"__proto__":${quoted}},"labels":{"__proto__":${quoted}}}`,
    );
    const run = await admin.get(`/v1/runs/${id}`);
    expect(Object.entries(run.variables)).toEqual([
      ['__proto__', text],
      ['constructor', text],
    ]);
    expect(Object.entries((await admin.get('/v1/runs')).items[0].labels)).toEqual([['__proto__', text]]);
    const { frames, ended } = await followRun(admin, run);
    await ended;
    expect(frames.find((frame) => frame.event === 'DelegateReturned')?.data.data.value).toBe(text);
    expect((await admin.post(`/v1/runs/${id}/replay`)).outcome).toBe('verified');
  });

  it('refuses input that could not be kept as it was sent', async () => {
    const sent = async (value: string) =>
      (await admin.send('POST', '/v1/runs', `{"agent":"echo","input":{"request":${value}}}`)).body;
    expect(await sent('9007199254740993')).toMatchObject({
      status: 422,
      detail: expect.stringContaining('as a string'),
    });
    expect(await sent('['.repeat(50_000) + ']'.repeat(50_000))).toMatchObject({
      status: 422,
      detail: expect.stringContaining('nested'),
    });
  });

  it('fails a run that stores too much, by name', async () => {
    const copy = templateNode('{{request}}');
    await admin.put('/v1/workflows/echo', {
      ...inARow(copy),
      transitions: [
        { from: 'start', to: 'fill' },
        { from: 'fill', to: 'fill', default: true },
        { from: 'fill', to: 'end' },
      ],
    });
    expect((await runToEnd(admin, 'echo', 'x'.repeat(4_000_000))).error.code).toBe('run-too-large');
  });
});

describe('an Idempotency-Key', () => {
  const body = { agent: 'echo', input: { request: 'a' }, labels: { x: '1', y: '2' } };
  const key = { 'idempotency-key': 'k-1' };

  it('gives one run to requests that race, and to a later one in another order of fields', async () => {
    const runs = await Promise.all(Array.from({ length: 12 }, () => admin.post('/v1/runs', body, key)));
    await admin.delete('/v1/agents/echo');
    runs.push(
      await admin.post('/v1/runs', { labels: { y: '2', x: '1' }, wait: 5, input: body.input, agent: 'echo' }, key),
    );
    expect(new Set(runs.map((run) => run.id)).size).toBe(1);
    expect((await admin.get('/v1/runs')).items).toHaveLength(1);
  });

  it("is a conflict with another body, and is each user's own", async () => {
    const first = await admin.post('/v1/runs', body, key);
    expect((await admin.send('POST', '/v1/runs', { ...body, input: { request: 'b' } }, key)).status).toBe(409);
    expect((await (await admin.newUser('other')).post('/v1/runs', body, key)).id).not.toBe(first.id);
  });
});

describe('reading runs', () => {
  it('lists newest first, by page and by each filter', async () => {
    const ann = await admin.newUser('ann');
    await defineAgent(admin, 'broken', [{ id: 'x', type: 'service', delegate: 'javaDelegate#unknown' }]);
    const a = await runToEnd(ann, 'echo', '', { labels: { claim: 'C:1', desk: 'north' } });
    await admin.put('/v1/workflows/echo', inARow());
    const b = await runToEnd(admin, 'echo', '', { labels: { claim: 'C:1' } });
    const c = await runToEnd(ann, 'broken');
    const ids = async (query: string, user: any = admin) =>
      (await user.get(`/v1/runs?${query}`)).items.map((run) => run.id);

    expect(await ids('')).toEqual([c.id, b.id, a.id]);
    const { next } = await admin.get('/v1/runs?limit=2');
    expect(await admin.get(`/v1/runs?limit=2&after=${next}`)).toMatchObject({ items: [{ id: a.id }], next: null });
    expect(await ids('agent=echo&version=2')).toEqual([a.id]);
    expect(await ids('status=failed')).toEqual([c.id]);
    expect([await ids('user=ann'), await ids(`user=${ann.id}`), await ids('user=nobody')]).toEqual([
      [c.id, a.id],
      [c.id, a.id],
      [],
    ]);
    expect([await ids('label=claim:C:1'), await ids('label=claim:C:1&label=desk:north')]).toEqual([
      [b.id, a.id],
      [a.id],
    ]);
    expect([await ids(`from=${b.createdAt}`), await ids(`to=${a.createdAt}`)]).toEqual([[c.id, b.id], [a.id]]);
    expect([await ids(`to=${c.createdAt.slice(0, 10)}`), await ids('to=2020-01-01')]).toEqual([[c.id, b.id, a.id], []]);
    expect([await ids('', ann), await ids('user=admin', ann), await ids('label=claim:C:1', ann)]).toEqual([
      [c.id, a.id],
      [],
      [a.id],
    ]);
    expect((await admin.send('GET', '/v1/runs?from=01/02/2026')).body).toMatchObject({
      status: 422,
      errors: [{ field: 'from' }],
    });
    await eventually(async () =>
      expect((await admin.get('/v1/agents/broken/usage')).runs).toEqual({ completed: 0, failed: 1, cancelled: 0 }),
    );
  });

  it("hides other people's runs from all but admins and auditors, whose reads are recorded", async () => {
    const [ann, builder, auditor] = [
      await admin.newUser('ann'),
      await admin.newUser('bui', ['builder']),
      await admin.newUser('aud', ['auditor']),
    ];
    const { id } = await runToEnd(ann, 'echo');
    const statuses = async (user) => [
      (await user.send('GET', `/v1/runs/${id}`)).status,
      (await user.send('GET', `/v1/runs/${id}/events`)).status,
      (await user.send('GET', `/v1/runs/${id}/events`, undefined, { accept: 'text/event-stream' })).status,
      (await user.send('POST', `/v1/runs/${id}/replay`)).status,
      (await user.send('POST', `/v1/runs/${id}/cancel`)).status,
    ];
    expect(await statuses(ann)).toEqual([200, 200, 200, 200, 409]);
    expect(await statuses(builder)).toEqual([404, 404, 404, 404, 404]);
    expect(await statuses(auditor)).toEqual([200, 200, 200, 200, 403]);
    const [reads] = await server.sql(
      `SELECT actor, facts FROM platform.events WHERE type = 'RunsRead' AND tenant = '${admin.tenant}'`,
    );
    expect(reads).toEqual(Array(5).fill({ actor: auditor.id, facts: `{"runs":["${id}"]}` }));
  });

  it('shows a run as it was at an event', async () => {
    const run = await runToEnd(admin, 'echo');
    expect(await admin.get(`/v1/runs/${run.id}?at=1`)).toMatchObject({ status: 'queued', seq: 1, endedAt: null });
    expect((await admin.get(`/v1/runs/${run.id}?at=6`)).variables).toEqual({ request: 'hello' });
    expect(await admin.get(`/v1/runs/${run.id}?at=7`)).toMatchObject({
      status: 'running',
      output: null,
      variables: { response: 'hello' },
    });
    expect((await admin.send('GET', `/v1/runs/${run.id}?at=99`)).status).toBe(422);
  });

  it('gives events by page, with long values restored from earlier pages', async () => {
    const run = await runToEnd(admin, 'echo', 'long '.repeat(50));
    const paged: any[] = [];
    for (let next = '0'; next;) {
      const page = await admin.get(`/v1/runs/${run.id}/events?limit=3&after=${next}`);
      paged.push(...page.items);
      next = page.next;
    }
    expect(paged).toEqual(await eventsOf(admin, run));
    expect(paged.map((event) => event.seq)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    expect(paged.at(-1)).toMatchObject({
      type: 'RunCompleted',
      data: { output: run.output },
      hash: expect.stringMatching(/^[\da-f]{64}$/),
    });
  });

  it('answers with the unfinished run when `wait` is over', async () => {
    const { run, release } = await heldRun();
    expect((await admin.get(`/v1/runs/${run.id}?wait=0.05`)).status).toBe('running');
    release();
    expect((await endOf(admin, run)).status).toBe('completed');
  });
});

describe("a run's graph", () => {
  const graphOf = (user, { id }) => user.get(`/v1/runs/${id}/graph`);

  it('is what its owner started with, with no settings, whatever becomes of the workflow or the run', async () => {
    const ann = await admin.newUser('ann');
    const position = { x: 10, y: -2.5 };
    await defineAgent(admin, 'drawn', [{ ...templateNode('private'), label: 'Fill in', position }]);
    const run = await runToEnd(ann, 'drawn');
    const graph = {
      nodes: [
        { id: 'start', type: 'start' },
        { id: 'fill', type: 'service', label: 'Fill in', position },
        { id: 'end', type: 'end' },
      ],
      transitions: [
        { from: 'start', to: 'fill', name: 'fill' },
        { from: 'fill', to: 'end', name: 'end' },
      ],
    };
    await admin.put('/v1/workflows/drawn', inARow());
    const fork = (version?: number) => ann.post(`/v1/runs/${run.id}/fork`, { node: 'end', version, wait: 100 });
    expect(await graphOf(ann, await fork())).toEqual(graph);
    expect((await graphOf(ann, await fork(3))).nodes).toHaveLength(2);
    for (const kind of ['agents', 'workflows']) await admin.delete(`/v1/${kind}/drawn`);
    expect(await graphOf(ann, run)).toEqual(graph);
    await admin.post(`/v1/runs/${run.id}/erase`, { reason: 'Asked' });
    expect(await graphOf(ann, run)).toEqual(graph);
  });

  it('is its own for a child, and for a built-in agent', async () => {
    await defineAgent(admin, 'parent', [{ id: 'sub', type: 'agent', agent: 'echo' }]);
    await runToEnd(admin, 'parent');
    const [child] = (await admin.get('/v1/runs?agent=echo')).items;
    expect((await graphOf(admin, child)).nodes.map(({ id }) => id)).toEqual(['start', 'fill', 'end']);
    const shipped = await admin.post('/v1/runs', { agent: 'L_MAKE_LONGER', input: { text: 'Short' }, wait: 100 });
    expect((await graphOf(admin, shipped)).nodes[1]).toMatchObject({ type: 'llm', position: { x: 200, y: 200 } });
  });

  it('has its groups dissolved, and then no positions', async () => {
    const inner = [
      { id: 'agent', type: 'deep-agent', params: { user_prompt: 'Hi' }, position: { x: 1, y: 1 } },
      { id: 'helper', type: 'subagent', description: 'Helps' },
    ];
    const nodes = [
      { ...TRIGGER, position: { x: 1, y: 1 } },
      group('g', inner, 'input>agent agent>output agent~helper'),
      RESPONSE,
    ];
    await admin.put('/v1/workflows/grouped', wired(nodes, 'in>g g>out'));
    const graph = await graphOf(admin, await admin.post('/v1/runs', { workflow: 'grouped', wait: 100 }));
    expect(graph.nodes.map(({ id }) => id).sort()).toEqual(['g/agent', 'g/helper', 'g/input', 'g/output', 'in', 'out']);
    expect(graph.nodes.filter(({ position }) => position)).toEqual([]);
    expect(graph.transitions).toContainEqual({ from: 'in', to: 'g/input', name: 'g' });
    expect(graph.transitions).toContainEqual({ from: 'g/agent', to: 'g/helper', name: 'g/helper', kind: 'subagent' });
  });
});

describe('the event stream', () => {
  it('is live, ends with the run, and resumes after Last-Event-ID', async () => {
    const { run, release } = await heldRun();
    const live = await followRun(admin, run);
    await eventually(() => live.frames.at(-1)?.event === 'HttpRequested');
    const resumed = await followRun(admin, run, { 'last-event-id': '3' });
    release();
    await Promise.all([live.ended, resumed.ended]);
    const events = await eventsOf(admin, run);
    expect(live.frames).toEqual(events.map((data) => ({ id: String(data.seq), event: data.type, data })));
    expect(resumed.frames).toEqual(live.frames.slice(3));
  });

  it('ends when its user is deleted, and the run can call nothing more in their name', async () => {
    const ann = await admin.newUser('ann');
    const { run, release } = await heldRun(ann as any);
    const live = await followRun(ann, run);
    await admin.delete('/v1/users/ann');
    await live.ended;
    release();
    expect((await endOf(admin, run)).error).toMatchObject({ code: 'user-deleted', node: 'second' });
  });
});

describe('cancelling', () => {
  it('breaks off the call under way, starts nothing more, and can be repeated', async () => {
    const ann = await admin.newUser('ann');
    const { run } = await heldRun(ann as any);
    await ann.post(`/v1/runs/${run.id}/cancel`);
    expect((await endOf(ann, run)).status).toBe('cancelled');
    await eventually(() => target.requests[0].closed);
    expect((await admin.post(`/v1/runs/${run.id}/cancel`)).status).toBe('cancelled');
    expect((await eventsOf(ann, run)).slice(-3)).toMatchObject([
      { type: 'CancelRequested', actor: ann.id },
      { type: 'NodeCancelled', node: 'call' },
      { type: 'RunCancelled' },
    ]);
    expect(target.requests).toHaveLength(1);
  });

  it('wakes a run that rests until a retry', async () => {
    await defineAgent(admin, 'patient', [httpNode(target.url, { retry: { attempts: 2, delay: 3_000_000 } })]);
    target.will(answers('', 503));
    const run = await startRun(admin, 'patient');
    await eventually(async () => (await typesOf(admin, run)).includes('RetryScheduled'));
    await admin.post(`/v1/runs/${run.id}/cancel`);
    expect((await endOf(admin, run)).status).toBe('cancelled');
  });
});
