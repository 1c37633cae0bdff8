import { gzipSync } from 'node:zlib';
import { LIMITS } from '#kernel';
import type { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers } from './support/stand-in.js';
import { onPostgres } from './support/store.js';
import { down, html, page, redirects, typed, WebSite } from './support/web-site.js';

const SOURCE = '/v1/data-sources/site';
let server: Server;
let admin: Admin;
let site: WebSite;
/** The server may call it, so only the crawl's own rules keep it away. */
let other: WebSite;

beforeAll(async () => {
  [site, other] = [await WebSite.start(), await WebSite.start()];
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: `${site.host},${other.host}`, RUNLEDGER_LEASE_SECONDS: '3' });
});
beforeEach(async () => {
  admin = await server.newTenant();
  other.serves({ '/': page('Elsewhere') });
});

const sourceWith = (more = {}) => ({ title: 'Site', url: `${site.url}/`, readers: 'everyone', ...more });
const define = (more = {}) => admin.put(SOURCE, sourceWith(more));
const status = async () => (await admin.get(SOURCE)).crawl;
const ended = () => eventually(() => status().then((crawl) => crawl.endedAt !== null && crawl));
const crawl = (more = {}) => define(more).then(ended);
const crawlAgain = () => admin.post(`${SOURCE}/crawl`).then(ended);
const askedFor = (path: string, times = 1) => eventually(() => site.asked.filter((p) => p === path).length >= times);

const pathOf = (url: string) => url.replace(site.url, '');
const documents = async () => (await admin.get('/v1/documents?limit=1000')).items;
const versions = async () => Object.fromEntries((await documents()).map((d) => [pathOf(d.url), d.version]));
const stored = async () => Object.keys(await versions()).sort();
const outcomes = async () =>
  Object.fromEntries(
    (await admin.get(`${SOURCE}/pages?limit=1000`)).items.map(({ url, outcome, cause }) => [
      pathOf(url),
      cause ? `${outcome}: ${cause.code}` : outcome,
    ]),
  );
const found = async (user: Client, query: string) =>
  (await user.post('/v1/search', { query, dataSources: ['site'], limit: 100 })).items.map(({ url }) => pathOf(url));
const own = (sql: string) => `${sql} WHERE tenant = '${admin.tenant}'`;

/** A start page that links to each of the others. */
const linked = (...paths: string[]) => ({
  '/': page('Home', ...paths),
  ...Object.fromEntries(paths.map((path) => [path, page(`Garage ${path}`)])),
});

const PDF = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 300] /Contents 4 0 R
  /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 40>> stream
