import { LIMITS } from '#kernel';
import type { Client } from './support/client.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';

let server: Server;
let admin: Admin;

/** Its url is known once the stand-in listens. */
const WIKI = { title: 'Wiki', url: '', readers: { users: ['admin'] } };

beforeAll(async () => {
  const site = await StandIn.start();
  WIKI.url = `${site.url}/`;
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: site.host });
});
beforeEach(async () => {
  admin = await server.newTenant();
});

const PAGE = { title: 'Parking', text: 'The garage opens at seven.', readers: 'everyone' };
const found = async (user: Client, query: string, more = {}) =>
  (await user.post('/v1/search', { query, ...more })).items.map((item) => item.document);
const listed = async (user: Client, path = '/v1/documents') => (await user.get(path)).items.map((item) => item.code);

describe.each([
  ['documents', { ...PAGE, url: '/wiki/parking', type: 'page', tags: ['site'], fields: { floor: -1 } }],
  ['documents', { ...PAGE, readers: { roles: ['hr'], users: ['admin'] } }],
  ['data-sources', { title: 'Wiki' }],
  ['data-sources', WIKI],
  ['blueprints', { title: 'Recent', types: ['page'], filters: [{ field: 'year', range: { gte: 2020 } }] }],
])('%s (%#)', (kind, body) => {
  const path = `/v1/${kind}/one`;

  it('can be sent back as they were read, honour If-Match, and never reuse a version', async () => {
    await admin.put(path, body);
    const read = await admin.send('GET', path);
    expect(read.body).toMatchObject({ ...body, code: 'one', version: 1 });
    const condition = { 'if-match': read.headers.get('etag')! };
    expect((await admin.send('PUT', path, read.body, condition)).body).toMatchObject({ ...body, version: 2 });
    expect((await admin.send('PUT', path, read.body, condition)).status).toBe(409);
    expect((await admin.send('DELETE', path, undefined, condition)).status).toBe(409);
    await admin.delete(path);
    expect((await admin.send('GET', path)).status).toBe(404);
    expect((await admin.put(path, body)).version).toBe(4);
  });

  it('are listed by page, written by builders only, and unknown to another tenant', async () => {
    for (const code of ['one', 'two']) await admin.put(`/v1/${kind}/${code}`, body);
    expect(await admin.get(`/v1/${kind}?limit=1`)).toMatchObject({ items: [{ code: 'one' }], next: 'one' });
    expect(await listed(admin, `/v1/${kind}?after=one`)).toEqual(['two']);
    expect((await (await admin.newUser('aud', ['auditor'])).send('PUT', path, body)).status).toBe(403);
    const stranger = await server.newTenant();
    expect(await listed(stranger, `/v1/${kind}`)).toEqual([]);
    for (const method of ['GET', 'DELETE']) expect((await stranger.send(method, path)).status).toBe(404);
  });
});

