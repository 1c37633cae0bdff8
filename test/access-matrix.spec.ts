import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { buildClientSchema, getIntrospectionQuery, getNamedType, isLeafType, type GraphQLSchema } from 'graphql';
import { WebSocket } from 'undici';
import { Client } from './support/client.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { CALLERS, EXPECTED_ACCESS } from './support/expected-access.js';
import { furnish } from './support/furniture.js';
import { repliesWithPicture } from './support/pictures.js';
import { Server } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let painter: StandIn;
let provider: StandIn;
let schema: GraphQLSchema;
let operations: any[];

const SIGNS = { 200: '+', 202: '+', 409: '+', 401: '!', 403: '-', 404: '?' };
const signOf = (status: number) => SIGNS[status] ?? `[${status}]`;

/** What an operation needs besides the name of its thing. */
const inputsOf = (): Record<string, any> => ({
  createTenant: { code: randomUUID(), name: 'New' },
  putUser: { name: 'Mine', roles: [] },
  putSecret: { value: 'v', origin: 'https://a.example' },
  putIssuer: { issuer: 'mine', jwksUrl: 'https://a.example/keys' },
  putModelProvider: { baseUrl: painter.url },
  testModelProvider: { model: 'any' },
  putSite: { url: painter.url },
  putHub: { url: painter.url, tenant: randomUUID() },
  putPrices: { models: [] },
  putAgent: { title: 'Mine', inputVariables: ['request'], outputVariable: 'response' },
  copyAgent: { code: randomUUID() },
  putWorkflow: { definition: inARow() },
  putWorkflowDraft: { definition: inARow() },
  checkWorkflow: { definition: inARow() },
  testWorkflow: { definition: inARow(), input: { request: 'a' } },
  putDocument: { title: 'Mine', text: 'Text', readers: 'everyone' },
  putDocumentMetadata: { readers: 'everyone' },
  uploadFile: { readers: 'everyone', name: 'a.txt', content: 'Text' },
  importDocuments: { readers: 'everyone', content: '{"code": "line", "title": "Line", "text": "Text"}' },
  putDataSource: { title: 'Mine' },
  putBlueprint: { title: 'Mine' },
  search: { query: 'recipe' },
  startRun: { agent: 'mine', input: { request: 'a' } },
  createChat: { agent: 'mine' },
  forkRun: { node: 'end' },
  commentOnTask: { text: 'Hi' },
  reassignTask: { users: ['owner'] },
  startAgentInstance: { agentDefinitionExternalReferenceCode: 'mine', context: { request: 'a' } },
  cancelAgentInstanceByKey: { idempotencyKey: 'k' },
  consistencyProof: { from: 1, to: 1 },
  eraseRun: { reason: 'Asked' },
  orderErasure: { reason: 'Asked', label: ['gone:yes'] },
  placeHold: { reason: 'Kept', label: ['held:yes'] },
  releaseHold: { reason: 'Over' },
  putTrigger: { type: 'webhook', agent: 'mine', user: 'admin', active: false },
  putWebhook: { url: painter.url, active: false },
  putAllowedHosts: { hosts: null },
  putOrigins: { origins: [] },
  putSignIn: { issuer: provider.url, clientId: 'c' },
  putRetention: { days: null },
});

/** Each uses its thing up, or changes what others do. They come after the rest of their method, in this order. */
const LATE = [
  'completeTask',
  'eraseRun',
  'resumeTenant',
  'deleteWorkflow',
  'deleteUser',
  'deleteSite',
  'deleteHub',
  'putDocument',
  'uploadFile',
  'putSite',
  'putHub',
];
const METHODS = ['GET', 'POST', 'DELETE', 'PUT'];

const BY_HAND = [
  { name: 'mcp', method: 'POST', path: '/mcp', body: { jsonrpc: '2.0', id: 1, method: 'tools/list' } },
  { name: 'openSession', method: 'POST', path: '/auth/session' },
  { name: 'metrics', method: 'GET', path: '/metrics' },
  { name: 'hook', method: 'POST', path: '/v1/hooks/TENANT/mine', body: {} },
  { name: 'openAiModels', method: 'GET', path: '/v1/models' },
  { name: 'openAiModel', method: 'GET', path: '/v1/models/mine' },
  {
    name: 'openAiCompletion',
    method: 'POST',
    path: '/v1/chat/completions',
    body: { model: 'mine', messages: [{ role: 'user', content: 'a' }] },
  },
];

