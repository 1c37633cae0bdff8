// Node graphs, the MCP client and /mcp, on one server.
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { EmptyResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { lingers, servesTools, text } from './support/mcp-server.js';
import { delta, echoes, finish, modelSettings, says, streams } from './support/model.js';
import { around, between, literal, node, packagedAgent, withServer } from './support/node-graphs.js';
import { defineAgent, endOf, eventsOf, httpNode, replayOf, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn, type Behaviour } from './support/stand-in.js';

const TOKEN = 'sk-very-secret-value';
let server: Server;
let model: StandIn;
let target: StandIn;
let unlisted: StandIn;
let admin: Admin;

type Call = [name: string, given: object];

/** Makes the calls that fit the system prompt, and then answers with their results. */
const calling =
  (choose: (system: string) => Call[]): Behaviour =>
  (response, request) => {
    const { messages } = JSON.parse(request.body);
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    const made = choose(messages[0].content).map(([name, given], index) => ({
      index,
      id: `c${index}`,
      function: { name, arguments: JSON.stringify(given) },
    }));
    const isDone = results.length > 0 || made.length === 0;
    const reply = isDone
      ? says(results.join('|') || 'None')
      : streams(delta({ tool_calls: made }), finish('tool_calls'));
    return reply(response, request);
  };
const task = (subagent: string, description = 'Go'): Call => ['task', { subagent_type: subagent, description }];
const naming = (part: string) => expect.stringContaining(part);

async function ran(definition: object, input: object = { request: 'Go' }, wait = 100) {
  await admin.put('/v1/workflows/w', definition);
  return admin.post('/v1/runs', { workflow: 'w', input, wait });
}

beforeAll(async () => {
  [model, target, unlisted] = [await StandIn.start(), await StandIn.start(), await StandIn.start()];
  server = await Server.start({ ...modelSettings(model), RUNLEDGER_ALLOWED_HOSTS: target.host });
});
beforeEach(async () => {
  admin = await server.newTenant();
});

describe('a node graph', () => {
  const outer = { system_prompt: literal('OUTER'), model: literal('OUTER') };

  it.each([
    ['a group', [packagedAgent('a', outer)], ['a']],
    ['a group pasted twice', [packagedAgent('a', outer), packagedAgent('b', outer)], ['a', 'b']],
    ['a group within a group', [around('g', packagedAgent('a', outer))], ['g/a']],
  ])('dissolves %s, forwards no outer param, runs and replays', async (_name, groups, ids) => {
    model.will(echoes);
    const run = await ran(between(groups), { system_prompt: 'Be brief', messages: [{ role: 'user', content: 'Hi' }] });
    expect(run.output).toMatchObject({ sources: [], messages: [{ content: 'Hi' }, { content: 'Be brief\nHi' }] });
    const [plan, events] = [await admin.get('/v1/workflows/w/plan'), await eventsOf(admin, run)];
    const seen = [...plan.nodes.map(({ id }) => id), ...events.map((event) => event.node)];
    expect(seen.filter((id) => ['g', ...ids].includes(id))).toEqual([]);
    expect(events.filter(({ type }) => type === 'ModelReplied').map((event) => event.node)).toEqual(
      ids.map((id) => `${id}/brain`),
    );
    expect(JSON.stringify([events, model.requests])).not.toContain('OUTER');
    expect(await replayOf(admin, run)).toMatchObject({ verified: true });
  });

  it('with a type that we lack is saved only as a draft, and exported as it came', async () => {
    const file = between([node('speak', 'voice_generation')]);
    expect((await admin.send('PUT', '/v1/workflows/w', file)).body.detail).toContain('"voice_generation"');
    await admin.put('/v1/workflows/w/draft', file);
    expect(await admin.get('/v1/workflows/w/export?format=node-graph&version=draft')).toEqual(file);
  });

  it("has its inline token moved into a secret, which its subagent's MCP server gets and cannot echo", async () => {
    const [ann, ben] = [await admin.newUser('ann', ['builder']), await admin.newUser('ben', ['builder'])];
    const file = (token: string) =>
      withServer({ server_url: literal(`${target.url}/mcp`), auth_token: literal(token) });
    const secrets = async () => (await admin.get('/v1/secrets')).items;
    expect((await ann.send('PUT', '/v1/workflows/w', { ...file(TOKEN), edges: 7 })).status).toBe(422);
    expect(await secrets()).toEqual([]);
    expect((await ann.put('/v1/workflows/w/draft', file(TOKEN))).warnings).toMatchObject([{ code: 'token-moved' }]);
    const draft = await ann.get('/v1/workflows/w?version=draft');
    await ann.put('/v1/workflows/w', file(TOKEN));
    expect(await secrets()).toMatchObject([{ origin: target.url, version: 1 }]);
    await ann.put('/v1/workflows/w/draft', file('another-token'));
    await ben.put('/v1/workflows/w/draft', file(TOKEN));
    expect((await secrets()).map(({ version }) => version)).toEqual([1, 1, 1]);

    const sent = ({ requestInfo }) => `Got ${requestInfo.headers.authorization}`;
    target.will(
      servesTools({
        echo: (_given, extra) => text(sent(extra)),
        fail: (_given, extra) => ({ ...text(sent(extra)), isError: true }),
        crash: (_given, extra) => Promise.reject(new Error(sent(extra))),
      }),
    );
    model.will(
      calling((who) => (who === 'lead' ? [task('aide-5')] : ['echo', 'fail', 'crash'].map((name) => [name, {}]))),
    );
    const run = await ann.post('/v1/runs', { workflow: 'w', input: { user_prompt: 'Go' }, wait: 100 });
    expect(run.output.data.answer.content.split('|')).toEqual([
      'Got Bearer [redacted]',
      naming('The tool "fail" failed: Got Bearer [redacted]'),
      naming('-32603: Got Bearer [redacted]'),
    ]);
    expect(new Set(target.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
    const stored = [draft, await ann.get('/v1/workflows/w/export?format=node-graph'), await eventsOf(ann, run)];
    const everything = JSON.stringify([stored, model.requests, server.process.stderr]);
    expect([everything.includes('For Bearer [redacted]'), everything.includes('very-secret')]).toEqual([true, false]);
    expect(await replayOf(ann, run)).toMatchObject({ verified: true });
  });
});

describe("an MCP server's tools", () => {
  const shop = (params: object = {}) =>
    deepAgent(
      {},
      [{ id: 'shop', type: 'mcp-server', params: { server_url: `${target.url}/mcp`, ...params } }],
      'agent+shop',
    );
  const sent = (method: string) =>
    target.requests.filter((request) => (request.body ? JSON.parse(request.body).method : request.method) === method);

  it.each([false, true])(
    'are listed by pages, filtered and called, with JSON replies %s',
    async (enableJsonResponse) => {
      const content = [
        { type: 'image', mimeType: 'image/png', data: 'AAAA' },
        { type: 'resource', resource: { uri: 'shop://a', text: 'Notes' } },
      ];
      const price = async ({ item }, { sendRequest }) => {
        if (!enableJsonResponse) await sendRequest({ method: 'ping' }, EmptyResultSchema);
        return text(`${item}: 3`);
      };
      const tools = { hidden: () => text(''), price, photo: () => ({ content, structuredContent: { n: 1 } }) };
      target.will(servesTools(tools, { enableJsonResponse }));
      model.will(
        calling(() => [
          ['price', { item: 'tea\0' }],
          ['photo', {}],
        ]),
      );
      const run = await ran(shop({ tool_filter: ['price', 'photo'] }));
      expect(run.output.content).toBe(
        'tea\0: 3|[image: image/png, 3 bytes, not shown]\n[resource: shop://a]\nNotes\n{"n":1}',
      );
      const offered = JSON.parse(model.requests[0].body).tools.map((tool) => tool.function.name);
      expect(offered).toEqual(['write_todos', 'price', 'photo']);
      expect(new Set(sent('tools/call').map(({ headers }) => headers['idempotency-key'])).size).toBe(2);
      await eventually(() => sent('DELETE').length === 3);
      expect(sent('initialize')).toHaveLength(3);
    },
  );

  it('are reached through a redirect within the origin, and streams that stay open are ended', async () => {
    const serves = lingers({ tools: [{ name: 'film' }], content: [{ type: 'video' }] });
    const redirects = answers('', 307, { location: '/mcp/' });
    target.will((response, request) => (request.url === '/mcp' ? redirects : serves)(response, request));
    model.will(calling(() => [['film', {}]]));
    expect((await ran(shop())).output.content).toBe('[video: not shown]');
    await eventually(() => target.requests.every(({ closed }) => closed));
  });

  it('are none when the server fails, and the attempt names the cause', async () => {
    await admin.put('/v1/secrets/own', { value: TOKEN, origin: target.url });
    await admin.put('/v1/secrets/other', { value: TOKEN, origin: unlisted.url });
    const as = (type: string, body: string) => answers(body, 200, { 'content-type': type });
    const many = Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`t${index}`, () => text('')]));
    const cases: [string, string, Behaviour, object?][] = [
      ['http-status', '401: No [redacted]', answers(`No ${TOKEN}`, 401)],
      ['http-status', '307', answers('', 307, { location: `${unlisted.url}/mcp` })],
      ['unreadable-response', 'text/html', as('text/html', '<p>')],
      ['unreadable-response', 'as MCP asks', as('application/json', TOKEN)],
      ['unreadable-response', 'without an answer', as('text/event-stream', ': bye\n\n')],
      ['response-too-large', '8388608', as('application/json', ' '.repeat(9 << 20))],
      ['response-too-large', '100 requests', lingers({ tools: [], nextCursor: 'more' })],
      ['connection-failed', target.url, (response) => response.destroy()],
      ['too-many-tools', 'tool_filter', servesTools(many)],
      ['unknown-tool', 'nope', servesTools({}), { tool_filter: 'nope' }],
      ['wrong-origin', unlisted.url, answers(''), { credential: 'other' }],
      ['unknown-secret', 'lost', answers(''), { credential: 'lost' }],
      ['address-refused', unlisted.host, answers(''), { server_url: unlisted.url, credential: 'other' }],
    ];
    model.will(says('Alone'));
    for (const [code, cause, behaviour, params] of cases) {
      target.will(behaviour);
      const run = await ran(shop({ credential: 'own', ...params }));
      const events = await eventsOf(admin, run);
      expect(events.find(({ type }) => type === 'AttemptFailed').data).toMatchObject({ code, message: naming(cause) });
      expect([run.output.content, JSON.stringify(events).includes('sk-very')]).toEqual(['Alone', false]);
    }
    expect(unlisted.requests).toEqual([]);
    expect(server.process.stderr).not.toContain('Warning');
  });

  it('are told when the run is cancelled, and the session is closed', async () => {
    target.will(servesTools({ slow: () => new Promise(() => undefined) }));
    model.will(calling(() => [['slow', {}]]));
    const run = await ran(shop(), { request: 'Go' }, 0);
    await eventually(() => sent('tools/call').length === 1);
    await admin.post(`/v1/runs/${run.id}/cancel`);
    expect((await endOf(admin, run)).status).toBe('cancelled');
    await eventually(() => sent('DELETE').length === 2 && sent('tools/call')[0].closed);
    expect(sent('notifications/cancelled')).toHaveLength(1);
  });
});

