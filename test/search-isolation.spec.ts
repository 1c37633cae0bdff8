import fc from 'fast-check';
import { embedderSettings, embeds, hasVectors } from './support/embedder.js';
import { eventually } from './support/eventually.js';
import { Server } from './support/server.js';
import { StandIn } from './support/stand-in.js';

const SOURCES = ['faq', 'wiki'];
const roles = fc.subarray(['hr', 'sales', 'admin', 'auditor']);
const tags = fc.subarray(['x', 'y']);
const document = fc.record({
  // "holiday" is found by its meaning alone.
  words: fc.array(fc.constantFrom('vacation', 'holiday', 'garage'), { minLength: 1, maxLength: 4 }),
  readers: fc.oneof(
    fc.constant('everyone' as const),
    fc.record({ roles, users: fc.subarray(['ann', 'bob']) }, { requiredKeys: [] }),
  ),
  dataSource: fc.constantFrom(null, null, ...SOURCES),
  type: fc.constantFrom('page', 'rule'),
  tags,
  fields: fc.record({ year: fc.integer({ min: 1, max: 3 }) }, { requiredKeys: [], noNullPrototype: true }),
});
const filter = fc.oneof(
  fc.record({ field: fc.constant('tags'), anyOf: tags }),
  fc.record({ field: fc.constant('tags'), noneOf: tags }),
  fc.record({ field: fc.constant('year'), range: fc.constant({ gte: 2 }) }),
  fc.record({ field: fc.constant('year'), exists: fc.boolean() }),
);
const search = fc.record({
  tenant: fc.nat(1),
  user: fc.constantFrom('ann', 'bob'),
  roles,
  dataSources: fc.subarray(SOURCES),
  blueprint: fc.option(
    fc.record({
      types: fc.subarray(['page', 'rule']),
      filters: fc.array(filter, { maxLength: 1 }),
      boosts: fc.array(fc.record({ field: fc.constant('tags'), anyOf: tags, weight: fc.constantFrom(0.25, 3) }), {
        maxLength: 2,
      }),
    }),
    { freq: 2 },
  ),
  mode: hasVectors ? fc.constantFrom('lexical', 'hybrid') : fc.constant('lexical'),
  limit: fc.integer({ min: 1, max: 3 }),
  minScore: fc.constantFrom(0, 5, 8),
});
const library = fc.array(document, { minLength: 24, maxLength: 24 });

const mayRead = ({ readers }, { user, roles }) =>
  readers === 'everyone' || readers.users?.includes(user) || readers.roles?.some((role) => roles.includes(role));

function meets(doc, { anyOf, noneOf, range, exists }: any) {
  if (anyOf) return anyOf.some((tag) => doc.tags.includes(tag));
  if (noneOf) return !noneOf.some((tag) => doc.tags.includes(tag));
  return range ? doc.fields.year >= range.gte : 'year' in doc.fields === exists;
}

let server: Server;

beforeAll(async () => {
  const embedder = await StandIn.start();
  embedder.will(embeds);
  server = await Server.start(hasVectors ? embedderSettings(embedder) : {});
});

/** Stores the documents, and notes what each scores with nothing in its way. Codes are the same in every tenant. */
async function tenantWith(documents: any[]) {
  const admin = await server.newTenant();
  const users = { ann: await admin.newUser('ann'), bob: await admin.newUser('bob') };
  for (const code of SOURCES) await admin.put(`/v1/data-sources/${code}`, { title: code });
  const stored = documents.map((doc, n) => ({
    ...doc,
    code: `d${n + 10}`,
    url: `/${admin.tenant}/${n + 10}`,
    scores: {},
  }));
  const storeAll = (over: object) =>
    Promise.all(
      stored.map(({ words, scores, ...doc }) =>
        admin.put(`/v1/documents/${doc.code}`, { ...doc, title: '-', text: words.join(' '), ...over }),
      ),
    );
  await storeAll({ readers: 'everyone', dataSource: null });
  await eventually(async () => (await admin.get('/v1/search/status')).awaitingEmbedding === 0);
  for (const mode of hasVectors ? ['lexical', 'hybrid'] : ['lexical']) {
    const { items } = await admin.post('/v1/search', { query: 'vacation', mode, limit: 100, minScore: 0 });
    for (const doc of stored) doc.scores[mode] = items.find((item) => item.document === doc.code)?.score;
    const matching = stored.filter(
      ({ words }) => words.includes('vacation') || (mode === 'hybrid' && words.includes('holiday')),
    );
    expect(stored.filter(({ scores }) => scores[mode])).toEqual(matching);
  }
  await storeAll({});
  return { admin, users, stored };
}

it('gives exactly the best that the caller may read, and explains with nothing else', async () => {
  let crowded = 0;
  const property = fc.asyncProperty(
    fc.tuple(library, library),
    fc.array(search, { minLength: 30, maxLength: 30 }),
    async (libraries, searches) => {
      const tenants = await Promise.all(libraries.map(tenantWith));
      for (const asked of searches) {
        const { admin, users, stored } = tenants[asked.tenant];
        const { user, blueprint, dataSources, mode, limit, minScore } = asked;
        await admin.put(`/v1/users/${user}`, { name: user, roles: asked.roles });
        if (blueprint) await admin.put('/v1/blueprints/b', { title: 'B', ...blueprint });
        const { types = [], filters = [], boosts = [] } = blueprint ?? {};
        const ranked = stored
          .filter(
            (doc) =>
              doc.scores[mode] && (dataSources.length > 0 ? dataSources.includes(doc.dataSource) : !doc.dataSource),
          )
          .map((doc) => ({
            ...doc,
            score: boosts.reduce((score, boost) => score * (meets(doc, boost) ? boost.weight : 1), doc.scores[mode]),
          }))
          .sort((a, b) => b.score - a.score);
        const readable = ranked.filter((doc) => mayRead(doc, asked));
        const passing = readable.filter(
          (doc) => (types.length === 0 || types.includes(doc.type)) && filters.every((each) => meets(doc, each)),
        );
        const expected = passing.filter((doc) => doc.score >= minScore).slice(0, limit);
        crowded += Number(expected.some((doc) => ranked.indexOf(doc) >= limit));

        const request = {
          query: 'vacation',
          dataSources,
          mode,
          limit,
          minScore,
          explain: true,
          ...(blueprint && { blueprint: 'b' }),
        };
        const { items, explanation } = await users[user].post('/v1/search', request);
        expect(items).toMatchObject(expected.map(({ url, score }) => ({ url, score: expect.closeTo(score, 3) })));
        const removedBy = (by: string) =>
          explanation.removed
            .filter((each) => each.by === by)
            .map((each) => each.document)
            .sort();
        const codes = (docs: any[]) =>
          docs
            .slice(0, 20)
            .map((doc) => doc.code)
            .sort();
        expect(removedBy('blueprint')).toEqual(codes(readable.filter((doc) => !passing.includes(doc))));
        expect(removedBy('cut-off')).toEqual(codes(passing.filter((doc) => doc.score < minScore)));
      }
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 3, endOnFailure: true });
  // The cases in which filtering after the limit would have lost a result.
  expect(crowded).toBeGreaterThan(10);
});
