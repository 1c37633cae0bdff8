import { randomBytes } from 'node:crypto';
import { cleanUpLater } from './support/cleanup.js';
import { furnish } from './support/furniture.js';
import { repliesWithPicture } from './support/pictures.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';
import { KEYS, onPostgres, postgresSql } from './support/store.js';

let server: Server;
let painter: StandIn;
let first: Admin;
let second: Admin;
let owner;

beforeAll(async () => {
  painter = await StandIn.start();
  painter.will(repliesWithPicture);
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: painter.host });
  [first, second] = [await server.newTenant(), await server.newTenant()];
  ({ owner } = await furnish(first, painter.url));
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
    'holds',
    'triggers',
    'webhooks',
    'erasures',
  ]) {
    const own = async (admin: Admin) => (await admin.get(`/v1/${list}`)).items.filter(({ builtIn }) => !builtIn);
    const holder = ['chats', 'tasks', 'notifications'].includes(list) ? owner : first;
    expect([list, (await own(holder)).length > 0, await own(second)]).toEqual([list, true, []]);
  }
  expect((await second.get('/v1/users')).items).toMatchObject([{ code: 'admin' }]);
  expect((await second.post('/v1/search', { query: 'recipe', minScore: 0 })).items).toEqual([]);
});

describe('the database', () => {
  const asApplication = (tenant: string, sql: string) =>
    `SELECT set_config('role', 'runledger_app', true), set_config('runledger.tenant', '${tenant}', true); ${sql}`;
  let tables: any[];

  beforeAll(async () => {
    await furnish(second, painter.url);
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
    await furnish(admin, painter.url);
    expect(await postgresSql(as(app), 'SELECT * FROM execution.events', 'DELETE FROM execution.events')).toEqual([
      [],
      expect.stringContaining('permission denied'),
    ]);
  },
);
