// Starts and calls reuse what they read while the tenant's stamp is the same. Each change is made
// straight after a read, and must hold for the very next one.
import { says } from './support/model.js';
import { defineAgent, httpNode, llmNode, runToEnd } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let admin: Admin;

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host });
});
beforeEach(async () => void (admin = await server.newTenant()));

/** Runs a node twice in a row as Ann, and makes the change while the first call is under way. */
async function twice(node: object, change: () => Promise<unknown>, behaviour = answers('ok')) {
  await defineAgent(admin, 'twice', [
    { ...node, id: 'first' },
    { ...node, id: 'second' },
  ]);
  target.will((response, request) => change().then(() => behaviour(response, request)), behaviour);
  return runToEnd(await admin.newUser('ann'), 'twice');
}
const authorizations = () => target.requests.map(({ headers }) => headers.authorization);

it('makes no call for a user who was disabled during the one before', async () => {
  const run = await twice(httpNode(target.url), () => admin.post('/v1/users/ann/disable'));
  expect(run.error).toMatchObject({ code: 'user-deleted', node: 'second' });
  expect(target.requests).toHaveLength(1);
});

it('makes no call to a host that was barred during the one before', async () => {
  const run = await twice(httpNode(target.url), () => admin.put('/v1/allowed-hosts', { hosts: [] }));
  expect(run.error).toMatchObject({ code: 'host-not-allowed', node: 'second' });
});

it('sends a secret as it is after the call before', async () => {
  const put = (value: string) => admin.put('/v1/secrets/api', { value, origin: target.url });
  await put('the-old-one');
  await twice(httpNode(target.url, { credential: 'api' }), () => put('the-new-one'));
  expect(authorizations()).toEqual(['Bearer the-old-one', 'Bearer the-new-one']);
});

it("sends a provider's key as it is after the call before", async () => {
  const put = (apiKey: string) => admin.put('/v1/model-providers/own', { baseUrl: target.url, apiKey });
  await put('the-old-one');
  await twice(llmNode({ model: 'own/small' }), () => put('the-new-one'), says('Hello'));
  expect(authorizations()).toEqual(['Bearer the-old-one', 'Bearer the-new-one']);
});

it('starts the version that was published since the start before', async () => {
  const workflow = (label: string) => ({
    nodes: [
      { id: 'start', type: 'start', label },
      { id: 'end', type: 'end' },
    ],
    transitions: [{ from: 'start', to: 'end' }],
  });
  for (const label of ['One', 'Two', 'Three']) {
    const { version } = await admin.put('/v1/workflows/plain', workflow(label));
    expect(await admin.post('/v1/runs', { workflow: 'plain', wait: 60 })).toMatchObject({ version });
  }
});

it('starts no agent that was closed, by an earlier request or earlier in the same one', async () => {
  const fields = 'code: "a", title: "A", inputVariables: ["request"], outputVariable: "response"';
  const start = 'startRun(agent: "a", input: {request: "hello"}) { id }';
  await admin.graphql(`mutation { putAgent(${fields}) { code } }`);
  const { errors } = await admin.graphql(
    `mutation { before: ${start} putAgent(${fields}, active: false) { code } after: ${start} }`,
  );
  expect(errors).toMatchObject([{ path: ['after'], extensions: { status: 409 } }]);
  expect((await admin.graphql(`mutation { ${start} }`)).errors).toMatchObject([{ extensions: { status: 409 } }]);
});