/** A furnished tenant, and each kind of caller. */
async function newWorld() {
  const [admin, stranger] = [await server.newTenant(), await server.newTenant()];
  const { owner, ids, seq } = await furnish(admin, painter.url);
  await stranger.post('/v1/checkpoints');
  await admin.newUser('revoked', ['admin']);
  const { id, key } = await admin.post('/v1/users/revoked/keys');
  await admin.delete(`/v1/users/revoked/keys/${id}`);
  const callers = {
    nobody: new Client(server, undefined),
    revoked: new Client(server, key),
    operator: server.operator,
    stranger,
    user: await admin.newUser('user'),
    builder: await admin.newUser('builder', ['builder']),
    auditor: await admin.newUser('auditor', ['auditor']),
    admin,
    owner,
  };
  const { code: tenant } = await server.operator.post('/v1/tenants', inputsOf().createTenant);
  const inputOf = ({ name, path }) => {
    const code = path.startsWith('/v1/tenants') ? tenant : 'mine';
    const id = ids[/([\w-]+)\/\{id\}/.exec(path)?.[1] ?? ''] ?? randomUUID();
    const known = { code, id, source: 'mine', version: 1, step: 1, seq };
    const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, field]) => [field, known[field]]);
    const own = { hook: { tenant: admin.tenant }, deleteTenant: { confirm: code } }[name];
    return { ...Object.fromEntries(inPath), ...own, ...inputsOf()[name] };
  };
  return { callers, inputOf };
}

async function overRest(caller: Client, { method, path, parameters, requestBody }, input, accept = 'application/json') {
  const [query, headers, rest] = [new URLSearchParams(), { accept }, { ...input }];
  for (const { name, in: place } of parameters) {
    const field = name === 'Idempotency-Key' ? 'idempotencyKey' : name;
    if (!(field in rest)) continue;
    if (place === 'path') path = path.replace(`{${name}}`, rest[field]);
    else if (place === 'query') query.set(name, rest[field]);
    else headers[name] = rest[field];
    delete rest[field];
  }
  const file = Object.keys(rest).length === 1 ? rest.definition : undefined;
  const body = requestBody && (rest.content ?? JSON.stringify(file ?? rest));
  if (caller.key) headers['authorization'] = `Bearer ${caller.key}`;
  const response = await fetch(`${server.url}${path}?${query}`, { method, headers, body });
  await response.body?.cancel();
  return response.status;
}

function documentOf(kind: 'query' | 'mutation' | 'subscription', name: string, input: any) {
  const field = schema.getRootType(kind as any)!.getFields()[name];
  const args = field.args.filter((arg) => arg.name in input);
  const listed = (write) => (args.length > 0 ? `(${args.map(write).join(', ')})` : '');
  const selection = isLeafType(getNamedType(field.type)) ? '' : '{ __typename }';
  return {
    query: `${kind} ${listed((arg) => `$${arg.name}: ${arg.type}`)} { ${name}${listed((arg) => `${arg.name}: $${arg.name}`)} ${selection} }`,
    variables: { ...input, content: input.content && Buffer.from(input.content).toString('base64') },
  };
}

async function overSocket(caller: Client, { name }, input) {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  const messages: any[] = [];
  socket.onmessage = ({ data }) => messages.push(JSON.parse(data));
  await once(socket, 'open');
  socket.send(
    JSON.stringify({ type: 'connection_init', payload: caller.key ? { authorization: `Bearer ${caller.key}` } : {} }),
  );
  await eventually(() => messages.shift()?.type === 'connection_ack');
  socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: documentOf('subscription', name, input) }));
  await eventually(() => messages.length > 0);
  socket.close();
  return messages[0].type === 'error' ? messages[0].payload[0].extensions.status : 200;
}

const kindsOf = (name: string) =>
  (['query', 'mutation', 'subscription'] as const).filter(
    (kind) => name in schema.getRootType(kind as any)!.getFields(),
  );

async function overGraphql(caller: Client, operation, input) {
  const [kind] = kindsOf(operation.name);
  if (kind === 'subscription') return overSocket(caller, operation, input);
  const { errors } = (await caller.send('POST', '/graphql', documentOf(kind, operation.name, input))).body;
  return errors?.[0].extensions.status ?? 200;
}

