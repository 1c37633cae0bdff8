import { eventually } from './support/eventually.js';
import { echoes, modelSettings } from './support/model.js';
import { defineAgent, endOf, eventsOf, llmNode, runToEnd, startRun } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';

const QUESTION = 'How long is parental leave?';
const HR_WORDS = /zebra|hardship|exceptions/i;
let server: Server;
let model: StandIn;
let admin: Admin;

const rag = (blueprintExternalReferenceCode?: string) => ({
  rag: { contentRetriever: { key: 'liferay', blueprintExternalReferenceCode } },
});
const store = (code: string, text: string, fields: object = {}) =>
  admin.put(`/v1/documents/${code}`, { title: code, text, readers: 'everyone', ...fields });
const documentsOf = (run) => run.sources.map((source) => source.document).sort();

beforeAll(async () => {
  model = await StandIn.start();
  server = await Server.start(modelSettings(model));
});
beforeEach(async () => {
  admin = await server.newTenant();
  model.will(echoes);
  await store('leave', 'Parental leave is 16 weeks long.', { url: 'https://wiki.example/leave', type: 'policy' });
  await store('exceptions', 'Parental leave is longer in hardship; the code word is zebra.', {
    readers: { roles: ['hr'] },
  });
  await store('parking', 'Bicycles stand behind the canteen.');
  await defineAgent(admin, 'ask', [llmNode(rag())]);
});

it("holds no word of an HR-only page in an employee's answer, events or model request, a child run's included", async () => {
  await defineAgent(admin, 'outer', [{ id: 'sub', type: 'agent', agent: 'ask' }]);
  const [employee, hr] = [await admin.newUser('employee'), await admin.newUser('hr', ['hr'])];
  const allOf = async (user) => {
    model.will(echoes);
    const run = await runToEnd(user, 'outer', QUESTION);
    const events = await Promise.all((await user.get('/v1/runs')).items.map((each) => eventsOf(user, each)));
    return { run, told: [run, events, model.requests].map((part) => JSON.stringify(part)) };
  };
  const [ofHr, ofEmployee] = [await allOf(hr), await allOf(employee)];
  for (const text of ofHr.told) expect(text).toMatch(HR_WORDS);
  for (const text of ofEmployee.told) {
    expect(text).toContain('16 weeks');
    expect(text).not.toMatch(HR_WORDS);
  }
  expect(ofEmployee.run.sources).toEqual([
    { document: 'leave', version: 1, title: 'leave', url: 'https://wiki.example/leave', score: expect.any(Number) },
  ]);
  expect(documentsOf(await runToEnd(admin, 'ask', QUESTION))).toEqual(['leave']);
});

it('drops a role for the very next search, in the middle of a run too, and records the roles applied', async () => {
  const hr = await admin.newUser('hr', ['hr']);
  await defineAgent(admin, 'twice', [llmNode(rag()), llmNode({ ...rag(), id: 'again' })]);
  const release = model.willHold(echoes);
  const run = await startRun(hr, 'twice', QUESTION);
  await eventually(() => model.requests.length === 1);
  await admin.put('/v1/users/hr', { name: 'Moved', roles: ['sales'] });
  release();
  expect((await endOf(hr, run)).output).not.toMatch(HR_WORDS);
  const searches = (await eventsOf(hr, run)).filter((event) => event.type === 'SearchCompleted');
  expect(searches.map(({ data }) => [data.roles, data.documents.sort()])).toEqual([
    [['hr'], ['exceptions', 'leave']],
    [['sales'], ['leave']],
  ]);
});

it('gives the model nothing when the match is weak', async () => {
  const question = 'Which planet has the most moons behind its rings and clouds?';
  expect((await admin.post('/v1/search', { query: question, minScore: 0 })).items).toMatchObject([
    { document: 'parking' },
  ]);
  expect(await runToEnd(admin, 'ask', question)).toMatchObject({ output: question, sources: [] });
});

it('takes five of the library and five of the data sources, and narrows only the library by the blueprint', async () => {
  await admin.put('/v1/data-sources/wiki', { title: 'Wiki' });
  await admin.put('/v1/blueprints/policies', { title: 'Policies', types: ['policy'] });
  for (let n = 0; n < 7; n++) {
    await store(`chat-${n}`, 'Long parental leave, long parental leave.');
    await store(`wiki-${n}`, 'How long parental leave lasts.', { dataSource: 'wiki' });
  }
  const places = async (settings: object, agent: object = { dataSources: ['wiki'] }) => {
    await defineAgent(admin, 'ask', [llmNode(settings)], agent);
    return documentsOf(await runToEnd(admin, 'ask', QUESTION)).map((code) => code.replace(/-\d/, ''));
  };
  const five = (place: string) => Array(5).fill(place);
  expect(await places(rag(), {})).toEqual(five('chat'));
  expect(await places(rag())).toEqual([...five('chat'), ...five('wiki')]);
  expect(await places(rag('policies'))).toEqual(['leave', ...five('wiki')]);
  expect(await places({})).toEqual(five('wiki'));
  expect(await places({}, {})).toEqual([]);
});

it('fails the node for an unknown blueprint, and asks no model', async () => {
  await defineAgent(admin, 'ask', [llmNode(rag('gone'))]);
  expect((await runToEnd(admin, 'ask', QUESTION)).error).toMatchObject({
    node: 'ask',
    message: expect.stringContaining('"gone"'),
  });
  expect(model.requests).toEqual([]);
});
