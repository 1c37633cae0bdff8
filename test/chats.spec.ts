import { Client } from './support/client.js';
import { Command, runCommand } from './support/command.js';
import { connected, END, START } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { begins, delta, finish, modelSettings, says } from './support/model.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  llmNode,
  replayOf,
  runToEnd,
  startRun,
  templateNode,
  typesOf,
} from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn, type Behaviour } from './support/stand-in.js';
import { onPostgres } from './support/store.js';

let server: Server;
let model: StandIn;
let admin: Admin;
let ann: Client;
/** Ann again; on PostgreSQL through another process. */
let elsewhere: Client;

/** Answers with the last line that it was sent. */
const replies: Behaviour = (response, request) =>
  says(`re ${JSON.parse(request.body).messages.at(-1).content.split('\n').at(-1)}`)(response, request);
const sent = (index = -1): any[] => JSON.parse(model.requests.at(index)!.body).messages;
const history = (index = -1) =>
  sent(index)
    .slice(0, -1)
    .filter(({ role }) => role !== 'system')
    .map(({ content }) => content);
const newChat = async (agent = 'ask'): Promise<string> => (await ann.post('/v1/chats', { agent })).id;
const say = (chat: string, text: string, agent = 'ask') => runToEnd(ann, agent, text, { chat });
const turnsOf = async (chat: string) => (await ann.get(`/v1/chats/${chat}/messages`)).items;
const inSession = (user: Client, session_id: string, request: string, wait = 100) =>
  user.post('/v1/runs', { workflow: 'deep', input: { request, session_id }, wait });
async function requestOf(run) {
  const { seq } = (await eventsOf(ann, run)).findLast(({ type }) => type === 'ModelRequested');
  return ann.send('GET', `/v1/runs/${run.id}/requests/${seq}`);
}
const setReaders = (readers: unknown) =>
  admin.put('/v1/documents/pay', { title: 'Salary bands', text: 'Salary bands begin at 9000.', readers });

beforeAll(async () => {
  model = await StandIn.start();
  server = await Server.start({ ...modelSettings(model), RUNLEDGER_WORKER_SLOTS: '2' });
  admin = await server.newTenant();
  ann = await admin.newUser('ann', ['builder']);
  elsewhere = onPostgres ? new Client(await Server.start(modelSettings(model), server.store), ann.key) : ann;
  await setReaders('everyone');
  await defineAgent(admin, 'ask', [llmNode({ prompt: 'Inner prompt', rag: { contentRetriever: { key: 'liferay' } } })]);
  await defineAgent(admin, 'approved', [{ id: 'ok', type: 'task', assignees: { initiator: true } }, llmNode()]);
  await admin.put('/v1/workflows/deep', deepAgent({ session_id: '@in.session_id' }));
});
beforeEach(() => model.will(replies));

it('shows a model the earlier messages and answers, and neither prompts nor passages', async () => {
  const chat = await newChat();
  expect((await say(chat, 'salary bands')).sources).toHaveLength(1);
  const run = await say(chat, 'two\0');
  const messages = [
    { role: 'system', content: 'Inner prompt' },
    { role: 'user', content: 'salary bands' },
    { role: 'assistant', content: 're salary bands' },
    { role: 'user', content: 'two\0' },
  ];
  expect([sent(), (await requestOf(run)).body.messages, run.chat]).toEqual([messages, messages, chat]);
  expect(JSON.stringify(await eventsOf(ann, run))).not.toContain('salary');
  expect((await replayOf(ann, run)).outcome).toBe('verified');

  const first = await ann.get(`/v1/chats/${chat}/messages?limit=1`);
  expect(first.items).toMatchObject([{ input: 'salary bands', output: 're salary bands', status: 'completed' }]);
  expect(await ann.get(`/v1/chats/${chat}/messages?after=${first.next}`)).toMatchObject({
    items: [{ run: run.id }],
    next: null,
  });
  await runToEnd(ann, 'ask', 'alone');
  expect(history()).toEqual([]);
});

it('names a chat by the beginning of its first message, until that is erased', async () => {
  const chat = await newChat();
  const title = async () => (await ann.get('/v1/chats?limit=1')).items[0].title;
  expect(await title()).toBeNull();
  const first = await say(chat, `${'a'.repeat(99)}😀 and more`);
  await say(chat, 'two');
  expect(await title()).toBe('a'.repeat(99));
  await admin.post(`/v1/runs/${first.id}/erase`, { reason: 'Asked for' });
  expect(await title()).toBeNull();
});

