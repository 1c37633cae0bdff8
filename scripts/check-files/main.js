// Compares our verdicts on a folder of Liferay's files with those in its index.tsv.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { printable } from '../../dist/apps/server/src/cli/terminal.js';
import { messageOf, utf8Text } from '../../dist/libs/kernel/src/index.js';
import { compare } from './compare.js';
import { roundTripFault, verdictFor } from './trials.js';

const HEADINGS = {
  agrees: 'agree',
  script: 'script-unsupported',
  differs: 'differ by design',
  disagrees: 'disagree',
};

function readIndex(path) {
  const cell = (text) => text.trim().replace(/^"(.*)"$/s, (_, inner) => inner.replaceAll('""', '"'));
  const [header = [], ...rows] = utf8Text(readFileSync(path), path)
    .split(/\r\n?|\n/)
    .filter((line) => line.trim())
    .map((line) => line.split('\t').map(cell));
  const [file, verdict, message] = ['file', 'verdict', 'message'].map((name) =>
    header.findIndex((title) => title.toLowerCase() === name),
  );
  if (file < 0 || verdict < 0)
    throw new Error(`${path} must begin with a row that names the columns "file" and "verdict", with tabs between`);
  if (rows.length === 0) throw new Error(`${path} lists no file`);
  return rows.map((row) => {
    const said = row[verdict]?.toLowerCase();
    if (said !== 'valid' && said !== 'invalid')
      throw new Error(`The verdict on ${row[file]} must be "valid" or "invalid"`);
    return { file: row[file], valid: said === 'valid', message: row[message] ?? '' };
  });
}

function judge(folder, listed) {
  try {
    const verdict = verdictFor(readFileSync(resolve(folder, listed.file)));
    const result = compare(listed, verdict);
    if (!listed.valid || !verdict.definition || result.outcome === 'disagrees') return result;
    const fault = roundTripFault(verdict);
    return fault ? { outcome: 'disagrees', reasons: [fault] } : { ...result, roundTrip: true };
  } catch (error) {
    return { outcome: 'disagrees', reasons: [messageOf(error)] };
  }
}

function main([given, ...more]) {
  if (!given || more.length > 0) throw new Error('Usage: npm run check:files -- FOLDER');
  // npm runs a script in the project's root, wherever it was called.
  const folder = resolve(process.env.INIT_CWD ?? '', given);
  const results = readIndex(resolve(folder, 'index.tsv')).map((listed) => ({ ...listed, ...judge(folder, listed) }));
  const having = (outcome) => results.filter((result) => result.outcome === outcome);
  for (const [outcome, heading] of Object.entries(HEADINGS)) {
    const explained = having(outcome).filter(({ reasons }) => reasons.length > 0);
    if (explained.length > 0) console.log(`${heading}:`);
    for (const { file, reasons } of explained) console.log(printable([`  ${file}`, ...reasons].join('\n    ')));
  }
  const counts = Object.entries(HEADINGS).map(([outcome, heading]) => `${having(outcome).length} ${heading}`);
  console.log(`\n${results.length} files: ${counts.join(', ')}`);
  console.log(`${results.filter((result) => result.roundTrip).length} round trips gave the same definition`);
  return having('disagrees').length > 0 ? 1 : 0;
}

try {
  process.exitCode = main(process.argv.slice(2));
} catch (error) {
  console.error(printable(messageOf(error)));
  process.exitCode = 2;
}
