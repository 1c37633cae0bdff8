import { once } from 'node:events';
import { buildClientSchema, getIntrospectionQuery, validateSchema } from 'graphql';
import { WebSocket } from 'undici';
import { Client } from './support/client.js';
import { eventually } from './support/eventually.js';
import { defineAgent, eventsOf, httpNode, runToEnd, startRun, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let admin: Admin;
let nobody: Client;
let openapi: any;

const described = () =>
  Object.entries<any>(openapi.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  );

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host });
  [admin, nobody] = [await server.newTenant(), new Client(server, undefined)];
  openapi = await nobody.get('/openapi.json');
  await defineAgent(admin, 'echo', [templateNode('{{request}}')]);
});

describe('REST', () => {
  it('refuses every operation without a credential', async () => {
    for (const { method, path } of described()) {
      const { status, headers } = await nobody.send(method, path.replace(/\{\w+\}/g, '1'));
      expect([path, status, headers.get('content-type')]).toEqual([
        path,
        401,
        expect.stringContaining('application/problem+json'),
      ]);
    }
  });

  it('has an OpenAPI document whose references resolve, and a page to browse it', async () => {
    const references = [...JSON.stringify(openapi).matchAll(/"\$ref":"([^"]*)"/g)].map(([, reference]) => reference);
    expect(references).toContain('#/components/schemas/Run');
    expect(
      references.filter((reference) => !(reference.replace('#/components/schemas/', '') in openapi.components.schemas)),
    ).toEqual([]);
    expect(openapi.paths['/v1/runs'].post.parameters).toMatchObject([
      { name: 'Idempotency-Key', in: 'header' },
      { name: 'Liferay-AI-Hub-Cell-On-Behalf-Of', in: 'header' },
    ]);
    expect(await nobody.get('/docs')).toContain('docs/swagger-ui-bundle.js');
    expect((await nobody.send('GET', '/docs/swagger-ui-bundle.js')).status).toBe(200);
  });

  it.each<[string, string, string, any, number, string]>([
    ['JSON that does not parse', 'POST', '/v1/runs', '{"agent":', 400, 'not valid JSON'],
    ['a body that is no object', 'POST', '/v1/runs', '[]', 400, 'JSON object'],
    ['UTF-16', 'POST', '/v1/runs', Buffer.from('\ufeff{}', 'utf16le'), 400, 'UTF-8'],
    ['a broken escape in the path', 'GET', '/v1/agents/%E0', undefined, 400, '%E0'],
    ['an unknown route', 'GET', '/v1/nothing', undefined, 404, 'GET /v1/nothing'],
    ['an id that is none', 'GET', '/v1/runs/%00', undefined, 404, 'no run'],
    ['a code with NUL', 'GET', '/v1/agents/a%00', undefined, 422, 'code'],
    ['a misspelt filter', 'GET', '/v1/runs?staus=failed', undefined, 422, 'staus'],
    ['a limit that is no number', 'GET', '/v1/runs?limit=ten', undefined, 422, 'limit'],
    ['too long a wait', 'POST', '/v1/runs', { agent: 'echo', wait: 301 }, 422, 'wait'],
    ['neither agent nor workflow', 'POST', '/v1/runs', {}, 422, 'either agent or workflow'],
    ['a label that is no text', 'POST', '/v1/runs', { agent: 'echo', labels: { n: 1 } }, 422, 'labels.n'],
  ])('answers %s with a problem that names the cause', async (_, method, path, body, status, cause) => {
    expect((await admin.send(method, path, body)).body).toMatchObject({
      status,
      code: expect.any(String),
      detail: expect.stringContaining(cause),
    });
  });

  it('takes a body with a BOM, and one sent as curl does by default', async () => {
    const body = '\ufeff{"agent": "echo",\r\n"input": {"request": "a+b=c"}, "wait": 100}';
    expect((await admin.post('/v1/runs', body, { 'content-type': 'application/x-www-form-urlencoded' })).output).toBe(
      'a+b=c',
    );
  });

  it('refuses a body over the limit before it arrives', async () => {
    const { request } = await import('node:http');
    const headers = {
      authorization: `Bearer ${admin.key}`,
      'content-type': 'application/json',
      'content-length': 9_000_000,
    };
    const sending = request(`${server.url}/v1/runs`, { method: 'POST', headers });
    sending.flushHeaders();
    const [response] = await once(sending, 'response');
    expect(response.statusCode).toBe(413);
    sending.on('error', () => undefined).destroy();
  });
});