it('shows it to an AI Decision node too', async () => {
  await defineAgent(admin, 'decide', []);
  const decision = llmNode({ id: 'choose', type: 'ai-decision', outputVariables: [] });
  await admin.put(
    '/v1/workflows/decide',
    connected([START, decision, templateNode('filled'), END], 'start>choose choose>fill* choose>end fill>end'),
  );
  const chat = await newChat('decide');
  await say(chat, 'one', 'decide');
  await say(chat, 'two', 'decide');
  expect(history()).toEqual(['one', 'filled']);
});

it('keeps a chat from everyone else, and from other agents', async () => {
  const chat = await newChat();
  for (const [method, path] of [
    ['GET', ''],
    ['GET', '/messages'],
    ['DELETE', ''],
  ])
    expect((await admin.send(method, `/v1/chats/${chat}${path}`)).status).toBe(404);
  expect((await admin.get('/v1/chats')).items).toEqual([]);
  const start = async (user: Client, agent: string, id = chat) =>
    (await user.send('POST', '/v1/runs', { agent, chat: id, input: { request: 'x' } })).status;
  expect([await start(admin, 'ask'), await start(ann, 'ask', 'nonsense'), await start(ann, 'approved')]).toEqual([
    404, 404, 422,
  ]);
  for (const session of [chat, 'nonsense']) expect((await inSession(admin, session, 'x')).error.code).toBe('not-found');
  expect((await ann.get('/v1/chats?agent=ask&limit=1')).items).toEqual([await ann.get(`/v1/chats/${chat}`)]);
  await ann.delete(`/v1/chats/${chat}`);
  expect([await start(ann, 'ask'), model.requests]).toEqual([404, []]);
});

it('leaves out a turn whose document is closed to the user, and the turns that saw it', async () => {
  const chat = await newChat();
  for (const text of ['before', 'salary bands', 'repeat that']) await say(chat, text);
  await setReaders({ roles: ['hr'] });
  await say(chat, 'after');
  await say(chat, 'last');
  expect(history()).toEqual(['before', 're before', 'after', 're after']);
  await setReaders('everyone');
  await say(chat, 'again');
  expect(history()).toHaveLength(10);
});

it('takes turns that are sent at once one by one, and shows the last twenty', async () => {
  const chat = await newChat();
  await Promise.all(Array.from({ length: 22 }, (_, n) => runToEnd(n % 2 ? ann : elsewhere, 'ask', `n${n}`, { chat })));
  const texts = (await turnsOf(chat)).flatMap(({ input, output }) => [input, output]);
  expect(model.requests.map((_, n) => history(n))).toEqual(
    Array.from({ length: 22 }, (_, n) => texts.slice(Math.max(0, n - 20) * 2, n * 2)),
  );
});

it('has later turns wait with no slot and no event, behind one that waits for a person, is cancelled or fails', async () => {
  const chat = await newChat('approved');
  const runs = [await say(chat, 'cancelled', 'approved')];
  for (const text of ['withdrawn', 'fails', 'answered', 'last'])
    runs.push(await startRun(elsewhere, 'approved', text, { chat }));
  await ann.post(`/v1/runs/${runs[1].id}/cancel`);
  expect((await runToEnd(ann, 'ask')).status).toBe('completed');
  expect((await turnsOf(chat)).map(({ status }) => status)).toEqual(['waiting', 'queued', 'queued', 'queued']);
  expect(await typesOf(ann, runs[2])).toEqual(['RunStarted']);

  model.will(answers('{}', 400), replies);
  await ann.post(`/v1/runs/${runs[0].id}/cancel`);
  for (const run of runs.slice(2)) {
    await endOf(ann, run);
    const { items } = await ann.get('/v1/tasks');
    expect(items).toMatchObject([{ run: run.id }]);
    await ann.post(`/v1/tasks/${items[0].id}/complete`);
  }
  await eventually(async () => (await endOf(ann, runs[4])).status === 'completed');
  expect(history()).toEqual(['answered', 're answered']);
  for (const run of runs) expect((await replayOf(ann, run)).outcome).toBe('verified');
});

it("makes a run a turn of the chat that its deep agent's session_id names", async () => {
  const { id: chat } = await ann.post('/v1/chats', { workflow: 'deep' });
  const release = model.willHold(replies);
  await inSession(ann, chat, 'one', 0);
  await eventually(() => model.requests.length === 1);
  const second = await inSession(elsewhere, chat.toUpperCase(), 'two', 0);
  await eventually(async () => (await typesOf(ann, second)).includes('TurnQueued'));
  release();
  expect(await endOf(ann, second)).toMatchObject({ chat, output: { content: 're two' } });
  expect(history()).toEqual(['one', 're one']);
  expect((await replayOf(ann, second)).outcome).toBe('verified');
  const input = { request: 'x', session_id: await newChat() };
  expect((await ann.post('/v1/runs', { workflow: 'deep', chat, input, wait: 100 })).error.code).toBe('other-chat');
});

