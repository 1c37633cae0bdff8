import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Pool } from 'undici';
import { startKafka } from '../scripts/kafka.js';
import { startPostgres } from '../scripts/postgres.js';
import { startServing } from '../scripts/processes.js';

export const quantile = (values, q) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(q * values.length))];

export const standInSettings = ({ url }) => ({
  RUNLEDGER_ALLOWED_HOSTS: new URL(url).host,
  OPENAI_BASE_URL: url,
  OPENAI_MODEL: 'stand-in',
});

/** With no stream for the body: the load shares its cores with what it measures. */
function clientOf(pool, key) {
  const headers = { authorization: `Bearer ${key}` };
  return (method, path, body) =>
    new Promise((resolve, reject) => {
      const [chunks, head] = [[], {}];
      pool.dispatch(
        { method, path, headers, body: JSON.stringify(body) },
        {
          onRequestStart() {},
          onResponseStart: (_call, status) => (head.status = status),
          onResponseData: (_call, chunk) => chunks.push(chunk),
          onResponseError: (_call, error) => reject(error),
          onResponseEnd() {
            const text = Buffer.concat(chunks).toString();
            if (head.status === 200) resolve(JSON.parse(text));
            else reject(new Error(`${method} ${path}: ${head.status} ${text}`));
          },
        },
      );
    });
}

/** Gives the server's settings for it, and its description. */
async function startStorage(on, closers) {
  if (on === 'embedded') {
    const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
    closers.push(() => rmSync(folder, { recursive: true }));
    return { settings: { RUNLEDGER_DATA_DIR: folder }, name: 'the embedded database' };
  }
  if (on !== 'postgres' && on !== 'kafka') throw new Error('--on takes postgres, kafka or embedded');
  const postgres = await startPostgres();
  const sql = new pg.Pool({ connectionString: postgres.url });
  closers.push(postgres.remove, () => sql.end());
  const kafka = on === 'kafka' ? await startKafka() : undefined;
  if (kafka) closers.push(kafka.remove);
  const { rows } = await sql.query(
    `SELECT current_setting('server_version') AS version, current_setting('fsync') AS fsync`,
  );
  return {
    settings: { DATABASE_URL: postgres.url, KAFKA_BROKERS: kafka?.brokers },
    sql,
    name: `PostgreSQL ${rows[0].version}, fsync ${rows[0].fsync}${kafka ? '; Kafka' : ''}`,
  };
}

/** Lends out one server on throwaway storage: `call` speaks as a new tenant's admin, and `sql` as PostgreSQL's superuser. */
export async function withInstallation({ env = {}, nodeOptions = [], on = 'postgres' }, work) {
  const closers = [];
  try {
    const { settings, sql, name } = await startStorage(on, closers);
    const operatorKey = randomBytes(32).toString('hex');
    const keys = { RUNLEDGER_OPERATOR_KEY: operatorKey, RUNLEDGER_SECRET_KEY: randomBytes(32).toString('hex') };
    const server = await startServing([...nodeOptions, 'bin/runledger.js', 'serve', '--json'], {
      PORT: '0',
      RUNLEDGER_LOG_LEVEL: 'warn',
      ...settings,
      ...keys,
      ...env,
    });
    const pool = new Pool(server.url);
    closers.push(server.stop, () => pool.destroy());
    const callAs = (key) => clientOf(pool, key);
    const keyOfNew = async (code) =>
      (await callAs(operatorKey)('POST', '/v1/tenants', { code, name: 'Benchmark' })).adminKey;
    const newTenant = async (code) => callAs(await keyOfNew(code));
    const adminKey = await keyOfNew('bench');
    console.log(`${cpus().length} × ${cpus()[0].model}; Node ${process.version}; ${name}`);
    const databaseUrl = settings.DATABASE_URL;
    await work({ call: callAs(adminKey), callAs, newTenant, sql, databaseUrl, server, adminKey, operatorKey });
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