describe('GraphQL', () => {
  it('has a field for each REST operation, and no other', async () => {
    const schema = buildClientSchema((await admin.graphql(getIntrospectionQuery())).data);
    expect(validateSchema(schema)).toEqual([]);
    const fields = Object.keys({ ...schema.getQueryType()!.getFields(), ...schema.getMutationType()!.getFields() });
    const streams = Object.keys(schema.getSubscriptionType()!.getFields());
    expect([...new Set([...fields, ...streams])].sort()).toEqual(
      described()
        .map(({ operationId }) => operationId)
        .sort(),
    );
  });

  it('starts a run, and goes from agents to workflows, runs and events', async () => {
    const tenant = await server.newTenant();
    const ann = await tenant.newUser('ann');
    for (const code of ['a', 'b']) await defineAgent(tenant, code, [templateNode(`${code}: {{request}}`)]);
    const start =
      'mutation ($input: JSON) { startRun(agent: "a", input: $input, labels: null, wait: 100) { id output usage { inputTokens } } }';
    const { startRun: run } = (await ann.graphql(start, { input: { request: 'hi\0' } })).data;
    expect(run).toMatchObject({ output: 'a: hi\0', usage: { inputTokens: null } });
    await runToEnd(tenant, 'b');

    const runs = 'runs { items { user events(after: "9") { items { type data } } } }';
    const last = (user: string, output: string) => ({
      runs: { items: [{ user, events: { items: [{ type: 'RunCompleted', data: { output } }] } }] },
    });
    expect(
      (await tenant.graphql(`{ agents(after: "Z") { items { workflow { version ${runs} } } } }`)).data.agents.items,
    ).toMatchObject([{ workflow: { version: 2, ...last('ann', 'a: hi\0') } }, { workflow: last('admin', 'b: hello') }]);
    const own = await ann.graphql(`{ agents(after: "Z") { items { workflow { version } ${runs} } } }`);
    expect(own.data.agents.items).toMatchObject([
      { workflow: null, ...last('ann', 'a: hi\0') },
      { runs: { items: [] } },
    ]);
    expect(own.errors[0].extensions).toEqual({ status: 403, code: 'forbidden' });
  });

  it('reports errors with the codes of REST', async () => {
    expect((await admin.graphql('mutation { startRun(agent: "echo") { id } }')).errors).toMatchObject([
      {
        message: expect.stringContaining('"request"'),
        extensions: { status: 422, code: 'invalid', errors: [{ field: 'input.request' }] },
      },
    ]);
    const statusOf = async (client: Client, body: unknown) => {
      const reply = await client.send('POST', '/graphql', body);
      return [reply.status, reply.body.errors[0].message];
    };
    expect(await statusOf(nobody, { query: '{ me { code } }' })).toEqual([
      401,
      expect.stringContaining('Authorization'),
    ]);
    expect(await statusOf(admin, { query: '{ nothing }' })).toEqual([400, expect.stringContaining('"nothing"')]);
    expect(await statusOf(admin, { query: '{ me {' })).toEqual([400, expect.stringContaining('Syntax Error')]);
    expect(await statusOf(admin, '{"query":')).toEqual([400, expect.stringContaining('not valid JSON')]);
  });

  it('refuses a query that multiplies fields, operations or text, and introspection without a key', async () => {
    const many = (count: number, field: string) => Array.from({ length: count }, (_, n) => `a${n}: ${field}`).join(' ');
    const { id } = await runToEnd(admin, 'echo', 'x'.repeat(1_000_000));
    const refusal = async (query: string, client: Client = admin) => (await client.graphql(query)).errors.at(-1);
    const multiplied = `{ ${many(30, '__schema { ...S }')} } fragment S on __Schema { ${many(30, 'types { name }')} }`;
    expect(await refusal(multiplied)).toMatchObject({
      message: expect.stringContaining('500 fields'),
      extensions: { status: 413 },
    });
    expect((await refusal(`{ ${many(51, 'me { code }')} }`)).message).toContain('50 operations');
    expect((await refusal(`{ run(id: "${id}") { ${many(100, 'variables')} } }`)).message).toContain(
      'reply would be longer',
    );
    expect((await refusal('{ __schema { types { name } } }', nobody)).extensions.status).toBe(401);
  });

  async function subscribe(key: string | undefined, run: { id: string }) {
    const socket = new WebSocket(`${server.url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
    const messages: any[] = [];
    socket.onmessage = ({ data }) => messages.push(JSON.parse(data));
    await once(socket, 'open');
    socket.send(JSON.stringify({ type: 'connection_init', payload: { Authorization: `Bearer ${key}` } }));
    await eventually(() => messages.shift()?.type === 'connection_ack');
    socket.send(
      JSON.stringify({
        id: '1',
        type: 'subscribe',
        payload: { query: `subscription { runEvents(id: "${run.id}") { seq type } }` },
      }),
    );
    const done = eventually(() => messages.some(({ type }) => type !== 'next')).then(() => socket.close());
    return { messages, done };
  }

  it("streams a run's events to its user, and to no other tenant", async () => {
    await defineAgent(admin, 'slow', [httpNode(target.url)]);
    const release = target.willHold(answers('ok'));
    const run = await startRun(admin, 'slow');
    const { messages, done } = await subscribe(admin.key, run);
    await eventually(() => messages.length === 5);
    release();
    await done;
    const events = (await eventsOf(admin, run)).map(({ seq, type }) => ({
      type: 'next',
      payload: { data: { runEvents: { seq, type } } },
    }));
    expect(messages).toMatchObject([...events, { type: 'complete' }]);

    const foreign = await subscribe((await server.newTenant()).key, run);
    await foreign.done;
    expect(foreign.messages).toMatchObject([{ type: 'error', payload: [{ extensions: { status: 404 } }] }]);
  });
});