BT /F 12 Tf 20 200 Td (Timetable) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`;

describe('a first crawl', () => {
  it('stores what it can read, asks once for each address, and says what it skipped and why', async () => {
    const pages = {
      '/notes': typed('text/plain; charset=iso-8859-1', Buffer.from('Crème brûlée', 'latin1')),
      '/packed': typed('text/markdown', gzipSync('# Packed\n\nSuitcase'), { 'content-encoding': 'gzip' }),
      '/file.pdf': typed('application/pdf', PDF),
      '/broken.pdf': typed('application/pdf', 'no PDF'),
      '/image': typed('image/png', Buffer.alloc(LIMITS.responseBytes + 1)),
      '/huge': typed('text/plain', Buffer.alloc(LIMITS.responseBytes + 1, 'a')),
      '/bomb': typed('text/plain', gzipSync(Buffer.alloc(LIMITS.responseBytes + 1)), { 'content-encoding': 'gzip' }),
      '/hidden': html('<meta name="ROBOTS" content="NOINDEX">Secret <a href="/behind">on</a>'),
      '/tagged': html('Secret <a href="/never">on</a>', { 'x-robots-tag': 'none' }),
      '/app': html('<script>render()</script>'),
      '/closed': answers('', 403),
      '/sick': down,
    };
    site.serves({
      '/': page('Home', ...Object.keys(pages), '/missing', '#top', '/n%6Ftes#part', 'javascript:void(0)'),
      '/behind': html('<base href="/deep/">Behind <a href="er">on</a> <a rel="nofollow" href="/never">off</a>'),
      '/deep/er': html('<meta name="robots" content="max-image-preview: none">Deeper <a href="/">home</a>'),
      ...pages,
    });
    expect((await define()).crawl).toMatchObject({ status: 'queued', endedAt: null });
    expect(await ended()).toMatchObject({
      status: 'completed',
      counts: { waiting: 0, stored: 6, unchanged: 0, removed: 0, skipped: 5, failed: 5 },
      bound: null,
      error: null,
    });
    expect(await outcomes()).toEqual({
      '/': 'stored',
      '/notes': 'stored',
      '/packed': 'stored',
      '/file.pdf': 'stored',
      '/behind': 'stored',
      '/deep/er': 'stored',
      '/image': 'skipped: unsupported-type',
      '/hidden': 'skipped: noindex',
      '/tagged': 'skipped: noindex',
      '/app': 'skipped: no-text',
      '/missing': 'skipped: gone',
      '/broken.pdf': 'failed: damaged',
      '/huge': 'failed: response-too-large',
      '/bomb': 'failed: response-too-large',
      '/closed': 'failed: http-status',
      '/sick': 'failed: http-status',
    });
    expect(site.asked.filter((path, n) => site.asked.indexOf(path) < n)).toEqual(['/sick', '/sick']);
    for (const [query, paths] of Object.entries({ brûlée: ['/notes'], timetable: ['/file.pdf'], secret: [] }))
      expect(await found(admin, query)).toEqual(paths);
    expect((await admin.post('/v1/search', { query: 'suitcase' })).items).toEqual([]);

    const first = await admin.get(`${SOURCE}/pages?outcome=stored&limit=2`);
    const [packed] = (await admin.get(`${SOURCE}/pages?outcome=stored&after=${first.next}`)).items;
    expect(await admin.get(`/v1/documents/${packed.document}`)).toMatchObject({
      title: 'Packed',
      dataSource: 'site',
      origin: { kind: 'crawl', collection: 'site', path: `${site.url}/packed` },
    });
  });

  it('keeps to its origin and folder on every link, redirect and sitemap', async () => {
    const sitemap = site.sitemap('urlset', `${other.url}/`, '/outside', '/docs/listed');
    site.serves({
      '/robots.txt': answers(`Sitemap: ${other.url}/map.xml\nSitemap: ${site.url}/moved.xml`),
      '/moved.xml': redirects(`${other.url}/map.xml`),
      '/sitemap.xml': answers(sitemap),
      '/docs': redirects('/docs/'),
      '/docs/': page('Docs', `${other.url}/docs/`, `//${other.host}/`, '/docs-old', '../outside', 'hop', 'up', 'self'),
      '/docs/hop': redirects('/docs/leave'),
      '/docs/leave': redirects(`${other.url}/docs/`),
      '/docs/up': redirects('/outside'),
      '/docs/self': redirects('/docs/self'),
      '/docs/listed': page('Listed'),
    });
    await crawl({ url: `${site.url}/docs` });
    expect(await stored()).toEqual(['/docs/', '/docs/listed']);
    expect(await outcomes()).toMatchObject({
      '/docs/leave': 'skipped: redirected',
      '/docs/self': 'failed: bad-redirect',
    });
    expect([other.asked, site.asked.filter((path) => !site.pages[path])]).toEqual([[], []]);
  });

  it.each(['/', '/robots.txt'])('fails when %s redirects to another origin, and names it', async (path) => {
    site.serves({ '/': page('Home'), [path]: redirects(other.url + path) });
    expect((await crawl()).error).toEqual({ code: 'redirected', message: expect.stringContaining(other.url) });
    expect(other.asked).toEqual([]);
  });

  it('does not call a loopback address that the operator has not listed', async () => {
    const unlisted = await WebSite.start();
    expect(await crawl({ url: unlisted.url })).toMatchObject({ status: 'failed', error: { code: 'address-refused' } });
    expect(unlisted.asked).toEqual([]);
  });

  it('obeys robots.txt, on a redirect too, and reads each kind of sitemap', async () => {
    const rules = ['User-agent: RunLedger', 'Disallow: /private', 'Allow: /private/open', 'Disallow: /*.bak$'];
    const robots = [...rules, '', 'User-agent: *', 'Disallow: /', `Sitemap: ${site.url}/index.xml`];
    site.serves({
      ...linked('/private/a', '/%70rivate/b', '/private/open', '/old.bak', '/hop'),
      '/hop': redirects('/private/c'),
      '/robots.txt': answers(`\ufeff${robots.join('\r\n')}`),
      '/index.xml': answers(`\ufeff${site.sitemap('sitemapindex', '/one.xml.gz', '/two.txt', '/bad.xml')}`),
      '/one.xml.gz': answers(gzipSync(site.sitemap('urlset', '/one', '/private/d'))),
      '/two.txt': answers(`${`${site.url}/one\r\n`.repeat(4000)}${site.url}/two\r\n\r\n`),
      '/bad.xml': answers('<urlset><url>'),
      '/one': page('One'),
      '/two': page('Two'),
    });
    await crawl();
    expect(await stored()).toEqual(['/', '/one', '/private/open', '/two']);
    expect(site.asked.filter((path) => /rivate|bak/.test(path))).toEqual(['/private/open']);
    expect(await outcomes()).toMatchObject({ '/private/c': 'skipped: disallowed', '/bad.xml': 'failed: damaged' });
  });

  it.each([
    ['robots-unreachable', down],
    ['robots-unreadable', answers(Buffer.from('\ufeffUser-agent: *\nDisallow: /', 'utf16le'))],
  ])('asks for no page when it fails as %s', async (code, robots) => {
    site.serves({ '/': page('Home'), '/robots.txt': robots });
    expect(await crawl()).toMatchObject({ status: 'failed', error: { code } });
    expect(site.asked).not.toContain('/');
  });

  it.each([
    ['pages', { maxPages: 3 }],
    ['depth', { maxDepth: 2 }],
  ])('stops on an endless site at its bound of %s', async (bound, more) => {
    site.serves({ '/': page('Home', '/1') }, (response, request) =>
      page('Calendar', `/${Number(request.url.slice(1)) + 1}`)(response, request),
    );
    expect(await crawl(more)).toMatchObject({ status: 'completed', bound });
    expect(await stored()).toEqual(['/', '/1', '/2']);
  });

  it('takes in a bounded number of addresses', async () => {
    site.serves(linked(...Array.from({ length: 500 }, (_, n) => `/${n}`)));
    const release = site.hold('/0');
    await define({ maxPages: 2 });
    await askedFor('/0');
    expect(await status()).toMatchObject({ status: 'running', bound: 'addresses', counts: { waiting: 204 } });
    release();
    await ended();
  });

  it('is refused for a bad url or bound, or with no url', async () => {
    const urls = ['site', `ftp://${site.host}/`, `http://ann:pw@${site.host}/`, `${site.url}/${'a'.repeat(2000)}`];
    const bounds = [{ maxPages: LIMITS.crawlPages + 1 }, { maxDepth: LIMITS.crawlDepth + 1 }, { intervalMinutes: 0 }];
    for (const bad of [...urls.map((url) => ({ url })), ...bounds]) {
      const { body } = await admin.send('PUT', SOURCE, sourceWith(bad));
      expect(body).toMatchObject({ status: 422, errors: [{ field: Object.keys(bad)[0] }] });
    }
    expect((await admin.put(SOURCE, { title: 'Site' })).crawl).toBeNull();
    expect((await admin.send('POST', `${SOURCE}/crawl`)).status).toBe(409);
  });
});

