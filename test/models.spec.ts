import { v5 } from 'uuid';
import { runCommand } from './support/command.js';
import { connected, END, START } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { begins, delta, finish, modelSettings, says, streams, usage } from './support/model.js';
import { paints, PNG, repliesWithPicture } from './support/pictures.js';
import { defineAgent, endOf, eventsOf, llmNode, replayOf, runToEnd, startRun } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

const API_KEY = 'sk-installation-key';
const JSON_TYPE = { 'content-type': 'application/json' };
let model: StandIn;
let own: StandIn;
let admin: Admin;

const refuses = (status: number, error: object, headers = {}) =>
  answers(JSON.stringify({ error }), status, { ...JSON_TYPE, ...headers });
const calls = (name: string, given: object) =>
  streams(
    delta({ tool_calls: [{ index: 0, id: 'a', function: { name, arguments: JSON.stringify(given) } }] }),
    finish(),
  );
const DRAWS = calls('generateImage', { description: 'A cat' });
const drawing = (settings = {}) =>
  llmNode({ tools: [{ externalReferenceCode: 'L_IMAGE_GENERATION', type: 'tool' }], ...settings });
const failuresOf = async (user, run) =>
  (await eventsOf(user, run)).filter((event) => event.type === 'AttemptFailed').map((event) => event.data.code);

async function tenantOf(env: Record<string, string>) {
  const tenant = await (await Server.start(env)).newTenant();
  await defineAgent(tenant, 'ask', [llmNode({ label: 'Writer', prompt: 'Be brief.' })]);
  return tenant;
}

beforeAll(async () => {
  model = await StandIn.start();
  own = await StandIn.start();
  admin = await tenantOf({
    ...modelSettings(model),
    OPENAI_API_KEY: API_KEY,
    OPENAI_IMAGE_MODEL: 'brush',
    OPENAI_ORG_ID: 'installation-org',
    OPENAI_CUSTOM_HEADERS: 'X-Private: installation-header',
    RUNLEDGER_ALLOWED_HOSTS: own.host,
    RUNLEDGER_LEASE_SECONDS: '3',
  });
});

describe('a model that works', () => {
  it('gets the prompt and the message, and its reply and tokens are recorded', async () => {
    model.will(
      streams(
        { choices: [] },
        delta({ reasoning_content: 'Hm' }),
        delta({ content: 'Ho\ud83d' }),
        delta({ content: '\ude00la\0' }),
        finish(),
        usage(12, 5),
      ),
    );
    const run = await runToEnd(admin, 'ask');
    expect(run).toMatchObject({
      output: 'Ho😀la\0',
      usage: { inputTokens: 12, outputTokens: 5 },
      models: ['stand-in'],
    });
    const messages = [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'hello' },
    ];
    expect(model.requests).toMatchObject([
      { url: '/v1/chat/completions', headers: { authorization: `Bearer ${API_KEY}` } },
    ]);
    expect(JSON.parse(model.requests[0].body)).toMatchObject({ model: 'stand-in', messages });
    expect((await eventsOf(admin, run)).find((event) => event.type === 'ModelRequested').data).toEqual({ messages });
    await eventually(async () =>
      expect(await admin.get('/v1/agents/ask/usage')).toMatchObject({ inputTokens: 12, outputTokens: 5 }),
    );
  });

  it('leaves counts null that it does not report, and may answer whole', async () => {
    model.will(
      answers(
        JSON.stringify({
          choices: [{ message: { content: [{ type: 'text', text: 'Whole' }] }, finish_reason: 'stop' }],
        }),
        200,
        JSON_TYPE,
      ),
    );
    expect(await runToEnd(admin, 'ask')).toMatchObject({
      output: 'Whole',
      usage: { inputTokens: null, outputTokens: null },
    });
  });

  it('is the one that the node names', async () => {
    model.will(says('Hi'));
    await defineAgent(admin, 'named', [llmNode({ model: 'org/other' })]);
    await runToEnd(admin, 'named');
    expect(JSON.parse(model.requests[0].body).model).toBe('org/other');
  });

  it('decides by a tool call that comes in fragments', async () => {
    const call = (id: string, name: string | undefined, args: string) =>
      delta({ tool_calls: [{ index: 1, id, function: { name, arguments: args } }] });
    model.will(
      streams(
        call('a', 'completeWorkflowNode', '{"transitionName":'),
        call('b', undefined, '"right","reason":"So"}'),
        finish(),
      ),
    );
    const nodes = [START, { id: 'decide', type: 'ai-decision' }, END, { id: 'right', type: 'end' }];
    await admin.put('/v1/workflows/choose', connected(nodes, 'start>decide decide>end* decide>right'));
    const events = await eventsOf(admin, await admin.post('/v1/runs', { workflow: 'choose', wait: 100 }));
    expect(JSON.parse(model.requests[0].body).tools).toMatchObject([
      { type: 'function', function: { name: 'completeWorkflowNode' } },
    ]);
    expect(events.findLast((event) => event.node === 'decide').data).toMatchObject({
      transition: 'right',
      chosenBy: 'tool',
      reason: 'So',
    });
  });
});

