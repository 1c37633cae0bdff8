import { inARow, START, variables } from './support/definitions.js';
import { deepAgent, group, RESPONSE, TRIGGER, wired } from './support/groups.js';
import { ownOf } from './support/runs.js';
import { eventually } from './support/eventually.js';
import { APPROVAL, withCondition } from './support/liferay-files.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

const PATH = '/v1/workflows/w';
const AGENT = { title: 'Support', inputVariables: ['request'], outputVariable: 'response' };
const INVALID = { nodes: [START] };
const saying = (prompt: string) => inARow({ id: 'say', type: 'llm', prompt });
const statusOf = async (...request: Parameters<Admin['send']>) => (await admin.send(...request)).status;

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

describe('publishing', () => {
  it('stores the definition as it was given', async () => {
    const text = JSON.stringify(saying('\u0000 \ud800 😀')).replace(
      '"prompt"',
      '"__proto__":{"a":1},"rag":" ","prompt"',
    );
    expect(await admin.put(PATH, text)).toEqual({
      code: 'w',
      version: 1,
      warnings: [{ code: 'unknown-field', node: 'say', field: '__proto__', message: expect.any(String) }],
    });
    await admin.put(`${PATH}/draft`, text);
    for (const query of ['format=native', 'version=draft']) {
      expect((await admin.send('GET', `${PATH}/export?${query}`)).text).toBe(text);
    }
    const read = await admin.get(PATH);
    expect(JSON.stringify(read.definition)).toBe(text);
    expect((await admin.put(PATH, read)).version).toBe(2);
  });

  it('answers 422 with every error, and stores nothing', async () => {
    const { body } = await admin.send('PUT', PATH, inARow({ id: 'get', type: 'http-request', label: 'Fetch' }));
    expect(body).toMatchObject({
      status: 422,
      errors: [
        { node: 'get', message: 'The Fetch node must have a valid HTTP method' },
        { node: 'get', message: 'The Fetch node must have a URL' },
      ],
    });
    expect(await statusOf('GET', PATH)).toBe(404);
  });

  it('refuses malformed JSON and other formats', async () => {
    expect(await statusOf('PUT', PATH, '{"nodes": [')).toBe(400);
    expect(await statusOf('PUT', PATH, '<workflow-definition>')).toBe(400);
    expect(await statusOf('PUT', PATH, '<html/>')).toBe(422);
    await admin.put(PATH, inARow());
    expect(await statusOf('GET', `${PATH}/export?format=bpmn`)).toBe(422);
    expect(await statusOf('GET', `${PATH}?version=latest`)).toBe(422);
  });

  it("publishes Liferay's XML, and gives it back as XML and as JSON, in GraphQL too", async () => {
    await admin.send('PUT', PATH, `\uFEFF${APPROVAL.replaceAll('\n', '\r\n')}`, { 'content-type': 'application/xml' });
    const { definition } = await admin.get(PATH);
    expect(definition.nodes.map(({ type }) => type)).toEqual(['start', 'task', 'task', 'end']);
    const xml = await admin.send('GET', `${PATH}/export?format=liferay`);
    expect(xml.headers.get('content-type')).toBe('application/xml; charset=utf-8');
    const image = await admin.get(`${PATH}/export?format=liferay-json`);
    expect((await admin.graphql('{ workflowExport(code: "w", format: "liferay") }')).data.workflowExport).toBe(
      xml.text,
    );
    for (const file of [xml.text, image]) {
      const put = await admin.graphql(
        'mutation ($file: JSON!) { putWorkflow(code: "w", definition: $file) { version } }',
        { file },
      );
      expect((await admin.get(`${PATH}?version=${put.data.putWorkflow.version}`)).definition).toEqual(definition);
    }
    expect((await admin.send('PUT', PATH, Buffer.from(APPROVAL, 'utf16le'))).body.detail).toContain('not UTF-8');
  });

  it('runs an imported approval through rejection to approval', async () => {
    await admin.put(PATH, APPROVAL);
    const [author, editor] = [await admin.newUser('ann', ['builder']), await admin.newUser('ed', ['Desk Editor'])];
    const { id } = await author.post('/v1/runs', { workflow: 'w', input: {}, wait: 30 });
    for (const [user, transition, contentStatus] of [
      [editor, 'return', 'pending'],
      [author, 'again', 'pending'],
      [editor, 'accept', 'approved'],
    ] as const) {
      const task = await eventually(async () => (await user.get('/v1/tasks')).items[0]);
      await user.post(`/v1/tasks/${task.id}/complete`, { transition, comment: 'Noted' });
      expect(await author.get(`/v1/runs/${id}?wait=30`)).toMatchObject({ contentStatus });
    }
    expect((await author.get('/v1/notifications')).items).toMatchObject([
      { subject: 'From ed', text: 'Back to you: Noted' },
    ]);
  });

  it('keeps a script in a draft until it is mended, and says what it cannot export', async () => {
    const file = withCondition('returnValue = Lookup.route(userId)');
    const refusal = [{ code: 'script-unsupported', node: 'route' }];
    expect((await admin.send('PUT', PATH, file)).body).toMatchObject({ status: 422, errors: refusal });
    expect((await admin.put(`${PATH}/draft`, file)).errors).toMatchObject(refusal);
    expect(await admin.get(`${PATH}/export?format=liferay&version=draft`)).toContain('Lookup.route(userId)');

    const { definition } = await admin.get(`${PATH}?version=draft`);
    definition.nodes[1].expression = 'size(text) > 9 ? "a" : "b"';
    expect((await admin.put(PATH, definition)).warnings).toEqual([]);
    expect((await admin.send('GET', `${PATH}/export?format=liferay`)).body).toMatchObject({
      status: 422,
      errors: [{ code: 'export-unsupported', node: 'route' }],
    });
  });

  it('keeps credentials out of versions and drafts', async () => {
    const http = { id: 'get', type: 'http-request', method: 'GET', url: 'https://example.com' };
    for (const fields of [{ params: { auth_token: 'hunter2' } }, { url: 'https://ann:hunter2@example.com' }]) {
      for (const path of [PATH, `${PATH}/draft`]) {
        const reply = await admin.send('PUT', path, inARow({ ...http, ...fields }));
        expect(reply.status).toBe(422);
        expect(reply.text).not.toContain('hunter2');
      }
    }
    expect(ownOf(await admin.get('/v1/workflows'))).toEqual([]);
  });

  it('gives concurrent writers a version each, and only one of them an If-Match', async () => {
    const replies = await Promise.all([1, 2, 3, 4].map(() => admin.put(PATH, inARow())));
    expect(replies.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4]);
    const etag = { 'if-match': (await admin.send('GET', PATH)).headers.get('etag')! };
    const statuses = await Promise.all([1, 2].map(() => statusOf('PUT', PATH, inARow(), etag)));
    expect(statuses.sort()).toEqual([200, 409]);
  });
});

