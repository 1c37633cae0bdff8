// Makes test/releases/VERSION: the snapshots, a database and its exports. See docs/releasing.md.
import { execFile } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { startServing } from '../processes.js';
import { clientOf } from './client.js';
import { furnish } from './furnish.js';
import { startOutside } from './outside.js';
import { WORKFLOWS } from './workflows.js';

const KEYS = {
  RUNLEDGER_OPERATOR_KEY: 'operator-key-of-a-recorded-release-0123',
  RUNLEDGER_SECRET_KEY: 'secret-key-of-a-recorded-release-012345',
};
const RUNLEDGER = resolve('bin/runledger.js');
const node = (args, options) => promisify(execFile)(process.execPath, args, options);

/** Usage is added up a moment after a run ends, and a backup must not catch that halfway. */
async function untilCounted(admin, runs) {
  for (const agent of Object.keys(WORKFLOWS)) {
    const ended = runs.filter((run) => run.agent === agent && run.endedAt).length;
    for (let tries = 0; ; tries++) {
      const { completed, failed, cancelled } = (await admin.get(`/v1/agents/${agent}/usage`)).runs;
      if (completed + failed + cancelled === ended) break;
      if (tries === 300) throw new Error(`The usage of ${agent} never came to its ${ended} runs`);
      await delay(100);
    }
  }
}

/** What the API says now, and must go on saying. Left out is whatever depends on the day, or is built in. */
async function readAll(url, { keys, definitions, chat }, runs) {
  const ofAgent = (code) => [
    ...['', '/usage'].map((part) => `agents/${code}${part}`),
    ...['', '/versions', '?version=2'].map((part) => `workflows/${code}${part}`),
  ];
  const ofRun = ({ id }) => ['', '/events?limit=1000', '/steps'].map((part) => `runs/${id}${part}`);
  const paths = {
    ann: [`chats/${chat}`, `chats/${chat}/messages`],
    hr: ['tasks', 'notifications'],
    admin: [
      ...definitions,
      ...Object.keys(WORKFLOWS).flatMap(ofAgent),
      ...runs.flatMap(ofRun),
      ...['workflows/echo?version=draft', 'users', 'users/robot/keys', 'signing-keys', 'holds', 'erasures'],
      ...['runs?limit=1000', 'runs?label=claim:C-1', 'runs?document=leave'],
      ...['ann', 'hr', 'admin'].map((actor) => `audit-log?actor=${actor}&limit=1000`),
    ],
  };
  const reads = [];
  for (const [user, list] of Object.entries(paths))
    for (const path of list) reads.push({ user, path, reply: await clientOf(url, keys[user]).get(`/v1/${path}`) });
  // Reading adds to the audit log. So that is read last here, and first by the test.
  return reads.reverse();
}

async function record(folder, scratch) {
  const outside = await startOutside();
  const env = { ...KEYS, ...outside.settings, PORT: '0', RUNLEDGER_LOG_LEVEL: 'warn' };
  // The commands read the .env of their folder, which must not be a developer's.
  const root = process.cwd();
  process.chdir(scratch);
  const server = await startServing([RUNLEDGER, 'serve', '--json'], env).finally(() => process.chdir(root));
  const runledger = (...args) => node([RUNLEDGER, ...args], { cwd: scratch, env });
  try {
    const made = await furnish(server.url, KEYS.RUNLEDGER_OPERATOR_KEY);
    const admin = clientOf(server.url, made.keys.admin);
    const runs = (await admin.get('/v1/runs?limit=1000')).items;
    await untilCounted(admin, runs);
    const connection = ['--url', server.url, '--key', admin.key];
    await runledger('export', '--all', '--out', join(folder, 'exports'), ...connection);
    await runledger('checkpoint', join(folder, 'checkpoint.json'), ...connection);
    await node(['scripts/release/snapshot.js', folder, server.url, admin.key]);

    const outcomes = Object.fromEntries(runs.map(({ id, erased }) => [id, erased ? 'erased' : 'verified']));
    const recorded = { ...made, secretKey: KEYS.RUNLEDGER_SECRET_KEY, outcomes };
    const reads = await readAll(server.url, made, runs);
    writeFileSync(join(folder, 'recorded.json'), `${JSON.stringify(recorded, null, 1)}\n`);
    writeFileSync(join(folder, 'reads.jsonl'), reads.map((read) => `${JSON.stringify(read)}\n`).join(''));
  } finally {
    await server.stop();
    outside.close();
  }
  await runledger('backup', join(folder, 'database.backup'));
  chmodSync(join(folder, 'database.backup'), 0o644);
}

const { replace } = parseArgs({ options: { replace: { type: 'boolean' } } }).values;
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const target = join('test/releases', version);
if (existsSync(target) && !replace) {
  console.error(`${target} exists. Raise the version, or if ${version} is not released yet, add: -- --replace`);
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), 'runledger-record-'));
try {
  const folder = join(scratch, 'release');
  mkdirSync(folder);
  await record(folder, scratch);
  rmSync(target, { recursive: true, force: true });
  cpSync(folder, target, { recursive: true });
  console.log(`Recorded ${target}`);
} finally {
  rmSync(scratch, { recursive: true });
}
