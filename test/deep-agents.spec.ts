import { variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { delta, finish, modelSettings, says, streams } from './support/model.js';
import { endOf, eventsOf, replayOf } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn, type Behaviour } from './support/stand-in.js';

let server: Server;
let model: StandIn;
let target: StandIn;
let admin: Admin;

const calls = (...all: [string, object][]) =>
  streams(
    delta({
      tool_calls: all.map(([name, given], index) => ({
        index,
        id: `c${index}`,
        function: { name, arguments: JSON.stringify(given) },
      })),
    }),
    finish('tool_calls'),
  );
const turnOf = (messages: any[]) => messages.filter(({ role }) => role === 'assistant').length;
const scripted =
  (choose: (messages: any[]) => Behaviour): Behaviour =>
  (response, request) =>
    choose(JSON.parse(request.body).messages)(response, request);
const lookUp = (more: object = {}) => ({
  id: 'look',
  type: 'http-request',
  method: 'GET',
  url: `${target.url}/{{item}}`,
  timeout: 100_000,
  inputVariables: variables('item'),
  ...more,
});

async function started(definition: object, wait = 0) {
  await admin.put('/v1/workflows/w', definition);
  return admin.post('/v1/runs', { workflow: 'w', input: { request: 'Find out' }, wait });
}

beforeAll(async () => {
  [model, target] = [await StandIn.start(), await StandIn.start()];
  server = await Server.start({
    ...modelSettings(model),
    RUNLEDGER_ALLOWED_HOSTS: target.host,
    RUNLEDGER_LEASE_SECONDS: '2',
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
  target.will(answers('ok'));
});

it('goes on after kill -9 with two subagents in their loops, and repeats no finished call', async () => {
  const subagents = ['a', 'b'].map((id) => ({ id, type: 'subagent', params: { system_prompt: id } }));
  model.will(
    scripted((messages) => {
      const [{ content: who }, turn] = [messages[0], turnOf(messages)];
      if (who === 'lead')
        return turn === 0
          ? calls(...subagents.map(({ id }): any => ['task', { subagent_type: id, description: 'Go' }]))
          : says(
              messages
                .slice(-2)
                .map(({ content }) => content)
                .join(),
            );
      return turn < 4 ? calls(['look', { item: `${who}${turn}` }]) : says(`${who} is done`);
    }),
  );
  let holding = true;
  target.will((response, request) =>
    holding && request.url.endsWith('2') ? undefined : answers('ok')(response, request),
  );
  const run = await started(
    deepAgent({ system_prompt: 'lead' }, [...subagents, lookUp()], 'agent~a agent~b a+look b+look'),
  );
  await eventually(() => target.requests.length === 6);
  await server.stop('SIGKILL');
  holding = false;
  await server.start();

  expect((await endOf(admin, run)).output).toMatchObject({
    content: 'a is done,b is done',
    metadata: { subagent_calls_made: 2, tool_calls_made: 8 },
  });
  expect(
    target.requests
      .map(({ url }) => url.slice(1))
      .sort()
      .join(),
  ).toBe('a0,a1,a2,a2,a3,b0,b1,b2,b2,b3');
  expect(new Set(target.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(8);
  expect([model.requests.length, new Set(model.requests.map(({ body }) => body)).size]).toEqual([12, 12]);
  expect(await replayOf(admin, run)).toMatchObject({ verified: true });
});

it('stores what each turn adds and no more, and restores each request as it was sent', async () => {
  const TURNS = 60;
  model.will(
    scripted((messages) =>
      turnOf(messages) < TURNS ? calls(['look', { item: String(turnOf(messages)) }]) : says('Done'),
    ),
  );
  target.will((response, request) => answers(`${request.url}\0`.padEnd(512, 'é'))(response, request));
  const run = await started(deepAgent({}, [lookUp()], 'agent+look'), 100);
  expect(run.output.messages).toHaveLength(2 * TURNS + 2);
  const events = await eventsOf(admin, run);
  expect(events.at(-1).data.output).toEqual(run.output);
  expect((await admin.get(`/v1/runs/${run.id}/events?after=${events.length - 1}`)).items).toEqual(events.slice(-1));

  const requests = events.filter(({ type }) => type === 'ModelRequested');
  for (const turn of [0, 1, TURNS]) {
    const { messages, tools } = await admin.get(`/v1/runs/${run.id}/requests/${requests[turn].seq}`);
    const sent = JSON.parse(model.requests[turn].body);
    expect(tools).toEqual(sent.tools.map((tool) => tool.function));
    expect(messages).toEqual(
      sent.messages.map(({ role, content, tool_call_id: toolCallId, tool_calls: made }) => ({
        role,
        content: content ?? '',
        toolCallId,
        toolCalls: made?.map(({ id, function: call }) => ({ id, ...call })),
      })),
    );
  }
  expect((await admin.send('GET', `/v1/runs/${run.id}/requests/1`)).status).toBe(404);
  const [[{ copies }]] = (await server.sql(
    `SELECT count(*)::int AS copies FROM execution.events WHERE payload LIKE '%/7\\\\u0000%'`,
  )) as any;
  expect(copies).toBe(1);
});

it('calls a tool only once a person has approved, and keeps a secret that it echoes out of the ledger and the model', async () => {
  const bob = await admin.newUser('bob', ['finance']);
  await admin.put('/v1/secrets/shop', { value: 'sk-very-secret-value', origin: target.url });
  target.will((response, request) => answers(`You sent ${request.headers.authorization}`)(response, request));
  model.will(calls(['look', { item: 'gold' }]), says('Bought'));
  const run = await started(
    deepAgent({}, [lookUp({ credential: 'shop', approval: { roles: ['finance'] } })], 'agent+look'),
    100,
  );
  const [task] = (await bob.get('/v1/tasks')).items;
  expect([run.status, target.requests, task]).toMatchObject([
    'waiting',
    [],
    { node: 'look', variables: { item: 'gold' }, transitions: ['approve', 'reject'] },
  ]);
  expect((await bob.send('POST', `/v1/tasks/${task.id}/complete`, {})).status).toBe(422);
  await bob.post(`/v1/tasks/${task.id}/complete`, { transition: 'approve' });
  expect((await endOf(admin, run)).output.content).toBe('Bought');
  const everything = JSON.stringify([await eventsOf(admin, run), model.requests, server.process.stderr]);
  expect([everything.includes('You sent'), everything.includes('very-secret')]).toEqual([true, false]);
});
