import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '#kernel';
import { cleanUpLater } from './support/cleanup.js';
import { runCommand } from './support/command.js';
import { docx, jsonLines, pdf } from './support/files.js';
import { Server, type Admin } from './support/server.js';
import { scratchFolder } from './support/store.js';

let server: Server;
let admin: Admin;
let root: string;
let url: string;
/** The writes of the last command, as a proxy before the server saw them. */
let writes: string[];

function write(files: Record<string, string | Buffer>, folder = root) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

function runledger(...args: string[]) {
  writes = [];
  return runCommand(['ingest', ...args], { RUNLEDGER_URL: url, RUNLEDGER_KEY: admin.key! });
}

async function ingest(path: string, ...options: string[]) {
  const readers = options.includes('--readers') ? [] : ['--readers', 'everyone'];
  const { code, stdout, stderr } = await runledger(path, '--json', ...readers, ...options);
  return { exit: code, stderr, ...JSON.parse(stdout || '{}') };
}

const documents = async (): Promise<any[]> => (await admin.get('/v1/documents?limit=1000')).items;
const codes = async () => (await documents()).map(({ code }) => code);
const line = (_id: string, text = 'Text') => ({ _id, text });

beforeAll(async () => {
  server = await Server.start();
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url: path = '' } = incoming;
    if (method !== 'GET') writes.push(`${method} ${decodeURIComponent(path.split('?')[0]!)}`);
    const onward = request(server.url + path, { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(onward);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  cleanUpLater(() => proxy.close());
});
beforeEach(async () => {
  admin = await server.newTenant();
  root = join(scratchFolder(), 'docs');
});

it("waits for the tenant's request rate, and skips nothing for it", async () => {
  write({ 'a.txt': 'A', 'b.txt': 'B', 'c.txt': 'C', 'd.txt': 'D' });
  admin = await server.newTenant('slow');
  await server.operator.put('/v1/tenants/slow/quotas', { requestsPerMinute: 60 });
  while ((await admin.send('GET', '/v1/quotas')).status !== 429);
  expect(await ingest(root)).toMatchObject({ exit: 0, added: 4, skipped: [] });
});

it('loads every good file of a folder, and says what it skipped and why', async () => {
  write({
    'a broken.pdf': 'Not a PDF',
    'a huge.txt': '',
    'a scan.pdf': pdf([[]]),
    'a wide\x1b.txt': Buffer.from('\ufeffWide', 'utf16le'),
    '.git/config.txt': 'Hidden',
    'logo.png': 'Picture',
    'lines.JSONL.GZ': gzipSync(jsonLines(line('one'), '{', line('one'), { ...line('two'), dataSource: 'none' })),
    'sub/50% & #1?.MD': '# Odd name',
    'sub/cafe\u0301.docx': await docx([['Word']]),
    [`sub/${'x'.repeat(200)}.txt`]: 'Long name',
    'z.pdf': pdf([['Portable'], []]),
  });
  truncateSync(join(root, 'a huge.txt'), LIMITS.fileBytes + 1);
  symlinkSync(root, join(root, 'loop'));

  const { code, stdout, stderr } = await runledger(root, '--readers', 'everyone');
  expect([code, stderr]).toEqual([1, '']);
  expect(stdout.trimEnd().split('\n')).toEqual(
    [
      'Skipped:',
      'a broken.pdf: The file is damaged',
      'a huge.txt: The file is larger than',
      'a scan.pdf: The PDF has no text',
      'a wide\\x1b.txt: The file is UTF-16',
      'lines.JSONL.GZ:2: The line is not valid JSON',
      'lines.JSONL.GZ:3: lines.JSONL.GZ:1 has the code "one" too',
      'lines.JSONL.GZ:4: There is no data source "none"',
      '.git: Hidden',
      'logo.png: Not a type',
      'loop: A symbolic link',
      'Warnings:',
      'z.pdf: No text on 1 of 2 pages',
      'Added 5, changed 0, unchanged 0, skipped 10, removed 0.',
    ].map((part) => expect.stringContaining(part)),
  );
  expect(await codes()).toEqual([
    'docs/sub/50% & #1?.MD',
    'docs/sub/caf\u00e9.docx',
    expect.stringMatching(/^docs\/sub\/x+~[0-9a-f]{16}$/),
    'docs/z.pdf',
    'one',
  ]);
});

it('changes only what changed, and applies new readers without sending a file again', async () => {
  const many = Array.from({ length: 130 }, (_, n) => line(`n${n}`));
  write({ 'a.md': 'First', 'b.txt': 'Second', 'logo.png': '', 'many.jsonl': jsonLines(...many) });
  expect(await ingest(root)).toMatchObject({ exit: 0, added: 132 });
  expect(await ingest(`${root}/.`)).toMatchObject({ exit: 0, added: 0, changed: 0, unchanged: 132 });
  expect(writes).toEqual([]);

  write({ 'b.txt': 'Edited', 'c.txt': 'New', 'many.jsonl': jsonLines(line('n129', 'Edited'), ...many.slice(0, -1)) });
  expect(await ingest(root)).toMatchObject({ added: 1, changed: 2, unchanged: 130 });
  expect((await documents()).filter(({ version }) => version > 1)).toMatchObject([
    { code: 'docs/b.txt' },
    { code: 'n129' },
  ]);
  expect(await ingest(join(root, 'a.md'), '--prune')).toMatchObject({ exit: 0, unchanged: 1, removed: 0 });

  const [ann, bob] = [await admin.newUser('ann'), await admin.newUser('bob')];
  await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
  write({ 'c.txt': Buffer.from([0xe9, 0x20]) });
  const options = [
    '--readers',
    'role:hr',
    '--readers',
    'user:ann',
    '--data-source',
    'wiki',
    '--type',
    'note',
    '--tag',
    'x',
  ];
  expect(await ingest(root, ...options)).toMatchObject({ exit: 1, changed: 132, unchanged: 0 });
  expect(writes.filter((sent) => sent.endsWith('/file'))).toEqual(['PUT /v1/documents/docs/c.txt/file']);
  expect((await bob.get('/v1/documents')).items).toEqual([]);
  expect(await ann.get('/v1/documents/docs%2Fa.md')).toMatchObject({
    text: 'First',
    dataSource: 'wiki',
    type: 'note',
    tags: ['x'],
  });
  expect(await ingest(root, ...options)).toMatchObject({ changed: 0, unchanged: 132 });
});

it("prunes this collection's documents whose files or lines are gone, and no others", async () => {
  await admin.put('/v1/documents/docs%2Fby-hand.md', { title: 'Put', text: 'Text', readers: 'everyone' });
  await ingest(write({ 'other.md': 'Text' }, join(scratchFolder(), 'docs')));
  write({
    'gone.md': 'Text',
    'breaks.md': 'Text',
    'linked/in.md': 'Text',
    'a.jsonl': jsonLines(line('stays'), line('dropped'), line('invalid'), line('moves')),
    'b.jsonl': jsonLines(line('garbled')),
    'c.jsonl.gz': gzipSync(jsonLines(line('cut'))),
    'd.jsonl': jsonLines(line('file-gone')),
  });
  await ingest(root);

  for (const path of ['gone.md', 'd.jsonl']) rmSync(join(root, path));
  renameSync(join(root, 'linked'), `${root}-moved`);
  symlinkSync(`${root}-moved`, join(root, 'linked'));
  write({
    'breaks.md': '',
    'a.jsonl': jsonLines(line('stays'), { _id: 'invalid', text: 1 }),
    'b.jsonl': jsonLines('{"_id": "garb', line('moves')),
    'c.jsonl.gz': gzipSync(jsonLines(line('cut'))).subarray(0, 15),
  });
  expect(await ingest(root)).toMatchObject({ removed: 0, gone: 3 });
  expect(await ingest(root, '--prune')).toMatchObject({
    exit: 1,
    removed: 3,
    gone: 0,
    warnings: ['a.jsonl', 'b.jsonl', 'c.jsonl.gz', 'linked/in.md'].map((path) => ({ path, code: 'documents-kept' })),
  });
  const files = ['docs/breaks.md', 'docs/by-hand.md', 'docs/linked/in.md', 'docs/other.md'];
  expect(await codes()).toEqual(['cut', ...files, 'garbled', 'invalid', 'moves', 'stays']);
});

it('prunes nothing for a wrong path or an emptied file, unless told to remove all', async () => {
  const options = ['--collection', 'handbook', '--prune'];
  await ingest(write({ 'a.jsonl': jsonLines(line('a')) }), ...options);
  const refusal = { exit: 2, stderr: expect.stringContaining('--prune-all') };
  expect(await ingest(`${root}s`, ...options)).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('Cannot read'),
  });
  expect(await ingest(write({ 'b.md': 'Text' }, scratchFolder()), ...options)).toMatchObject(refusal);
  expect(await ingest(write({ 'a.jsonl': '' }), ...options)).toMatchObject(refusal);
  expect(await codes()).toEqual(['a']);
  expect(await ingest(root, ...options, '--prune-all')).toMatchObject({ exit: 0, removed: 1 });
});

