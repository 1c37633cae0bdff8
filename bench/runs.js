// Runledger through its HTTP API, beside its peers and a floor, on one PostgreSQL. docs/performance.md has the method.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { startServing } from '../scripts/processes.js';
import { quantile, standInSettings, withInstallation } from './installation.js';
import { busyMs, storedBytes, withPeakMemory } from './meters.js';
import { define, load, runOn, workloads } from './workloads.js';

const { values: options } = parseArgs({
  options: {
    concurrency: { type: 'string', default: '64,1' },
    seconds: { type: 'string', default: '4' },
    repeats: { type: 'string', default: '5' },
    only: { type: 'string', default: 'states,http,model' },
    beside: { type: 'string', default: 'dbos,langgraph,floor' },
    pool: { type: 'string', default: '10' },
    on: { type: 'string', default: 'postgres' },
    profile: { type: 'string' },
  },
});
const list = (text) => text.split(',').filter((item) => item && item !== 'none');
const PEERS = ['dbos', 'langgraph'];
const FOLDER = 'bench/contenders';

/** Each has a database of its own in the one PostgreSQL. */
async function startContender(name, { sql, databaseUrl }, target) {
  await sql.query(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
  const url = Object.assign(new URL(databaseUrl), { pathname: name }).href;
  const child = fork(`${FOLDER}/main.js`, [name, url, target, options.pool], { env: {} });
  const exited = once(child, 'exit');
  const answer = () =>
    Promise.race([once(child, 'message'), exited.then(() => Promise.reject(new Error(`${name} has stopped`)))]);
  await answer();
  const own = new pg.Pool({ connectionString: url });
  return {
    name,
    pid: child.pid,
    sql: own,
    load: async ({ code }, shape) => child.send({ code, shape }) && (await answer())[0],
    stop: () => Promise.all([child.kill(), exited, own.end()]),
  };
}

/** With Kafka a turn lasts until the outbox is empty, so that a relay that falls behind shows in the rate. */
async function loadAndRelay({ call, sql }, workload, shape) {
  const began = performance.now();
  const { latencies } = await load(() => runOn(call, workload), workload, shape);
  while (options.on === 'kafka' && (await sql.query('SELECT FROM platform.outbox LIMIT 1')).rowCount) await delay(10);
  return { latencies, rate: latencies.length / ((performance.now() - began) / 1000) };
}

async function turn(contender, workload, shape) {
  const bytes = async () => (contender.sql ? storedBytes(contender.sql) : NaN);
  const [stored, busy] = [await bytes(), busyMs()];
  const result = await withPeakMemory(contender.pid, () => contender.load(workload, shape));
  return { ...result, cpuMs: busyMs() - busy, bytes: (await bytes()) - stored };
}

function summary(turns) {
  const [rates, latencies] = [turns.map(({ rate }) => rate), turns.flatMap((each) => each.latencies)];
  const perRun = (field) => turns.reduce((sum, each) => sum + each[field], 0) / latencies.length;
  const tenths = (value) => Number(value.toFixed(1));
  return {
    'runs/s': tenths(quantile(rates, 0.5)),
    range: `${Math.round(Math.min(...rates))}–${Math.round(Math.max(...rates))}`,
    'p50 ms': tenths(quantile(latencies, 0.5)),
    'p99 ms': tenths(quantile(latencies, 0.99)),
    'CPU ms/run': tenths(perRun('cpuMs')),
    'peak MB': Math.round(Math.max(...turns.map(({ megabytes }) => megabytes))),
    // With Kafka, the outbox swells and shrinks by more than a turn stores.
    ...(options.on === 'postgres' && { 'bytes/run': Math.round(perRun('bytes')) }),
  };
}

async function compare(contenders, workload, concurrency) {
  const shape = { concurrency, seconds: Number(options.seconds) };
  const turns = contenders.map(() => []);
  for (let repeat = 0; repeat < Number(options.repeats); repeat++)
    for (const [index, contender] of contenders.entries()) turns[index].push(await turn(contender, workload, shape));
  const rows = Object.fromEntries(contenders.map(({ name }, index) => [name, summary(turns[index])]));
  console.log(`\n${workload.title}, ${concurrency} at once`);
  console.table(rows);
  const peers = PEERS.flatMap((name) => rows[name] ?? []);
  if (peers.length === 0) return;
  const rate = rows.runledger['runs/s'] / Math.max(...peers.map((peer) => peer['runs/s']));
  const wait = rows.runledger['p50 ms'] / Math.min(...peers.map((peer) => peer['p50 ms']));
  console.log(`Against the better peer: ${rate.toFixed(1)}× the runs a second, ${wait.toFixed(2)}× the p50`);
}

const others = list(options.beside);
if (others.some((name) => PEERS.includes(name)) && !existsSync(`${FOLDER}/node_modules`))
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: FOLDER, stdio: 'inherit' });
if (others.length > 0 && options.on === 'embedded') throw new Error('The others need PostgreSQL: add --beside none');

const standIns = await startServing(['bench/stand-ins.js']);
const chosen = workloads(standIns.url).filter(({ code }) => list(options.only).includes(code));
const nodeOptions = options.profile ? ['--cpu-prof', `--cpu-prof-dir=${options.profile}`] : [];
await withInstallation({ env: standInSettings(standIns), nodeOptions, on: options.on }, async (installation) => {
  const { call, sql, server } = installation;
  for (const workload of chosen) await define(call, workload);
  const ours = (workload, shape) => loadAndRelay(installation, workload, shape);
  const contenders = [{ name: 'runledger', pid: server.child.pid, sql, load: ours }];
  try {
    for (const name of others) contenders.push(await startContender(name, installation, standIns.url));
    for (const workload of chosen) {
      for (const contender of contenders)
        await contender.load(workload, { concurrency: 64, seconds: Number(options.seconds) });
      for (const concurrency of list(options.concurrency)) await compare(contenders, workload, Number(concurrency));
    }
  } finally {
    for (const contender of contenders) await contender.stop?.();
  }
}).finally(() => standIns.stop());