describe('versions', () => {
  it('stay as they were, and can be gone back to', async () => {
    const builder = await admin.newUser('bob', ['builder']);
    await admin.put(PATH, saying('one'));
    await admin.put(`${PATH}/draft`, INVALID);
    await admin.put(PATH, inARow());
    expect(await admin.get(`${PATH}?version=1`)).toMatchObject({ version: 1, definition: saying('one') });
    expect((await admin.get(`${PATH}/plan?version=1`)).nodes).toHaveLength(3);
    expect(await admin.get(`${PATH}/plan`)).toEqual(inARow());

    expect(await builder.post(`${PATH}/versions/1/restore`)).toEqual({ code: 'w', version: 3, warnings: [] });
    expect(await admin.get(PATH)).toMatchObject({ version: 3, definition: saying('one') });
    expect(await statusOf('POST', `${PATH}/versions/9/restore`)).toBe(404);

    const first = await admin.get(`${PATH}/versions?limit=2`);
    expect(first.items).toEqual([
      { version: 3, restoredFrom: 1, actor: builder.id, actorCode: 'bob', publishedAt: expect.any(String) },
      expect.objectContaining({ version: 2, restoredFrom: null, actorCode: 'admin' }),
    ]);
    expect(await admin.get(`${PATH}/versions?after=${first.next}`)).toMatchObject({
      items: [{ version: 1 }],
      next: null,
    });
  });

  it('go with their workflow, and their numbers are not used again', async () => {
    await admin.put(PATH, inARow());
    await admin.put(`${PATH}/draft`, INVALID);
    expect(await statusOf('DELETE', PATH, undefined, { 'if-match': '"2"' })).toBe(409);
    await admin.delete(PATH);
    for (const path of [PATH, `${PATH}/versions`]) expect(await statusOf('GET', path)).toBe(404);
    expect(await statusOf('DELETE', PATH)).toBe(404);
    expect(ownOf(await admin.get('/v1/workflows'))).toEqual([]);

    expect((await admin.put(PATH, inARow())).version).toBe(2);
    for (const version of [1, 'draft']) expect(await statusOf('GET', `${PATH}?version=${version}`)).toBe(404);
  });
});

