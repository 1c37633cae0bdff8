import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '#kernel';
import type { Client } from './support/client.js';
import { docx, endlessPdf, jsonLines, pdf } from './support/files.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

const upload = (name: string, body: string | Buffer, query = 'readers=everyone', client: Client = admin) =>
  client.send('PUT', `/v1/documents/${name}/file?${query}`, body);
const load = (body: string | Buffer, query = 'readers=everyone') => admin.send('POST', `/v1/documents?${query}`, body);
const codes = async (client: Client = admin) => (await client.get('/v1/documents')).items.map(({ code }: any) => code);
const search = async (query: string) => (await admin.post('/v1/search', { query, minScore: 0, limit: 20 })).items;

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

describe('a file', () => {
  it.each([
    ['leave.txt', 'Café staff get\n25 days.\n\nAsk first.\n', 'leave', 'Café staff get\n25 days.\n\nAsk first.\n'],
    [
      'leave.md',
      '---\ntitle: Time off\n---\nLeave\n=====\n\nCafé staff get\n25 days.\n',
      'Time off',
      '# Leave\n\nCafé staff get\n25 days.',
    ],
    [
      'leave.html',
      '<title>Time off</title>\n<script>track()</script>\n<h1>Leave</h1>\n<p>Caf&eacute; staff get\n25 days.',
      'Time off',
      '# Leave\n\nCafé staff get 25 days.',
    ],
  ])('%s gives the same passages with a BOM, CRLF or an upper-case extension', async (name, source, title, text) => {
    const forms = {
      clean: [name, source],
      bom: [name, `\ufeff${source}`],
      crlf: [name, source.replaceAll('\n', '\r\n')],
      upper: [name.replace(/\.\w+$/, (extension) => extension.toUpperCase()), source],
    };
    for (const [code, [as, body]] of Object.entries(forms)) {
      await upload(code, body!, `readers=everyone&name=${as}`);
      expect(await admin.get(`/v1/documents/${code}`)).toMatchObject({ title, text });
    }
    const passages = (await search('café staff')).map(({ document: _, ...passage }: any) => passage);
    expect(passages[0].text).toContain('Café staff get');
    expect(passages).toEqual(Array(4).fill(passages[0]));
  });

  it('in XHTML keeps what follows an empty element', async () => {
    const head = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js" /></head>';
    await upload('a.xhtml', `${head}<body><h1/><p>One<br/>two</p><iframe src="b"/><p>Three</p></body></html>`);
    expect((await admin.get('/v1/documents/a.xhtml')).text).toBe('One\ntwo\n\nThree');
  });

  it('that declares Latin-1 keeps its accents', async () => {
    await upload('a.html', Buffer.from('<meta charset="iso-8859-1"><p>Crème brûlée', 'latin1'));
    expect((await admin.get('/v1/documents/a.html')).text).toBe('Crème brûlée');
  });

  it('in PDF keeps its pages, and names those without text', async () => {
    const { body } = await upload('Guide.PDF', pdf([['Badges open the gate.'], [], ['Bicycles go in the cellar.']]));
    expect(body).toMatchObject({
      outcome: 'added',
      document: { title: 'Guide', origin: { kind: 'file', collection: null, path: 'Guide.PDF' } },
      warnings: [{ code: 'pages-without-text', message: expect.stringContaining('1 of 3 pages (2)') }],
    });
    const pages = (await admin.get('/v1/documents/Guide.PDF')).text.split('\f').map((page: string) => page.trim());
    expect(pages.slice(0, 3)).toEqual(['Badges open the gate.', '', 'Bicycles go in the cellar.']);
  });

  it('in DOCX keeps its headings', async () => {
    await upload('a.DOCX', await docx([['Travel', 'Heading1'], ['Trains', 'Heading2'], ['Book second class.']]));
    expect(await admin.get('/v1/documents/a.DOCX')).toMatchObject({
      title: 'Travel',
      text: '# Travel\n\n## Trains\n\nBook second class.',
    });
  });

  it('that cannot be read is refused with the cause, and the document before it stays', async () => {
    await upload('kept', 'The first text.', 'readers=everyone&name=a.txt');
    const utf16 = Buffer.from('\ufeffLeave is 25 days.', 'utf16le');
    const cases: [string, string | Buffer, string, string][] = [
      ['a.txt', utf16, 'unsupported-encoding', 'UTF-16LE'],
      ['a.md', Buffer.from(utf16).swap16(), 'unsupported-encoding', 'UTF-16BE'],
      ['a.html', utf16.subarray(2), 'unsupported-encoding', 'UTF-16'],
      ['a.txt', Buffer.from('Café crème', 'latin1'), 'unsupported-encoding', 'not valid UTF-8'],
      ['a.pdf', pdf([[], []]), 'no-text', 'scanned'],
      ['a.pdf', pdf([['Text']]).subarray(0, 60), 'damaged', 'damaged'],
      ['a.docx', (await docx([['Text']])).subarray(0, 90), 'damaged', 'damaged'],
      ['a.md', '', 'no-text', 'empty'],
      ['a.html', '<script>draw()</script>', 'no-text', 'no text'],
      ['a.xlsx', 'PK', 'unknown-type', '.docx'],
      ['a.jsonl', '{}', 'unknown-type', 'POST /v1/documents'],
    ];
    for (const [name, bytes, code, cause] of cases) {
      const { body } = await upload('kept', bytes, `readers=everyone&name=${name}`);
      expect([name, body]).toMatchObject([
        name,
        { status: 422, detail: expect.stringContaining(cause), errors: [{ code }] },
      ]);
    }
    expect(await admin.get('/v1/documents/kept')).toMatchObject({ version: 1, text: 'The first text.' });
  });

  it('may be larger than a JSON body, and over its own limit is refused before it arrives', async () => {
    expect((await upload('a.html', `<p>Small<!--${' '.repeat(LIMITS.bodyBytes)}-->`)).body.outcome).toBe('added');
    expect((await upload('a.txt', 'a'.repeat(LIMITS.documentLength + 1))).status).toBe(413);
    const headers = { authorization: `Bearer ${admin.key}`, 'content-length': LIMITS.fileBytes + 1 };
    const sending = request(`${server.url}/v1/documents/a.pdf/file?readers=everyone`, { method: 'PUT', headers });
    sending.flushHeaders();
    const [response] = await once(sending, 'response');
    expect(JSON.parse(Buffer.concat(await response.toArray()).toString())).toMatchObject({
      status: 413,
      detail: `The file is larger than ${LIMITS.fileBytes} bytes`,
    });
    sending.on('error', () => undefined).destroy();
  });

  it("waits while its tenant's other uploads arrive, and gets the turn of any that is broken off", async () => {
    const begin = async (length: number) => {
      const headers = { authorization: `Bearer ${admin.key}`, 'content-length': length };
      const sending = request(`${server.url}/v1/documents/cut.txt/file?readers=everyone`, { method: 'PUT', headers });
      await new Promise((sent) => sending.on('error', () => undefined).write('Cut', sent));
      await codes();
      return sending;
    };
    const several = (length: number) => Promise.all(Array.from({ length: LIMITS.tenantUploads }, () => begin(length)));
    const arriving = await several(100);
    for (const waiting of [...(await several(100)), ...(await several(3))]) waiting.destroy();
    const late = upload('late.txt', 'Text');
    expect((await upload('a.txt', 'Text', undefined, await server.newTenant())).status).toBe(200);
    expect(await codes()).toEqual([]);
    for (const sending of arriving) sending.destroy();
    expect((await late).status).toBe(200);

    const others = await several(100);
    others.pop()!.destroy();
    expect((await upload('last.txt', 'Text')).status).toBe(200);
    for (const sending of others) sending.destroy();
  });

  it('takes its metadata from the query, and makes a version only when something changed', async () => {
    const [ann, bob] = [await admin.newUser('ann'), await admin.newUser('bob')];
    const query = `readers=role:hr,user:ann&title=Pay&type=policy&tags=a&tags=b&fields=${encodeURIComponent('{"year":2025}')}`;
    expect((await upload('a.txt', 'Bands', query)).body.document).toMatchObject({
      readers: { roles: ['hr'], users: ['ann'] },
      title: 'Pay',
      type: 'policy',
      tags: ['a', 'b'],
      fields: { year: 2025 },
    });
    expect([await codes(ann), await codes(bob)]).toEqual([['a.txt'], []]);
    expect((await upload('a.txt', 'Bands', query)).body).toMatchObject({
      outcome: 'unchanged',
      document: { version: 1 },
    });
    expect((await upload('a.txt', 'Grades', query)).body).toMatchObject({
      outcome: 'changed',
      document: { version: 2 },
    });
    expect((await admin.send('PUT', `/v1/documents/a.txt/file?${query}`, 'x', { 'if-match': '"1"' })).status).toBe(409);
  });

  it.each([
    ['', 'readers: are required'],
    ['readers=', 'role:hr'],
    ['readers=hr', 'role:hr'],
    ['readers=everyone&readers=role:hr', 'role:hr'],
    ['readers=user:nobody', 'no user "nobody"'],
    ['readers=everyone&tag=a', 'tag: there is no such field'],
    ['readers=everyone&dataSource=none', 'no data source "none"'],
  ])('is refused with the query "%s"', async (query, cause) => {
    const refusal = { status: 422, detail: expect.stringContaining(cause) };
    expect((await upload('a.txt', 'Text', query)).body).toMatchObject(refusal);
    expect((await load(jsonLines({ _id: 'a', text: 'Text' }), query)).body).toMatchObject(refusal);
  });

  it('is refused as a form, whose boundaries would be indexed', async () => {
    const headers = { 'content-type': 'multipart/form-data; boundary=b' };
    const { body } = await admin.send(
      'PUT',
      '/v1/documents/a.txt/file?readers=everyone',
      '--b\r\n\r\nx\r\n--b--',
      headers,
    );
    expect(body).toMatchObject({ status: 400, detail: expect.stringContaining('-T FILE') });
  });

  it('goes through GraphQL in Base64, and is described in OpenAPI', async () => {
    const mutation =
      'mutation ($file: JSON!) { uploadFile(code: "a.html", readers: {roles: ["hr"]}, content: $file) { outcome } }';
    const file = Buffer.from(`<p>Café<!--${' '.repeat(5_000_000)}-->`).toString('base64');
    expect(await admin.graphql(mutation, { file })).toEqual({ data: { uploadFile: { outcome: 'added' } } });
    expect(await admin.get('/v1/documents/a.html')).toMatchObject({ text: 'Café', readers: { roles: ['hr'] } });
    expect((await admin.graphql(mutation, { file: 'Plain text' })).errors[0].message).toContain('base64');

    const { requestBody, parameters } = (await admin.get('/openapi.json')).paths['/v1/documents/{code}/file'].put;
    expect(Object.keys(requestBody.content)).toEqual(['application/octet-stream']);
    expect(parameters.filter(({ required }: any) => required)).toMatchObject([
      { name: 'code', in: 'path' },
      { name: 'readers', in: 'query', schema: { type: 'string' } },
    ]);
  });
});

