import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { echoes, modelSettings, says } from './support/model.js';
import { defineAgent, llmNode, ownOf, replayOf, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';

let server: Server;
let model: StandIn;
let admin: Admin;

const SHORTER = 'L_MAKE_SHORTER';
const codesOf = (page) => page.items.map(({ code }) => code);
const copy = (source: string, body: object, user = admin) => user.send('POST', `/v1/agents/${source}/copy`, body);

beforeAll(async () => {
  model = await StandIn.start();
  server = await Server.start(modelSettings(model));
});
beforeEach(async () => {
  admin = await server.newTenant();
  model.will(says('Answer'));
});

describe('a built-in agent', () => {
  it('is listed and read by every user, runs for them, replays and is counted', async () => {
    const ann = await admin.newUser('ann');
    const { items } = await ann.get('/v1/agents');
    expect(items).toHaveLength(8);
    for (const agent of items) {
      expect(await ann.get(`/v1/agents/${agent.code}`)).toEqual({ ...agent, builtIn: true, roles: null, active: true });
      const input = Object.fromEntries(agent.inputVariables.map((name) => [name, name]));
      const run = await ann.post('/v1/runs', { agent: agent.code, input, wait: 100 });
      expect(run).toMatchObject({ output: 'Answer', version: 1, variables: { [agent.outputVariable]: 'Answer' } });
      expect((await replayOf(ann, run)).outcome).toBe('verified');
    }
    const usage = { runs: { completed: 1 }, inputTokens: 10 };
    await eventually(async () => expect(await admin.get(`/v1/agents/${SHORTER}/usage`)).toMatchObject(usage));
    expect((await (await server.newTenant()).get(`/v1/agents/${SHORTER}/usage`)).runs.completed).toBe(0);
  });

  it.each(['agents', 'workflows'])("stands among the tenant's %s, page by page", async (kind) => {
    for (const code of ['A', 'L_H', 'z']) await defineAgent(admin, code, []);
    const codes: string[] = [];
    for (let after = ''; after !== null;) {
      const page = await admin.get(`/v1/${kind}?limit=3&after=${after}`);
      codes.push(...codesOf(page));
      after = page.next;
    }
    expect(codes).toHaveLength(11);
    expect(codes).toEqual([...new Set(codes)].sort());
    expect(ownOf(await admin.get(`/v1/${kind}`)).map(({ code }) => code)).toEqual(['A', 'L_H', 'z']);
  });

  it('has a workflow that is read and exported like any other', async () => {
    const path = `/v1/workflows/${SHORTER}`;
    const workflow = await admin.get(path);
    expect(workflow).toMatchObject({ version: 1, builtIn: true, hasDraft: false });
    expect(await admin.get(`${path}/export?version=1`)).toEqual(workflow.definition);
    expect((await admin.put('/v1/workflows/mine', workflow.definition)).warnings).toEqual([]);
    expect(await admin.get(`${path}/plan`)).toEqual(await admin.get('/v1/workflows/mine/plan'));
    expect(await admin.get(`${path}/versions`)).toMatchObject({ items: [{ version: 1, actor: null }], next: null });
    for (const version of ['2', 'draft'])
      expect((await admin.send('GET', `${path}?version=${version}`)).status).toBe(404);
    const { data } = await admin.graphql(`{ agent(code: "${SHORTER}") { workflow { builtIn definition } } }`);
    expect(data.agent.workflow).toEqual({ builtIn: true, definition: workflow.definition });
  });

  it.each(['liferay', 'liferay-json'])('is exported as %s, and reads back with the same prompts', async (format) => {
    const modelNode = async (code: string) =>
      (await admin.get(`/v1/workflows/${code}`)).definition.nodes.find(({ type }) => type === 'llm');
    for (const code of codesOf(await admin.get('/v1/agents'))) {
      const { text, headers } = await admin.send('GET', `/v1/workflows/${code}/export?format=${format}`);
      await admin.send('PUT', `/v1/workflows/my-${code}`, text, { 'content-type': headers.get('content-type')! });
      const { prompt, userMessage } = await modelNode(code);
      expect(await modelNode(`my-${code}`)).toMatchObject({ prompt, userMessage });
    }
  });

  it('refuses every change, and says to copy it', async () => {
    for (const [method, path, body] of [
      ['PUT', `agents/${SHORTER}`, await admin.get(`/v1/agents/${SHORTER}`)],
      ['DELETE', `agents/${SHORTER}`],
      ['PUT', `workflows/${SHORTER}`, inARow()],
      ['DELETE', `workflows/${SHORTER}`],
      ['PUT', `workflows/${SHORTER}/draft`, inARow()],
      ['DELETE', `workflows/${SHORTER}/draft`],
      ['POST', `workflows/${SHORTER}/versions/1/restore`],
    ]) {
      const detail = expect.stringMatching(/read-only; copy it/);
      expect([path, (await admin.send(method, `/v1/${path}`, body)).body]).toMatchObject([
        path,
        { status: 409, detail },
      ]);
    }
  });

  it('answers an Agent node', async () => {
    await defineAgent(admin, 'outer', [{ id: 'sub', type: 'agent', agent: SHORTER }], { inputVariables: ['text'] });
    const run = await admin.post('/v1/runs', { agent: 'outer', input: { text: 'Long' }, wait: 100 });
    expect(run.variables).toEqual({ text: 'Long', rewrittenText: 'Answer', output: 'Answer' });
  });

  it('searches as its user', async () => {
    model.will(echoes);
    await admin.put('/v1/documents/open', { title: 'Leave', text: 'Parental leave is 16 weeks.', readers: 'everyone' });
    await admin.put('/v1/documents/closed', { title: 'HR', text: 'Parental leave zebra.', readers: { roles: ['hr'] } });
    const run = await runToEnd(await admin.newUser('ann'), 'L_LIFERAY_SEARCH', 'parental leave');
    expect(run.sources).toMatchObject([{ document: 'open' }]);
    expect(run.output).toContain('16 weeks');
  });
});

describe('delegates', () => {
  it('are listed with their inputs, outputs and params', async () => {
    const first = await admin.get('/v1/delegates?limit=2');
    const rest = await admin.get(`/v1/delegates?after=${encodeURIComponent(first.next)}`);
    expect([...first.items, ...rest.items]).toMatchObject([
      { key: 'javaDelegate#composeGapSearch', inputs: [{ name: 'gaps' }], outputs: [{ name: 'gapSearchFilter' }] },
      { key: 'javaDelegate#fillTemplate', params: { type: 'object', required: ['template'] } },
      {
        key: 'javaDelegate#generateContent',
        params: { properties: { timeout: { type: 'integer', default: 120_000 } } },
      },
      { key: 'javaDelegate#pickJson', inputs: [{ name: null, required: true }], params: { required: ['path'] } },
    ]);
    expect(
      (
        await admin.graphql(
          '{ delegates(limit: 2) { items { key description inputs { name required description } outputs { name description } params } next } }',
        )
      ).data.delegates,
    ).toEqual(first);
  });

  it('generateContent runs the built-in agent as the same user, with no site connected', async () => {
    const ann = await admin.newUser('ann');
    const node = { id: 'write', type: 'service', delegate: 'javaDelegate#generateContent' };
    const agent = { inputVariables: ['brief', 'count'], outputVariable: 'generatedContent' };
    expect((await defineAgent(admin, 'writer', [node], agent)).warnings).toEqual([]);
    const entries = '[{"title": "One", "content": "1"}, {"title": "Two", "content": "2"}]';
    model.will(says(entries));
    const run = await ann.post('/v1/runs', { agent: 'writer', input: { brief: 'On leave', count: 2 }, wait: 100 });
    expect(run).toMatchObject({ output: entries, variables: { output: entries }, usage: { inputTokens: 10 } });
    expect(JSON.parse(model.requests[0].body).messages[1].content).toMatch(/entries: 2\n.*On leave$/s);
    const [child] = (await ann.get('/v1/runs?agent=L_GENERATE_CONTENT')).items;
    expect(child).toMatchObject({ parent: run.id, user: 'ann' });
    expect([(await replayOf(ann, run)).verified, (await replayOf(ann, child)).verified]).toEqual([true, true]);
  });
});

describe('a copy', () => {
  it('of a built-in runs at once, and can be changed without changing the original', async () => {
    const original = await admin.get(`/v1/workflows/${SHORTER}`);
    const made = await admin.post(`/v1/agents/${SHORTER}/copy`, { code: 'brief', title: 'Brief' });
    expect(made).toMatchObject({ code: 'brief', title: 'Brief', builtIn: false, version: 1, inputVariables: ['text'] });
    expect(await admin.get('/v1/workflows/brief')).toMatchObject({ version: 1, definition: original.definition });
    const run = () => admin.post('/v1/runs', { agent: 'brief', input: { text: 'Long' }, wait: 100 });
    expect((await run()).output).toBe('Answer');
    await admin.put('/v1/workflows/brief', inARow());
    expect((await run()).output).toBeNull();
    expect(await admin.get(`/v1/workflows/${SHORTER}`)).toEqual(original);
  });

  it("of a tenant's agent keeps its roles, takes the version in force, and outlives it", async () => {
    await defineAgent(admin, 'a', [templateNode('\0{{request}}')], { roles: ['admin'], description: 'D' });
    await admin.put('/v1/workflows/a/draft', inARow(llmNode()));
    const { updatedAt: _, ...fields } = await admin.get('/v1/agents/a');
    expect(await admin.post('/v1/agents/a/copy', { code: 'b' })).toMatchObject({ ...fields, code: 'b' });
    for (const kind of ['agents', 'workflows']) await admin.delete(`/v1/${kind}/a`);
    expect((await runToEnd(admin, 'b', 'x')).output).toBe('\0x');
  });

  it('overwrites nothing, and is for builders', async () => {
    await defineAgent(admin, 'agent', []);
    await admin.put('/v1/workflows/workflow', inARow());
    for (const code of ['agent', 'workflow', 'L_MAKE_LONGER'])
      expect((await copy(SHORTER, { code })).body).toMatchObject({
        status: 409,
        detail: expect.stringContaining(code),
      });
    const race = await Promise.all([SHORTER, 'L_CHANGE_TONE', 'agent'].map((source) => copy(source, { code: 'new' })));
    expect(race.filter(({ status }) => status === 409)).toHaveLength(2);
    expect((await copy('workflow', { code: 'x' })).status).toBe(404);
    expect((await copy('agent', { code: 'x' }, await server.newTenant())).status).toBe(404);
    expect((await copy(SHORTER, {})).body).toMatchObject({ status: 422, errors: [{ field: 'code' }] });
    expect((await copy(SHORTER, { code: 'x' }, (await admin.newUser('ann')) as Admin)).status).toBe(403);
  });
});
