// A collection in BEIR's layout.
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGunzip } from 'node:zlib';

async function* linesOf(file) {
  const bytes = createReadStream(file);
  const input = file.endsWith('.gz') ? bytes.pipe(createGunzip()) : bytes;
  // `trim` also takes a BOM.
  for await (const line of createInterface({ input, crlfDelay: Infinity })) if (line.trim()) yield line.trim();
}

/** Throws if a file is missing. The corpus is read as a stream, each time that it is asked for. */
export async function readCollection(folder, split) {
  const find = (...names) =>
    names.flatMap((name) => [name, `${name}.gz`].map((each) => join(folder, each))).find(existsSync);
  const need = (...names) => {
    const file = find(...names);
    if (!file) throw new Error(`${folder} has no ${names.join(' or ')}`);
    return file;
  };
  const corpus = need('corpus.jsonl');

  const texts = new Map();
  for await (const line of linesOf(need('queries.jsonl'))) {
    const { _id, text } = JSON.parse(line);
    texts.set(String(_id), text);
  }
  const queries = new Map();
  for await (const line of linesOf(need(`qrels/${split}.tsv`, `qrels-${split}.tsv`))) {
    const [id, document, grade] = line.split('\t');
    // The header, and documents judged not relevant, add nothing.
    if (!(Number(grade) > 0)) continue;
    if (!texts.has(id)) throw new Error(`The query ${id} is judged, but is not in queries.jsonl`);
    if (!queries.has(id)) queries.set(id, { id, text: texts.get(id), grades: new Map() });
    queries.get(id).grades.set(document, Number(grade));
  }
  if (queries.size === 0) throw new Error(`${folder} judges no document relevant in the split "${split}"`);

  const offTopic = [];
  if (find('off-topic.txt')) for await (const line of linesOf(find('off-topic.txt'))) offTopic.push(line);

  async function* documents() {
    for await (const line of linesOf(corpus)) {
      const { _id, title, text } = JSON.parse(line);
      yield { id: String(_id), title, text };
    }
  }
  return { documents, queries: [...queries.values()], offTopic };
}
