import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { checkBackupFile, FORMAT, readBatches, readManifest, writeBackupFile, type Batch } from './backup-file.js';

const folder = mkdtempSync(join(tmpdir(), 'rl-backup-'));
const MANIFEST = {
  ...FORMAT,
  takenAt: '2026-01-02T03:04:05.000Z',
  migrations: ['First'],
  keyCheck: null,
  tables: { a: ['text'], b: ['text'] },
  sequences: {},
};
const row = (text: string) => JSON.stringify([text]);
const SMALL = [
  { table: 'a', lines: [row('one'), row('\u2028 🧾')] },
  { table: 'b', lines: [row('two')] },
];

let files = 0;
async function written(batches: Batch[]) {
  const path = join(folder, String(files++));
  await writeBackupFile(
    path,
    MANIFEST,
    (async function* () {
      yield* batches;
    })(),
  );
  return path;
}
async function verdictOn(bytes: Buffer) {
  const path = join(folder, 'judged');
  writeFileSync(path, bytes);
  return readManifest(path)
    .then(() => checkBackupFile(path))
    .then(
      () => 'whole',
      (error) => error.message,
    );
}

let packed: Buffer;
beforeAll(async () => (packed = readFileSync(await written(SMALL))));
afterAll(() => rmSync(folder, { recursive: true }));

it('gives back the rows in batches of bounded size', async () => {
  const lines = Array.from({ length: 9 }, (_, n) => row(`${n}é`.repeat(200_000)));
  const read: Batch[] = [];
  for await (const batch of readBatches(await written([{ table: 'a', lines }, SMALL[1]]))) read.push(batch);
  expect(read.map((batch) => batch.lines.length)).toEqual([2, 2, 2, 2, 1, 1]);
  expect(read.flatMap((batch) => batch.lines).join() === [...lines, row('two')].join()).toBe(true);
});

it('leaves no file when the database fails midway', async () => {
  const before = readdirSync(folder);
  async function* failing() {
    yield SMALL[0];
    throw new Error('Connection lost');
  }
  await expect(writeBackupFile(join(folder, 'failed'), MANIFEST, failing())).rejects.toThrow('Connection lost');
  expect(readdirSync(folder)).toEqual(before);
});

it('refuses a file that is cut off or changed anywhere, even if it was packed again', async () => {
  const text = gunzipSync(packed);
  const changes = fc.oneof(
    fc.nat(packed.length - 1).map((at) => packed.subarray(0, at)),
    fc.nat(text.length - 1).map((at) => gzipSync(text.subarray(0, at))),
    fc.nat(text.length - 1).map((at) => gzipSync(text.map((byte, index) => (index === at ? byte ^ 1 : byte)))),
  );
  expect(await verdictOn(gzipSync(text))).toBe('whole');
  await fc.assert(
    fc.asyncProperty(changes, async (bytes) => void expect(await verdictOn(bytes)).toMatch(/judged is /)),
    { seed: 1, numRuns: 150 },
  );
});

it.each([
  ['it was unpacked', () => gunzipSync(packed), 'still in its gzip'],
  ['it is of pg_dump', () => Buffer.from('PGDMP\x01'), 'is not a whole file of `runledger backup`'],
  ['it is empty', () => gzipSync(''), 'it is empty'],
  ['its first line has no end', () => gzipSync(Buffer.alloc(2 ** 21)), 'a line is longer than'],
  ['it is two files', () => Buffer.concat([packed, packed]), 'something follows its checksum'],
  ['its format is later', () => gzipSync(`${JSON.stringify({ ...FORMAT, version: 2 })}\n`), 'of a later release'],
])('says why when %s', async (_, bytes, cause) => {
  expect(await verdictOn(bytes())).toContain(cause);
});