describe('a model that fails', () => {
  const cutOff = async (response, request) => {
    await begins(delta({ content: 'Hal' }))(response, request);
    response.destroy();
  };

  it.each([
    ['ends its stream early', streams(delta({ content: 'Hal' })), 'model-stream-cut'],
    ['breaks the connection', cutOff, 'model-unreachable'],
    ['sends an error in its stream', streams({ error: { message: 'Overloaded' } }), 'model-unreachable'],
    ['says that it broke off', streams(delta({ content: 'Hal' }), finish('abort')), 'model-incomplete'],
    ['answers 429', refuses(429, { message: 'Slow down' }), 'model-rate-limit'],
    ['answers 502', answers('<html>Bad gateway</html>', 502), 'model-refused'],
  ])('is tried again, on the record, when it %s', async (_, fault, code) => {
    model.will(fault, says('Whole'));
    const run = await runToEnd(admin, 'ask');
    expect(run).toMatchObject({ status: 'completed', output: 'Whole' });
    expect(await failuresOf(admin, run)).toEqual([code]);
    expect(model.requests).toHaveLength(2);
    expect(model.requests[1].body).toBe(model.requests[0].body);
    expect(model.requests.map((request) => request.headers['idempotency-key'])).toEqual(Array(2).fill(`${run.id}.2.1`));
    expect((await replayOf(admin, run)).verified).toBe(true);
  });

  it('fails the node after four attempts, at the pace that it asks for, and the offline model does not stand in', async () => {
    model.will(refuses(429, { message: 'Slow down' }, { 'retry-after-ms': '7' }));
    const run = await runToEnd(admin, 'ask');
    expect(run).toMatchObject({
      status: 'failed',
      output: null,
      models: [],
      error: { code: 'model-rate-limit', node: 'ask' },
    });
    expect(run.error.message).toBe(
      "The Writer node failed: The model's server answered 429 Slow down (after 4 attempts)",
    );
    expect(
      (await eventsOf(admin, run))
        .filter((event) => event.type === 'RetryScheduled')
        .map((event) => event.data.delayMs),
    ).toEqual([7, 7, 7]);
    expect(model.requests).toHaveLength(4);
  });

  it.each([
    ['has no quota left', refuses(429, { message: 'No quota', code: 'insufficient_quota' }), 'No quota'],
    ['rejects the key', refuses(401, { message: `Wrong key ${API_KEY}` }), 'Wrong key [redacted]'],
    ['runs out of room', streams(delta({ content: 'Hal' }), finish('length')), '"length"'],
  ])('fails the node at once when it %s', async (_, fault, cause) => {
    model.will(fault);
    expect((await runToEnd(admin, 'ask')).error).toMatchObject({
      node: 'ask',
      message: expect.stringContaining(cause),
    });
    expect(model.requests).toHaveLength(1);
  });

  it('is given up when it stalls, before its headers or after', async () => {
    const impatient = await tenantOf({ ...modelSettings(model), RUNLEDGER_MODEL_STALL_SECONDS: '0.3' });
    model.will(neverAnswers, begins(delta({ content: 'Hal' })));
    const run = await runToEnd(impatient, 'ask');
    expect(run.error).toMatchObject({
      code: 'model-timeout',
      node: 'ask',
      message: expect.stringContaining('sent nothing for 0.3 seconds'),
    });
    expect(await failuresOf(impatient, run)).toEqual(Array(4).fill('model-timeout'));
    await eventually(() => model.requests.every((request) => request.closed && !request.headers.authorization));
  });

  it('is no longer asked for usage once it has rejected that', async () => {
    model.will(refuses(400, { message: 'Unknown field stream_options' }), says('Fine'));
    expect((await runToEnd(admin, 'ask')).output).toBe('Fine');
    expect(model.requests.map((request) => 'stream_options' in JSON.parse(request.body))).toEqual([true, false]);
  });
});

