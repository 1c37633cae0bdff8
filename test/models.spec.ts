import { connected, END, START } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { begins, delta, finish, modelSettings, says, streams, usage } from './support/model.js';
import { defineAgent, eventsOf, llmNode, replayOf, runToEnd } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

const API_KEY = 'sk-installation-key';
const JSON_TYPE = { 'content-type': 'application/json' };
let model: StandIn;
let admin: Admin;

const refuses = (status: number, error: object, headers = {}) =>
  answers(JSON.stringify({ error }), status, { ...JSON_TYPE, ...headers });
const failuresOf = async (user, run) =>
  (await eventsOf(user, run)).filter((event) => event.type === 'AttemptFailed').map((event) => event.data.code);

async function tenantOf(env: Record<string, string>) {
  const tenant = await (await Server.start(env)).newTenant();
  await defineAgent(tenant, 'ask', [llmNode({ label: 'Writer', prompt: 'Be brief.' })]);
  return tenant;
}

beforeAll(async () => {
  model = await StandIn.start();
  admin = await tenantOf({ ...modelSettings(model), OPENAI_API_KEY: API_KEY });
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

it('with no model set, the offline one answers and says so, but not for a node that names another', async () => {
  const bare = await tenantOf({});
  expect(await runToEnd(bare, 'ask')).toMatchObject({
    output: expect.stringMatching(/^\[offline model/),
    models: ['offline'],
  });
  await defineAgent(bare, 'named', [llmNode({ model: 'large' })]);
  expect((await runToEnd(bare, 'named')).error).toMatchObject({ code: 'model-not-configured', node: 'ask' });
});
