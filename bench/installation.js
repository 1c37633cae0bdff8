import { randomBytes } from 'node:crypto';
import { cpus } from 'node:os';
import pg from 'pg';
import { Pool } from 'undici';
import { startPostgres } from '../scripts/postgres.js';
import { startServing } from '../scripts/processes.js';

export const quantile = (values, q) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(q * values.length))];

function clientOf(pool, key) {
  return async (method, path, body) => {
    const response = await pool.request({
      method,
      path,
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify(body),
    });
    const answer = await response.body.json();
    if (response.statusCode !== 200) throw new Error(`${method} ${path}: ${JSON.stringify(answer)}`);
    return answer;
  };
}

/** Lends out one server on a throwaway PostgreSQL: `call` speaks as a new tenant's admin, and `sql` as the superuser. */
export async function withInstallation({ env = {}, nodeOptions = [] }, work) {
  const postgres = await startPostgres();
  let server;
  try {
    const operatorKey = randomBytes(32).toString('hex');
    const keys = { RUNLEDGER_OPERATOR_KEY: operatorKey, RUNLEDGER_SECRET_KEY: randomBytes(32).toString('hex') };
    const settings = { PORT: '0', DATABASE_URL: postgres.url, RUNLEDGER_LOG_LEVEL: 'warn', ...keys, ...env };
    server = await startServing([...nodeOptions, 'bin/runledger.js', 'serve', '--json'], settings);
    const [pool, sql] = [new Pool(server.url), new pg.Pool({ connectionString: postgres.url })];
    const keyOfNew = async (code) =>
      (await clientOf(pool, operatorKey)('POST', '/v1/tenants', { code, name: 'Benchmark' })).adminKey;
    const adminKey = await keyOfNew('bench');
    const { rows } = await sql.query(
      `SELECT current_setting('server_version') AS version, current_setting('fsync') AS fsync`,
    );
    console.log(
      `${cpus().length} × ${cpus()[0].model}; Node ${process.version}; PostgreSQL ${rows[0].version}, fsync ${rows[0].fsync}`,
    );
    const callAs = (key) => clientOf(pool, key);
    const newTenant = async (code) => callAs(await keyOfNew(code));
    await work({ call: callAs(adminKey), callAs, newTenant, sql, server, adminKey, operatorKey }).finally(() =>
      Promise.all([pool.destroy(), sql.end()]),
    );
  } finally {
    await server?.stop();
    postgres.remove();
  }
}
