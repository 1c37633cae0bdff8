// Runs per second through the HTTP API, on a throwaway PostgreSQL with fsync on. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import { startServing } from '../scripts/processes.js';
import { quantile, withInstallation } from './installation.js';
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

const standIns = await startServing(['bench/stand-ins.js']);
const env = {
  RUNLEDGER_ALLOWED_HOSTS: new URL(standIns.url).host,
  OPENAI_BASE_URL: standIns.url,
  OPENAI_MODEL: 'stand-in',
};
const nodeOptions = options.profile ? ['--cpu-prof', `--cpu-prof-dir=${options.profile}`] : [];
await withInstallation({ env, nodeOptions }, async ({ call, sql }) => {
  console.log(`${concurrency} runs at once`);
  const chosen = workloads(standIns.url).filter(({ code }) => (options.only ?? code) === code);
  console.table(await measure(call, sql, chosen));
});
await standIns.stop();
