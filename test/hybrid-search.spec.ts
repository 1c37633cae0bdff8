import { runCommand } from './support/command.js';
import { embeddedTexts, embedderSettings, embeds, hasVectors } from './support/embedder.js';
import { eventually } from './support/eventually.js';
import { defineAgent, eventsOf, llmNode, replayOf, runToEnd } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn, type Behaviour } from './support/stand-in.js';
import { newStore } from './support/store.js';

(hasVectors ? describe.skip : describe)('without pgvector', () => {
  it('a server that is asked for embeddings says what it lacks, and one that is not searches by words', async () => {
    const store = await newStore();
    const { code, stderr } = await runCommand(['serve'], {
      PORT: '0',
      ...store.env,
      ...embedderSettings(await StandIn.start()),
    });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^OPENAI_EMBEDDING_MODEL: .*pgvector/)]);
    const admin = await (await Server.start({}, store)).newTenant();
    await admin.put('/v1/documents/a', { title: 'Garage', text: '', readers: 'everyone' });
    expect(await admin.post('/v1/search', { query: 'garage' })).toMatchObject({
      mode: 'lexical',
      items: [{ document: 'a' }],
    });
  });
});

(hasVectors ? describe : describe.skip)('with an embedding model', () => {
  let server: Server;
  let embedder: StandIn;
  let admin: Admin;

  beforeAll(async () => {
    embedder = await StandIn.start();
    embedder.will(embeds);
    server = await Server.start({
      ...embedderSettings(embedder),
      OPENAI_API_KEY: 'sk-of-the-operator',
      RUNLEDGER_LEASE_SECONDS: '2',
    });
  });
  beforeEach(async () => {
    embedder.will(embeds);
    admin = await server.newTenant();
  });

  const store = (code: string, title: string, text: string) =>
    admin.put(`/v1/documents/${code}`, { title, text, readers: 'everyone' });
  const search = (query: string, more = {}) => admin.post('/v1/search', { query, ...more });
  const found = async (query: string, more = {}) => (await search(query, more)).items.map((item) => item.document);
  const status = () => admin.get('/v1/search/status');
  const embedded = () => eventually(async () => (await status()).awaitingEmbedding === 0);
  const refusing =
    (refuses: (input: string[]) => boolean, code: number, message: string): Behaviour =>
    (response, request) =>
      (refuses(JSON.parse(request.body).input) ? answers(JSON.stringify({ error: { message } }), code) : embeds)(
        response,
        request,
      );

  async function storeHandbook() {
    await store('leave', 'Vacation', 'Your vacation is 25 days.');
    await store('pay', 'Salary', 'A salary comes monthly.');
    await store('codes', 'Printer', `${'Paper jams happen often. '.repeat(40)}Error E4711 needs toner.`);
    await embedded();
  }

  it('finds by meaning what words miss, still finds by words, and finds nothing for another subject', async () => {
    await storeHandbook();
    expect(await search('holiday')).toMatchObject({ mode: 'hybrid', items: [{ document: 'leave' }] });
    expect(await search('holiday', { mode: 'lexical' })).toEqual({ mode: 'lexical', items: [] });
    expect([await found('E4711'), await found('Who painted the Mona Lisa?'), await found(' ')]).toEqual([
      ['codes'],
      [],
      [],
    ]);
    expect(await status()).toEqual({
      mode: 'hybrid',
      embeddingModel: 'first',
      documents: 3,
      awaitingEmbedding: 0,
      error: null,
    });
    expect(JSON.parse(embedder.requests.at(-1)!.body)).toMatchObject({ model: 'first', encoding_format: 'float' });
  });

  it('cuts off at the score that it shows, which is that of the words plus that of the meaning', async () => {
    await storeHandbook();
    const [{ score, explanation }] = (await search('salary', { explain: true })).items;
    const [byWords] = (await search('salary', { mode: 'lexical' })).items;
    expect(explanation).toMatchObject({ words: byWords.score, meaning: expect.closeTo(score - byWords.score, 3) });
    expect(explanation.similarity).toBeGreaterThan(0.5);
    expect([await found('salary', { minScore: score }), await found('salary', { minScore: score + 0.0001 })]).toEqual([
      ['pay'],
      [],
    ]);
  });

  it('embeds only the passages that have changed, and none again in a rebuild', async () => {
    const book = (last: string) => `# Vacation\nVacation is long.\n# Parking\n${last}`;
    await store('book', 'Book', book('None.'));
    await embedded();
    embedder.will(embeds);
    await store('book', 'Book', book('Your car, car, car.'));
    await embedded();
    expect(embeddedTexts(embedder)).toEqual(['Book\n\nParking\n\n# Parking\nYour car, car, car.']);

    await server.stop();
    expect(await runCommand(['rebuild'], server.store.env)).toMatchObject({ code: 0 });
    embedder.will(embeds);
    await server.start();
    await embedded();
    expect(embeddedTexts(embedder).filter((text) => text.startsWith('Book'))).toEqual([]);
    expect((await search('holiday')).items).toMatchObject([{ section: 'Vacation' }]);
    expect((await search('automobile')).items).toMatchObject([{ section: 'Parking' }]);
  });

  it('suits a server that takes few and short texts, and goes on past a text that it refuses', async () => {
    const tooLong = refusing((input) => input.some((text) => text.length > 300), 500, 'input is too large to process');
    const fussy = refusing((input) => input.length > 10 || input.join().includes('poison'), 400, 'No.');
    embedder.will((response, request) =>
      (request.body.length > 400 && !request.body.includes('Part') ? tooLong : fussy)(response, request),
    );
    await store('bad', 'Bad', 'poison');
    await store('long', 'Long', 'vacation '.repeat(200));
    await store(
      'many',
      'Many',
      Array.from({ length: 70 }, (_, n) => `# Part ${n}\n${n === 69 ? 'car car car' : 'x'}`).join('\n'),
    );
    await eventually(async () => (await status()).awaitingEmbedding === 1);
    expect((await status()).error).toMatch(/status 400/);
    expect([await found('holiday'), await found('automobile'), await found('poison')]).toEqual([
      ['long'],
      ['many'],
      ['bad'],
    ]);
    await admin.delete('/v1/documents/bad');
  });

  it('searches by words and says so while the server is down, and catches up after', async () => {
    await defineAgent(admin, 'ask', [llmNode({ rag: { contentRetriever: { key: 'liferay' } } })]);
    await status();
    embedder.will(answers('{"error": {"message": "Bad key sk-of-the-operator"}}', 401));
    await store('leave', 'Vacation', 'Your vacation is 25 days.');
    const warnings = [{ code: 'embeddings-unavailable', message: expect.stringContaining('status 401') }];
    expect(await search('vacation')).toMatchObject({ mode: 'lexical', warnings, items: [{ document: 'leave' }] });
    expect((await admin.send('POST', '/v1/search', { query: 'vacation', mode: 'hybrid' })).status).toBe(502);
    const run = await runToEnd(admin, 'ask', 'vacation');
    expect((await eventsOf(admin, run)).find(({ type }) => type === 'SearchCompleted').data).toMatchObject({
      warnings,
    });
    await eventually(async () => /status 401/.test((await status()).error));
    expect(server.process.stderr).not.toContain('sk-of-the-operator');

    embedder.will(embeds);
    await embedded();
    const later = await runToEnd(admin, 'ask', 'holiday');
    expect(later.sources).toMatchObject([{ document: 'leave' }]);
    expect(await replayOf(admin, later)).toMatchObject({ verified: true });
  });

  it('embeds again in the background for another model, also through a crash', async () => {
    await storeHandbook();
    await server.stop();
    const isOwn = (body: string) => body.includes('25 days');
    embedder.will((response, request) => (isOwn(request.body) ? neverAnswers : embeds)(response, request));
    await server.start({ OPENAI_EMBEDDING_MODEL: 'second' });
    await eventually(() => embedder.requests.some(({ body }) => isOwn(body)));
    expect(await status()).toMatchObject({ embeddingModel: 'second', awaitingEmbedding: 3 });
    // The first model's vectors are not compared with the second's.
    expect((await search('vacation', { explain: true })).items).toMatchObject([
      { document: 'leave', explanation: { similarity: null } },
    ]);

    await server.stop('SIGKILL');
    embedder.will(embeds);
    await server.start({ OPENAI_EMBEDDING_MODEL: 'second' });
    await embedded();
    expect(await found('holiday')).toEqual(['leave']);
  });
});
