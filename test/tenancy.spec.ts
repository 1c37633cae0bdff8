import { randomBytes } from 'node:crypto';
import { Client } from './support/client.js';
import { cleanUpLater } from './support/cleanup.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { repliesWithPicture } from './support/pictures.js';
import { defineAgent, eventsOf, llmNode, runToEnd } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';
import { KEYS, onPostgres, postgresSql } from './support/store.js';

let server: Server;
let painter: StandIn;
let first: Admin;
let second: Admin;
let ids: Record<string, string>;

/** Makes one of everything, each with the code `mine`. */
async function furnish(admin: Admin) {
  await admin.newUser('mine');
  const key = await admin.post('/v1/users/mine/keys');
  await admin.put('/v1/secrets/mine', { value: 'v', origin: 'https://a.example' });
  await admin.put('/v1/issuers/mine', { issuer: 'mine', jwksUrl: 'https://a.example/keys' });
  await admin.put('/v1/data-sources/mine', { title: 'Mine' });
  await admin.put('/v1/blueprints/mine', { title: 'Mine' });
  await admin.put('/v1/documents/mine', { title: 'Mine', text: 'Our own secret recipe.', readers: 'everyone' });
  await defineAgent(admin, 'mine', [llmNode({ rag: { contentRetriever: { key: 'liferay' } } })]);
  await admin.put('/v1/workflows/mine/draft', inARow());
  const run = await runToEnd(admin, 'mine', 'recipe', { labels: { claim: '1' } });
  await eventually(async () => (await admin.get('/v1/agents/mine/usage')).runs.completed === 1);
  await admin.put('/v1/model-providers/mine', { baseUrl: painter.url });
  await defineAgent(admin, 'drawing', [llmNode({ model: 'mine/brush' })]);
  const [image] = (await runToEnd(admin, 'drawing')).images;
  const asking = { id: 'ask', type: 'task', assignees: { initiator: true }, actions: [{ notify: 'Hello' }] };
  await admin.put('/v1/workflows/asking', inARow(asking));
  await admin.post('/v1/runs', { workflow: 'asking', wait: 100 });
  const [task] = (await admin.get('/v1/tasks')).items;
  const { seq } = (await eventsOf(admin, run)).find(({ type }) => type === 'ModelRequested');
  const chat = await admin.post('/v1/chats', { agent: 'mine' });
  await runToEnd(admin, 'mine', 'more', { chat: chat.id });
  return {
    chats: chat.id,
    users: key.id,
    runs: run.id,
    'agent-instances': run.id,
    tasks: task.id,
    images: image.id,
    seq,
  };
}

beforeAll(async () => {
  painter = await StandIn.start();
  painter.will(repliesWithPicture);
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: painter.host });
  [first, second] = [await server.newTenant(), await server.newTenant()];
  ids = await furnish(first);
});

/** What an operation needs besides the name of its thing. */
const BODIES = { testModelProvider: { model: 'any' }, copyAgent: { code: 'copy' }, commentOnTask: { text: 'Hi' } };

/** Every operation of a tenant that names an existing thing, from the OpenAPI document, so that a new one is covered too. */
async function operationsOnThings() {
  const { paths } = await new Client(server, undefined).get('/openapi.json');
  return Object.entries<any>(paths)
    .filter(([path]) => path.includes('{') && !/^\/v1\/(tenants|parked-messages)/.test(path))
    .flatMap(([path, methods]) =>
      Object.entries<any>(methods)
        .filter(([method]) => method !== 'put')
        .map(([method, { operationId }]) => {
          const known = {
            code: 'mine',
            version: 1,
            source: 'mine',
            seq: ids.seq,
            id: ids[path.split('/').find((part) => part in ids)!],
          };
          const args = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, known[name]]);
          return {
            name: operationId,
            method: method.toUpperCase(),
            args,
            path: path.replace(/\{(\w+)\}/g, (_, name) => known[name]),
          };
        }),
    );
}

it("answers 404 for everything of another tenant's, over REST and GraphQL", async () => {
  const operations = await operationsOnThings();
  expect(operations.length).toBeGreaterThan(25);
  for (const { name, method, args, path } of operations) {
    if (method === 'GET') expect([name, (await first.send(method, path)).status]).toEqual([name, 200]);
    expect([name, (await second.send(method, path, BODIES[name])).status]).toEqual([name, 404]);
    if (name === 'runStream') continue;
    const field = `${name}(${[...args, ...Object.entries(BODIES[name] ?? {})].map(([arg, value]) => `${arg}: ${JSON.stringify(value)}`).join(', ')})`;
    const { errors } = await second.graphql(
      `${method === 'GET' ? 'query' : 'mutation'} { ${field} ${name === 'workflowExport' ? '' : '{ __typename }'} }`,
    );
    expect([name, errors?.[0].extensions]).toEqual([name, { status: 404, code: 'not-found' }]);
  }
  for (const way of ['agent', 'workflow'])
    expect((await second.send('POST', '/v1/runs', { [way]: 'mine' })).status).toBe(404);
  expect(
    (await second.send('GET', `/v1/runs/${ids.run}/events`, undefined, { accept: 'text/event-stream' })).status,
  ).toBe(404);
});

