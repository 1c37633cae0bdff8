import { connected, END, START } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { modelSettings, says } from './support/model.js';
import { defineAgent, endOf, llmNode, replayOf, runToEnd, startRun, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

let server: Server;
let model: StandIn;
let admin: Admin;

const calls = (agent: string, settings: object = {}) => ({ id: 'sub', type: 'agent', agent, ...settings });
const runsOf = async (agent: string) => (await admin.get(`/v1/runs?agent=${agent}`)).items;

beforeAll(async () => {
  model = await StandIn.start();
  // One slot: a parent that kept it while waiting would starve its child, and a time-out must not need one.
  server = await Server.start({
    ...modelSettings(model),
    RUNLEDGER_WORKER_SLOTS: '1',
    RUNLEDGER_MODEL_STALL_SECONDS: '3600',
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
  model.will(says('Answer'));
  await defineAgent(admin, 'child', [llmNode()]);
  await defineAgent(admin, 'parent', [calls('child')]);
});

it('runs the child as the same user, with the values that it declares, and merges its answer', async () => {
  const ann = await admin.newUser('ann');
  await defineAgent(admin, 'parent', [calls('child')], { inputVariables: ['request', 'extra'] });
  const run = await ann.post('/v1/runs', {
    agent: 'parent',
    input: { request: 'Q', extra: 1 },
    labels: { claim: '7' },
    wait: 100,
  });
  expect(run).toMatchObject({
    output: 'Answer',
    variables: { request: 'Q', extra: 1, response: 'Answer', output: 'Answer' },
  });
  const [child] = await runsOf('child');
  expect(child).toMatchObject({ parent: run.id, user: 'ann', labels: { claim: '7' } });
  expect((await ann.get(`/v1/runs/${child.id}`)).variables).toEqual({ request: 'Q', response: 'Answer' });
  expect([(await replayOf(ann, run)).verified, (await replayOf(ann, child)).verified]).toEqual([true, true]);
});

it('adds usage up over the tree, and counts it once for each agent', async () => {
  await defineAgent(admin, 'top', [llmNode(), calls('parent'), calls('child', { id: 'again' })]);
  expect((await runToEnd(admin, 'top')).usage).toEqual({ inputTokens: 30, outputTokens: 9 });
  const tokens = () =>
    Promise.all(
      ['top', 'parent', 'child'].map(async (code) => (await admin.get(`/v1/agents/${code}/usage`)).inputTokens),
    );
  await eventually(async () => expect(await tokens()).toEqual([10, 0, 20]));
});

it.each([
  ['is not open to the user', { roles: ['hr'] }, 'not open'],
  ['is not active', { active: false }, 'not active'],
  ['needs a value that the workflow lacks', { inputVariables: ['request', 'tone'] }, '"tone"'],
])('fails the node, and starts nothing, when the agent %s', async (_, fields, cause) => {
  await defineAgent(admin, 'child', [llmNode()], fields);
  expect((await runToEnd(admin, 'parent')).error).toMatchObject({
    node: 'sub',
    message: expect.stringContaining(cause),
  });
  expect(await runsOf('child')).toEqual([]);
});

it("asks for the user's roles as they are when the child starts", async () => {
  const ann = await admin.newUser('ann', ['hr']);
  await defineAgent(admin, 'child', [], { roles: ['hr'] });
  await defineAgent(admin, 'parent', [llmNode(), calls('child')]);
  const release = model.willHold(says('Answer'));
  const run = await startRun(ann, 'parent');
  await admin.put('/v1/users/ann', { name: 'Ann', roles: [] });
  release();
  expect((await endOf(ann, run)).error).toMatchObject({ code: 'forbidden', node: 'sub' });
});

it('fails the node when the agent is gone, or its run fails', async () => {
  model.will(answers('Nonsense', 400));
  expect((await runToEnd(admin, 'parent')).error).toMatchObject({
    code: 'child-failed',
    node: 'sub',
    message: expect.stringContaining('Nonsense'),
  });
  await admin.delete('/v1/agents/child');
  expect((await runToEnd(admin, 'parent')).error.message).toContain('no agent "child"');
});

it('cancels the child at the time-out', async () => {
  model.will(neverAnswers);
  await defineAgent(admin, 'parent', [calls('child', { timeout: 300 })]);
  expect((await runToEnd(admin, 'parent')).error).toMatchObject({ code: 'timeout', node: 'sub' });
  expect(await runsOf('child')).toMatchObject([{ status: 'cancelled' }]);
});

it('passes a cancellation down the tree', async () => {
  await defineAgent(admin, 'top', [calls('parent')]);
  model.will(neverAnswers);
  const run = await startRun(admin, 'top');
  await eventually(() => model.requests.length === 1);
  await admin.post(`/v1/runs/${run.id}/cancel`);
  await endOf(admin, run);
  expect((await admin.get('/v1/runs')).items.map(({ status }) => status)).toEqual([
    'cancelled',
    'cancelled',
    'cancelled',
  ]);
});

it('stops an agent that calls itself at the limit of depth', async () => {
  await defineAgent(admin, 'parent', [calls('parent')]);
  expect((await runToEnd(admin, 'parent')).error.message).toContain('only 8 deep');
  expect(await runsOf('parent')).toHaveLength(9);
});

it('starts one child for each turn of a loop', async () => {
  await defineAgent(admin, 'child', [templateNode('{{request}}')]);
  await admin.put(
    '/v1/workflows/parent',
    connected(
      [START, calls('child'), { id: 'more', type: 'ai-decision' }, END],
      'start>sub sub>more more>sub more>end',
    ),
  );
  model.will(says('sub'), says('sub'), says('end'));
  expect((await runToEnd(admin, 'parent')).status).toBe('completed');
  expect(await runsOf('child')).toHaveLength(3);
});