describe('/mcp', () => {
  async function connect({ key }: { key?: string }, query = '') {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp${query}`), { requestInit }));
    return client;
  }
  const call = (client: Client, name: string, given: any = { request: 'Ann' }): Promise<any> =>
    client.callTool({ name, arguments: given });

  it('offers the agents that the caller may run, and search, and runs each as that user', async () => {
    const ann = await admin.newUser('ann', ['builder']);
    const agents = { greet: {}, search: {}, closed: { roles: ['hr'] }, idle: { active: false } };
    for (const [code, agent] of Object.entries(agents))
      await defineAgent(admin, code, [templateNode('Hi {{request}}')], agent);
    await admin.put('/v1/documents/open', { title: 'Tea', text: 'Oolong is served at four.', readers: 'everyone' });
    await admin.put('/v1/documents/shut', {
      title: 'Tea',
      text: 'Oolong is served at five.',
      readers: { roles: ['hr'] },
    });
    await admin.put('/v1/documents/else', { title: 'Bikes', text: 'Park them in the yard.', readers: 'everyone' });
    const client = await connect(await admin.newUser('bob'));
    const { tools } = await (await connect(ann)).listTools();
    const own = tools.filter(({ name }) => !name.startsWith('L_'));
    expect(own.map(({ name }) => name)).toEqual(['search', 'get_run', 'greet', expect.stringMatching(/^search_\w+$/)]);
    expect(own[2].inputSchema.required).toEqual(['request']);

    const result = await call(client, own[3].name);
    expect(result).toMatchObject({ ...text('Hi Ann'), isError: false, structuredContent: { status: 'completed' } });
    const { run } = result.structuredContent;
    expect(await admin.get(`/v1/runs/${run}`)).toMatchObject({ user: 'bob', agent: 'search' });
    expect((await call(client, 'search', { query: 'oolong served' })).structuredContent.items).toMatchObject([
      { document: 'open' },
    ]);
    expect(await call(client, 'greet', {})).toMatchObject({ ...text(naming('"request"')), isError: true });
    await expect(call(client, 'closed')).rejects.toMatchObject({ code: -32602 });
    const stranger = await connect(await server.newTenant());
    expect((await call(stranger, 'get_run', { run })).structuredContent.error.code).toBe('not-found');
    await expect(connect({ key: 'wrong' })).rejects.toMatchObject({ code: 401 });
    await expect(connect(server.operator)).rejects.toMatchObject({ code: 403 });
    expect(await ann.send('POST', '/mcp', '{')).toMatchObject({ status: 400, body: { error: { code: -32700 } } });
    expect((await ann.send('GET', '/mcp')).status).toBe(405);
  });

  it('reports a run that fails, waits for a person or outlasts the call', async () => {
    await defineAgent(admin, 'fetch', [httpNode(target.url)]);
    await defineAgent(admin, 'ask', [{ id: 'sign', type: 'task', assignees: { initiator: true } }]);
    const [patient, hasty] = [await connect(admin), await connect(admin, '?wait=0')];
    target.will(answers('Down', 500));
    expect(await call(patient, 'fetch')).toMatchObject({ ...text(naming('status 500')), isError: true });
    expect(await call(patient, 'ask')).toMatchObject({ ...text(naming('waits for a person')), isError: false });

    const release = target.willHold(answers('Late'));
    const begun = await call(hasty, 'fetch');
    expect(begun).toMatchObject({ ...text(naming('get_run')), isError: false });
    release();
    expect(await call(patient, 'get_run', { run: begun.structuredContent.run })).toMatchObject(text('Late'));
  });
});

it('runs the research example, whose subagents each search their own source', async () => {
  for (const kind of ['data-sources', 'documents', 'agents', 'workflows']) {
    for (const file of readdirSync(`examples/research/${kind}`)) {
      const reply = await admin.put(
        `/v1/${kind}/${parse(file).name}`,
        readFileSync(`examples/research/${kind}/${file}`),
      );
      expect(reply.warnings ?? []).toEqual([]);
    }
  }
  const search = (query: string): Call[] => [['search', { query }]];
  model.will(
    calling((who) =>
      who.includes('You lead')
        ? [task('reader'), task('checker')]
        : search(who.includes('the studies') ? 'winter range trial' : 'coastal route towed'),
    ),
  );
  const run = await admin.post('/v1/runs', { agent: 'research', input: { request: 'Do the vans last?' }, wait: 100 });
  expect(run.output.split('|')).toEqual([naming('240 km to 170 km'), naming('was towed')]);
  expect(run.sources.map(({ document }) => document).sort()).toEqual(['north-depot', 'winter-range-trial']);
  expect(await replayOf(admin, run)).toMatchObject({ verified: true });
});
