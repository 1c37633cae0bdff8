import OpenAI from 'openai';
import type { Client } from './support/client.js';
import { variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { begins, delta, finish, modelSettings, says, streams, usage } from './support/model.js';
import { defineAgent, llmNode, replayOf, templateNode } from './support/runs.js';
import { Server } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

let model: StandIn;
let ann: Client;
let client: OpenAI;

const messages = [{ role: 'user' as const, content: 'Hi' }];
const create = (body: object, options?: object): Promise<any> =>
  client.chat.completions.create({ model: 'ask', messages, ...body }, options);
const runs = async () => (await ann.get('/v1/runs')).items;
const frames = (...chunks: object[]) => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');

async function textsOf(body: object, each?: () => unknown) {
  const texts: string[] = [];
  for await (const { choices } of await create({ ...body, stream: true })) {
    if (!choices[0].delta.content) continue;
    texts.push(choices[0].delta.content);
    each?.();
  }
  return texts;
}

beforeAll(async () => {
  model = await StandIn.start();
  const server = await Server.start(modelSettings(model));
  const admin = await server.newTenant();
  ann = await admin.newUser('ann');
  client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: ann.key });
  await defineAgent(admin, 'ask', [llmNode({ prompt: 'Be brief' })]);
  await defineAgent(admin, 'closed', [], { roles: ['hr'] });
  await defineAgent(admin, 'person', [{ id: 'ok', type: 'task', assignees: { initiator: true } }]);
  await defineAgent(admin, 'redraft', [llmNode(), templateNode('final')]);
  const both = { ...templateNode('{{request}} {{tone}}'), inputVariables: variables('request', 'tone') };
  await defineAgent(admin, 'two', [both], { inputVariables: ['request', 'tone'] });
  await defineAgent(admin, 'deep', []);
  await admin.put('/v1/workflows/deep', deepAgent());
});
beforeEach(() => model.will(says('Hello')));

it('lists the agents that the caller may run as models', async () => {
  const ids = (await client.models.list()).data.map(({ id }) => id);
  expect(ids.filter((id) => !id.startsWith('L_'))).toEqual(['ask', 'deep', 'person', 'redraft', 'two']);
  expect(await client.models.retrieve('ask')).toMatchObject({ id: 'ask', object: 'model' });
  await expect(client.models.retrieve('closed')).rejects.toBeInstanceOf(OpenAI.NotFoundError);
});

it.each(['ask', 'deep'])('runs "%s" as the caller, with the earlier messages as its history', async (agent) => {
  const long = 'Long ago. '.repeat(20);
  const earlier = [
    { role: 'system', content: 'Rhyme' },
    { role: 'assistant', content: [{ type: 'text', text: long }] },
  ];
  const completion = await create({ model: agent, messages: [...earlier, ...messages], temperature: 0 });
  const [run] = await runs();
  expect(completion).toMatchObject({
    id: `chatcmpl-${run.id}`,
    model: agent,
    choices: [{ message: { role: 'assistant', content: 'Hello' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13 },
  });
  expect(JSON.parse(model.requests[0].body).messages.slice(-3)).toEqual([
    { role: 'user', content: 'Rhyme' },
    { role: 'assistant', content: long },
    ...messages,
  ]);
  expect((await replayOf(ann, run)).outcome).toBe('verified');
});

it('takes further variables in "input"', async () => {
  await expect(create({ model: 'two' })).rejects.toThrow('add "input": {"tone":"..."}');
  expect((await create({ model: 'two', input: { tone: 'dry' } })).choices[0].message.content).toBe('Hi dry');
});

it('streams tokens as they come, and the usage', async () => {
  let reply;
  model.will((response, request) => begins(delta({ content: 'Hel' }))((reply = response), request));
  const stream = client.chat.completions.stream({ model: 'ask', messages, stream_options: { include_usage: true } });
  stream.on('content', (text) => text === 'Hel' && reply.end(frames(delta({ content: 'lo' }), finish(), usage(4, 2))));
  expect(await stream.finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }],
    usage: { total_tokens: 6 },
  });
});

it('streams no reply that is not the answer, and says so when a second attempt differs from the first', async () => {
  expect(await textsOf({ model: 'redraft' })).toEqual(['final']);
  const retried = (second: string) => {
    let reply;
    model.will(
      (response, request) => begins(delta({ content: 'Hel' }))((reply = response), request),
      streams(delta({ content: second }), finish()),
    );
    return textsOf({}, () => reply.destroy());
  };
  expect(await retried('Hello')).toEqual(['Hel', 'lo']);
  await expect(retried('Goodbye')).rejects.toMatchObject({ code: 'answer-changed' });
});

it.each<[object, any, object, number]>([
  [{ model: 'nobody' }, OpenAI.NotFoundError, { code: 'model_not_found' }, 0],
  [{ model: 'closed', stream: true }, OpenAI.PermissionDeniedError, { code: 'forbidden' }, 0],
  [{ messages: [] }, OpenAI.BadRequestError, { param: 'messages', type: 'invalid_request_error' }, 0],
  [
    { messages: [{ role: 'user', content: [{ type: 'image_url' }] }] },
    OpenAI.BadRequestError,
    { param: 'messages[0].content' },
    0,
  ],
  [{ n: 2 }, OpenAI.BadRequestError, { param: 'n' }, 0],
  [{ model: 'person' }, OpenAI.ConflictError, { code: 'run-waiting' }, 1],
  [{ model: 'person', stream: true }, OpenAI.APIError, { code: 'run-waiting' }, 1],
  [{}, OpenAI.InternalServerError, { status: 502, type: 'server_error' }, 1],
  [{ stream: true }, OpenAI.APIError, { type: 'server_error' }, 1],
])('gives the client its own kind of error for %j, with no second run', async (body, kind, fields, started) => {
  model.will(answers('{}', 400));
  const before = (await runs()).length;
  const error = await ('stream' in body ? textsOf(body) : create(body)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error).toMatchObject(fields);
  expect((await runs()).length - before).toBe(started);
});

it('refuses an unknown key', async () => {
  await expect(client.withOptions({ apiKey: 'wrong' }).models.list()).rejects.toMatchObject({
    status: 401,
    code: 'invalid_api_key',
  });
});

it.each([false, true])('cancels the run of a client that goes away (stream: %s)', async (stream) => {
  model.will(neverAnswers);
  const leaving = new AbortController();
  const call = create({ stream }, { signal: leaving.signal }).catch(() => undefined);
  await eventually(() => model.requests.length === 1);
  leaving.abort();
  await call;
  await eventually(() => model.requests[0].closed);
  expect((await runs())[0].status).toBe('cancelled');
});