describe('a draft', () => {
  it('is saved when invalid, and is not in force', async () => {
    const saved = await admin.put(`${PATH}/draft`, { ...INVALID, colour: 'red' });
    expect(saved).toMatchObject({
      errors: [{ code: 'no-end' }, { code: 'no-outgoing' }],
      warnings: [{ code: 'unknown-field' }],
    });
    expect(await admin.get(`${PATH}?version=draft`)).toMatchObject({ version: null, definition: INVALID });
    expect(ownOf(await admin.get('/v1/workflows'))).toMatchObject([{ code: 'w', version: null, hasDraft: true }]);
    expect(await statusOf('GET', PATH)).toBe(404);
    expect(await statusOf('GET', `${PATH}/plan?version=draft`)).toBe(422);
    await admin.put(`${PATH}/draft`, inARow());
    expect(await admin.get(`${PATH}/plan?version=draft`)).toEqual(inARow());
    await admin.delete(`${PATH}/draft`);
    expect(ownOf(await admin.get('/v1/workflows'))).toEqual([]);
    expect(await statusOf('DELETE', `${PATH}/draft`)).toBe(404);
  });

  it('has a revision of its own for If-Match', async () => {
    await admin.put(PATH, inARow());
    await admin.put(`${PATH}/draft`, INVALID);
    const etag = { 'if-match': (await admin.send('GET', `${PATH}?version=draft`)).headers.get('etag')! };
    await admin.put(PATH, inARow());
    expect(await statusOf('PUT', `${PATH}/draft`, saying('mine'), etag)).toBe(200);
    expect(await statusOf('PUT', `${PATH}/draft`, saying('theirs'), etag)).toBe(409);
    expect(await statusOf('DELETE', `${PATH}/draft`, undefined, etag)).toBe(409);
  });

  it('is begun by only one of those who ask that there is none', async () => {
    await admin.put(PATH, inARow());
    const begin = () => statusOf('PUT', `${PATH}/draft`, INVALID, { 'if-match': '0' });
    expect((await Promise.all([begin(), begin(), begin()])).sort()).toEqual([200, 409, 409]);
    await admin.delete(`${PATH}/draft`);
    expect(await begin()).toBe(200);
  });

  it('tells the version that was in force when it was first saved', async () => {
    const basedOnAfterSaving = async () => {
      await admin.put(`${PATH}/draft`, INVALID);
      return (await admin.get(`${PATH}?version=draft`)).basedOn;
    };
    expect(await basedOnAfterSaving()).toBeNull();
    await admin.put(PATH, inARow());
    expect(await basedOnAfterSaving()).toBeNull();
    await admin.delete(`${PATH}/draft`);
    expect(await basedOnAfterSaving()).toBe(1);
    await admin.put(PATH, saying('theirs'));
    expect(await basedOnAfterSaving()).toBe(1);
    expect(await admin.get(PATH)).toMatchObject({ version: 2, basedOn: null });
    await admin.delete(PATH);
    expect(await basedOnAfterSaving()).toBeNull();
  });

  it('is cleared by publishing the same content, and by nothing else', async () => {
    const { nodes, transitions } = saying('draft');
    await admin.put(`${PATH}/draft`, { nodes, transitions });
    await admin.put(PATH, saying('other'));
    expect(await admin.get(PATH)).toMatchObject({ version: 1, hasDraft: true });
    await admin.put(PATH, { transitions, nodes });
    expect(await admin.get(PATH)).toMatchObject({ version: 2, hasDraft: false });
    expect(await statusOf('GET', `${PATH}?version=draft`)).toBe(404);
  });
});

it.each([
  ['workflows/new', inARow()],
  ['agents/new', AGENT],
  ['users/new', { name: 'New', roles: [] }],
  ['secrets/new', { value: 'v', origin: 'https://a.example' }],
  ['issuers/new', { issuer: 'i', jwksUrl: 'https://a.example/keys' }],
  ['model-providers/new', { baseUrl: 'https://a.example' }],
  ['documents/new', { title: 'New', text: 'Text', readers: 'everyone' }],
  ['data-sources/new', { title: 'New' }],
  ['blueprints/new', { title: 'New' }],
  ['webhooks/new', { url: 'https://a.example', active: false }],
  ['connections/site', { url: 'https://a.example' }],
  ['origins', { origins: [] }],
  ['allowed-hosts', { hosts: null }],
  ['retention', { days: null }],
])('lets only one writer create %s with If-Match: 0', async (path, body) => {
  const replies = await Promise.all(
    ['0', '"0"'].map((tag) => admin.send('PUT', `/v1/${path}`, body, { 'if-match': tag })),
  );
  expect(replies.filter(({ status }) => status >= 300).map(({ body }) => body.code)).toEqual(['version-mismatch']);
});

