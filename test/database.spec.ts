import { execFileSync } from 'node:child_process';
import { newStore, onPostgres } from './support/store.js';

/** Runs against the built platform in a process of its own, since Jest cannot load its ES modules. */
async function withDatabase(body: string) {
  const { env } = await newStore();
  const script = `
    import { Database, Log, migrate, startEmbeddedDatabase } from '#platform';
    import { MIGRATIONS } from '#migrations';
    const embedded = !process.env.DATABASE_URL && await startEmbeddedDatabase(process.env.RUNLEDGER_DATA_DIR + '/database');
    const url = process.env.DATABASE_URL ?? embedded.url;
    const db = await Database.open(url, Boolean(embedded), [], new Log('silent'));
    await migrate({ url, setting: 'TEST', appLogin: await db.login(), migrations: MIGRATIONS, options: [] });
    const tenant = crypto.randomUUID();
    const outcome = (promise) => promise.then(() => 'done', (error) => error.message);
    console.log(JSON.stringify(await (async () => { ${body} })()));
    await db.close();
    if (embedded) await embedded.stop();`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module'], { input: script, env, encoding: 'utf8' }));
}

it('throws when a transaction opens another or waits for a batch, and rolls back', async () => {
  const outcomes = await withDatabase(`
    const inside = (work) => outcome(db.inTenant({ tenant }, async (tx) => {
      await tx.query("INSERT INTO platform.streams (tenant, stream) VALUES ($1, 's')", [tenant]);
      await work();
    }));
    return [
      await inside(() => db.inTenant({ tenant }, async () => {})),
      await inside(() => db.call('pg_catalog.now')),
      await inside(() => db.sharedRead(tenant, 'key', async () => {})),
      await db.inTenant({ tenant }, (tx) => tx.query('SELECT current_user AS role, count(*)::int AS rows FROM platform.streams')),
    ];`);
  expect(outcomes).toEqual([
    ...Array(3).fill(expect.stringContaining('not allowed inside a transaction')),
    [{ role: 'runledger_app', rows: 0 }],
  ]);
});

it('shares a read among those who ask together, but never one that began before they asked', async () => {
  const answers = await withDatabase(`
    let reads = 0, begun, finish;
    const [hasBegun, mayFinish] = [new Promise((r) => (begun = r)), new Promise((r) => (finish = r))];
    const ask = () => db.sharedRead(tenant, 'key', async () => { const n = ++reads; begun(); await mayFinish; return n; });
    const early = [ask(), ask()];
    await hasBegun;
    const late = [ask(), ask()];
    finish();
    return Promise.all([...early, ...late]);`);
  expect(answers).toEqual([1, 1, 2, 2]);
});

// PostgreSQL has autovacuum for this.
(onPostgres ? it.skip : it)('vacuums the tables that have changed much, and no others', async () => {
  const vacuumed = await withDatabase(`
    await db.inTenant({ tenant }, async (tx) => {
      await tx.query("INSERT INTO platform.streams (tenant, stream) SELECT $1, n FROM generate_series(1, 2000) n", [tenant]);
      await tx.query('SELECT pg_stat_force_next_flush()');
    });
    await db.vacuum();
    return db.inTenant({ tenant }, (tx) => tx.query('SELECT relname FROM pg_stat_user_tables WHERE vacuum_count > 0'));`);
  expect(vacuumed).toEqual([{ relname: 'streams' }]);
});

it('goes on calling a function to which a newer release has added a column', async () => {
  const answers = await withDatabase(`
    const define = (columns) => migrate({
      url, setting: 'TEST', appLogin: login, migrations: MIGRATIONS,
      options: [{ setting: 'TEST', sql: \`DROP FUNCTION IF EXISTS platform.grows;
        CREATE FUNCTION platform.grows(\${columns}) LANGUAGE plpgsql AS 'BEGIN one := 1; END'\` }],
    });
    const login = await db.login();
    await define('OUT one int, OUT two int');
    const before = await db.call('platform.grows');
    await define('OUT one int, OUT two int, OUT three int');
    return [before, await db.call('platform.grows'), await db.call('platform.grows')];`);
  const grown = [{ one: 1, two: null, three: null }];
  expect(answers).toEqual([[{ one: 1, two: null }], grown, grown]);
});
