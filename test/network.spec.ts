// A company's proxy and CA, a tenant's hosts, and definitions as files, on one server.
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SMTPServer } from 'smtp-server';
import { cleanUpLater } from './support/cleanup.js';
import type { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { behindTls, caFile, portOf, PROXY_PASSWORD, startProxy, TLS } from './support/company.js';
import { inARow } from './support/definitions.js';
import { embeddedTexts, embeds, hasVectors } from './support/embedder.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { delta, finish, says, streams } from './support/model.js';
import { defineAgent, httpNode, llmNode, ownOf, runToEnd, templateNode } from './support/runs.js';
import { Server } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

let server: Server;
let [target, model, embedder, collector]: StandIn[] = [];
let proxy: Awaited<ReturnType<typeof startProxy>>;
let company: Record<string, string>;
const routes: Record<string, number> = {};
const mailed: string[] = [];

beforeAll(async () => {
  [target, model, embedder, collector] = await Promise.all([1, 2, 3, 4].map(() => StandIn.start()));
  embedder.will(embeds);
  for (const [name, standIn] of Object.entries({ api: target, other: target, model, embedder, collector }))
    routes[`${name}.example.test:443`] = await behindTls(portOf(standIn));
  proxy = await startProxy(routes);
  const smtp = new SMTPServer({
    ...TLS,
    secure: true,
    authOptional: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onData: (stream, { envelope }, done) =>
      stream.resume().on('end', () => done(void mailed.push(envelope.rcptTo[0].address))),
  }).on('error', () => undefined);
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => smtp.close());

  // In DER, which Node passes over, so that only our own reading of it can make it count.
  const der = Buffer.from(TLS.cert.replace(/-----.*-----/g, ''), 'base64');
  company = { https_proxy: proxy.url, NODE_EXTRA_CA_CERTS: caFile(der) };
  server = await Server.start({
    ...company,
    RUNLEDGER_LOG_LEVEL: 'debug',
    RUNLEDGER_ALLOWED_HOSTS: 'api.example.test,other.example.test',
    OPENAI_BASE_URL: 'https://model.example.test/v1',
    OPENAI_MODEL: 'stand-in',
    OTEL_EXPORTER_OTLP_ENDPOINT: 'https://collector.example.test',
    OTEL_BSP_SCHEDULE_DELAY: '200',
    ...(hasVectors && { OPENAI_EMBEDDING_BASE_URL: 'https://embedder.example.test/v1', OPENAI_EMBEDDING_MODEL: 'e' }),
    SMTP_URL: `smtps://127.0.0.1:${smtp.server.address().port}`,
    SMTP_FROM: 'ledger@example.test',
  });
});

describe('inside a company', () => {
  it("reaches an API, the operator's servers and mail", async () => {
    const admin = await server.newTenant();
    target.will(answers('from the API'));
    model.will(says('from the model'));
    const telling = { id: 'tell', type: 'state', actions: [{ notify: 'Hi', to: { addresses: ['ann@example.test'] } }] };
    await defineAgent(admin, 'a', [httpNode('https://api.example.test'), llmNode(), telling]);
    expect(await runToEnd(admin, 'a')).toMatchObject({ status: 'completed', output: 'from the model' });
    await eventually(() => collector.requests.some(({ url }) => url === '/v1/traces'));
    expect(proxy.asked).toEqual(
      expect.arrayContaining(['CONNECT api.example.test:443', 'CONNECT model.example.test:443']),
    );
    await eventually(() => mailed.includes('ann@example.test'));
    await admin.put('/v1/documents/d', { title: 'D', text: 'Marmalade', readers: 'everyone' });
    if (hasVectors) await eventually(() => embeddedTexts(embedder).join().includes('Marmalade'));
    for (const form of [PROXY_PASSWORD, 'w0rd']) expect(server.process.stderr).not.toContain(form);
  });

  it('the command takes the proxy and the CA from .env, but not for a server on its own machine', async () => {
    const [{ key }, cwd] = [await server.newTenant(), scratchFolder()];
    routes['ledger.example.test:443'] = await behindTls(portOf(server));
    const lines = Object.entries({ ...company, HTTP_PROXY: proxy.url }).map((pair) => pair.join('='));
    writeFileSync(join(cwd, '.env'), lines.join('\r\n'));
    proxy.asked.length = 0;
    for (const url of ['https://ledger.example.test', server.url])
      expect(await runCommand(['runs', '--url', url, '--key', key!], {}, cwd)).toMatchObject({ code: 0, stderr: '' });
    expect(proxy.asked.filter((line) => !/embedder|collector/.test(line))).toEqual(['CONNECT ledger.example.test:443']);
  });
});