async function matrixOf(chosen: any[], call: (caller: Client, operation, input) => Promise<number>) {
  const { callers, inputOf } = await newWorld();
  const matrix = {};
  for (const operation of chosen) {
    // So that each caller finds the thing there, also after another has deleted it.
    const put = operations.find(({ path, method }) => path === operation.path && method === 'PUT');
    const renews = put && (operation.method === 'DELETE' || ['site', 'hub', 'signIn'].includes(operation.name));
    matrix[operation.name] = '';
    for (const name of CALLERS) {
      if (renews) await overRest(callers.admin, put, inputOf(put));
      matrix[operation.name] += signOf(await call(callers[name], operation, inputOf(operation)));
    }
    if (renews && operation.method === 'GET') await callers.admin.delete(operation.path);
  }
  return matrix;
}

const expectedOf = (chosen: any[]) => Object.fromEntries(chosen.map(({ name }) => [name, EXPECTED_ACCESS[name]]));

beforeAll(async () => {
  painter = await StandIn.start();
  painter.will(repliesWithPicture);
  provider = await StandIn.start();
  const endpoints = ['authorization_endpoint', 'token_endpoint', 'jwks_uri'].map((name) => [
    name,
    `${provider.url}/${name}`,
  ]);
  provider.will(
    answers(JSON.stringify({ issuer: provider.url, ...Object.fromEntries(endpoints) }), 200, {
      'content-type': 'application/json',
    }),
  );
  server = await Server.start({
    RUNLEDGER_ALLOWED_HOSTS: `${painter.host},${provider.host}`,
    RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE: '10000',
  });
  schema = buildClientSchema((await server.operator.graphql(getIntrospectionQuery())).data);
  const { paths } = await server.operator.get('/openapi.json');
  const rank = ({ method, name }) => METHODS.indexOf(method) * 100 + LATE.indexOf(name);
  operations = Object.entries<any>(paths)
    .flatMap(([path, methods]) =>
      Object.entries<any>(methods).map(([method, described]) => ({
        ...described,
        name: described.operationId,
        method: method.toUpperCase(),
        path,
      })),
    )
    .toSorted((a, b) => rank(a) - rank(b));
});

it('has a row for every operation of either transport, and no other', () => {
  const fields = ['query', 'mutation', 'subscription'].flatMap((kind) =>
    Object.keys(schema.getRootType(kind as any)!.getFields()),
  );
  const names = new Set([...fields, ...[...operations, ...BY_HAND].map(({ name }) => name)]);
  expect([...names].sort()).toEqual(Object.keys(EXPECTED_ACCESS).sort());
});

it('holds over REST', async () => {
  expect(await matrixOf(operations, overRest)).toEqual(expectedOf(operations));
});

it('holds over GraphQL', async () => {
  expect(await matrixOf(operations, overGraphql)).toEqual(expectedOf(operations));
});

it('holds for the streams that share a route or a name with a query', async () => {
  const shared = operations.filter(({ name }) => kindsOf(name).length > 1);
  expect(shared).not.toEqual([]);
  expect(await matrixOf(shared, (...args) => overRest(...args, 'text/event-stream'))).toEqual(expectedOf(shared));
  expect(await matrixOf(shared, overSocket)).toEqual(expectedOf(shared));
});

it('holds for the routes that are written by hand', async () => {
  const headers = { accept: 'application/json, text/event-stream' };
  const send = async (caller: Client, { method, path, body }, { tenant }) =>
    (await caller.send(method, path.replace('TENANT', tenant), body, headers)).status;
  expect(await matrixOf(BY_HAND, send)).toEqual(expectedOf(BY_HAND));
});

it('gives through relations no more than the operations do', async () => {
  const { callers } = await newWorld();
  const seenBy = async (caller: Client) => {
    const { data } = await caller.graphql(
      '{ agent(code: "mine") { workflow { code } runs { items { events { items { seq } } } } } }',
    );
    return [data.agent.workflow?.code, data.agent.runs.items.filter(({ events }) => events.items.length > 0).length];
  };
  const { user, builder, auditor, owner } = callers;
  expect(await Promise.all([user, builder, auditor, owner].map(seenBy))).toEqual([
    [undefined, 0],
    ['mine', 0],
    ['mine', 3],
    [undefined, 3],
  ]);
});