describe('a check', () => {
  const check = (file: unknown) => admin.post(`${PATH}/check`, file);
  const withServer = (params: object) => deepAgent({}, [{ id: 'mcp', type: 'mcp-server', params }], 'agent+mcp');

  it('gives what saving a draft would, in the light of the agent', async () => {
    await admin.put('/v1/agents/w', AGENT);
    const unprovided = inARow({ id: 'say', type: 'llm', inputVariables: variables('tone') });
    for (const file of [INVALID, unprovided, APPROVAL]) {
      const checked = await check(file);
      const { errors, warnings } = await admin.put(`${PATH}/draft`, file);
      expect(checked).toMatchObject({ errors, warnings });
      expect(checked.definition).toEqual((await admin.get(`${PATH}?version=draft`)).definition);
    }
    expect((await check(unprovided)).warnings).toMatchObject([{ code: 'unprovided-input', node: 'say' }]);
  });

  it('says why a file cannot be read', async () => {
    for (const file of ['', '{"nodes": [', '[]', '<workflow-definition>', '<html/>']) {
      expect(await check(file)).toMatchObject({ errors: [{ message: expect.any(String) }], definition: null });
    }
  });

  it('places findings within groups, and on the lines of XML', async () => {
    const inner = group('g', [{ id: 'get', type: 'http-request', method: 'GET' }], 'input>get get>output a>b get+c');
    inner.workflow.nodes.push(7);
    const { errors } = await check(wired([TRIGGER, inner, RESPONSE], 'in>g g>out'));
    expect(errors.map(({ code, node, field }) => [code, node, field])).toEqual([
      ['invalid-node', 'g', 'workflow.nodes[3]'],
      ['unknown-source', 'g', 'workflow.transitions[2]'],
      ['unknown-target', 'g', 'workflow.transitions[2]'],
      ['unknown-target', 'g/get', 'transitions[3]'],
      [expect.any(String), 'g/get', 'url'],
    ]);
    expect((await check(withCondition('returnValue = Lookup.route(userId)'))).errors).toMatchObject([
      { node: 'route', line: expect.any(Number) },
    ]);
  });

  it('stores nothing, and leaves a token for a save to move', async () => {
    const file = withServer({ server_url: 'https://mcp.example', auth_token: 'hunter2' });
    const before = await admin.get('/v1/audit-log');
    const checked = await check(file);
    expect(checked).toMatchObject({ errors: [], warnings: [{ code: 'token-will-move', node: 'mcp' }] });
    expect(checked.definition).toEqual(file);
    expect(await admin.get('/v1/audit-log')).toEqual(before);
    expect((await admin.get('/v1/secrets')).items).toEqual([]);
    expect((await admin.put(PATH, checked.definition)).warnings).toMatchObject([{ code: 'token-moved' }]);
  });

  it('gives back a file with a token that cannot be moved, to be mended', async () => {
    const file = withServer({ server_url: '@in.url', auth_token: 'hunter2' });
    const { errors, definition } = await check(file);
    expect(errors[0]).toMatchObject({ code: 'inline-token', node: 'mcp', field: 'params.auth_token' });
    expect(definition).toEqual(file);
  });
});

