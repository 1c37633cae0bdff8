import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { startGate, type Gate } from './support/gate.js';
import { echoes, modelSettings, says } from './support/model.js';
import {
  defineAgent,
  endOf,
  eventsOf,
  httpNode,
  llmNode,
  replayOf,
  runToEnd,
  startRun,
  templateNode,
} from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';
import { onPostgres } from './support/store.js';

const INSTANCES = '/o/ai-hub/v1.0/agent-instances';
const DEFINITIONS = '/o/ai-hub/v1.0/agent-definitions';
const TASK = { id: 'approve', type: 'task', assignees: { roles: ['admin'] } };

let hub: Server;
let instance: Server;
let hubGate: Gate;
let instanceGate: Gate;
let model: StandIn;
let outside: StandIn;
let hubSettings: Record<string, string>;
let there: Admin;
let here: Admin;

beforeAll(async () => {
  [model, outside] = [await StandIn.start(), await StandIn.start()];
  [hubGate, instanceGate] = [await startGate(() => hub), await startGate(() => instance)];
  const shared = {
    RUNLEDGER_ALLOWED_HOSTS: [hubGate.host, instanceGate.host, outside.host].join(),
    RUNLEDGER_LEASE_SECONDS: '2',
  };
  hubSettings = { ...shared, ...modelSettings(model), RUNLEDGER_PUBLIC_URL: hubGate.url };
  [hub, instance] = await Promise.all([
    Server.start(hubSettings),
    Server.start({ ...shared, RUNLEDGER_PUBLIC_URL: instanceGate.url }),
  ]);
});
beforeEach(async () => {
  [there, here] = await Promise.all([hub.newTenant(), instance.newTenant()]);
  hubGate.will(hubGate.passes);
  model.will(says('Answer'));
});

/** Gives a user of `from` whom `to`, now its hub, knows. */
async function connect(from: Admin, to: Admin, code = 'ann', rolesThere: string[] = []) {
  const { issuer, jwksUrl } = await from.get('/v1/connections/self');
  const { url, tenant } = await to.get('/v1/connections/self');
  await to.put('/v1/issuers/branch', { issuer, jwksUrl });
  await from.put('/v1/connections/hub', { url, tenant });
  const user = await from.newUser(code);
  await to.put(`/v1/users/${code}`, { name: code, roles: rolesThere, identity: { issuer, subject: user.id } });
  return user;
}

const callsHub = (admin: Admin, agent: string, timeout = 100_000, code = 'outer') =>
  defineAgent(admin, code, [{ id: 'sub', type: 'agent', agent, timeout }]);
const runsThere = async () => (await there.get('/v1/runs')).items as any[];
const starts = () => hubGate.requests.filter(({ url }) => url === INSTANCES);
const hubsRunIs = (status: string) => eventually(async () => expect(await runsThere()).toMatchObject([{ status }]));