describe("a tenant's provider", () => {
  const OWN_KEY = 'sk-of-the-tenant-itself';
  const path = '/v1/model-providers/own';
  let tenant: Admin;
  beforeEach(async () => {
    tenant = await admin.server.newTenant();
    await defineAgent(tenant, 'ask', [llmNode({ model: 'own/org/large' })]);
  });

  it("serves its models with its own key, which is never read back, and gets nothing of the installation's", async () => {
    const stored = await tenant.put(path, { baseUrl: `${own.url}/v1/`, apiKey: OWN_KEY, api: 'responses' });
    expect(stored).toMatchObject({ baseUrl: `${own.url}/v1`, hasKey: true });
    const output = [{ type: 'message', content: [{ text: `I got ${OWN_KEY}` }] }];
    own.will(
      refuses(500, { message: OWN_KEY }, { 'retry-after-ms': '1' }),
      streams({ type: 'response.completed', response: { output } }),
    );
    const run = await runToEnd(tenant, 'ask');
    expect(run).toMatchObject({ output: 'I got [redacted]', models: ['org/large'] });
    expect(own.requests[0]).toMatchObject({ url: '/v1/responses', headers: { authorization: `Bearer ${OWN_KEY}` } });
    const told = [stored, await tenant.get(path), await tenant.get('/v1/model-providers'), await eventsOf(tenant, run)];
    expect(JSON.stringify(told) + admin.server.process.stderr).not.toContain(OWN_KEY);

    await tenant.put(path, { baseUrl: own.url });
    own.will(says('Open'));
    expect((await runToEnd(tenant, 'ask')).output).toBe('Open');
    expect(JSON.stringify(own.requests[0].headers)).not.toMatch(/authorization|installation/);

    await tenant.delete(path);
    model.will(says('Default'));
    expect((await runToEnd(tenant, 'ask')).output).toBe('Default');
    expect(JSON.parse(model.requests[0].body).model).toBe('own/org/large');
  });

  it("cannot be a private address that is not listed, even the installation's own model", async () => {
    await tenant.put(path, { baseUrl: model.url });
    model.will(says('Hi'));
    expect([(await runToEnd(tenant, 'ask')).error.code, model.requests]).toEqual(['address-refused', []]);
  });

  it('is refused when it makes no sense, or to a builder', async () => {
    const baseUrl = own.url;
    const replies = [
      await tenant.send('PUT', '/v1/model-providers/a%2Fb', { baseUrl }),
      await tenant.send('PUT', path, { baseUrl: `${baseUrl}?key=1` }),
      await tenant.send('PUT', path, { baseUrl, contextWindow: 10, maxTokens: 10 }),
      await (await tenant.newUser('bob', ['builder'])).send('PUT', path, { baseUrl }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([422, 422, 422, 403]);
  });

  it('is tested for a reply, a tool call and a structure', async () => {
    await tenant.put(path, { baseUrl: own.url });
    own.will(refuses(400, { message: 'Unknown: stream_options' }), says('ready'), calls('weather', {}), says('Paris'));
    expect(await tenant.post(`${path}/test`, { model: 'small' })).toEqual({
      ok: true,
      checks: [
        { name: 'reply', ok: true },
        { name: 'tools', ok: true },
        { name: 'structure', ok: false, message: expect.stringContaining('not JSON') },
      ],
    });
    own.will(refuses(404, { message: 'No such model' }));
    expect(await tenant.post(`${path}/test`, { model: 'small' })).toMatchObject({
      ok: false,
      checks: [{ code: 'model-refused' }],
    });
  });

  it('makes the pictures if it names an image model', async () => {
    await tenant.put(path, { baseUrl: own.url, imageModel: 'pen' });
    await defineAgent(tenant, 'draw', [drawing()]);
    model.will(DRAWS, says('Done'));
    own.will(paints());
    expect(await runToEnd(tenant, 'draw')).toMatchObject({ images: [{}], models: ['stand-in', 'pen'] });
  });
});

describe('a picture', () => {
  const SVG = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>').toString('base64');
  const fetched = (user, { url }) => fetch(user.server.url + url, { headers: { authorization: `Bearer ${user.key}` } });
  beforeAll(() => defineAgent(admin, 'draw', [drawing()]));

  it('is stored beside the ledger, and served to those who may read the run', async () => {
    const [ann, ben] = [await admin.newUser('ann'), await admin.newUser('ben')];
    await defineAgent(admin, 'parent', [{ id: 'child', type: 'agent', agent: 'draw' }]);
    model.will(DRAWS, paints(), says('Here it is'));
    const run = await runToEnd(ann, 'parent');
    expect(run).toMatchObject({
      images: [{ mediaType: 'image/png', bytes: PNG.length }],
      usage: { outputTokens: 103 },
    });
    expect(JSON.parse(model.requests[1].body)).toEqual({ model: 'brush', prompt: 'A cat' });
    const response = await fetched(ann, run.images[0]);
    expect(Buffer.from(await response.arrayBuffer())).toEqual(PNG);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'image/png',
      'x-content-type-options': 'nosniff',
      'cache-control': 'private, no-store',
    });
    expect([(await fetched(ben, run.images[0])).status, (await fetched(admin, run.images[0])).status]).toEqual([
      404, 200,
    ]);
    expect((await replayOf(ann, run)).verified).toBe(true);
  });

  it('is fetched from its address with no key, and its bytes say what it is', async () => {
    model.will(DRAWS, paints({ url: `${own.url}/cat.html` }), says('Done'));
    own.will(answers(PNG, 200, { 'content-type': 'text/html' }));
    expect((await runToEnd(admin, 'draw')).images).toMatchObject([{ mediaType: 'image/png' }]);
    expect(own.requests[0].headers.authorization).toBeUndefined();
  });

  it('may come in the reply itself', async () => {
    model.will(repliesWithPicture);
    const run = await runToEnd(admin, 'ask');
    expect(Buffer.from(await (await fetched(admin, run.images[0])).arrayBuffer())).toEqual(PNG);
    expect(JSON.stringify(await eventsOf(admin, run))).not.toContain(PNG.toString('base64'));
    expect((await replayOf(admin, run)).verified).toBe(true);
  });

  it.each([
    ['is no raster picture', () => ({ b64_json: SVG }), 'invalid-image'],
    ['is missing', () => ({}), 'invalid-image'],
    ['is at a private address', () => ({ url: `${model.url}/cat.png` }), 'address-refused'],
  ])('is not stored when it %s, and the model is told', async (_, picture, code) => {
    model.will(DRAWS, paints(picture()), says('Sorry'));
    const run = await runToEnd(admin, 'draw');
    expect([run.images, await failuresOf(admin, run)]).toEqual([[], [code]]);
    expect(JSON.parse(model.requests[2].body).messages.at(-1).content).toMatch(/^Error/);
  });
});

