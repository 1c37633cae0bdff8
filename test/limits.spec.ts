import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '../libs/kernel/src/limits.js';
import { connected, END, inARow, START, variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { deepAgent, RESPONSE, TRIGGER, wired } from './support/groups.js';
import { delta, finish, modelSettings, streams } from './support/model.js';
import { defineAgent, httpNode, llmNode, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let admin: Admin;

const times = (count: number, make: (n: number) => any = (n) => `n${n}`) =>
  Array.from({ length: count }, (_, n) => make(n));
const named = (count: number, value: unknown = '') => Object.fromEntries(times(count).map((name) => [name, value]));
const publish = (definition: unknown) => admin.send('PUT', '/v1/workflows/w', definition);
const start = (body: object) => admin.send('POST', '/v1/runs', { workflow: 'plain', ...body });
const graphql = (query: string) => admin.send('POST', '/graphql', { query });
const source = (fields: object) => admin.send('PUT', '/v1/data-sources/s', { title: 'S', ...fields });
const withParams = (params: object) => publish(wired([TRIGGER, { ...RESPONSE, params }], 'in>out'));
const task = (settings: object) => ({ id: 't', type: 'task', assignees: { initiator: true }, ...settings });

/** Announces a body and sends none of it. */
function announce(path: string, bytes: number, method = 'PUT', more = {}) {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${admin.key}`, 'content-length': bytes, ...more };
    const sent = request(server.url + path, { method, headers }, async (response) => {
      resolve({ status: response.statusCode, text: (await response.toArray()).join('') });
      sent.destroy();
    });
    sent.on('error', reject).flushHeaders();
  });
}

async function lastOf(count: number, send: (n: number) => Promise<unknown>) {
  for (let n = 1; n < count; n++) await send(n);
  return send(count);
}

/** The failure of a run, in the shape of a refusal. */
async function failureOf(definition: object, input = 'hello') {
  await defineAgent(admin, 'flow', []);
  await admin.put('/v1/workflows/flow', definition);
  const { error } = await runToEnd(admin, 'flow', input);
  return { status: 'failed', text: error?.message };
}

function looping(node: any) {
  const again = { id: 'again', type: 'condition', expression: `"${node.id}"` };
  return connected([START, node, again, END], `start>${node.id} ${node.id}>again again>${node.id} again>end`);
}

function calls(count: number, name = 'write_todos') {
  const call = (index: number) => ({ index, id: `c${index}`, function: { name, arguments: '{"todos":[]}' } });
  target.will(streams(delta({ tool_calls: times(count, call) }), finish('tool_calls')));
}

/** Input just past each limit, and the status that it gets. */
const PAST: Record<string, [status: number | string, (past: number) => Promise<any>]> = {
  bodyBytes: [413, (n) => announce('/v1/agents/a', n)],
  headerBytes: [431, (n) => admin.send('GET', `/v1/runs?agent=${'a'.repeat(n)}`)],
  fileBytes: [413, (n) => announce('/v1/documents/d/file?readers=everyone', n)],
  jsonDepth: [
    422,
    () => admin.send('POST', '/v1/runs', `{"workflow":"plain","input":{"a":${'['.repeat(4e5)}${']'.repeat(4e5)}}}`),
  ],
  jsonValues: [413, (n) => start({ input: { a: Array(n).fill(0) } })],
  xmlDepth: [400, (n) => publish(`<workflow-definition>${'<a>'.repeat(n * 1000)}`)],
  xmlElements: [413, (n) => publish(`<workflow-definition>${'<a/>'.repeat(n)}</workflow-definition>`)],
  nameLength: [422, (n) => admin.send('GET', `/v1/agents/${'a'.repeat(n)}`)],
  titleLength: [422, (n) => source({ title: 'a'.repeat(n) })],
  listLength: [422, (n) => admin.send('PUT', '/v1/users/u', { name: 'U', roles: times(n) })],
  pageSize: [422, (n) => admin.send('GET', `/v1/runs?limit=${n}`)],
  graphqlDepth: [413, () => graphql(`{ agents { items { workflow { ${'a { '.repeat(20)} b ${'} '.repeat(23)} }`)],
  graphqlFields: [413, (n) => graphql(`{ me { ${times(n, (each) => `f${each}: code`).join(' ')} } }`)],
  graphqlOperations: [200, (n) => graphql(`{ ${times(n, (each) => `f${each}: me { code }`).join(' ')} }`)],
  waitSeconds: [422, (wait) => start({ wait })],
  labels: [422, (n) => start({ labels: named(n) })],
  inputVariables: [422, (n) => start({ input: named(n) })],
  backtestRuns: [422, (limit) => admin.send('POST', '/v1/workflows/plain/backtest', { limit })],
  nodes: [422, (n) => publish(inARow(...times(n, (each) => ({ id: `s${each}`, type: 'state' }))))],
  transitions: [
    422,
    (n) =>
      publish({
        nodes: [START, END],
        transitions: times(n, (each) => ({ from: 'start', to: 'end', name: `t${each}` })),
      }),
  ],
  params: [422, (n) => withParams(named(n))],
  references: [422, (n) => withParams({ text: '{{ @in.a }} '.repeat(n) })],
  referenceLength: [422, (n) => withParams({ text: `{{ @in.${'a'.repeat(n)} }}` })],
  attempts: [422, (attempts) => publish(inARow(httpNode(target.url, { retry: { attempts } })))],
  timeoutMs: [422, (timeout) => publish(inARow(httpNode(target.url, { timeout })))],
  longestWaitMs: [422, (timeout) => publish(inARow({ id: 'a', type: 'agent', agent: 'a', timeout }))],
  noteLength: [422, (n) => publish(inARow(task({ instructions: 'a'.repeat(n) })))],
  namedUsers: [
    422,
    () =>
      publish(
        inARow(...times(6, (n) => task({ id: `t${n}`, assignees: { users: times(200, (each) => `u${n}-${each}`) } }))),
      ),
  ],
  documentLength: [
    413,
    (n) => admin.send('PUT', '/v1/documents/d', { title: 'D', text: 'a'.repeat(n), readers: 'everyone' }),
  ],
  importLines: [413, (n) => admin.send('POST', '/v1/documents?readers=everyone', gzipSync('{}\n'.repeat(n)))],
  crawlPages: [422, (maxPages) => source({ maxPages })],
  crawlDepth: [422, (maxDepth) => source({ maxDepth })],
  searchResults: [422, (limit) => admin.send('POST', '/v1/search', { query: 'a', limit })],
  givenMessages: [
    400,
    (n) =>
      admin.send('POST', '/v1/chat/completions', {
        model: 'flow',
        messages: times(n, () => ({ role: 'user', content: 'a' })),
      }),
  ],
  fieldsLength: [
    422,
    (n) =>
      admin.send('PUT', '/v1/documents/d', {
        title: 'D',
        text: 'a',
        readers: 'everyone',
        fields: { a: 'a'.repeat(n) },
      }),
  ],
  blueprintClauses: [
    422,
    (n) =>
      admin.send('PUT', '/v1/blueprints/b', { title: 'B', filters: times(n, () => ({ field: 'a', exists: true })) }),
  ],
  origins: [422, (n) => admin.send('PUT', '/v1/origins', { origins: times(n, (each) => `https://a${each}.example`) })],
  retentionDays: [422, (days) => admin.send('PUT', '/v1/retention', { days })],
  hookBodyBytes: [
    413,
    (n) =>
      announce(`/v1/hooks/${admin.tenant}/t`, n, 'POST', {
        'webhook-id': 'a',
        'webhook-timestamp': Math.floor(Date.now() / 1000),
        'webhook-signature': 'v1,a',
      }),
  ],
  triggers: [
    422,
    (n) =>
      lastOf(n, (each) =>
        admin.send('PUT', `/v1/triggers/t${each}`, { type: 'webhook', workflow: 'plain', user: 'admin' }),
      ),
  ],
  webhooks: [
    422,
    (n) => lastOf(n, (each) => admin.send('PUT', `/v1/webhooks/w${each}`, { url: target.url, active: false })),
  ],
  activeHolds: [
    422,
    (n) => lastOf(n, (each) => admin.send('POST', '/v1/holds', { reason: 'R', label: [`n:${each}`] })),
  ],
  taskComments: [
    409,
    async (n) => {
      await admin.put('/v1/workflows/asks', inARow(task({})));
      const { body: run } = await start({ workflow: 'asks', wait: 100 });
      const path = `/v1/tasks/${run.id}.2/comments`;
      await Promise.all(times(n - 1, () => admin.post(path, { text: 'Hi' })));
      return admin.send('POST', path, { text: 'Hi' });
    },
  ],
  urlLength: ['failed', (n) => failureOf(inARow(httpNode(`${target.url}/{{request}}`)), 'a'.repeat(n))],
  steps: ['failed', () => failureOf(looping({ id: 's', type: 'state' }))],
  valueLength: [
    'failed',
    () => failureOf(looping({ ...templateNode('{{request}}{{request}}'), outputVariables: variables('request') })),
  ],
  runBytes: ['failed', () => failureOf(looping(templateNode('{{request}}!')), 'a'.repeat(4_000_000))],
  outputLength: [
    'failed',
    () =>
      failureOf(wired([TRIGGER, { ...RESPONSE, params: named(9, '@in.request') }], 'in>out'), 'a'.repeat(4_000_000)),
  ],
  responseBytes: [
    'failed',
    (n) => (target.will(answers(Buffer.alloc(n, 'a'))), failureOf(inARow(httpNode(target.url)))),
  ],
  redirects: [
    'failed',
    () => (target.will(answers('', 302, { location: '/again' })), failureOf(inARow(httpNode(target.url)))),
  ],
  turns: ['failed', (n) => failureOf(deepAgent({ max_turns: n }))],
  replyCalls: ['failed', (n) => (calls(n), failureOf(inARow(llmNode())))],
  refusedCalls: ['failed', (n) => (calls(n - 1, 'unknown'), failureOf(deepAgent()))],
};

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host, ...modelSettings(target) });
  admin = await server.newTenant();
  await admin.put('/v1/workflows/plain', inARow());
});

it('has each limit in the docs, with its value', () => {
  const rows = [...readFileSync('docs/limits.md', 'utf8').matchAll(/^\| `(\w+)` +\| ([\d,]+)( MiB)? +\|/gm)];
  const stated = rows.map(([, name, digits, unit]) => [
    name,
    Number(digits.replaceAll(',', '')) * (unit ? 2 ** 20 : 1),
  ]);
  expect(Object.fromEntries(stated)).toEqual(LIMITS);
});

it.each(Object.keys(PAST))('refuses input past %s by that limit, and takes the next request', async (name) => {
  const [status, send] = PAST[name];
  expect(await send(LIMITS[name] + 1)).toMatchObject({ status, text: expect.stringMatching(`\\b${LIMITS[name]}\\b`) });
  expect((await start({ wait: 100 })).body.status).toBe('completed');
});

it('bears the largest bodies of the worst shape from several clients at once', async () => {
  const statusesOf = async (objects: number) => {
    const body = `{"workflow":"plain","wait":100,"input":{"a":[${'{},'.repeat(objects)}{}]}}`;
    return (await Promise.all(times(6, () => admin.send('POST', '/v1/runs', body)))).map(({ status }) => status);
  };
  expect(await statusesOf(LIMITS.bodyBytes / 3 - 100)).toEqual(Array(6).fill(413));
  expect(await statusesOf(LIMITS.jsonValues / 2 - 100)).toEqual(Array(6).fill(200));
});

it("refuses a user's stream past the limit, until one is closed", async () => {
  await admin.put('/v1/workflows/waits', inARow(task({})));
  const { body: run } = await start({ workflow: 'waits', wait: 100 });
  const leave = new AbortController();
  const open = () =>
    fetch(`${server.url}/v1/runs/${run.id}/stream`, {
      headers: { authorization: `Bearer ${admin.key}` },
      signal: leave.signal,
    });
  const all = await Promise.all(times(LIMITS.userStreams + 1, open));
  const refused = all.filter(({ status }) => status !== 200);
  expect(await Promise.all(refused.map((reply) => reply.json()))).toMatchObject([
    { status: 429, limit: 'userStreams' },
  ]);
  await all.find(({ status }) => status === 200)!.body!.cancel();
  await eventually(async () => (await open()).status === 200);
  leave.abort();
});