describe("an agent's workflow", () => {
  it('is Start → End as soon as the agent is made, once', async () => {
    await admin.put('/v1/agents/w', AGENT);
    expect(await admin.get(`${PATH}/plan`)).toEqual(inARow());
    await admin.put('/v1/agents/w', AGENT);
    expect((await admin.get(`${PATH}/versions`)).items).toMatchObject([{ version: 1, actorCode: 'admin' }]);
  });

  it('may be published or drafted before the agent', async () => {
    await admin.put(PATH, saying('first'));
    await admin.put('/v1/workflows/d/draft', INVALID);
    for (const code of ['w', 'd']) await admin.put(`/v1/agents/${code}`, AGENT);
    expect(await admin.get(PATH)).toMatchObject({ version: 1, definition: saying('first') });
    expect(await admin.get('/v1/workflows/d')).toMatchObject({ version: 1, hasDraft: true });
  });

  it("is checked against the agent's input variables", async () => {
    const definition = inARow({ id: 'say', type: 'llm', inputVariables: variables('request', 'tone') });
    expect((await admin.put(PATH, definition)).warnings).toEqual([]);
    await admin.put('/v1/agents/w', AGENT);
    for (const path of [PATH, `${PATH}/draft`]) {
      expect((await admin.put(path, definition)).warnings).toMatchObject([
        { code: 'unprovided-input', message: expect.stringContaining('"tone"') },
      ]);
    }
  });

  it('outlives the agent, and can be deleted only then', async () => {
    await admin.put('/v1/agents/w', AGENT);
    expect(await statusOf('DELETE', PATH)).toBe(409);
    await admin.delete('/v1/agents/w');
    expect((await admin.get(PATH)).version).toBe(1);
    await admin.delete(PATH);
    await admin.put('/v1/agents/w', AGENT);
    expect((await admin.get(PATH)).version).toBe(2);
  });
});

describe('GraphQL', () => {
  it('takes a definition as an object or as text, and gives each agent its workflow', async () => {
    const put = 'mutation ($file: JSON!) { putWorkflow(code: "b", definition: $file) { version } }';
    for (const code of ['a', 'b']) await admin.put(`/v1/agents/${code}`, AGENT);
    await admin.graphql(put, { file: saying('object') });
    await admin.graphql(put, { file: JSON.stringify(saying('text')) });
    const { data } = await admin.graphql(`{
      agents(after: "Z") { items { workflow { code version definition } } }
      workflow(code: "b", version: "2") { __typename definition }
    }`);
    expect(data.agents.items).toMatchObject([
      { workflow: { code: 'a', version: 1 } },
      { workflow: { code: 'b', version: 3, definition: saying('text') } },
    ]);
    expect(data.workflow).toEqual({ __typename: 'Workflow', definition: saying('object') });
    expect((await admin.graphql(put, { file: INVALID })).errors[0].extensions).toMatchObject({
      status: 422,
      errors: [{ code: 'no-end' }, { code: 'no-outgoing' }],
    });
  });
});

describe('access', () => {
  const READS = ['', '?version=draft', '/export', '/plan', '/versions'].map((rest) => PATH + rest);

  beforeEach(async () => {
    await admin.put(PATH, saying('private'));
    await admin.put(`${PATH}/draft`, INVALID);
  });

  it('is for builders, and for auditors to read', async () => {
    await admin.put('/v1/agents/w', AGENT);
    const user = await admin.newUser('ann');
    const auditor = await admin.newUser('eve', ['auditor']);
    for (const path of [...READS, '/v1/workflows']) {
      expect([(await user.send('GET', path)).status, (await auditor.send('GET', path)).status]).toEqual([403, 200]);
    }
    expect((await auditor.send('PUT', PATH, inARow())).status).toBe(403);
    expect(await user.graphql('{ agent(code: "w") { code workflow { definition } } }')).toMatchObject({
      data: { agent: { code: 'w', workflow: null } },
      errors: [{ extensions: { status: 403 } }],
    });
  });

  it('ends at the tenant', async () => {
    const other = await server.newTenant();
    for (const path of READS) expect((await other.send('GET', path)).status).toBe(404);
    for (const path of [PATH, `${PATH}/draft`]) expect((await other.send('DELETE', path)).status).toBe(404);
    expect((await other.send('POST', `${PATH}/versions/1/restore`)).status).toBe(404);
    expect((await other.put(PATH, inARow())).version).toBe(1);
  });
});

it('records every change as an event with its actor', async () => {
  await admin.put(`${PATH}/draft`, inARow());
  await admin.put(PATH, inARow());
  await admin.put('/v1/agents/w', AGENT);
  await admin.delete('/v1/agents/w');
  await admin.delete(PATH);
  const { id } = await admin.get('/v1/me');
  const [events] = await server.sql(
    `SELECT type FROM platform.events WHERE actor = '${id}' AND stream LIKE '%/w' ORDER BY stream, seq`,
  );
  expect((events as any[]).map(({ type }) => type)).toEqual([
    ...['AgentDefined', 'AgentDeleted'],
    ...['WorkflowDraftSaved', 'WorkflowPublished', 'WorkflowDraftDiscarded', 'WorkflowDeleted'],
  ]);
});