it('after a crash and a rebuild, has its providers, takes a picture that is stored, and keeps none that no event names', async () => {
  const { server } = admin;
  const tenant = await server.newTenant();
  const providers = ['kept', 'lost'];
  for (const code of providers) {
    await tenant.put(`/v1/model-providers/${code}`, { baseUrl: own.url, apiKey: 'sk-rebuilt-provider', maxTokens: 9 });
    await defineAgent(tenant, code, [llmNode({ model: `${code}/small` })]);
  }
  const before = await tenant.get('/v1/model-providers');
  await defineAgent(tenant, 'draw', [drawing()]);
  model.will(DRAWS, paints(), says('Done'), DRAWS, neverAnswers);
  const ended = await runToEnd(tenant, 'draw');
  const open = await startRun(tenant, 'draw');
  await eventually(() => model.requests.length === 5);
  const unrecorded = v5(model.requests[4].headers['idempotency-key'] as string, open.id);
  await server.stop('SIGKILL');

  const ofTenant = `WHERE tenant = '${tenant.tenant}'`;
  const copy = (id: string, run: string) => `INSERT INTO execution.images
    SELECT tenant, '${id}', '${run}', false, media_type, sha256, model, 1, 1, content FROM execution.images ${ofTenant} LIMIT 1`;
  const orphan = v5('orphan', ended.id);
  const [rows, looks] = await server.store.sql(
    `${copy(unrecorded, open.id)}; ${copy(orphan, ended.id)};
     DELETE FROM identity.model_providers ${ofTenant} AND code = 'lost';
     UPDATE identity.model_providers SET max_tokens = 1 ${ofTenant};
     SELECT execution.settle_images(); SELECT id FROM execution.images ${ofTenant}`,
    `SELECT FROM platform.events WHERE stream LIKE 'reads/%' AND payload = '{"through":"image"}'`,
  );
  expect(rows).toEqual(expect.arrayContaining([{ id: ended.images[0].id }, { id: unrecorded }]));
  expect([rows.length, looks.length]).toEqual([2, 1]);
  const { stdout } = await runCommand(['rebuild', '--json'], server.store.env);
  expect(JSON.parse(stdout).findings).toMatchObject([{ kind: 'lost', stream: 'model-provider/lost' }]);

  model.will(says('Done'));
  own.will(says('Hi'));
  await server.start();
  expect([(await endOf(tenant, open)).images, model.requests]).toMatchObject([
    [{ id: unrecorded }],
    [{ url: '/v1/chat/completions' }],
  ]);
  expect(await tenant.get('/v1/model-providers')).toEqual(before);
  expect((await runToEnd(tenant, 'kept')).output).toBe('Hi');
  expect((await runToEnd(tenant, 'lost')).error.message).toContain('put it again');
});