it("lets a child run share its parent's turn", async () => {
  const inputVariables = ['request', 'session_id'];
  await defineAgent(admin, 'child', [], { inputVariables });
  await admin.put('/v1/workflows/child', deepAgent({ session_id: '@in.session_id' }));
  await defineAgent(admin, 'parent', [{ id: 'sub', type: 'agent', agent: 'child' }], { inputVariables });
  const chat = await newChat('parent');
  for (const request of ['one', 'two'])
    await ann.post('/v1/runs', { agent: 'parent', chat, input: { session_id: chat, request }, wait: 100 });
  expect([history()[0], (await turnsOf(chat)).length]).toEqual(['one', 2]);
});

describe('runledger chat', () => {
  const start = (...args: string[]) =>
    new Command(['chat', 'ask', ...args], { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: ann.key! });

  it('prints tokens as they come, as plain text, then the sources, and goes on with a chat', async () => {
    let reply;
    model.will((response, request) => begins(delta({ content: 'Red \x1b[31m' }))((reply = response), request), replies);
    const first = start();
    first.stdin.end('\ufeffsalary bands\r\n\r\ntwo');
    await eventually(() => first.stdout === 'Red \\x1b[31m');
    reply.end([delta({ content: '!' }), finish()].map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''));
    expect([await first.exited, first.stdout]).toEqual([0, 'Red \\x1b[31m!\nre two\n']);
    expect(first.stderr).toContain('Salary bands (pay');

    model.will(() => undefined);
    const chat = /Chat (\S+)/.exec(first.stderr)![1];
    const second = start('--chat', chat);
    second.stdin.write('three\n');
    await eventually(() => model.requests.length === 1);
    expect(history()).toEqual(['salary bands', 'Red \x1b[31m!', 'two', 're two']);
    expect(await second.stop('SIGINT')).toBe(130);
    expect((await turnsOf(chat)).at(-1).status).toBe('cancelled');
  });
});

it('rebuilds chats with their queues, and goes on without a turn whose payloads are gone or changed', async () => {
  const [chat, deleted, waiting] = [await newChat(), await newChat(), await newChat('approved')];
  await ann.delete(`/v1/chats/${deleted}`);
  const runs: any[] = [];
  for (const text of ['erased', 'changed', 'kept']) runs.push(await say(chat, text));
  const short = await newChat();
  const [erased, next] = [await say(short, 'erased'), await say(short, 'next')];
  const queue = [await say(waiting, 'first', 'approved'), await startRun(ann, 'approved', 'second', { chat: waiting })];
  const ended = 'SELECT * FROM execution.chat_turns WHERE queued_at IS NULL ORDER BY run';
  const listed = async () => [await ann.get('/v1/chats'), await turnsOf(chat), await turnsOf(waiting)];
  const before = await listed();

  await server.stop();
  const stray = `INSERT INTO execution.chats SELECT tenant, gen_random_uuid(), user_id, agent, workflow FROM execution.chats LIMIT 1`;
  const [rows] = await server.store.sql(
    ended,
    `${stray}; DELETE FROM execution.chats WHERE id = '${chat}'; DELETE FROM execution.chat_turns`,
  );
  expect(await runCommand(['rebuild'], server.store.env)).toMatchObject({ code: 0 });
  const [rebuilt] = await server.store.sql(
    ended,
    `UPDATE execution.events SET payload = NULL, salt = NULL WHERE run IN ('${runs[0].id}', '${erased.id}')`,
    `UPDATE execution.events SET payload = replace(payload, 'changed', 'other') WHERE run = '${runs[1].id}' AND seq = 1`,
  );
  await server.start();
  expect(rebuilt).toEqual(rows);
  const gone = { input: null, output: null };
  expect(await listed()).toEqual([
    {
      ...before[0],
      items: before[0].items.map((each) => ([chat, short].includes(each.id) ? { ...each, title: null } : each)),
    },
    before[1].map((turn, n) => (n < 2 ? { ...turn, ...gone } : turn)),
    before[2],
  ]);

  expect((await requestOf(runs[2])).body.code).toBe('tampered');
  expect((await requestOf(next)).body).toMatchObject({
    missingTurns: [erased.id],
    messages: [{ role: 'system' }, { content: 'next' }],
  });
  await say(chat, 'on');
  expect(history()).toEqual(['kept', 're kept']);
  await ann.post(`/v1/runs/${queue[0].id}/cancel`);
  expect((await endOf(ann, queue[1])).status).toBe('waiting');
});