describe('a later crawl', () => {
  it('removes what is gone, keeps what failed, and makes a new version only of what changed', async () => {
    const paths = ['/same', '/changed', '/gone', '/moved', '/hidden', '/forbidden', '/sick'];
    site.serves(linked(...paths, '/unlinked'));
    await crawl();
    site.serves({
      ...linked(...paths),
      '/robots.txt': answers('User-agent: *\nDisallow: /forbidden'),
      '/changed': page('Bicycle'),
      '/gone': answers('', 410),
      '/moved': redirects('/new'),
      '/new': page('New'),
      '/hidden': html('Garage', { 'x-robots-tag': 'runledger: noindex' }),
      '/sick': down,
    });
    expect((await crawlAgain()).counts).toEqual({
      waiting: 0,
      stored: 2,
      unchanged: 2,
      removed: 5,
      skipped: 0,
      failed: 1,
    });
    expect(await versions()).toEqual({ '/': 1, '/same': 1, '/changed': 2, '/new': 1, '/sick': 1 });
    expect(await outcomes()).toMatchObject({
      '/gone': 'removed: gone',
      '/moved': 'removed: redirected',
      '/hidden': 'removed: noindex',
      '/forbidden': 'removed: disallowed',
      '/unlinked': 'removed: unlinked',
    });
    expect((await found(admin, 'garage')).sort()).toEqual(['/same', '/sick']);
  });

  it('removes nothing while the site is down, however that shows', async () => {
    const paths = ['/a', '/b', '/c', '/d', '/e', '/f'];
    site.serves(linked(...paths));
    await crawl();
    const before = await versions();
    const noRules = { '/robots.txt': answers('') };
    const dies = (response, request) => {
      site.serves({}, down);
      down(response, request);
    };
    for (const [error, pages, otherwise] of [
      ['robots-unreachable', {}, down],
      ['http-status', noRules, down],
      ['connection-failed', noRules, (response) => response.destroy()],
      ['no-pages', {}, answers('', 404)],
      ['no-pages', {}, html('')],
      ['redirected', noRules, redirects(other.url, 302)],
      ['robots-unreachable', { ...linked(...paths), '/a': answers('', 404), '/b': dies }, undefined],
      [undefined, { ...noRules, '/sorry': page('Back soon') }, redirects('/sorry', 302)],
    ] as const) {
      site.serves(pages, otherwise);
      expect((await crawlAgain()).error?.code).toBe(error);
      expect(await versions()).toMatchObject(before);
    }
    site.serves(linked(...paths));
    await crawlAgain();
    expect(await versions()).toEqual(before);
  });

  it('asks for the pages behind one that failed, and does not take them for unlinked', async () => {
    site.serves({ ...linked('/kept', '/gone'), '/': page('Home', '/hub'), '/hub': page('Hub', '/kept', '/gone') });
    await crawl();
    Object.assign(site.pages, { '/hub': down, '/gone': answers('', 404) });
    await crawlAgain();
    expect(await versions()).toEqual({ '/': 1, '/hub': 1, '/kept': 1 });
  });

  it('keeps the pages that a bound cut off', async () => {
    site.serves(linked('/a', '/b', '/c'));
    await crawl();
    expect(await crawl({ maxPages: 2 })).toMatchObject({ bound: 'pages', counts: { unchanged: 2, removed: 0 } });
    expect(await crawl({ maxDepth: 0 })).toMatchObject({ bound: 'depth', counts: { removed: 0 } });
    expect(await stored()).toEqual(['/', '/a', '/b', '/c']);
  });

  it('leaves alone a document that was put in the place of a page', async () => {
    site.serves(linked('/a'));
    await crawl();
    const { code } = (await documents()).find(({ url }) => pathOf(url) === '/a');
    await admin.put(`/v1/documents/${code}`, { title: 'Mine', text: 'Mine', readers: 'everyone', dataSource: 'site' });
    await crawlAgain();
    expect(await outcomes()).toMatchObject({ '/a': 'skipped: replaced' });
    expect((await admin.send('DELETE', SOURCE)).status).toBe(409);
    expect((await documents()).map(({ title }) => title).sort()).toEqual(['Home', 'Mine']);
  });
});