it('with no model set, the offline one answers and says so, but not for a node that names another', async () => {
  const bare = await tenantOf({ RUNLEDGER_ALLOWED_HOSTS: own.host });
  expect(await runToEnd(bare, 'ask')).toMatchObject({
    output: expect.stringMatching(/^\[offline model/),
    models: ['offline'],
  });
  await defineAgent(bare, 'named', [llmNode({ model: 'large' })]);
  expect((await runToEnd(bare, 'named')).error).toMatchObject({ code: 'model-not-configured', node: 'ask' });

  await bare.put('/v1/documents/leave', {
    title: 'The "Leave" rules',
    text: 'Vacation is 30 days.',
    readers: 'everyone',
  });
  const ran = async (definition: object) => {
    await bare.put('/v1/workflows/deep', definition);
    return bare.post('/v1/runs', { workflow: 'deep', input: { request: 'vacation days' }, wait: 100 });
  };
  const search = { id: 'find', type: 'search' };
  const quote = 'From "The "Leave" rules": Vacation is 30 days.';
  for (const definition of [
    deepAgent({}, [search], 'agent+find'),
    deepAgent({}, [search, { id: 'helper', type: 'subagent' }], 'agent~helper helper+find'),
  ])
    expect((await ran(definition)).output.content.split('\n\n').slice(1)).toEqual([quote]);
  expect((await ran(deepAgent({ response_format: { type: 'object' } }))).error.message).toContain(
    'offline model cannot',
  );
  await defineAgent(bare, 'draw', [drawing()]);
  expect(await runToEnd(bare, 'draw')).toMatchObject({
    output: expect.stringContaining('cannot make a picture'),
    images: [],
  });

  await bare.put('/v1/model-providers/own', { baseUrl: own.url });
  await defineAgent(bare, 'draw', [drawing({ model: 'own/small' })]);
  own.will(DRAWS, says('Sorry'));
  expect(await failuresOf(bare, await runToEnd(bare, 'draw'))).toEqual(['image-not-configured']);
});
