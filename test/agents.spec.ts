import { ownOf } from './support/runs.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

const AGENT = { title: 'Support', inputVariables: ['request'], outputVariable: 'response' };
const codesOf = (page) => ownOf(page).map((agent) => agent.code);

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

describe('an agent', () => {
  it('keeps any text, and can be sent back as it was read', async () => {
    const texts = { title: 'Zoë \u0000 \ud800', description: '😀\n', inputVariables: ['__proto__', 'a\u0000b'] };
    await admin.put('/v1/agents/support', { ...AGENT, ...texts });
    const read = await admin.get('/v1/agents/support');
    expect(read).toMatchObject({ ...texts, code: 'support', version: 1, dataSources: [], roles: null, active: true });
    expect(await admin.put('/v1/agents/support', read)).toEqual({ ...read, version: 2, updatedAt: expect.any(String) });
  });

  it('takes input variables as Liferay serves them', async () => {
    const inputVariables = [{ name: 'text', type: 'string' }, 'tone', 'text'];
    expect((await admin.put('/v1/agents/a', { ...AGENT, inputVariables })).inputVariables).toEqual(['text', 'tone']);
  });

  it.each([
    ['inputVariables[0]', { inputVariables: ['aiHubCellLiferayDXPURL'] }],
    ['inputVariables[0]', { inputVariables: [{ name: '{{request}}' }] }],
    ['outputVariable', { outputVariable: undefined }],
    ['role', { role: ['hr'] }],
  ])('is refused a bad %s', async (field, fault) => {
    const reply = await admin.send('PUT', '/v1/agents/a', { ...AGENT, ...fault });
    expect(reply.body).toMatchObject({ status: 422, errors: [{ field }] });
  });

  it('honours If-Match, and reuses no version after a delete', async () => {
    const stale = { 'if-match': (await admin.send('PUT', '/v1/agents/a', AGENT)).headers.get('etag')! };
    expect((await admin.send('PUT', '/v1/agents/a', AGENT, stale)).status).toBe(200);
    expect((await admin.send('PUT', '/v1/agents/a', AGENT, stale)).status).toBe(409);
    expect((await admin.send('DELETE', '/v1/agents/a', undefined, stale)).status).toBe(409);
    await admin.delete('/v1/agents/a');
    expect((await admin.send('GET', '/v1/agents/a')).status).toBe(404);
    expect((await admin.send('DELETE', '/v1/agents/a')).status).toBe(404);
    expect((await admin.put('/v1/agents/a', AGENT)).version).toBeGreaterThan(2);
  });

  it('has no usage before it has run', async () => {
    await admin.put('/v1/agents/a', AGENT);
    expect(await admin.get('/v1/agents/a/usage')).toEqual({
      agent: 'a',
      runs: { completed: 0, failed: 0, cancelled: 0 },
      inputTokens: 0,
      outputTokens: 0,
    });
    expect((await admin.send('GET', '/v1/agents/b/usage')).status).toBe(404);
    expect((await (await admin.newUser('ann')).send('GET', '/v1/agents/a/usage')).status).toBe(403);
  });

  it('is served over GraphQL', async () => {
    const put = 'mutation { putAgent(code: "a", title: "A", inputVariables: ["x"], outputVariable: "y") { version } }';
    expect(await admin.graphql(put)).toEqual({ data: { putAgent: { version: 1 } } });
    expect((await admin.graphql('{ agent(code: "a") { __typename inputVariables } }')).data).toEqual({
      agent: { __typename: 'Agent', inputVariables: ['x'] },
    });
    await admin.graphql('mutation { deleteAgent(code: "a") { deleted } }');
    expect(ownOf((await admin.graphql('{ agents { items { builtIn } } }')).data.agents)).toEqual([]);
  });
});

describe('who sees an agent', () => {
  beforeEach(async () => {
    for (const [code, roles] of Object.entries({ a: [], b: ['sales'], c: ['hr', 'sales'], d: null, e: ['sales'] })) {
      await admin.put(`/v1/agents/${code}`, { ...AGENT, roles });
    }
  });

  it('a user sees those open to them, in full pages', async () => {
    const user = await admin.newUser('ann', ['hr']);
    expect(await user.get('/v1/agents?limit=1&after=a')).toMatchObject({ items: [{ code: 'c' }], next: 'c' });
    expect(await user.get('/v1/agents?limit=1&after=c')).toMatchObject({ items: [{ code: 'd' }], next: null });
    expect((await user.get('/v1/agents/c')).code).toBe('c');
    expect((await user.send('GET', '/v1/agents/b')).status).toBe(404);
    await admin.put('/v1/users/ann', { name: 'Ann', roles: [] });
    expect(codesOf(await user.get('/v1/agents'))).toEqual(['d']);
  });

  it('builders and auditors see all, and only builders write', async () => {
    const builder = await admin.newUser('bob', ['builder']);
    const auditor = await admin.newUser('eve', ['auditor']);
    for (const user of [admin, builder, auditor]) expect(codesOf(await user.get('/v1/agents')).join('')).toBe('abcde');
    expect((await builder.send('PUT', '/v1/agents/f', AGENT)).status).toBe(200);
    expect((await auditor.send('PUT', '/v1/agents/f', AGENT)).status).toBe(403);
  });

  it('another tenant sees none', async () => {
    const other = await server.newTenant();
    expect(ownOf(await other.get('/v1/agents'))).toEqual([]);
    expect((await other.send('GET', '/v1/agents/d')).status).toBe(404);
    expect((await other.send('GET', '/v1/agents/d/usage')).status).toBe(404);
    expect((await other.send('DELETE', '/v1/agents/d')).status).toBe(404);
    expect((await other.graphql('{ agent(code: "d") { code } }')).errors[0].extensions.status).toBe(404);
  });
});