it("lists and finds nothing of another tenant's", async () => {
  for (const list of [
    'agents',
    'workflows',
    'secrets',
    'issuers',
    'model-providers',
    'documents',
    'data-sources',
    'blueprints',
    'runs',
    'chats',
    'runs?label=claim:1',
    'tasks',
    'tasks?all=true',
    'notifications',
  ]) {
    const own = async (admin: Admin) => (await admin.get(`/v1/${list}`)).items.filter(({ builtIn }) => !builtIn);
    expect([list, (await own(first)).length > 0, await own(second)]).toEqual([list, true, []]);
  }
  expect((await second.get('/v1/users')).items).toMatchObject([{ code: 'admin' }]);
  expect((await second.post('/v1/search', { query: 'recipe', minScore: 0 })).items).toEqual([]);
});

describe('the database', () => {
  const asApplication = (tenant: string, sql: string) =>
    `SELECT set_config('role', 'runledger_app', true), set_config('runledger.tenant', '${tenant}', true); ${sql}`;
  let tables: any[];

  beforeAll(async () => {
    await furnish(second);
    await server.stop();
    [tables] = (await server.store.sql(`
      SELECT c.oid::regclass::text AS name, relrowsecurity AND relforcerowsecurity AS forced,
        has_table_privilege('runledger_app', c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE') AS reachable,
        EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant') AS "ofTenants"
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'v', 'm') AND nspname NOT IN ('pg_catalog', 'information_schema')`)) as any[][];
  });

  it('forces row-level security on every table of tenants, and keeps the application from all others', () => {
    expect(tables.filter((table) => table.ofTenants).length).toBeGreaterThan(20);
    expect(tables.filter((table) => (table.ofTenants ? !table.forced : table.reachable))).toEqual([]);
  });

  it('gives a query that forgets its tenant filter no foreign row, and one with no tenant no row at all', async () => {
    const everyTenant = tables
      .filter((table) => table.ofTenants)
      .map(({ name }) => `SELECT tenant::text FROM ${name}`)
      .join(' UNION ');
    const [all, own, none] = await server.store.sql(
      everyTenant,
      asApplication(second.tenant, everyTenant),
      asApplication('', everyTenant),
    );
    expect([all.length, own, none]).toEqual([2, [{ tenant: second.tenant }], []]);
  });

  it('lets the application write no foreign row, and change or delete no event', async () => {
    const attempts = ['platform.events', 'execution.events'].flatMap((table) => [
      `UPDATE ${table} SET type = 'x'`,
      `DELETE FROM ${table}`,
      `TRUNCATE ${table}`,
    ]);
    const foreign = `INSERT INTO platform.streams (tenant, stream) VALUES ('${first.tenant}', 'x')`;
    expect(await server.store.sql(...[...attempts, foreign].map((sql) => asApplication(second.tenant, sql)))).toEqual([
      ...attempts.map(() => expect.stringContaining('permission denied')),
      expect.stringContaining('row-level security'),
    ]);
  });

  it('pins the search path of each function that spans tenants, and lets only the application call it', async () => {
    const [functions] = await server.store.sql(`
      SELECT 'search_path=pg_catalog, pg_temp' = ANY (proconfig) AS pinned, has_function_privilege('public', oid, 'EXECUTE') AS open
      FROM pg_proc WHERE prosecdef GROUP BY 1, 2`);
    expect(functions).toEqual([{ pinned: true, open: false }]);
  });
});

(onPostgres ? it : it.skip)(
  'works with a login for migrations and another, with no rights of its own, for the application',
  async () => {
    const url = process.env.TEST_DATABASE_URL!;
    const name = `runledger_test_${randomBytes(6).toString('hex')}`;
    const [owner, app] = [`${name}_owner`, `${name}_app`];
    const as = (username: string) => Object.assign(new URL(url), { username, password: name, pathname: name }).href;
    await postgresSql(
      url,
      `CREATE ROLE ${owner} LOGIN PASSWORD '${name}'`,
      `CREATE ROLE ${app} LOGIN PASSWORD '${name}' IN ROLE runledger_app`,
      `CREATE DATABASE ${name} OWNER ${owner}`,
    );
    cleanUpLater(() => postgresSql(url, `DROP DATABASE ${name} WITH (FORCE)`, `DROP ROLE ${owner}, ${app}`));
    const env = { ...KEYS, DATABASE_URL: as(app), DATABASE_MIGRATION_URL: as(owner) };
    const admin = await (
      await Server.start(
        { RUNLEDGER_ALLOWED_HOSTS: painter.host },
        { env, sql: (...scripts) => postgresSql(as(app), ...scripts) },
      )
    ).newTenant();
    await furnish(admin);
    expect(await postgresSql(as(app), 'SELECT * FROM execution.events', 'DELETE FROM execution.events')).toEqual([
      [],
      expect.stringContaining('permission denied'),
    ]);
  },
);
