// Many runs at once, many events stored, and a long time under load. docs/performance.md has the method.
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { startServing } from '../scripts/processes.js';
import { quantile, standInSettings, withInstallation } from './installation.js';
import { timed, withPeakMemory } from './meters.js';
import { define, load, runOn, workloads } from './workloads.js';

/** Lends out an installation that has the three workloads, by their codes. */
async function withWorkloads(modelMs, work) {
  const standIns = await startServing(['bench/stand-ins.js', String(modelMs)]);
  const all = workloads(standIns.url);
  await withInstallation({ env: standInSettings(standIns) }, async (installation) => {
    for (const workload of all) await define(installation.call, workload);
    await work(installation, Object.fromEntries(all.map((workload) => [workload.code, workload])));
  }).finally(standIns.stop);
}

const crowd = () =>
  withWorkloads(1000, async ({ call, server, sql }, { model }) => {
    const shape = { concurrency: 2000, seconds: 30 };
    // Node accepts one connection in each turn of its event loop, which takes long once the load is on.
    await Promise.all(Array.from({ length: shape.concurrency }, () => call('GET', '/healthz')));
    const counts = [];
    const counting = setInterval(
      () => counts.push(sql.query('SELECT count(*)::int AS runs FROM execution.runs WHERE owner IS NOT NULL')),
      1000,
    );
    const { latencies, rate, megabytes } = await withPeakMemory(server.child.pid, () =>
      load(() => runOn(call, model), model, shape),
    ).finally(() => clearInterval(counting));
    const driven = Math.max(...(await Promise.all(counts)).map(({ rows }) => rows[0].runs));
    const [p50, p99] = [0.5, 0.99].map((q) => quantile(latencies, q).toFixed(0));
    console.log(
      `${driven} runs driven at once, each three calls of a second: ${rate.toFixed(0)} runs/s, ` +
        `p50 ${p50} ms, p99 ${p99} ms, peak ${megabytes.toFixed(0)} MB`,
    );
  });

async function fill({ call, sql }, workload, events) {
  const stored = async () => (await sql.query('SELECT count(*)::int AS events FROM execution.events')).rows[0].events;
  await runOn(call, workload);
  const runs = Math.ceil(events / (await stored()));
  await pLimit(64).map(Array(runs - 1).keys(), () => runOn(call, workload));
  return stored();
}

/** Two installations take turns, so that the machine's moods fall on both alike. */
const growth = () =>
  withWorkloads(0, (small, { states }) =>
    withWorkloads(0, async (large) => {
      const sizes = [await fill(small, states, 100_000), await fill(large, states, 1_000_000)];
      const listing = (query) => (call) => call('GET', `/v1/runs?limit=50${query}`);
      const requests = {
        'Start a run, to its end': (call) => runOn(call, states),
        'List 50 runs': listing(''),
        "List an agent's": listing('&agent=states'),
        "List a user's": listing('&user=admin'),
        'List the failed (none)': listing('&status=failed'),
      };
      const rows = {};
      for (const [name, request] of Object.entries(requests)) {
        const times = [[], []];
        for (let turn = 0; turn < 500; turn++)
          for (const [index, { call }] of [small, large].entries()) times[index].push(await timed(() => request(call)));
        const [before, after] = times.map((each) => quantile(each, 0.5));
        rows[name] = {
          [sizes[0]]: before.toFixed(2),
          [sizes[1]]: after.toFixed(2),
          ratio: (after / before).toFixed(2),
        };
      }
      console.log('Median milliseconds, by the events stored');
      console.table(rows);
    }),
  );

const soak = () =>
  withWorkloads(0, async ({ call, server }, all) => {
    const mixed = () =>
      Promise.all(
        Object.values(all).map((workload) =>
          load(() => runOn(call, workload), workload, { concurrency: 21, seconds: 60 }),
        ),
      ).then((results) => ({ runs: results.reduce((sum, { latencies }) => sum + latencies.length, 0) }));
    for (let minute = 1; minute <= 10; minute++) {
      const { runs, megabytes } = await withPeakMemory(server.child.pid, mixed);
      console.log(`Minute ${minute}: ${runs} runs, peak ${megabytes.toFixed(0)} MB`);
    }
  });

const parts = { crowd, growth, soak };
const { positionals } = parseArgs({ allowPositionals: true });
for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
  if (!Object.hasOwn(parts, name)) throw new Error(`The parts are ${Object.keys(parts).join(', ')}`);
  await parts[name]();
}