it('a builder changes no hidden document by a file, a line or its metadata', async () => {
  const builder = await admin.newUser('bea', ['builder']);
  await upload('a.txt', 'Secret', 'readers=role:hr');
  expect((await upload('a.txt', 'Secret', 'readers=everyone&takeOver=true', builder)).status).toBe(404);
  expect((await builder.send('PUT', '/v1/documents/a.txt/metadata', { readers: 'everyone' })).status).toBe(404);
  const imported = await builder.post('/v1/documents?readers=everyone', jsonLines({ code: 'a.txt', text: 'Mine' }));
  expect(imported.skipped).toMatchObject([{ line: 1, code: 'not-found' }]);

  const { origin } = await admin.get('/v1/documents/a.txt');
  await admin.put('/v1/documents/a.txt/metadata', { readers: 'everyone', tags: ['open'] });
  expect(await builder.get('/v1/documents/a.txt')).toMatchObject({
    version: 2,
    title: 'a',
    text: 'Secret',
    tags: ['open'],
    origin,
  });
});

it("shows a file's collection to builders, and not to other readers", async () => {
  await upload('a.txt', 'Text', 'readers=everyone&collection=/home/ann/docs');
  const seenBy = async (client: Client) =>
    [await client.get('/v1/documents/a.txt'), ...(await client.get('/v1/documents')).items].map(({ origin }) => origin);
  const both = (collection: string | null) => Array(2).fill({ collection, path: 'a.txt' });
  expect(await seenBy(await admin.newUser('bea', ['builder']))).toMatchObject(both('/home/ann/docs'));
  expect(await seenBy(await admin.newUser('bob'))).toMatchObject(both(null));
});

