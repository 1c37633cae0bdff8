// Two API processes and three workers under load and faults, on a real Kafka and PostgreSQL. See docs/cluster.md.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import pg from 'pg';
import { startKafka } from '../../scripts/kafka.js';
import { startPostgres } from '../../scripts/postgres.js';
import { checkEffects, checkProgress, checkRuns, checkTopic, checkWriters } from './checks.js';
import { faultKinds, startMembers, strike } from './faults.js';
import { breakFencing, WITNESS } from './witness.js';
import { agents, startWorld } from './world.js';

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    faults: { type: 'string', default: '100' },
    runs: { type: 'string', default: '2000' },
    'break-fencing': { type: 'boolean' },
  },
});
const RUNS_PER_SECOND = 8;
const MOST_MINUTES = 30;
const SETTLE_SECONDS = 120;

/** Seeded numbers from 0 to 1. */
function randomNumbers(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 10_000 });
  let next = 0;
  return () => numbers[next++ % numbers.length] / 1_000_000;
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));
setTimeout(() => {
  console.error(`Stopped after ${MOST_MINUTES} minutes`);
  process.exit(2);
}, MOST_MINUTES * 60_000);

const logFile = join(mkdtempSync(join(tmpdir(), 'runledger-chaos-')), 'servers.log');
console.log(`Seed ${options.seed}; the servers log to ${logFile}`);
const [kafka, postgres] = [await startKafka(), await startPostgres()];
process.on('exit', postgres.remove);
const pool = new pg.Pool({ connectionString: postgres.url }).on('error', () => undefined);
const sql = async (text) => (await pool.query(text)).rows;
const world = await startWorld(randomNumbers(Number(options.seed) + 1));
const operatorKey = randomBytes(32).toString('hex');
const settings = {
  PORT: '0',
  KAFKA_BROKERS: kafka.brokers,
  RUNLEDGER_OPERATOR_KEY: operatorKey,
  RUNLEDGER_SECRET_KEY: randomBytes(32).toString('hex'),
  RUNLEDGER_PUBLIC_URL: 'https://runledger.example',
  RUNLEDGER_ALLOWED_HOSTS: new URL(world.url).host,
  OPENAI_BASE_URL: world.url,
  OPENAI_MODEL: 'stand-in',
};
const members = await startMembers(settings, postgres.url, openSync(logFile, 'a'));

let key = operatorKey;
let turn = 0;
/** As a careful client would: through any API process that is up, and again until one answers. */
async function call(method, path, body, headers) {
  for (;;) {
    const apis = members.filter((member) => member.role === 'api' && member.process);
    const request = { method, headers: { authorization: `Bearer ${key}`, ...headers }, body: JSON.stringify(body) };
    const answer = await fetch(apis[turn++ % apis.length].process.url + path, request)
      .then(async (response) => ({ status: response.status, body: await response.json() }))
      .catch(() => undefined);
    if (answer && answer.status !== 503) return answer;
    await delay(250);
  }
}

async function untilNone(query) {
  for (let waited = 0; waited < SETTLE_SECONDS && (await sql(query)).length > 0; waited++) await delay(1000);
}

key = (await call('POST', '/v1/tenants', { code: 'chaos', name: 'Chaos' })).body.adminKey;
for (const { code, outputVariable, definition } of agents(world.url)) {
  await call('PUT', `/v1/agents/${code}`, { title: code, inputVariables: ['n'], outputVariable });
  await untilNone('SELECT FROM platform.awaited');
  await call('PUT', `/v1/workflows/${code}`, definition);
  await untilNone('SELECT FROM platform.awaited');
}
await sql(WITNESS);
if (options['break-fencing']) await breakFencing(sql);

const acknowledged = new Map();
const refusals = [];
const faults = [];
let striking = true;
const load = (async () => {
  const starts = [];
  for (let n = 0; striking || n < Number(options.runs); n++) {
    const start = call('POST', '/v1/runs', { agent: 'main', input: { n } }, { 'idempotency-key': `run-${n}` });
    starts.push(
      start.then(({ status, body }) =>
        status === 200 ? acknowledged.set(n, body.id) : refusals.push(`start ${n}: ${body.detail}`),
      ),
    );
    await delay(1000 / RUNS_PER_SECOND);
  }
  await Promise.all(starts);
})();
await strike(
  faultKinds(members, postgres, kafka),
  Number(options.faults),
  randomNumbers(Number(options.seed)),
  (fault) => console.log(`Fault ${faults.push(fault)}: ${fault.name} (${acknowledged.size} runs so far)`),
);
striking = false;
await load;
await untilNone('SELECT FROM execution.runs WHERE ended_at IS NULL UNION ALL SELECT FROM platform.outbox');
await untilNone(
  'SELECT WHERE (SELECT sum(completed + failed) FROM agents.usage) < (SELECT count(*) FROM execution.runs)',
);

console.log('Checking…');
const results = [
  await checkRuns(call, acknowledged, sql),
  await checkEffects(world.calls, sql),
  await checkWriters(sql),
  await checkTopic(kafka.brokers, sql),
  await checkProgress(faults, sql),
];
const byKind = {};
for (const { name } of faults) byKind[name] = (byKind[name] ?? 0) + 1;
const report = Object.assign({ faults: faults.length }, byKind, ...results.map(({ counts }) => counts));
for (const [what, value] of Object.entries(report)) console.log(`${what.padEnd(42)}${value}`);
const found = [refusals, ...results.map(({ violations }) => violations)];
for (const violation of found.flatMap((list) => list.slice(0, 5))) console.log(`VIOLATION ${violation}`);
console.log(`${found.flat().length} violations`);
process.exit(found.flat().length > 0 ? 1 : 0);