describe('a change to the source', () => {
  it('gives every page the new readers before it answers, also one that is being fetched', async () => {
    const [ann, bob] = [await admin.newUser('ann', ['hr']), await admin.newUser('bob')];
    const paths = Array.from({ length: 30 }, (_, n) => `/${n}`);
    site.serves(linked(...paths, '/last'));
    const release = site.hold('/last');
    const counts = async () => [(await found(ann, 'garage')).length, (await found(bob, 'garage')).length];
    await define({ readers: { roles: ['hr'] } });
    await askedFor('/last');
    expect(await counts()).toEqual([30, 0]);
    await define({ readers: { users: ['bob'] } });
    expect(await counts()).toEqual([0, 30]);
    release();
    await ended();
    expect(await counts()).toEqual([0, 31]);
    expect((await crawlAgain()).counts).toMatchObject({ stored: 0, unchanged: 32 });
  });

  it('lets no builder open, list or remove pages that they cannot read', async () => {
    const builder = await admin.newUser('bob', ['builder']);
    site.serves(linked('/a'));
    await crawl({ readers: { roles: ['hr'] } });
    expect((await builder.send('PUT', SOURCE, sourceWith())).status).toBe(403);
    expect((await builder.send('GET', `${SOURCE}/pages`)).status).toBe(403);
    expect((await builder.send('DELETE', SOURCE)).status).toBe(403);
    await builder.put(SOURCE, sourceWith({ title: 'Renamed', readers: { roles: ['hr'] } }));
    expect([await found(builder, 'garage'), await stored()]).toEqual([[], ['/', '/a']]);
  });

  it.each([
    ['deleting it', () => admin.delete(SOURCE)],
    ['taking its url away', () => admin.put(SOURCE, { title: 'Site' })],
    ['another url', () => define({ url: other.url })],
  ])('leaves no page of a crawl that is under way: %s', async (_, change) => {
    site.serves(linked('/a', '/held', '/after'));
    const release = site.hold('/held');
    await define();
    await askedFor('/held');
    await change();
    expect((await stored()).filter((path) => path.startsWith('/'))).toEqual([]);
    release();
    // By the end of a whole crawl the released page has had its chance to be stored.
    await crawl({ url: other.url });
    expect([await stored(), Object.keys(await outcomes())]).toEqual([[`${other.url}/`], [`${other.url}/`]]);
    expect(site.asked).not.toContain('/after');
  });
});

