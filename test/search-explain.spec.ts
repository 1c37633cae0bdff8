import { Server, type Admin } from './support/server.js';

let admin: Admin;

const store = (code: string, text: string, more = {}) =>
  admin.put(`/v1/documents/${code}`, { title: 'Page', text, readers: 'everyone', ...more });
const explained = (query: string, more = {}) => admin.post('/v1/search', { query, explain: true, ...more });

beforeAll(async () => {
  admin = await (await Server.start()).newTenant();
  await store('rule', 'Permits for the garage are free. Ask for a permit.', {
    title: 'Garage',
    type: 'rule',
    tags: ['official'],
  });
  await store('news', 'The garage permit has a new colour.', { type: 'news', fields: { old: true } });
  await store('weak', 'The garage is grey.', { type: 'rule', tags: ['draft'] });
  await store('secret', 'Garage permits of directors: zeppelin.', { title: 'Secret', readers: { roles: ['board'] } });
  await store('book', 'Intro.\f# Travel\n## Trains\nSecond class only.\f', { title: 'Book' });
  await admin.put('/v1/blueprints/rules', {
    title: 'Rules',
    types: ['rule'],
    filters: [
      { field: 'tags', noneOf: ['gone'] },
      { field: 'old', exists: false },
    ],
    boosts: [
      { field: 'tags', anyOf: ['draft'], weight: 0.5 },
      { field: 'tags', anyOf: ['official'], weight: 2 },
    ],
  });
});

it('shows how a score adds up, and what the blueprint and the cut-off removed', async () => {
  const { items, explanation } = await explained('Where are garage permits?', { blueprint: 'rules' });
  const [{ score, explanation: own }] = items;
  expect(items).toHaveLength(1);
  expect(own).toEqual({
    words: expect.closeTo(score / 2, 3),
    terms: [
      { term: 'permit', inText: 2, inTitle: 0, score: expect.any(Number) },
      { term: 'garag', inText: 1, inTitle: 1, score: expect.closeTo(own.words - own.terms[0].score, 3) },
    ],
    meaning: 0,
    similarity: null,
    boosts: [{ clause: 'boosts[1]', field: 'tags', weight: 2 }],
  });
  const filters = [
    { clause: 'types', field: 'type' },
    { clause: 'filters[1]', field: 'old' },
  ];
  expect(explanation).toEqual({
    terms: ['garag', 'permit'],
    removed: [
      { document: 'news', title: 'Page', score: expect.any(Number), by: 'blueprint', filters },
      { document: 'weak', title: 'Page', score: expect.any(Number), by: 'cut-off', filters: [] },
    ],
  });
});

it('gives the same results as a search that does not explain', async () => {
  const { items } = await explained('garage');
  expect({ mode: 'lexical', items: items.map(({ explanation, ...item }) => item) }).toEqual(
    await admin.post('/v1/search', { query: 'garage' }),
  );
});

it('says the same of a word that only a hidden document has as of one that none has', async () => {
  const [hidden, absent] = [await explained('zeppelin'), await explained('balloon')];
  expect(JSON.stringify(hidden).replace('zeppelin', 'balloon')).toBe(JSON.stringify(absent));
});

it('cites the page and section of a passage, and finds it by the headings above it', async () => {
  const { data } = await admin.graphql(
    '{ search(query: "travel class", explain: true) { items { page section explanation { terms { term inTitle } } } } }',
  );
  const terms = [
    { term: 'travel', inTitle: 1 },
    { term: 'class', inTitle: 0 },
  ];
  expect(data.search.items).toEqual([{ page: 2, section: 'Travel > Trains', explanation: { terms } }]);
});

it('names the setting when a hybrid search is asked of a server with no embedding model', async () => {
  const { body } = await admin.send('POST', '/v1/search', { query: 'garage', mode: 'hybrid' });
  expect(body).toMatchObject({ status: 422, detail: expect.stringContaining('OPENAI_EMBEDDING_MODEL') });
});