describe('a connected instance', () => {
  it("merges the hub's answer, found by a search as that user, and replays without the hub", async () => {
    const store = (code: string, text: string, readers: unknown) =>
      there.put(`/v1/documents/${code}`, { title: code, text, readers });
    await store('leave', 'Parental leave is 16 weeks long.', 'everyone');
    await store('exceptions', 'Parental leave is longer in hardship; the code word is zebra.', { roles: ['hr'] });
    const searching = llmNode({ rag: { contentRetriever: { key: 'liferay' } }, outputVariables: [{ name: 'found' }] });
    await defineAgent(there, 'ask', [searching], { outputVariable: 'found' });
    model.will(echoes);
    const [ann, hr] = [await connect(here, there), await connect(here, there, 'hr', ['hr'])];
    await callsHub(here, 'ask');

    const question = 'How long is parental leave?';
    expect((await runToEnd(hr, 'outer', question)).variables.found).toContain('zebra');
    const run = await runToEnd(ann, 'outer', question);
    expect(run).toMatchObject({
      status: 'completed',
      variables: { found: expect.stringContaining('16 weeks'), output: run.variables.found },
      usage: { inputTokens: 10, outputTokens: 3 },
      sources: [{ document: 'leave', site: hubGate.url }],
    });
    expect((await runsThere()).map(({ user }) => user)).toEqual(['ann', 'hr']);
    const told = JSON.stringify(await eventsOf(ann, run));
    expect(told).not.toContain('zebra');
    expect(told).not.toContain(starts()[1].headers.authorization!.split('.')[2]);

    hubGate.will(hubGate.passes);
    expect([(await replayOf(ann, run)).outcome, hubGate.requests]).toEqual(['verified', []]);
  });

  it('starts no second run when it is killed before it hears of the first, and then the hub is killed too', async () => {
    await defineAgent(there, 'ask', [llmNode()]);
    const ann = await connect(here, there);
    await callsHub(here, 'ask');
    model.will(neverAnswers, says('Answer'));
    hubGate.will(hubGate.swallowsAnswer, hubGate.passes);
    const run = await startRun(ann, 'outer');
    await eventually(() => model.requests.length === 1);
    // The run keeps the hub that it started with.
    await here.delete('/v1/connections/hub');

    const [first] = starts();
    await Promise.all([instance.stop('SIGKILL'), hub.stop('SIGKILL')]);
    // They start side by side, which is quicker. To the instance the hub is away until it has noticed that.
    hubGate.will((response) => response.destroy());
    const noticed = () => eventually(async () => (await eventsOf(ann, run)).at(-1).data.status === 'unreachable');
    await Promise.all([instance.start().then(noticed), hub.start()]);
    // And away again, once it has named its run.
    hubGate.will(hubGate.passes, (response) => response.destroy(), answers('', 502), hubGate.passes);

    expect(await endOf(ann, run)).toMatchObject({ status: 'completed', output: 'Answer' });
    expect(await runsThere()).toMatchObject([{ status: 'completed' }]);
    const [before, after] = [first, ...starts()].map(({ headers, body }) => [headers['idempotency-key'], body]);
    expect(after).toEqual(before);
    expect((await replayOf(ann, run)).outcome).toBe('verified');
  });

  it('waits with a hub that waits for a person, and writes no event for asking again', async () => {
    await defineAgent(there, 'ask', [TASK, templateNode('Approved: {{request}}')]);
    const ann = await connect(here, there);
    await callsHub(here, 'ask', 30 * 24 * 3600_000);
    const run = await runToEnd(ann, 'outer');
    expect(run.status).toBe('waiting');
    hubGate.will(hubGate.passes);
    await eventually(() => hubGate.requests.length >= 3);
    expect(hubGate.requests.filter(({ url }) => !url.endsWith('?wait=0'))).toEqual([]);
    expect((await ann.get(`/v1/runs/${run.id}`)).seq).toBe(run.seq);

    await there.post(`/v1/tasks/${(await there.get('/v1/tasks')).items[0].id}/complete`);
    await eventually(async () => (await ann.get(`/v1/runs/${run.id}`)).output === 'Approved: hello');
  });

  // Only there can a rebuild run beside the server.
  (onPostgres ? it : it.skip)('finds the same run again after a rebuild has restored its lost call', async () => {
    await defineAgent(there, 'ask', [TASK, templateNode('Approved')]);
    const ann = await connect(here, there);
    await callsHub(here, 'ask');
    const run = await runToEnd(ann, 'outer');
    const lost = await instance.store.sql(`DELETE FROM execution.hub_calls WHERE run = '${run.id}' RETURNING step`);
    expect(lost).toEqual([[{ step: 2 }]]);
    await there.post(`/v1/tasks/${(await there.get('/v1/tasks')).items[0].id}/complete`);
    expect((await runCommand(['rebuild'], instance.store.env)).code).toBe(0);
    await eventually(async () => (await ann.get(`/v1/runs/${run.id}`)).output === 'Approved');
    expect(await runsThere()).toHaveLength(1);
  });

  it("cancels the hub's run on a cancellation, also once its user is deleted", async () => {
    await defineAgent(there, 'ask', [TASK]);
    const ann = await connect(here, there);
    await callsHub(here, 'ask');
    const run = await runToEnd(ann, 'outer');
    expect((await ann.post(`/v1/runs/${run.id}/cancel`)).status).toBe('cancelled');
    await hubsRunIs('cancelled');

    const second = await runToEnd(ann, 'outer');
    await here.delete('/v1/users/ann');
    await eventually(async () => (await endOf(here, second)).error?.code === 'user-deleted');
    await eventually(async () => (await runsThere())[0].status === 'cancelled');
  });

  it('times out while the hub is away, and cancels the run that it never heard of once the hub is back', async () => {
    await defineAgent(there, 'ask', [TASK]);
    const ann = await connect(here, there);
    await callsHub(here, 'ask', 1500);
    hubGate.will((response, request) => hubGate.forward(request).then(() => response.destroy()), answers('', 503));
    expect((await runToEnd(ann, 'outer')).error).toMatchObject({ code: 'timeout', node: 'sub' });
    await hubsRunIs('waiting');
    await eventually(() => hubGate.requests.some(({ url }) => url.endsWith('/cancel')));
    hubGate.will(hubGate.passes);
    await hubsRunIs('cancelled');
  });

  it('names the cause of a failure', async () => {
    const ann = await connect(here, there);
    await defineAgent(there, 'needy', [], { inputVariables: ['tone'] });
    await defineAgent(there, 'closed', [], { roles: ['hr'] });
    await defineAgent(there, 'off', [], { active: false });
    await defineAgent(there, 'broken', [httpNode(outside.url)]);
    outside.will(answers('Out of ink', 500));
    const causes = {
      nothing: 'no agent "nothing"',
      needy: 'needs the input variable "tone"',
      closed: 'not open to the roles of "ann"',
      off: 'not active',
      broken: 'Out of ink',
    };
    const failure = async (user: Client, agent: string) => (await runToEnd(user, agent)).error.message;
    await Promise.all(
      Object.entries(causes).map(async ([agent, cause]) => {
        await callsHub(here, agent, undefined, agent);
        expect(await failure(ann, agent)).toContain(cause);
      }),
    );
    expect(await failure(here, 'off')).toContain('No user has the identity');

    const unlisted = await StandIn.start();
    await here.put('/v1/connections/hub', { url: unlisted.url, tenant: there.tenant });
    expect([await failure(ann, 'off'), unlisted.requests]).toEqual([expect.stringContaining('ALLOWED_HOSTS'), []]);
    outside.will((response, { headers }) => response.end(`<p>Sign in, ${headers.authorization}`));
    await here.put('/v1/connections/hub', { url: outside.url, tenant: there.tenant });
    expect(await failure(ann, 'off')).toMatch(
      /did not answer as a Runledger hub does: <p>Sign in, Bearer \[redacted]$/,
    );
  });

  it("stops two installations that are each other's hub", async () => {
    const ann = await connect(here, there);
    const { issuer, jwksUrl } = await there.get('/v1/connections/self');
    await here.put('/v1/issuers/back', { issuer, jwksUrl });
    await there.put('/v1/connections/hub', { url: instanceGate.url, tenant: here.tenant });
    const identity = { issuer, subject: (await there.get('/v1/users/ann')).id };
    await here.put('/v1/users/ann', { name: 'ann', roles: [], identity });
    for (const admin of [here, there]) await callsHub(admin, 'outer');
    expect((await runToEnd(ann, 'outer')).error.message).toContain('only 8 deep');
    expect([(await ann.get('/v1/runs')).items.length, (await runsThere()).length]).toEqual([5, 4]);
  });

  it('offers and accepts only the standard nodes and the Agent node', async () => {
    const types = async () => (await here.get('/v1/node-types')).items.map(({ type }) => type);
    expect(await types()).toContain('llm');
    await connect(here, there);
    expect((await types()).sort().join(' ')).toBe('agent condition end fork join join-xor start state task');

    const workflow = inARow(llmNode({ label: 'Summary' }), httpNode(outside.url), templateNode('x'), TASK);
    const { status, body } = await here.send('PUT', '/v1/workflows/w', workflow);
    expect([status, body.errors]).toMatchObject([
      422,
      ['ask', 'call', 'fill'].map((node) => ({ code: 'hub-only-node', node })),
    ]);
    expect(body.errors[0].message).toContain('The Summary node has the type LLM, which runs only on the hub');
    expect((await here.put('/v1/workflows/w/draft', workflow)).errors).toEqual(body.errors);
    const copy = await here.send('POST', '/v1/agents/L_MAKE_SHORTER/copy', { code: 'mine' });
    expect(copy.body).toMatchObject({ status: 422, errors: [{ code: 'hub-only-node' }] });
    await here.delete('/v1/connections/hub');
    expect((await here.put('/v1/workflows/w', workflow)).version).toBe(1);
  });
});