describe('across restarts', () => {
  const kill = async () => {
    await server.stop('SIGKILL');
    await server.start();
  };

  it('goes on after kill -9, and gives up on a page that is in hand each time', async () => {
    site.serves({ ...linked('/a', '/once', '/poison', '/z'), '/once': neverAnswers, '/poison': neverAnswers });
    await define();
    await askedFor('/once');
    site.pages['/once'] = page('Once');
    await kill();
    for (let times = 1; times <= 4; times++) {
      await askedFor('/poison', times);
      await kill();
    }
    expect(await ended()).toMatchObject({ status: 'completed', counts: { stored: 4, failed: 1 } });
    expect(await outcomes()).toMatchObject({ '/poison': 'failed: crash-loop' });
    expect(await versions()).toEqual({ '/': 1, '/a': 1, '/once': 1, '/z': 1 });
    expect(site.asked.join(' ')).toBe('/robots.txt / /sitemap.xml /a /once /once /poison /poison /poison /poison /z');
  });

  it('stops when its time is up, starts by its interval, and finishes a change whose request died', async () => {
    const tenants = [admin, await server.newTenant(), await server.newTenant()];
    site.serves(linked('/a', '/b'));
    for (admin of tenants) await crawl({ intervalMinutes: 60 });
    const { endedAt, nextAt } = await status();
    expect(Date.parse(nextAt) - Date.parse(endedAt)).toBe(3_600_000);
    const scripts = [
      own(`UPDATE retrieval.data_sources SET readers = '{}'`),
      `INSERT INTO retrieval.alignments VALUES ('${admin.tenant}', 'site', gen_random_uuid(), now())`,
    ];
    admin = tenants[1];
    scripts.push(own('UPDATE retrieval.crawls SET due_at = now()'));
    admin = tenants[0];
    scripts.push(own(`UPDATE retrieval.crawls SET started_at = now() - interval '${LIMITS.crawlHours} hours'`));
    const release = site.hold('/a');
    await admin.post(`${SOURCE}/crawl`);
    await askedFor('/a', 4);
    expect(await server.sql(...scripts)).toEqual([[], [], [], []]);
    release();

    expect(await ended()).toMatchObject({ status: 'completed', bound: 'time', counts: { unchanged: 1, removed: 0 } });
    admin = tenants[1];
    await eventually(async () => (await status()).counts.unchanged === 3);
    await eventually(async () => (await found(tenants[2], 'garage')).length === 0);
  });

  it('is restored by a rebuild, which starts an unfinished crawl anew, and a deleted source leaves no row', async () => {
    const tenants = [admin, await server.newTenant(), await server.newTenant()];
    site.serves(linked('/a', '/b'));
    for (admin of tenants) await crawl();
    await admin.delete(SOURCE);
    const tables = ['crawls', 'crawl_pages', 'alignments', 'documents', 'bodies', 'postings'];
    const left = tables.map((table) => own(`SELECT FROM retrieval.${table}`)).join(' UNION ALL ');
    admin = tenants[1];
    const release = site.hold('/a');
    await admin.post(`${SOURCE}/crawl`);
    await askedFor('/a', 4);
    const lostFrontier = own('DELETE FROM retrieval.crawl_pages');
    admin = tenants[0];
    const before = [await admin.get(SOURCE), await documents()];

    await server.stop();
    release();
    const lost = ['crawls', 'data_sources', 'documents'].map((table) => own(`DELETE FROM retrieval.${table}`));
    expect((await server.store.sql(left, lostFrontier, ...lost)).flat()).toEqual([]);
    const { code, stdout } = await runCommand(['rebuild', '--json'], server.store.env);
    await server.start();
    expect([code, JSON.parse(stdout).findings]).toEqual([0, []]);
    expect([await admin.get(SOURCE), await documents()]).toEqual(before);
    admin = tenants[1];
    expect((await ended()).counts).toMatchObject({ unchanged: 3, removed: 0 });
  });

  (onPostgres ? it : it.skip)('waits for an indexer, and another takes over from one that is frozen', async () => {
    await server.stop();
    // It may not call the site, so the crawl would fail if this process took it.
    await server.start({ RUNLEDGER_ROLES: 'api,worker', RUNLEDGER_ALLOWED_HOSTS: other.host });
    site.serves(linked('/a', '/b'));
    const release = site.hold('/a');
    await define();
    const env = { RUNLEDGER_ROLES: 'indexer', RUNLEDGER_ALLOWED_HOSTS: site.host, RUNLEDGER_LEASE_SECONDS: '3' };
    const frozen = await Server.start(env, server.store);
    await askedFor('/a');
    frozen.process.signal('SIGSTOP');
    site.pages['/a'] = page('Newer');
    await Server.start(env, server.store);
    await ended();
    release();
    frozen.process.signal('SIGCONT');
    await frozen.stop();
    expect(await versions()).toEqual({ '/': 1, '/a': 1, '/b': 1 });
    expect([await found(admin, 'newer'), site.asked.slice(3)]).toEqual([['/a'], ['/a', '/a', '/b']]);
  });
});
