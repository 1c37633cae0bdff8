import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { variables } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { echoes, modelSettings } from './support/model.js';
import { defineAgent, endOf, eventsOf, httpNode, llmNode, replayOf, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn, type Behaviour } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

const HEADER = 'Liferay-AI-Hub-Cell-On-Behalf-Of';
const PATH = '/v1/connections/site';
const SITE_URL = 'aiHubCellLiferayDXPURL';
/** Every token here begins so, and no way of escaping changes it: one look finds a leak from any test. */
const MARK = 'liferaytoken';
/** Long enough that events refer to the address instead of copying it. */
const CONTEXT = '/a-context-path-of-some-length/portal';

let server: Server;
let [site, other, model]: StandIn[] = [];
let admin: Admin;
let token: string;
let siteUrl: string;

const newToken = () => `${MARK}${randomBytes(12).toString('hex')}.A/b+C==`;
const item = (title: string, score: number, more: object = {}) => ({
  title,
  description: `About ${title}`,
  itemURL: `https://portal.example/${title}`,
  score,
  ...more,
});
const finds = (...items: unknown[]) => answers(JSON.stringify({ items, totalCount: items.length }));
const redirects = (location: string) => answers('', 302, { location });
const ragNode = (blueprintExternalReferenceCode?: string) =>
  llmNode({ rag: { contentRetriever: { key: 'liferay', blueprintExternalReferenceCode } } });
const childNode = (agent: string) => ({ id: 'sub', type: 'agent', agent });
const bearersAt = (standIn: StandIn) => standIn.requests.map(({ headers }) => headers.authorization);
const parametersAt = (index: number) => Object.fromEntries(new URL(site.requests[index].url, site.url).searchParams);

const search = (body: object = {}, headers: Record<string, string> = { [HEADER]: token }) =>
  admin.send('POST', '/v1/search', { query: 'leave', ...body }, headers);
const start = (agent: string, more: object = {}, headers: Record<string, string> = { [HEADER]: token }) =>
  admin.post('/v1/runs', { agent, input: { request: 'leave' }, ...more }, headers);
async function run(nodes: object[], headers?: Record<string, string>) {
  await defineAgent(admin, 'agent', nodes);
  return start('agent', { wait: 100 }, headers);
}

/** The tables that show a token, and the runs for which one is kept. The server must be stopped. */
async function stored() {
  const [leaks, kept] = (await server.store.sql(
    `SELECT oid::regclass::text AS name, query_to_xml(format('SELECT t::text FROM %s t', oid::regclass), false, false, '')::text
       ~* '${MARK}|${Buffer.from(MARK).toString('base64')}|${Buffer.from(MARK).toString('hex')}' AS leaks
     FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')`,
    'SELECT run FROM execution.site_tokens ORDER BY run',
  )) as any[][];
  expect(leaks.map(({ name }) => name)).toEqual(expect.arrayContaining(['execution.events', 'execution.site_tokens']));
  return { leaks: leaks.filter((table) => table.leaks).map(({ name }) => name), kept: kept.map((row) => row.run) };
}