describe('a hub', () => {
  const ISSUER = 'https://sso.example';
  let pair: Awaited<ReturnType<typeof generateKeyPair>>;
  let audience: string;
  let ann: Client;

  const signed = (claims: object = {}, key = pair.privateKey) =>
    new SignJWT({ iss: ISSUER, sub: 'a', aud: audience, exp: Date.now() / 1000 + 300, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(key);
  const bearing = async (claims?: object, key?: typeof pair.privateKey) => new Client(hub, await signed(claims, key));
  const register = async (admin: Admin, more: object = {}) =>
    admin.put('/v1/issuers/sso', { issuer: ISSUER, keys: [await exportJWK(pair.publicKey)], ...more });
  const addUser = (admin: Admin, code: string, subject: string, issuer = ISSUER) =>
    admin.put(`/v1/users/${code}`, { name: code, roles: [], identity: { issuer, subject } });
  const body = (agent: string, more: object = {}) => ({
    agentDefinitionExternalReferenceCode: agent,
    context: { request: 'hi', undeclared: 1 },
    ...more,
  });
  const refusalOf = async (client: Client) => {
    const { status, detail } = (await client.send('GET', DEFINITIONS)).body;
    return `${status} ${detail}`;
  };

  beforeEach(async () => {
    pair = await generateKeyPair('ES256', { extractable: true });
    ({ audience } = await register(there));
    await addUser(there, 'ann', 'a');
    await defineAgent(there, 'echo', [templateNode('<{{request}}>')]);
    ann = await bearing();
  });

  it('runs an agent with the declared variables, once for a key, and reports a failure as one', async () => {
    const key = { 'idempotency-key': 'k' };
    const reply = await ann.post(INSTANCES, body('echo', { asynchronous: false }), key);
    const id = reply.externalReferenceCode;
    expect(reply).toEqual({ externalReferenceCode: id, output: '<hi>' });
    expect(await ann.post(INSTANCES, body('echo'), key)).toEqual({ externalReferenceCode: id });
    expect((await ann.send('POST', INSTANCES, body('echo', { context: { request: 1 } }), key)).status).toBe(409);
    expect((await there.get(`/v1/runs/${id}`)).variables).toEqual({ request: 'hi', response: '<hi>' });
    expect((await ann.send('POST', INSTANCES, body('echo', { context: {} }))).body.detail).toContain('"request"');

    await defineAgent(there, 'broken', [httpNode(outside.url)]);
    outside.will(answers('Out of ink', 500));
    expect((await ann.send('POST', INSTANCES, body('broken', { asynchronous: false }))).body).toMatchObject({
      status: 502,
      errors: [{ code: 'http-status', node: 'call' }],
    });
  });

  it("reads and cancels only the caller's instances, and refuses a start that its cancellation overtook", async () => {
    await defineAgent(there, 'slow', [TASK]);
    const path = `${INSTANCES}/${(await ann.post(INSTANCES, body('slow'))).externalReferenceCode}`;
    expect(await ann.get(`${path}?wait=100`)).toMatchObject({ status: 'waiting', outputVariable: 'response' });
    expect([(await there.send('GET', path)).status, (await there.send('POST', `${path}/cancel`)).status]).toEqual([
      404, 404,
    ]);
    await ann.post(`${path}/cancel`);
    await hubsRunIs('cancelled');
    const byKey = await runToEnd(new Client(hub, (await there.post('/v1/users/ann/keys')).key), 'echo');
    expect((await ann.send('GET', `${INSTANCES}/${byKey.id}`)).status).toBe(404);

    const key = { 'idempotency-key': 'late' };
    expect(await ann.post(`${INSTANCES}/cancel`, {}, key)).toEqual({ externalReferenceCode: null });
    expect((await ann.send('POST', INSTANCES, body('slow'), key)).status).toBe(409);
  });

  it('takes only a sound token, on the hub routes alone, and only while its issuer and user exist', async () => {
    const stranger = await generateKeyPair('ES256');
    const unsigned = new UnsecuredJWT({ iss: ISSUER, sub: 'a', aud: audience }).setExpirationTime('5m').encode();
    const refused: [Client, RegExp][] = [
      [await bearing({}, stranger.privateKey), /^401 .*signature/],
      [new Client(hub, unsigned), /^401 .*alg/],
      [await bearing({ exp: Date.now() / 1000 - 60 }), /^401 .*"exp"/],
      [await bearing({ exp: undefined }), /^401 .*"exp"/],
      // As an HTTP node would send it, to the hub or elsewhere.
      [await bearing({ aud: hubGate.url }), /^401 .*audience/],
      [await bearing({ aud: outside.url }), /^401 .*audience/],
      [await bearing({ aud: `${hubGate.url}/tenants/${randomUUID()}` }), /^401 .*not registered/],
      [await bearing({ iss: 'other\0' }), /^401 .*not registered/],
      [await bearing({ sub: 'b' }), /^401 No user/],
    ];
    for (const [client, cause] of refused) expect(await refusalOf(client)).toMatch(cause);
    const onBehalf = { 'liferay-ai-hub-cell-on-behalf-of': ann.key! };
    expect((await new Client(hub, undefined).send('POST', INSTANCES, body('echo'), onBehalf)).status).toBe(401);
    for (const path of ['/v1/runs', '/v1/search']) expect((await ann.send('POST', path, {})).status).toBe(403);

    await register(there, { algorithms: ['RS256'] });
    expect(await refusalOf(ann)).toMatch(/^401 .*alg/);
    await there.delete('/v1/issuers/sso');
    expect(await refusalOf(ann)).toMatch(/^401 .*not registered/);
    await register(there);
    await ann.get(DEFINITIONS);
    await there.delete('/v1/users/ann');
    expect(await refusalOf(ann)).toMatch(/^401 No user/);
  });

  it("starts no agent with the token of an HTTP node, its own or a registered instance's", async () => {
    for (const admin of [there, here]) await defineAgent(admin, 'calls', [httpNode(hubGate.url + DEFINITIONS)]);
    expect((await runToEnd(there, 'calls')).error.message).toContain('status 403');
    expect((await runToEnd(await connect(here, there, 'bob'), 'calls')).error.message).toMatch(/401.*audience/);
  });

  it('keeps two tenants apart that register one issuer and one identity', async () => {
    const rival = await hub.newTenant();
    const theirs = await register(rival);
    await addUser(rival, 'ann', 'a');
    const found = async (client: Client) => (await client.get(`${DEFINITIONS}?search=echo`)).totalCount;
    expect([await found(ann), await found(await bearing({ aud: theirs.audience }))]).toEqual([1, 0]);
    expect(await refusalOf(await bearing({ aud: [audience, theirs.audience] }))).toMatch(/^401/);
  });

  it("believes a token about another issuer's user only where it was told to", async () => {
    await addUser(there, 'bob', 'b', 'https://corp.example');
    const bob = await bearing({ sub: 'x', identity: { issuer: 'https://corp.example', subject: 'b' } });
    expect(await refusalOf(bob)).toMatch(/^401 No user/);
    await register(there, { speaksFor: ['https://corp.example'] });
    await bob.post(INSTANCES, body('echo'));
    expect(await runsThere()).toMatchObject([{ user: 'bob' }]);
  });

  it('refuses a bad issuer, and says why keys cannot be fetched', async () => {
    const refusal = async (issuer: object) =>
      (await there.send('PUT', '/v1/issuers/other', { issuer: 'i', ...issuer })).body.detail;
    expect(await refusal({ keys: [await exportJWK(pair.privateKey)] })).toContain('keys[0]: holds a private key');
    expect(await refusal({ keys: [{ kty: 'EC' }] })).toContain('not a public JSON Web Key');
    expect(await refusal({})).toContain('either jwksUrl or keys');
    expect(await refusal({ issuer: ISSUER, jwksUrl: outside.url })).toContain('registered already, as "sso"');

    outside.will(answers('<html>'));
    await register(there, { keys: null, jwksUrl: outside.url });
    expect(await refusalOf(ann)).toMatch(/^503 .*no JSON Web Key Set/);
    const unlisted = await StandIn.start();
    await register(there, { keys: null, jwksUrl: unlisted.url });
    expect([await refusalOf(ann), unlisted.requests]).toEqual([expect.stringMatching(/^401 .*ALLOWED_HOSTS/), []]);
  });

  it('passes an on-behalf-of token to the connected site', async () => {
    await there.put('/v1/connections/site', { url: outside.url });
    await defineAgent(there, 'site', [httpNode('/me')]);
    outside.will(answers('ok'));
    await ann.post(INSTANCES, body('site', { asynchronous: false }), { 'liferay-ai-hub-cell-on-behalf-of': 'of-ann' });
    expect(outside.requests).toMatchObject([{ url: '/me', headers: { authorization: 'Bearer of-ann' } }]);
  });

  it('lists the agents that are open to the caller, by page and search', async () => {
    for (const code of ['a', 'b', 'c', 'd'])
      await defineAgent(there, code, [], { title: `Zebra ${code}`, roles: code === 'b' ? ['hr'] : null });
    expect(await ann.get(`${DEFINITIONS}?search=ZEBRA&page=2&pageSize=2`)).toEqual({
      page: 2,
      pageSize: 2,
      lastPage: 2,
      totalCount: 3,
      items: [
        {
          externalReferenceCode: 'd',
          title: 'Zebra d',
          description: '',
          active: true,
          system: false,
          inputVariables: [{ name: 'request', type: 'string' }],
          outputVariable: { name: 'response', type: 'string' },
          workflowDefinitionName: 'd',
          version: 1,
        },
      ],
    });
  });

  it("streams answers and failures to the key's user alone, whichever process drives the run", async () => {
    await defineAgent(there, 'twice', [llmNode(), llmNode({ id: 'again' })]);
    await defineAgent(there, 'broken', [httpNode(outside.url)]);
    outside.will(answers('Out of ink', 500));
    model.will(says('One\nline more'), says('Two'));
    const streaming = onPostgres ? await Server.start({ ...hubSettings, RUNLEDGER_ROLES: 'api' }, hub.store) : hub;
    const response = await fetch(`${streaming.url}${INSTANCES}/subscribe`, {
      headers: { authorization: `Bearer ${ann.key}` },
    });
    const events: any[] = [];
    const parser = createParser({ onEvent: (event) => events.push(event) });
    const ended = (async () => {
      for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
    })();
    const { event, data: sseEventSinkKey } = await eventually(() => events.shift() ?? false);
    expect(event).toBe('Subscribe');

    expect((await there.send('POST', INSTANCES, body('echo', { sseEventSinkKey }))).status).toBe(422);
    await runToEnd(there, 'echo', 'intruder', { labels: { sseEventSinkKey } });
    for (const agent of ['twice', 'echo', 'broken'])
      await ann.send('POST', INSTANCES, body(agent, { sseEventSinkKey, asynchronous: false }));
    await eventually(() => events.length >= 4);
    expect(events.map(({ event, data }) => [event, JSON.parse(data)])).toMatchObject([
      [
        'twice',
        { data: 'One\nline more', nodeName: 'ask', type: 'text', agentDefinitionExternalReferenceCodes: ['twice'] },
      ],
      ['twice', { data: 'Two', nodeName: 'again' }],
      ['echo', { data: '<hi>' }],
      ['Agent Invocation Failed', { data: expect.stringContaining('Out of ink'), nodeName: 'call' }],
    ]);
    await there.delete('/v1/issuers/sso');
    await ended;
  });
});