describe('documents', () => {
  it('keep any text, in storage and in search', async () => {
    const odd = 'a\0b \ud800 😀 \\u0000 "{x,y}"';
    const page = { title: odd, text: `garage ${odd}`, url: odd, fields: { [odd]: odd }, readers: 'everyone' };
    await admin.put('/v1/documents/odd', page);
    expect(await admin.get('/v1/documents/odd')).toMatchObject(page);
    expect((await admin.post('/v1/search', { query: `garage ${odd}` })).items).toEqual([
      { document: 'odd', version: 1, title: odd, url: odd, text: page.text, score: expect.any(Number) },
    ]);
  });

  it('are found by their present title and text only', async () => {
    await admin.put('/v1/documents/page', PAGE);
    await admin.put('/v1/documents/page', { ...PAGE, text: 'Bicycles go in the yard.' });
    expect([await found(admin, 'garage'), await found(admin, 'bicycle')]).toEqual([[], ['page']]);
    await admin.put('/v1/documents/page', { ...PAGE, title: 'Cycling', text: 'Bicycles go in the yard.' });
    expect([await found(admin, 'parking'), await found(admin, 'cycling')]).toEqual([[], ['page']]);
    await admin.delete('/v1/documents/page');
    expect(await found(admin, 'bicycle')).toEqual([]);
  });

  it.each([
    [{ readers: undefined }, 'readers: must be "everyone"'],
    [{ readers: { role: ['hr'] } }, 'readers'],
    [{ readers: { users: ['admin', 'nobody'] } }, 'no user "nobody"'],
    [{ dataSource: 'wiki' }, 'no data source "wiki"'],
    [{ url: ' JavaScript:alert(1)' }, 'url: must not be'],
    [{ fields: { note: 'x'.repeat(70_000) } }, 'fields: must be at most'],
  ])('are refused by name (%#)', async (fault, cause) => {
    const { body } = await admin.send('PUT', '/v1/documents/page', { ...PAGE, ...fault });
    expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(cause) });
    expect(await listed(admin)).toEqual([]);
  });

  it('may be as long as the limit, and no longer', async () => {
    const text = ' The last word is zebra.'.padStart(LIMITS.documentLength, 'Nothing new here. ');
    await admin.put('/v1/documents/long', { ...PAGE, text });
    expect((await admin.post('/v1/search', { query: 'zebra' })).items[0].text).toMatch(/zebra\.$/);
    expect((await admin.send('PUT', '/v1/documents/long', { ...PAGE, text: `${text}!` })).status).toBe(413);
  });

  it('do not exist for a builder or auditor who is not a reader', async () => {
    const builder = await admin.newUser('bui', ['builder', 'auditor']);
    const hidden = { ...PAGE, readers: { roles: ['hr'] } };
    await builder.put('/v1/documents/hidden', hidden);
    await admin.put('/v1/documents/open', PAGE);
    expect(await listed(builder)).toEqual(['open']);
    for (const [method, body] of [['GET'], ['DELETE'], ['PUT', PAGE], ['PUT', hidden]] as const) {
      expect((await builder.send(method, '/v1/documents/hidden', body, { 'if-match': '"9"' })).status).toBe(404);
    }
    expect(await admin.get('/v1/documents/hidden')).toMatchObject({ ...hidden, version: 1 });
    await admin.put('/v1/users/bui', { name: 'Bui', roles: ['builder', 'hr'] });
    expect((await builder.put('/v1/documents/hidden', PAGE)).readers).toBe('everyone');
  });

  it('pass nothing on to a later user with the code of a reader', async () => {
    const first = await admin.newUser('ann');
    await admin.put('/v1/documents/page', { ...PAGE, readers: { users: ['ann'] } });
    expect(await found(first, 'garage')).toEqual(['page']);
    await admin.delete('/v1/users/ann');
    const second = await admin.newUser('ann');
    expect(await found(second, 'garage')).toEqual([]);
    expect((await second.send('GET', '/v1/documents/page')).status).toBe(404);
    expect((await admin.get('/v1/documents/page')).readers).toEqual({ users: [] });
  });

  it('are served by GraphQL too', async () => {
    const put =
      'mutation { putDocument(code: "p", title: "Parking", text: "Garage", readers: "everyone") { version } }';
    expect(await admin.graphql(put)).toEqual({ data: { putDocument: { version: 1 } } });
    const read = '{ search(query: "garage") { items { document url } } document(code: "p") { readers fields } }';
    expect(await admin.graphql(read)).toEqual({
      data: { search: { items: [{ document: 'p', url: null }] }, document: { readers: 'everyone', fields: {} } },
    });
  });

  it('leave exact statistics, and events without their text, when written all at once', async () => {
    const ann = await admin.newUser('ann');
    const words = ['alpha', 'beta', 'gamma', 'delta', 'omega'];
    const replies = await Promise.all(
      Array.from({ length: 60 }, (_, n) => {
        const page = { title: 'Page', text: words.slice(n % 5).join(' '), readers: { users: ['ann'] } };
        return admin.send(n % 7 === 3 ? 'DELETE' : 'PUT', `/v1/documents/d${n % 6}`, n % 7 === 3 ? undefined : page);
      }),
    );
    expect(replies.filter(({ status }) => status !== 200 && status !== 404)).toEqual([]);
    const count = (await listed(admin)).length;
    const own = `WHERE tenant = '${admin.tenant}'`;
    const [totals, postings, bodies, events] = await server.sql(
      `SELECT passages::int, length::int FROM retrieval.totals ${own}`,
      `SELECT count(DISTINCT entry)::int AS passages, sum(in_text + in_title)::int AS length FROM retrieval.postings ${own}`,
      `SELECT digest FROM retrieval.bodies ${own}`,
      `SELECT payload FROM platform.events ${own} AND type = 'DocumentStored'`,
    );
    expect(totals).toEqual(postings);
    expect(totals).toMatchObject([{ passages: count }]);
    expect(bodies).toHaveLength(count);
    const ledger = JSON.stringify(events);
    for (const { digest } of bodies as any[]) expect(ledger).toContain(digest);
    expect(ledger).toContain(ann.id);
    expect(ledger).not.toContain('omega');
  });
});

describe('data sources', () => {
  it('need readers with a url, and say that readers without one have no effect', async () => {
    const source = { title: 'Wiki', url: WIKI.url };
    const { body } = await admin.send('PUT', '/v1/data-sources/wiki', source);
    expect(body).toMatchObject({ status: 422, errors: [{ field: 'readers' }] });
    const { warnings } = await admin.put('/v1/data-sources/wiki', { title: 'Wiki', readers: 'everyone' });
    expect(warnings[0].message).toContain('for crawled pages only');
    expect((await admin.put('/v1/data-sources/wiki', WIKI)).warnings).toEqual([]);
  });

  it('narrow a list together with a type, a tag and a part of the title', async () => {
    await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
    await admin.put('/v1/documents/a', { ...PAGE, title: 'The "50%" rule', type: 'policy', tags: ['x', 'y'] });
    await admin.put('/v1/documents/b', { ...PAGE, title: 'Rules', tags: ['y'], dataSource: 'wiki' });
    const queries = ['title=RULE', 'title=%2250%25', 'title=%25', 'type=policy', 'tag=x', 'tag=y&dataSource=wiki'];
    const found = await Promise.all(queries.map((query) => listed(admin, `/v1/documents?${query}`)));
    expect(found).toEqual([['a', 'b'], ['a'], ['a'], ['a'], ['a'], ['b']]);
  });

  it('cannot be deleted while they have documents', async () => {
    await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
    await admin.put('/v1/documents/inside', { ...PAGE, dataSource: 'wiki' });
    await admin.put('/v1/documents/outside', PAGE);
    expect((await admin.send('DELETE', '/v1/data-sources/wiki')).status).toBe(409);
    expect(await listed(admin, '/v1/documents?dataSource=wiki')).toEqual(['inside']);
    await admin.delete('/v1/documents/inside');
    expect(await admin.delete('/v1/data-sources/wiki')).toEqual({ deleted: true });
  });

  it('are either deleted or given a document, when both are asked at once', async () => {
    for (let n = 0; n < 15; n++) {
      await admin.put(`/v1/data-sources/s${n}`, { title: 'Source' });
      const replies = await Promise.all([
        admin.send('PUT', `/v1/documents/d${n}`, { ...PAGE, dataSource: `s${n}` }),
        admin.send('DELETE', `/v1/data-sources/s${n}`),
      ]);
      expect(['200,409', '422,200']).toContain(replies.map(({ status }) => status).join());
    }
  });
});