describe("a tenant's hosts", () => {
  const path = '/v1/allowed-hosts';
  const refused = {
    code: 'host-not-allowed',
    message: expect.stringMatching(/other.example.test:443 is not among this tenant's allowed hosts/),
  };

  it('are set by an admin, hold at once and on redirects, and only narrow', async () => {
    const [admin, neighbour] = [await server.newTenant(), await server.newTenant()];
    for (const tenant of [admin, neighbour]) await defineAgent(tenant, 'a', [httpNode('{{request}}')]);
    const called = async (url: string, user: Client = admin) => (await runToEnd(user, 'a', url)).error ?? 'called';
    target.will(answers('ok'));
    expect(await admin.get(path)).toEqual({ hosts: null, version: 0 });
    expect(await called('https://other.example.test')).toBe('called');

    const builder = await admin.newUser('bob', ['builder']);
    expect((await builder.send('PUT', path, { hosts: [] })).status).toBe(403);
    await admin.put(path, { hosts: ['API.example.test.', target.host] });
    expect(await builder.get(path)).toEqual({ hosts: ['api.example.test', target.host], version: 1 });
    expect((await admin.send('PUT', path, { hosts: [] }, { 'if-match': '"0"' })).status).toBe(409);
    expect(await called('https://other.example.test', neighbour)).toBe('called');

    target.will(answers('', 302, { location: 'https://other.example.test' }), answers('ok'));
    expect(await called('https://other.example.test')).toMatchObject(refused);
    expect(await called('https://api.example.test')).toMatchObject(refused);
    expect(await called(target.url)).toMatchObject({ code: 'address-refused' });
    expect(target.requests.map(({ headers }) => headers.host)).toEqual(['api.example.test']);
    await admin.put(path, { hosts: null });
    expect(await called('https://other.example.test')).toBe('called');
  });

  it("hold for MCP servers, pictures' addresses and crawls", async () => {
    const admin = await server.newTenant();
    const url = 'https://other.example.test/x';
    await admin.put(path, { hosts: [] });
    target.will(answers('ok'));
    model.will(streams(delta({ content: 'A cat', images: [{ type: 'image_url', image_url: { url } }] }), finish()));

    await admin.put(
      '/v1/workflows/w',
      deepAgent({}, [{ id: 'shop', type: 'mcp-server', params: { server_url: url } }], 'agent+shop'),
    );
    const run = await admin.post('/v1/runs', { workflow: 'w', input: { request: 'Hi' }, wait: 100 });
    expect(run.error).toMatchObject(refused);
    await defineAgent(admin, 'a', [llmNode()]);
    expect((await runToEnd(admin, 'a')).error).toMatchObject(refused);
    await admin.put('/v1/data-sources/s', { title: 'S', url, readers: 'everyone' });
    await eventually(async () => (await admin.send('GET', '/v1/data-sources/s')).text.includes('allowed hosts'));
    expect(target.requests).toEqual([]);
  });
});

describe('definitions as files', () => {
  async function ran(user: Client, ...args: string[]) {
    const { code, stdout } = await runCommand([...args, '--json', '--url', server.url, '--key', user.key!]);
    return { exit: code, ...JSON.parse(stdout || '{}') };
  }
  const filesIn = (dir: string): Record<string, string> =>
    Object.fromEntries(
      (readdirSync(dir, { recursive: true }) as string[])
        .filter((file) => statSync(join(dir, file)).isFile())
        .map((file) => [file, readFileSync(join(dir, file), 'utf8')]),
    );
  function save(dir: string, files: Record<string, unknown>) {
    for (const [file, value] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, file)), { recursive: true });
      writeFileSync(join(dir, file), typeof value === 'string' ? value : JSON.stringify(value));
    }
    return dir;
  }
  const told = (findings) => findings.map(({ file, code }) => `${file} ${code}`);
  const made = ({ changes }) => changes.map(({ action, kind, code }) => `${action} ${kind} ${code}`);
  const AGENT = { title: 'A', inputVariables: ['request'], outputVariable: 'response' };

  it('move from one tenant to another, and a second apply does nothing', async () => {
    const [from, to, dir, again] = [
      await server.newTenant(),
      await server.newTenant(),
      scratchFolder(),
      scratchFolder(),
    ];
    await from.newUser('ann');
    await from.put('/v1/data-sources/hr', { title: 'HR', readers: { users: ['ann'] } });
    await from.put('/v1/blueprints/new', { title: 'New', filters: [{ field: 'year', range: { gte: 2020 } }] });
    for (const code of ['greet', 'Greet', '../a/b'])
      await defineAgent(from, encodeURIComponent(code), [templateNode(`${code} {{request}}`)], { roles: ['admin'] });
    await defineAgent(from, 'needy', [
      httpNode('https://api.example.test', { credential: 'crm' }),
      llmNode({ model: 'own/x' }),
    ]);
    await from.put('/v1/workflows/unfinished/draft', inARow());
    expect((await ran(from, 'pull', dir)).written).toHaveLength(10);

    const refusal = await ran(to, 'apply', dir);
    expect([refusal.exit, told(refusal.errors)]).toEqual([1, ['data-sources/hr.json missing-user']]);
    expect(told(refusal.warnings)).toEqual([
      'workflows/needy.json missing-secret',
      'workflows/needy.json missing-model-provider',
    ]);
    await to.newUser('ann');
    expect(await ran(to, 'apply', dir, '--check')).toMatchObject({ exit: 1, applied: false, errors: [] });
    expect(ownOf(await to.get('/v1/workflows'))).toEqual([]);

    expect((await ran(to, 'apply', dir)).changes).toHaveLength(10);
    expect((await runToEnd(to, '../a/b', 'you')).output).toBe('../a/b you');
    expect(await ran(to, 'apply', dir, '--prune')).toMatchObject({ exit: 0, changes: [], unchanged: 10 });
    expect(ownOf(await to.get('/v1/workflows')).map(({ version }) => version)).toEqual([1, 1, 1, 1]);
    await ran(to, 'pull', again);
    expect(filesIn(again)).toEqual(filesIn(dir));
  });

  it('apply reads files as people save them, checks all first, shows the difference and removes only when asked', async () => {
    const [admin, dir] = [await server.newTenant(), scratchFolder()];
    await defineAgent(admin, 'old', [llmNode()]);
    await defineAgent(admin, 'a', [templateNode('Before')], AGENT);
    const xml = await admin.get('/v1/workflows/old/export?format=liferay');
    cpSync('examples/research', dir, { recursive: true });
    save(dir, {
      'agents/a.json': `\uFEFF${JSON.stringify(await admin.get('/v1/agents/a'), null, '\t').replaceAll('\n', '\r\n')}`,
      'workflows/a.json': inARow(templateNode('After')),
      'workflows/Legacy.XML': xml,
      'agents/typo.json': { ...AGENT, role: ['hr'] },
      'workflows/twice.json': { code: 'a', definition: inARow() },
      'workflows/token.json': deepAgent(
        {},
        [{ id: 's', type: 'mcp-server', params: { server_url: target.url, auth_token: 'hunter22' } }],
        'agent+s',
      ),
      'workflows/void.json': { nodes: [] },
    });
    const { exit, errors } = await ran(admin, 'apply', dir, '--prune');
    const faulty = [...new Set<string>(errors.map(({ file }) => file))].sort();
    expect([exit, faulty]).toEqual([
      1,
      ['agents/typo.json', 'workflows/token.json', 'workflows/twice.json', 'workflows/void.json'],
    ]);
    for (const file of faulty) rmSync(join(dir, file));

    const dry = await runCommand(['apply', dir, '--dry-run', '--url', server.url, '--key', admin.key!]);
    expect(dry.code).toBe(0);
    expect(dry.stdout).toMatch(
      /--- tenant\/workflows\/a.json\n\+\+\+ files\/workflows\/a.json\n@@[^]*\n- +"template": "Before"\n\+ +"template": "After"\n/,
    );
    expect((await runToEnd(admin, 'a')).output).toBe('Before');
    expect((await ran(admin, 'apply', dir)).others).toHaveLength(2);
    expect((await runToEnd(admin, 'a')).output).toBe('After');
    expect(made(await ran(admin, 'apply', dir, '--prune'))).toEqual(['remove agent old', 'remove workflow old']);
    expect((await ran(admin, 'apply', scratchFolder(), '--prune')).exit).toBe(2);
    expect(ownOf(await admin.get('/v1/agents')).map(({ code }) => code)).toEqual(['a', 'research']);
  });

  it('apply does not overwrite what somebody changes meanwhile', async () => {
    const admin = await server.newTenant();
    await admin.put('/v1/blueprints/b', { title: 'First' });
    target.will(async (response, { method, url, body, headers }) => {
      if (method === 'PUT') await admin.put(url, { title: 'Theirs' });
      const condition = headers['if-match'] ? { 'if-match': headers['if-match'] } : undefined;
      const { status, text } = await admin.send(method, url, body || undefined, condition);
      response.writeHead(status).end(text);
    });
    const dir = save(scratchFolder(), { 'blueprints/b.json': { title: 'Mine' } });
    const { code, stderr } = await runCommand(['apply', dir, '--url', target.url, '--key', 'any']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('blueprint "b": Somebody has changed it')]);
    expect((await admin.get('/v1/blueprints/b')).title).toBe('Theirs');
  });

  it('pull replaces and removes only what it wrote and nobody has changed', async () => {
    const [admin, dir] = [await server.newTenant(), scratchFolder()];
    const put = (title: string, ...codes: string[]) =>
      Promise.all(codes.map((code) => admin.put(`/v1/blueprints/${code}`, { title })));
    await put('First', 'changed', 'edited', 'gone');
    await ran(admin, 'pull', dir);
    const mine = Object.fromEntries(
      ['edited', 'clash', 'local'].map((code) => [`blueprints/${code}.json`, '{"title":"Mine"}']),
    );
    save(dir, { ...mine, 'blueprints/changed.json': filesIn(dir)['blueprints/changed.json'].replaceAll('\n', '\r\n') });
    await put('Second', 'changed', 'edited', 'clash');
    await admin.delete('/v1/blueprints/gone');

    const result = await ran(admin, 'pull', dir);
    expect(result).toMatchObject({ exit: 1, written: ['blueprints/changed.json'], removed: ['blueprints/gone.json'] });
    expect(told(result.errors)).toEqual(['blueprints/clash.json conflict', 'blueprints/edited.json conflict']);
    expect(filesIn(dir)).toMatchObject({ ...mine, 'blueprints/changed.json': expect.stringContaining('Second') });
  });
});