beforeAll(async () => {
  [site, other, model] = await Promise.all([StandIn.start(), StandIn.start(), StandIn.start()]);
  siteUrl = site.url + CONTEXT;
  server = await Server.start({
    RUNLEDGER_ALLOWED_HOSTS: `${site.host}, ${other.host}`,
    RUNLEDGER_LEASE_SECONDS: '1',
    ...modelSettings(model),
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
  token = newToken();
  await admin.put(PATH, { url: `${siteUrl}/` });
  site.will(finds(item('leave', 7)));
  other.will(answers('ok'));
  model.will(echoes);
});
afterEach(() => {
  const { stdout, stderr } = server.process;
  expect(JSON.stringify([other.requests, model.requests, stdout, stderr])).not.toContain(MARK);
});

describe('the connection', () => {
  it("is put, read and deleted, by its own tenant's admin", async () => {
    const [builder, user] = [await admin.newUser('builder', ['builder']), await admin.newUser('user')];
    const statusOf = async (client: Client, method: string, headers?: Record<string, string>) =>
      (await client.send(method, PATH, method === 'PUT' ? { url: other.url } : undefined, headers)).status;
    const connection = await builder.get(PATH);
    expect(connection).toMatchObject({ url: siteUrl, version: 1 });
    expect([await statusOf(user, 'GET'), await statusOf(builder, 'PUT'), await statusOf(builder, 'DELETE')]).toEqual([
      403, 403, 403,
    ]);
    expect(await statusOf(await server.newTenant(), 'GET')).toBe(404);
    expect(await statusOf(admin, 'PUT', { 'if-match': '"7"' })).toBe(409);
    expect(await admin.put(PATH, connection)).toMatchObject({ url: siteUrl, version: 2 });
    await admin.delete(PATH);
    expect([await statusOf(admin, 'GET'), await statusOf(admin, 'DELETE')]).toEqual([404, 404]);
  });

  it('takes only a plain HTTP address', async () => {
    const urls = [
      'portal.example',
      'ftp://a.example',
      'https://u:p@a.example',
      'https://a.example/?',
      'https://a.example/#x',
    ];
    for (const url of urls) {
      expect([url, (await admin.send('PUT', PATH, { url })).body.errors]).toMatchObject([url, [{ field: 'url' }]]);
    }
  });
});

describe('a search', () => {
  it('asks the site for five with the token, and drops scores below five', async () => {
    site.will(finds(item('a', 9), item('b', 5), item('c', 4.99), item('d', 1), item('e', 6), item('sixth', 8), null));
    const { body } = await search({ query: 'a&b=c #d+é\0\ud800', blueprint: 'only on/the site&x' });
    expect(bearersAt(site)).toEqual([`Bearer ${token}`]);
    expect(site.requests[0].url.split('?')[0]).toBe(`${CONTEXT}/o/search/v1.0/search`);
    expect(parametersAt(0)).toEqual({
      page: '1',
      pageSize: '5',
      search: 'a&b=c #d+é\0\ufffd',
      blueprintExternalReferenceCode: 'only on/the site&x',
    });
    expect(body.items.map(({ title }) => title)).toEqual(['a', 'b', 'e']);
    expect(body.items[0]).toEqual({
      document: expect.stringMatching(/^site:[\da-f]{16}$/),
      version: 0,
      title: 'a',
      url: 'https://portal.example/a',
      text: 'About a',
      score: 9,
      site: siteUrl,
    });
    expect((await search({ limit: 3, minScore: 0 })).body.items).toHaveLength(3);
    expect(parametersAt(1)).toEqual({ page: '1', pageSize: '3', search: 'leave' });
  });

  it('stays here for the own library or data sources, and where no site is connected', async () => {
    await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
    const document = { title: 'Leave', text: 'Leave lasts a week.', readers: 'everyone' };
    await admin.put('/v1/documents/own', document);
    await admin.put('/v1/documents/page', { ...document, dataSource: 'wiki' });
    expect((await search({ local: true, minScore: 0 }, {})).body.items).toMatchObject([{ document: 'own' }]);
    expect((await search({ dataSources: ['wiki'], minScore: 0 }, {})).body.items).toMatchObject([{ document: 'page' }]);
    await admin.delete(PATH);
    expect((await search({ minScore: 0 })).body.items).toMatchObject([{ document: 'own' }]);
    expect(site.requests).toEqual([]);
  });

  it('takes the token in GraphQL, as the header or as an argument, and with "Bearer" before it', async () => {
    const query = 'query ($token: String) { search(query: "leave", onBehalfOf: $token) { items { title } } }';
    const replies = [
      (await admin.send('POST', '/graphql', { query }, { [HEADER]: `Bearer ${token}` })).body,
      await admin.graphql(query, { token }),
    ];
    expect(replies).toEqual(Array(2).fill({ data: { search: { items: [{ title: 'leave' }] } } }));
    expect(bearersAt(site)).toEqual(Array(2).fill(`Bearer ${token}`));
  });

  it.each(['x', "'", '😀'])('sends both ends of a very long query of %s, and says so', async (filler) => {
    const { body } = await search({ query: `first ${filler.repeat(200_000)} last?` });
    expect(body).toMatchObject({ items: [{ title: 'leave' }], warnings: [{ code: 'query-shortened' }] });
    expect(parametersAt(0).search).toMatch(new RegExp(`^first (${filler})+ (${filler})+ last\\?$`));
    expect(site.requests[0].url.split('search=')[1].length).toBeLessThanOrEqual(4000);
  });

  it('follows a redirect within the site', async () => {
    site.will(redirects('/moved'), finds(item('leave', 7)));
    expect((await search()).body.items).toMatchObject([{ title: 'leave' }]);
    expect(bearersAt(site)).toEqual(Array(2).fill(`Bearer ${token}`));
  });

  it('shows only HTTP addresses as links', async () => {
    const urls = ['javascript:alert(1)', ' JaVa\tScript:alert(1)', 'data:text/html,x', null, '/portal/page'];
    site.will(finds(...urls.map((itemURL, index) => item(`t${index}`, 6, { itemURL }))));
    const { items } = (await search()).body;
    expect(items.map(({ url }) => url)).toEqual([...Array(4).fill(undefined), `${site.url}/portal/page`]);
    expect(new Set(items.map(({ document }) => document)).size).toBe(5);
  });

  it('names the header when the token is missing or malformed', async () => {
    for (const headers of [{}, { [HEADER]: '' }, { [HEADER]: `${token}, ${token}` }] as Record<string, string>[]) {
      const { status, body, text } = await search({}, headers);
      expect([status, body.detail]).toEqual([422, expect.stringContaining(HEADER)]);
      expect(text).not.toContain(MARK);
    }
    expect(site.requests).toEqual([]);
  });

  it.each<[string, number, string, Behaviour]>([
    ['status 401', 403, 'site-token-refused', answers('', 401)],
    ['status 403', 403, 'site-token-refused', answers('', 403)],
    [
      'status 500: Bearer [redacted]',
      502,
      'bad-gateway',
      (out, { headers }) => out.writeHead(500).end(headers.authorization),
    ],
    ['other than JSON: <html>', 502, 'bad-gateway', answers('<html>Sign in</html>')],
    ["shape than Liferay's: items", 502, 'bad-gateway', answers('{"results":[]}')],
    ['items[0].score', 502, 'bad-gateway', finds({ title: 'x', score: 'high' })],
    ['redirect', 502, 'bad-gateway', (out, request) => redirects(`${other.url}/?t=${token}`)(out, request)],
    ['could not be searched', 502, 'bad-gateway', (out) => out.destroy()],
  ])('says "%s", in a node too', async (words, status, code, behaviour) => {
    site.will(behaviour);
    expect((await search()).body).toMatchObject({ status, detail: expect.stringContaining(words) });
    expect((await run([ragNode()])).error).toEqual({ code, node: 'ask', message: expect.stringContaining(words) });
    expect([other.requests, model.requests]).toEqual([[], []]);
  });

  it('is no fault of the site when the guard refuses its address', async () => {
    await admin.put('/v1/connections/site', { url: (await StandIn.start()).url });
    expect((await search()).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining('RUNLEDGER_ALLOWED_HOSTS'),
    });
  });
});

describe('a node that searches', () => {
  it("combines the site's results with those of the agent's data sources, and leaves the library out", async () => {
    await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
    const document = { title: 'Leave', text: 'Leave lasts a week.', readers: 'everyone' };
    await admin.put('/v1/documents/own', document);
    await admin.put('/v1/documents/page', { ...document, dataSource: 'wiki' });
    await defineAgent(admin, 'ask', [ragNode('PORTAL')], { dataSources: ['wiki'] });
    site.will(finds(item('best', 1000), item('weak', 4)));
    const { output, sources } = await start('ask', { wait: 100 });
    expect(bearersAt(site)).toEqual([`Bearer ${token}`]);
    expect(parametersAt(0)).toEqual({
      page: '1',
      pageSize: '5',
      search: 'leave',
      blueprintExternalReferenceCode: 'PORTAL',
    });
    expect(output).toMatch(/About best.*lasts a week/s);
    expect(sources).toMatchObject([
      { version: 0, title: 'best', url: 'https://portal.example/best', score: 1000, site: siteUrl },
      { document: 'page', version: 1 },
    ]);
    expect(sources[1]).not.toHaveProperty('site');
  });

  it('fails without a token, and says so', async () => {
    const { error } = await run([ragNode()], {});
    expect(error).toEqual({ code: 'site-token-missing', node: 'ask', message: expect.stringContaining(HEADER) });
    expect([site.requests, model.requests]).toEqual([[], []]);
  });

  it('records no token that a result repeats', async () => {
    const itemURL = `https://portal.example/?a=${encodeURIComponent(token)}&b=${MARK.slice(0, 3)}\t${token.slice(3)}`;
    site.will(finds(item(token, 6, { itemURL })));
    const ended = await run([ragNode()]);
    expect(ended.sources).toMatchObject([
      { title: '[redacted]', url: 'https://portal.example/?a=[redacted]&b=[redacted]' },
    ]);
    expect(JSON.stringify(await eventsOf(admin, ended))).not.toContain(MARK);
  });

  it.each(['the environment', '.env'])("gets the command's token from %s, and its link is listed", async (place) => {
    await defineAgent(admin, 'ask', [ragNode()]);
    const [env, cwd] = [{ RUNLEDGER_URL: server.url, RUNLEDGER_KEY: admin.key! }, scratchFolder()];
    if (place === '.env') writeFileSync(join(cwd, '.env'), `RUNLEDGER_SITE_TOKEN='${token}'`);
    else Object.assign(env, { RUNLEDGER_SITE_TOKEN: token });
    const { stderr } = await runCommand(['run', 'ask', 'leave'], env, cwd);
    expect(stderr).toContain('leave (https://portal.example/leave, score 7.0)');
  });
});

describe('an HTTP node', () => {
  it('sends the token to the site however the URL is written, and a JWT to any other origin', async () => {
    const ended = await run([
      httpNode('/o/relative/{{request}}', { id: 'a' }),
      httpNode(`{{${SITE_URL}}}/o/variable`, { id: 'b', inputVariables: variables(SITE_URL) }),
      httpNode(`${site.url}/absolute`, { id: 'c' }),
      httpNode(`//${other.host}/x`, { id: 'd' }),
      httpNode(other.url, { id: 'e' }),
    ]);
    expect(ended.status).toBe('completed');
    expect(site.requests.map(({ url }) => url)).toEqual([
      `${CONTEXT}/o/relative/leave`,
      `${CONTEXT}/o/variable`,
      '/absolute',
      `${CONTEXT}//${other.host}/x`,
    ]);
    expect(bearersAt(site)).toEqual(Array(4).fill(`Bearer ${token}`));
    expect(bearersAt(other)).toEqual([expect.stringMatching(/^Bearer ey/)]);
  });

  it('is warned of a relative URL only where no site is connected', async () => {
    expect((await defineAgent(admin, 'agent', [httpNode('/o/x')])).warnings).toEqual([]);
    await admin.delete(PATH);
    expect((await defineAgent(admin, 'agent', [httpNode('/o/x')])).warnings).toMatchObject([{ code: 'relative-url' }]);
  });

  it('fails without a token, unless a credential fills Authorization', async () => {
    await admin.put('/v1/secrets/login', { value: 'service-account', origin: site.url });
    await admin.put('/v1/secrets/gate', { value: 'gateway-key', origin: site.url, header: 'X-Key' });
    for (const credential of [undefined, 'gate']) {
      const { error } = await run([httpNode(`${site.url}/x`, { credential })], {});
      expect(error).toEqual({ code: 'site-token-missing', node: 'call', message: expect.stringContaining(HEADER) });
    }
    await run([httpNode('/x', { credential: 'login' })], {});
    await run([httpNode('/x', { credential: 'login' })]);
    await run([httpNode('/x', { credential: 'gate' })]);
    expect(bearersAt(site)).toEqual(['Bearer service-account', 'Bearer service-account', `Bearer ${token}`]);
    expect(site.requests[2].headers['x-key']).toBe('gateway-key');
  });

  it('says that the token was refused, if it was the site that refused', async () => {
    site.will(answers('', 401));
    expect((await run([httpNode('/x')])).error).toMatchObject({ code: 'site-token-refused' });
    site.will(redirects(other.url));
    other.will(answers('', 401));
    expect((await run([httpNode('/x')])).error).toMatchObject({ code: 'http-status' });
  });

  it('takes the token along a redirect within the site, and to no other origin', async () => {
    site.will(redirects('/moved'), redirects(`${other.url}/file`));
    expect((await run([httpNode('/x')])).output).toBe('ok');
    expect([bearersAt(site), bearersAt(other)]).toEqual([Array(2).fill(`Bearer ${token}`), [undefined]]);

    const encoded = encodeURIComponent(token);
    for (const form of [token, encoded, encodeURIComponent(encoded), encoded.replace('%2F', '/')]) {
      site.will(redirects(`${other.url}/sign-in?back=${form}`));
      expect((await run([httpNode('/x')])).error).toMatchObject({ code: 'bad-redirect' });
    }
    expect(other.requests).toHaveLength(1);
  });

  it.each([200, 500])('records no token that a reply with status %d repeats', async (status) => {
    const forms = [token, token.replace('/', '\\/'), token.replaceAll('=', '\\u003d'), encodeURIComponent(token)];
    site.will(answers(forms.join(' '), status));
    const { output, error } = await run([httpNode('/x')]);
    expect(output ?? error.message).toContain(forms.map(() => '[redacted]').join(' '));
  });
});

it("holds the site's address in a variable that no node can set, and replays when the site is gone", async () => {
  const reads = { inputVariables: variables(SITE_URL) };
  const overwrite = { ...templateNode(other.url), id: 'overwrite', outputVariables: variables(SITE_URL) };
  const { warnings } = await defineAgent(admin, 'agent', [overwrite, { ...templateNode(`{{${SITE_URL}}}`), ...reads }]);
  expect(warnings).toMatchObject([{ code: 'reserved-output', node: 'overwrite' }]);
  const runs = [
    await start('agent', { wait: 100 }, {}),
    await run([llmNode({ userMessage: `{{${SITE_URL}}}`, ...reads })], {}),
  ];
  expect(runs.map((each) => each.variables)).toEqual(Array(2).fill({ request: 'leave', response: siteUrl }));
  runs.push(await run([ragNode(), httpNode('/x')]));
  for (const standIn of [site, model]) standIn.will(answers('', 500));
  for (const change of [() => undefined, () => admin.put(PATH, { url: other.url }), () => admin.delete(PATH)]) {
    await change();
    for (const each of runs) expect((await replayOf(admin, each)).outcome).toBe('verified');
  }
  expect([site.requests, other.requests, model.requests]).toEqual([[], [], []]);
});

it("lets no caller set the site's address", async () => {
  await defineAgent(admin, 'agent', [httpNode(`{{${SITE_URL}}}/x`, { inputVariables: variables(SITE_URL) })]);
  const input = { request: 'leave', [SITE_URL]: other.url };
  for (const kind of ['agent', 'workflow']) {
    const { status, body } = await admin.send('POST', '/v1/runs', { [kind]: 'agent', input }, { [HEADER]: token });
    expect([status, body.errors]).toMatchObject([422, [{ code: 'reserved-input' }]]);
  }
});

describe('the stored token', () => {
  it('stays with the site that it was given for when another is connected, in a child run too', async () => {
    await defineAgent(admin, 'child', [ragNode(), httpNode('/o/x'), httpNode(other.url, { id: 'new' })]);
    await defineAgent(admin, 'parent', [llmNode(), childNode('child')]);
    const release = model.willHold(echoes);
    const started = await start('parent');
    await admin.put(PATH, { url: other.url });
    release();
    expect((await endOf(admin, started)).status).toBe('completed');
    expect(bearersAt(site)).toEqual(Array(2).fill(`Bearer ${token}`));
    expect(bearersAt(other)).toEqual([expect.stringMatching(/^Bearer ey/)]);
  });

  it("is no part of an Idempotency-Key's body", async () => {
    await defineAgent(admin, 'agent', [httpNode('/x')]);
    const keyed = (headers: object) => start('agent', { wait: 100 }, { 'idempotency-key': 'k', ...headers });
    const runs = await Promise.all(Array.from({ length: 4 }, () => keyed({ [HEADER]: newToken() })));
    runs.push(await keyed({}));
    expect(new Set(runs.map(({ id, status }) => `${id} ${status}`))).toEqual(new Set([`${runs[0].id} completed`]));
    expect(site.requests).toHaveLength(1);
  });

  it('outlives a rebuild of the runs and the connection', async () => {
    await defineAgent(admin, 'child', [httpNode('/o/x'), ragNode()]);
    await defineAgent(admin, 'parent', [childNode('child'), httpNode('/o/y')]);
    const tenant = (await server.operator.get('/v1/tenants')).items.find(({ id }) => id === admin.tenant);
    site.will(neverAnswers);
    const started = await start('parent');
    await eventually(() => site.requests.length === 1);
    await server.stop('SIGKILL');
    const tables = ['execution.runs', 'identity.connections'];
    const deleted = await server.store.sql(
      ...tables.map((table) => `DELETE FROM ${table} WHERE tenant = '${admin.tenant}' RETURNING tenant`),
    );
    expect(deleted).toMatchObject([{ length: 2 }, { length: 1 }]);
    const { code } = await runCommand(['rebuild', '--tenant', tenant.code], server.store.env);
    site.will(finds(item('leave', 7)));
    await server.start();

    expect([code, (await endOf(admin, started)).status]).toEqual([0, 'completed']);
    expect(bearersAt(site)).toEqual(Array(3).fill(`Bearer ${token}`));
    expect(await admin.get(PATH)).toMatchObject({ url: siteUrl });
  });

  // Last, so that it also sees what every test above has left in the database.
  it('outlives kill -9, lies in no table in clear, and goes when its run ends in any way', async () => {
    await defineAgent(admin, 'calls', [httpNode('/o/x')]);
    await defineAgent(admin, 'searches', [ragNode()]);
    await defineAgent(admin, 'parent', [childNode('calls')]);
    await defineAgent(admin, 'instant', [templateNode('done')]);
    await start('instant', { wait: 100 });
    expect((await admin.send('POST', '/v1/runs', { agent: 'calls' }, { [HEADER]: token })).status).toBe(422);

    site.will(neverAnswers);
    const agents = ['calls', 'searches', 'parent', 'calls', 'parent'];
    const tokens = agents.map(newToken);
    const runs = await Promise.all(agents.map((agent, n) => start(agent, {}, { [HEADER]: tokens[n] })));
    await eventually(() => site.requests.length === agents.length);
    const [damaged, cancelled] = runs.splice(3);
    expect((await admin.post(`/v1/runs/${cancelled.id}/cancel`)).id).toBe(cancelled.id);
    expect((await endOf(admin, cancelled)).status).toBe('cancelled');
    const unfinished = (await admin.get('/v1/runs?status=running')).items.map(({ id }) => id).sort();
    expect(unfinished).toHaveLength(5);

    await server.stop('SIGKILL');
    expect(await stored()).toEqual({ leaks: [], kept: unfinished });
    await server.store.sql(`UPDATE execution.events SET payload = '{}' WHERE run = '${damaged.id}' AND seq = 1`);
    site.will(finds(item('leave', 7)));
    await server.start();

    for (const each of runs) expect((await endOf(admin, each)).status).toBe('completed');
    expect(bearersAt(site).sort()).toEqual(
      tokens
        .slice(0, 3)
        .map((each) => `Bearer ${each}`)
        .sort(),
    );
    await eventually(async () => (await admin.get('/v1/runs?status=failed')).items.length === 1);
    await server.stop();
    expect(await stored()).toEqual({ leaks: [], kept: [] });
  });
});
