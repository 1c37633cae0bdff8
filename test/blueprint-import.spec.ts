import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

const PATH = '/v1/blueprints/NEWS';
const element = (occur: string, query: unknown, title = 'Element') => ({
  sxpElement: { title },
  configurationEntry: { queryConfiguration: { queryEntries: [{ clauses: [{ context: 'query', occur, query }] }] } },
});
const store = (code: string, more: object, text = 'garage') =>
  admin.put(`/v1/documents/${code}`, { title: 'Page', text, readers: 'everyone', ...more });
const found = async (query = 'garage') =>
  (await admin.post('/v1/search', { query, blueprint: 'NEWS', limit: 20 })).items.map((item) => item.document);
const through = async (...elements: object[]) => {
  await admin.put(PATH, elements);
  return found();
};

it('imports one of a list, saved with a BOM, and gives it back in a form that can be put', async () => {
  await store('kept', { type: 'Article', tags: ['news'] });
  await store('draft', { type: 'Article', tags: ['news', 'draft'] });
  await store('blog', { type: 'Blog', tags: ['news'] });
  const news = {
    externalReferenceCode: 'NEWS',
    title_i18n: { en_US: 'News' },
    configuration: {
      generalConfiguration: { searchableAssetTypes: ['Article'] },
      sortConfiguration: { sorts: [{ modified: 'desc' }] },
    },
    elementInstances: [element('must_not', { term: { 'assetTagNames.raw': 'draft' } })],
  };
  const file = `\ufeff${JSON.stringify([{ externalReferenceCode: 'ALL', configuration: {} }, news], null, 2)}`;
  const { warnings, ...stored } = await admin.put(PATH, file.replaceAll('\n', '\r\n'));
  expect(warnings).toMatchObject([
    { code: 'not-applied' },
    { code: 'ignored-setting', field: 'configuration.sortConfiguration' },
  ]);
  expect(stored).toMatchObject({ title: 'News', types: ['Article'], filters: [{ field: 'tags', noneOf: ['draft'] }] });
  expect([await admin.get(PATH), await found()]).toEqual([stored, ['kept']]);
  expect(await admin.put(PATH, { ...stored, warnings })).toMatchObject({ version: 2, warnings: [] });
  expect(await found()).toEqual(['kept']);
  const { body } = await admin.send('PUT', '/v1/blueprints/other', file);
  expect(body).toMatchObject({ status: 422, detail: expect.stringContaining('"ALL", "NEWS"') });
});

it('names every filter that it cannot honour, and keeps the blueprint as it was', async () => {
  await admin.put(PATH, { title: 'Before' });
  const { body } = await admin.send('PUT', PATH, [
    element('filter', { term: { userId: '${user.id}' } }, 'Only mine'),
    element('should', { function_score: {} }),
    element('must_not', { wildcard: { name: 'x*' } }, 'No x'),
  ]);
  expect(body).toMatchObject({
    status: 422,
    errors: [
      { code: 'unsupported-filter', message: expect.stringMatching(/Element 1 "Only mine".*user\.id/) },
      { code: 'unsupported-filter', message: expect.stringMatching(/Element 3 "No x".*wildcard/) },
    ],
  });
  expect(await admin.get(PATH)).toMatchObject({ title: 'Before', version: 1 });
});

it('matches an id in either spelling', async () => {
  for (const [code, id] of Object.entries({ number: [1, 123], other: 124, text: '123' }))
    await store(code, { fields: { id } });
  for (const id of [123, '123']) {
    expect(await through(element('must_not', { term: { id } }))).toEqual(['other']);
    expect(await through(element('filter', { terms: { id: [id] } }))).toEqual(['number', 'text']);
  }
});

it('compares dates as instants, however they are written', async () => {
  const within = [
    '2025-03-01',
    '2025-02-28T23:30:00-01:00',
    '2025-03-31T23:59:59.500Z',
    '20250315120000',
    20250301000000,
  ];
  const outside = ['2025-02-28', '2025-03-01T00:30:00+01:00', '2025-03-31T23:00:00-02:00', '20250401000000'];
  const codes = (prefix: string, dates: unknown[]) => dates.map((_, n) => prefix + n);
  for (const [n, createDate] of within.entries()) await store(`in${n}`, { fields: { createDate } });
  for (const [n, createDate] of outside.entries()) await store(`out${n}`, { fields: { createDate } });
  await store('unreadable', { fields: { createDate: 'March 2025' } });
  await store('without', {});
  const march = { range: { createDate: { gte: '20250301000000', lte: '20250331235959' } } };
  expect(await through(element('filter', march))).toEqual(codes('in', within));
  expect(await through(element('must_not', march))).toEqual([...codes('out', outside), 'without']);
  expect(await through(element('filter', { term: { createDate: '20250301000000' } }))).toEqual(['in0', 'in4']);
});

it('keeps alternatives, and the negation of a conjunction', async () => {
  await store('a', { type: 'Blog', fields: { status: 0 } });
  await store('b', { type: 'Blog', fields: { status: 2 } });
  await store('c', { type: 'Page' });
  await store('d', { type: 'Page', fields: { status: 2 } });
  const should = [{ bool: { must_not: { exists: { field: 'status' } } } }, { term: { status: 0 } }];
  expect(await through(element('filter', { bool: { should } }))).toEqual(['a', 'c']);
  const must = [{ term: { entryClassName: 'Blog' } }, { term: { status: 2 } }];
  expect(await through(element('must_not', { bool: { must } }))).toEqual(['a', 'c', 'd']);
});

it('orders by the boosts, and lifts no poor match over the cut-off', async () => {
  for (const code of ['a', 'b', 'c']) await store(code, { tags: [code] });
  await store('d', { tags: ['b', 'c'] }, 'Every day the canteen serves soup.');
  const boost = (value: string, by: number) => element('should', { term: { assetTagNames: { value, boost: by } } });
  expect(await through(boost('b', 100), boost('c', 1000))).toEqual(['c', 'b', 'a']);
  const query = 'Which day is best for sailing from Venice to Crete or Rhodes?';
  expect((await admin.post('/v1/search', { query, minScore: 0 })).items).toMatchObject([{ document: 'd' }]);
  expect(await found(query)).toEqual([]);
});

it('imports through GraphQL, under a title of our own', async () => {
  const { data } = await admin.graphql(
    'mutation ($file: JSON) { putBlueprint(code: "NEWS", title: "Ours", liferay: $file) { title warnings { code } } }',
    { file: [element('should', { fuzzy: {} })] },
  );
  expect(data.putBlueprint).toEqual({ title: 'Ours', warnings: [{ code: 'unsupported-boost' }] });
});
