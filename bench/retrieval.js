// Ranking and the cut-off on a collection in BEIR's layout, through the public API. docs/retrieval.md has the method.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { quantile, withInstallation } from './installation.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { split: { type: 'string', default: 'test' } },
});
const [folder] = positionals;

/** The lines of the first of these files that the folder has, packed or not. */
function linesOf(names, required = true) {
  const file = names.flatMap((name) => [name, `${name}.gz`].map((each) => join(folder ?? '', each))).find(existsSync);
  if (!file && required) {
    console.error(`Usage: npm run bench:retrieval -- FOLDER [--split test]\nThe folder has no ${names.join(' or ')}`);
    process.exit(2);
  }
  const bytes = file && (file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file));
  return new TextDecoder()
    .decode(bytes)
    .split(/\r?\n/)
    .filter((line) => line.trim());
}

const corpus = linesOf(['corpus.jsonl']).map((line) => JSON.parse(line));
const queries = new Map(
  linesOf(['queries.jsonl'])
    .map((line) => JSON.parse(line))
    .map(({ _id, text }) => [String(_id), text]),
);
const judgments = new Map();
for (const line of linesOf([`qrels/${values.split}.tsv`, `qrels-${values.split}.tsv`])) {
  const [query, document, grade] = line.split('\t');
  // The header, and documents judged not relevant, add nothing.
  if (Number(grade) > 0) judgments.set(query, (judgments.get(query) ?? new Map()).set(document, Number(grade)));
}
const offTopic = linesOf(['off-topic.txt'], false);

const gain = (grades) => grades.slice(0, 10).reduce((sum, grade, rank) => sum + grade / Math.log2(rank + 2), 0);

await withInstallation({}, async ({ call, sql }) => {
  const began = performance.now();
  for (const { _id, title, text } of corpus) {
    await call('PUT', `/v1/documents/${encodeURIComponent(_id)}`, {
      title: title?.slice(0, 1000) || '-',
      text,
      readers: 'everyone',
    });
  }
  const loadSeconds = (performance.now() - began) / 1000;
  await sql.query('VACUUM ANALYZE');

  const search = async (request) => (await call('POST', '/v1/search', request)).items.map(({ document }) => document);
  const latencies = [];
  let [ndcg, relevant, kept, silent] = [0, 0, 0, 0];
  for (const [id, grades] of judgments) {
    const query = queries.get(id);
    const ranked = await search({ query, limit: 10, minScore: 0 });
    ndcg +=
      gain(ranked.map((document) => grades.get(document) ?? 0)) / gain([...grades.values()].sort((a, b) => b - a));
    const sent = performance.now();
    const shown = await search({ query });
    latencies.push(performance.now() - sent);
    relevant += ranked.slice(0, 5).filter((document) => grades.has(document)).length;
    kept += shown.filter((document) => grades.has(document)).length;
  }
  for (const query of offTopic) silent += Number((await search({ query })).length === 0);

  console.log(
    `${corpus.length} documents stored in ${loadSeconds.toFixed(0)} s; ${judgments.size} ${values.split} queries`,
  );
  console.log(`nDCG@10: ${(ndcg / judgments.size).toFixed(3)}`);
  console.log(`Relevant top-five hits that the cut-off keeps: ${kept} of ${relevant}`);
  if (offTopic.length > 0) console.log(`Off-topic questions with no result: ${silent} of ${offTopic.length}`);
  console.log(`p95 of a search with the defaults: ${quantile(latencies, 0.95).toFixed(1)} ms`);
});