describe('JSON Lines', () => {
  const good = jsonLines(
    { code: 'own', title: 'Own', text: 'Café\u2028hours', tags: ['x'], readers: { roles: ['hr'] } },
    { _id: '7', title: '', text: 'An abstract', metadata: { year: 2020 } },
    { id: 8, text: 'Numbered' },
  );

  it("are read with our fields or BEIR's, however the file was saved", async () => {
    expect((await load(good, 'readers=everyone&tags=all')).body).toEqual({
      added: 3,
      changed: 0,
      unchanged: 0,
      skipped: [],
    });
    expect((await admin.get('/v1/documents')).items).toMatchObject([
      { code: '7', title: '7', fields: { year: 2020 }, tags: ['all'], readers: 'everyone' },
      { code: '8' },
      { code: 'own', title: 'Own', tags: ['x'], readers: { roles: ['hr'] } },
    ]);
    for (const form of [`\ufeff${good}`, good.replaceAll('\n', '\r\n\r\n'), good.trimEnd(), gzipSync(good)])
      expect((await load(form, 'readers=everyone&tags=all')).body).toEqual({
        added: 0,
        changed: 0,
        unchanged: 3,
        skipped: [],
      });
  });

  it('skip each bad line with its number and cause', async () => {
    const lines = jsonLines(
      { _id: 'a', text: 'Good' },
      '',
      '{"_id": "b", "text": ',
      '[1]',
      { text: 'No code' },
      { _id: 'c' },
      { _id: 'd', text: 'Misspelt', reader: { roles: ['hr'] } },
      { _id: 'e', text: 'Null', readers: null },
      { _id: 'f', text: 'Stranger', readers: { users: ['zed'] } },
      { _id: 'a', text: 'Again' },
      { _id: 'g', text: 'Café' },
      { _id: 'h', text: 'x'.repeat(LIMITS.bodyBytes) },
      { _id: 'z', text: 'Good' },
    );
    const causes = [
      'not valid JSON',
      'JSON object',
      '"_id"',
      'text:',
      'reader:',
      'readers:',
      '"zed"',
      'Line 1',
      'UTF-8',
      'longer',
    ];
    expect((await load(Buffer.from(lines, 'latin1'))).body.skipped).toMatchObject(
      causes.map((cause, n) => ({ line: n + 3, message: expect.stringContaining(cause) })),
    );
    expect(await codes()).toEqual(['a', 'z']);
  });

  it('are refused whole when the file is at fault, with nothing stored', async () => {
    const spaces = gzipSync(Buffer.alloc(LIMITS.fileBytes / 16, ' '));
    const cases: [string | Buffer, number, string][] = [
      [Buffer.from(`\ufeff${good}`, 'utf16le'), 422, 'UTF-16'],
      [gzipSync(good).subarray(0, -6), 422, 'damaged'],
      [good + '\n'.repeat(LIMITS.importLines), 413, `${LIMITS.importLines} lines`],
      [Buffer.concat([gzipSync(good), ...Array(16).fill(spaces)]), 413, 'unpacks to more'],
    ];
    for (const [bytes, status, cause] of cases)
      expect((await load(bytes)).body).toMatchObject({ status, detail: expect.stringContaining(cause) });
    expect(await codes()).toEqual([]);
  });
});

// Last, since only the server's end stops the reader before its time is up.
it('a file that is slow to read holds up neither the server nor other files', async () => {
  let ended = false;
  const slow = upload('endless.pdf', endlessPdf())
    .catch(() => undefined)
    .finally(() => (ended = true));
  for (const name of ['a.pdf', 'b.pdf', 'c.pdf']) await upload(name, pdf([['Quick words']]));
  expect([await codes(), ended]).toEqual([['a.pdf', 'b.pdf', 'c.pdf'], false]);
  await server.stop('SIGKILL');
  await slow;
});