it("leaves another collection's document alone, unless told to take it over", async () => {
  await ingest(write({ 'a.md': 'Ours' }));
  const other = write({ 'a.md': 'Theirs' }, join(scratchFolder(), 'docs'));
  expect(await ingest(other)).toMatchObject({ exit: 1, skipped: [{ path: 'a.md', code: 'other-collection' }] });
  expect((await admin.get('/v1/documents/docs%2Fa.md')).text).toBe('Ours');
  expect(await ingest(other, '--take-over')).toMatchObject({ exit: 0, changed: 1 });
});

// Other systems do not let such a file be made.
(process.platform === 'linux' ? it : it.skip)('says so when a name is in an older encoding', async () => {
  writeFileSync(Buffer.concat([Buffer.from(write({ 'a.md': 'Text' })), Buffer.from('/café.md', 'latin1')]), 'Text');
  expect(await ingest(root)).toMatchObject({
    exit: 1,
    added: 1,
    skipped: [{ message: 'Its name is not UTF-8; rename it' }],
  });
});

it('stops with 2 and the cause when no file could be loaded so', async () => {
  write({ 'a.md': 'Text', 'b.jsonl': jsonLines(line('b')) });
  const { key } = await admin.newUser('ann');
  const cases: [string[], string][] = [
    [[], '--readers'],
    [['--readers', 'hr'], 'role:hr'],
    [['--readers', 'user:zed'], 'no user "zed"'],
    [['--readers', 'everyone', '--data-source', 'none'], 'no data source "none"'],
    [['--readers', 'everyone', '--key', key!], 'role builder'],
  ];
  for (const [options, cause] of cases)
    expect(await runledger(root, ...options)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(await codes()).toEqual([]);
});
