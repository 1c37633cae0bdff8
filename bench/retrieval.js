// Ranking, the cut-off, speed and ingestion on a collection in BEIR's layout. docs/retrieval.md has the method.
import { execFile } from 'node:child_process';
import { createWriteStream, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { readCollection } from './beir.js';
import { quantile, withInstallation } from './installation.js';

const USAGE = 'Usage: npm run bench:retrieval -- FOLDER [--split test] [--copies 1]';
const TELL_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

async function readArguments() {
  const options = { split: { type: 'string', default: 'test' }, copies: { type: 'string', default: '1' } };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (positionals.length !== 1 || !/^[1-9]\d*$/.test(values.copies))
    throw new Error('Give a folder, and a whole number of copies');
  return { ...values, copies: Number(values.copies), collection: await readCollection(positionals[0], values.split) };
}
const { split, copies, collection } = await readArguments().catch(({ message }) => {
  console.error(`${message}\n${USAGE}`);
  process.exit(2);
});
const { queries, offTopic } = collection;

/** A document's code is its place here, since an id may be anything. */
const ids = [];

/** The role `few` reads one document in a hundred. */
async function* lines() {
  for (let copy = 0; copy < copies; copy++) {
    for await (const { id, title, text } of collection.documents()) {
      const readers = { roles: ids.length % 100 === 0 ? ['all', 'few'] : ['all'] };
      yield `${JSON.stringify({ code: String(ids.push(id) - 1), title: title?.trim().slice(0, 1000) || '-', text, readers })}\n`;
    }
  }
}

const megabytes = (kilobytes) => `${(kilobytes / 1024).toFixed(0)} MB`;
const secondsSince = (began) => `${((performance.now() - began) / 1000).toFixed(0)} s`;

function peakOf(pid) {
  const file = `/proc/${pid}/status`;
  return existsSync(file) ? megabytes(/VmHWM:\s*(\d+)/.exec(readFileSync(file, 'utf8'))[1]) : 'not known here';
}

async function ingest({ server, adminKey, call }) {
  const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
  try {
    await pipeline(lines, createWriteStream(join(folder, 'corpus.jsonl')));
    const began = performance.now();
    const command = ['--import', TELL_PEAK, 'bin/runledger.js', 'ingest', folder, '--readers', 'nobody'];
    const { stderr } = await promisify(execFile)(process.execPath, command, {
      env: { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: adminKey },
    });
    const own = megabytes(stderr.trim().split('\n').at(-1));
    console.log(
      `${ids.length} documents ingested in ${secondsSince(began)}; peak memory: server ${peakOf(server.child.pid)}, command ${own}`,
    );
    for (;;) {
      const { mode, awaitingEmbedding, error } = await call('GET', '/v1/search/status');
      if (error) throw new Error(error);
      if (mode === 'lexical') return ['lexical'];
      if (awaitingEmbedding === 0) break;
      await delay(1000);
    }
    console.log(`All embedded after ${secondsSince(began)}`);
    return ['lexical', 'hybrid'];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const gain = (grades) => grades.slice(0, 10).reduce((sum, grade, rank) => sum + grade / Math.log2(rank + 2), 0);

async function quality(search) {
  let [ndcg, relevant, kept, silent] = [0, 0, 0, 0];
  for (const { id, text: query, grades } of queries) {
    // As in BEIR, a query that is also a document does not count as its own result.
    const ranked = (await search({ query, limit: 11, minScore: 0 })).filter((document) => document !== id);
    ndcg +=
      gain(ranked.map((document) => grades.get(document) ?? 0)) / gain([...grades.values()].sort((a, b) => b - a));
    const shown = await search({ query, limit: 6 });
    const hits = ranked.slice(0, 5).filter((document) => grades.has(document));
    relevant += hits.length;
    kept += hits.filter((document) => shown.includes(document)).length;
  }
  for (const query of offTopic) silent += Number((await search({ query })).length === 0);
  console.log(`  nDCG@10 on ${queries.length} ${split} queries: ${(ndcg / queries.length).toFixed(3)}`);
  console.log(`  Relevant top-five hits that the cut-off keeps: ${kept} of ${relevant}`);
  if (offTopic.length > 0) console.log(`  Off-topic questions with no result: ${silent} of ${offTopic.length}`);
}

async function p95(search) {
  const latencies = [];
  for (const { text: query } of queries) {
    const sent = performance.now();
    await search({ query });
    latencies.push(performance.now() - sent);
  }
  return `${quantile(latencies, 0.95).toFixed(0)} ms`;
}

const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('OPENAI_')));
await withInstallation({ env }, async (installation) => {
  const { call, callAs, sql } = installation;
  const users = {};
  for (const role of ['all', 'few']) {
    await call('PUT', `/v1/users/${role}`, { name: role, roles: [role] });
    users[role] = callAs((await call('POST', `/v1/users/${role}/keys`, {})).key);
  }
  const searchAs = (role, mode) => async (request) =>
    (await users[role]('POST', '/v1/search', { ...request, mode })).items.map(({ document }) => ids[document]);

  const modes = await ingest(installation);
  console.log(`p95 of a lexical search straight after the load: ${await p95(searchAs('all', 'lexical'))}`);
  await sql.query('VACUUM ANALYZE');
  for (const mode of modes) {
    console.log(`${mode}:`);
    // Copies would fill each other's ranks.
    if (copies === 1) await quality(searchAs('all', mode));
    console.log(
      `  p95: ${await p95(searchAs('all', mode))}; for a user who may read 1%: ${await p95(searchAs('few', mode))}`,
    );
  }
});
