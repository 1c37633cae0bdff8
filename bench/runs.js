// Runs per second through the HTTP API, on a throwaway PostgreSQL with fsync on. docs/performance.md has the method.
import { randomBytes } from 'node:crypto';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { Pool } from 'undici';
import { startPostgres } from '../scripts/postgres.js';
import { startServing } from '../scripts/processes.js';
import { workloads } from './workloads.js';

const { values: options } = parseArgs({
  options: {
    concurrency: { type: 'string', default: '64' },
    seconds: { type: 'string', default: '8' },
    repeats: { type: 'string', default: '3' },
    only: { type: 'string' },
    profile: { type: 'string' },
  },
});
const concurrency = Number(options.concurrency);
const WARM_UP_SECONDS = 4;

const quantile = (values, q) =>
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

/** Keeps `concurrency` runs going for a time, and checks each result. */
async function load(call, { code, input, output }, seconds) {
  const latencies = [];
  const began = performance.now();
  const lane = async () => {
    while (performance.now() - began < seconds * 1000) {
      const sent = performance.now();
      const run = await call('POST', '/v1/runs', { agent: code, input: { text: input }, wait: 60 });
      if (run.status !== 'completed' || run.output !== output) throw new Error(`Wrong result: ${JSON.stringify(run)}`);
      latencies.push(performance.now() - sent);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, lane));
  return { latencies, rate: latencies.length / ((performance.now() - began) / 1000) };
}

/** All tables and indexes, with no vacuum beyond the automatic one. */
async function storedBytes(sql) {
  const { rows } = await sql.query(
    `SELECT sum(pg_total_relation_size(relid))::float8 AS bytes FROM pg_stat_user_tables`,
  );
  return rows[0].bytes;
}

async function measure(call, sql, chosen) {
  const results = chosen.map(() => ({ rates: [], latencies: [], bytes: 0 }));
  for (const workload of chosen) {
    await call('PUT', `/v1/agents/${workload.code}`, {
      title: workload.title,
      inputVariables: ['text'],
      outputVariable: 'text',
    });
    await call('PUT', `/v1/workflows/${workload.code}`, workload.definition);
    await load(call, workload, WARM_UP_SECONDS);
  }
  for (let repeat = 0; repeat < Number(options.repeats); repeat++) {
    for (const [index, workload] of chosen.entries()) {
      const before = await storedBytes(sql);
      const { rate, latencies } = await load(call, workload, Number(options.seconds));
      const result = results[index];
      result.rates.push(rate);
      result.latencies = result.latencies.concat(latencies);
      result.bytes += (await storedBytes(sql)) - before;
    }
  }
  return results.map(({ rates, latencies, bytes }, index) => ({
    workload: chosen[index].title,
    'runs/s': Math.round(quantile(rates, 0.5)),
    range: `${Math.round(Math.min(...rates))}–${Math.round(Math.max(...rates))}`,
    'p50 ms': Number(quantile(latencies, 0.5).toFixed(1)),
    'p99 ms': Number(quantile(latencies, 0.99).toFixed(1)),
    'bytes/run': Math.round(bytes / latencies.length),
  }));
}

const postgres = await startPostgres();
const started = [];
try {
  const standIns = await startServing(['bench/stand-ins.js']);
  started.push(standIns);
  const operatorKey = randomBytes(32).toString('hex');
  const profiling = options.profile ? ['--cpu-prof', `--cpu-prof-dir=${options.profile}`] : [];
  const server = await startServing([...profiling, 'bin/runledger.js', 'serve', '--json'], {
    PORT: '0',
    DATABASE_URL: postgres.url,
    RUNLEDGER_OPERATOR_KEY: operatorKey,
    RUNLEDGER_SECRET_KEY: randomBytes(32).toString('hex'),
    RUNLEDGER_ALLOWED_HOSTS: new URL(standIns.url).host,
    OPENAI_BASE_URL: standIns.url,
    OPENAI_MODEL: 'stand-in',
  });
  started.push(server);
  const pool = new Pool(server.url, { connections: concurrency });
  const sql = new pg.Pool({ connectionString: postgres.url, allowExitOnIdle: true });
  const { adminKey } = await clientOf(pool, operatorKey)('POST', '/v1/tenants', { code: 'bench', name: 'Benchmark' });
  const { rows } = await sql.query(
    `SELECT current_setting('server_version') AS version, current_setting('fsync') AS fsync`,
  );
  console.log(`${concurrency} runs at once; ${cpus().length} × ${cpus()[0].model}; Node ${process.version}`);
  console.log(`PostgreSQL ${rows[0].version}, fsync ${rows[0].fsync}`);
  const chosen = workloads(standIns.url).filter(({ code }) => (options.only ?? code) === code);
  console.table(await measure(clientOf(pool, adminKey), sql, chosen));
  await Promise.all([pool.close(), sql.end()]);
} finally {
  for (const { stop } of started.reverse()) await stop();
  postgres.remove();
}
