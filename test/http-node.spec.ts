import { createLocalJWKSet, jwtVerify } from 'jose';
import { Client } from './support/client.js';
import { defineAgent, eventsOf, httpNode, runToEnd, typesOf } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, neverAnswers, StandIn } from './support/stand-in.js';

const PUBLIC_URL = 'https://runledger.example';
let server: Server;
let [target, other, unlisted]: StandIn[] = [];
let admin: Admin;

beforeAll(async () => {
  [target, other, unlisted] = await Promise.all([StandIn.start(), StandIn.start(), StandIn.start()]);
  server = await Server.start({
    RUNLEDGER_ALLOWED_HOSTS: `${target.host}, ${other.host}`,
    RUNLEDGER_PUBLIC_URL: `${PUBLIC_URL}/`,
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
  for (const standIn of [target, other, unlisted]) standIn.will(answers('ok'));
});

async function call(settings: object = {}, request?: string, url = target.url) {
  await defineAgent(admin, 'caller', [httpNode(url, settings)]);
  return runToEnd(admin, 'caller', request);
}
const echoesHeaders = (status: number) => (response, request) =>
  answers(JSON.stringify(request.headers), status)(response, request);

describe('the request', () => {
  it.each(['DELETE', 'GET', 'PATCH', 'POST', 'PUT'])('can be a %s', async (method) => {
    expect((await call({ method })).output).toBe('ok');
    expect(target.requests).toMatchObject([{ method, body: '' }]);
    expect(target.requests[0].headers['content-type']).toBeUndefined();
  });

  it('has variables in its URL and its payload', async () => {
    const request = 'a/b?c "d"\n';
    await call(
      { method: 'POST', payload: '{"q":"{{request}}"}', inputVariables: [{ name: 'request', type: 'json' }] },
      request,
    );
    expect(JSON.parse(target.requests[0].body)).toEqual({ q: request });
    expect(target.requests[0].headers['content-type']).toBe('application/json');
    await call({}, 'a/b?c&d#e', `${target.url}/items/{{request}}?q={{request}}`);
    expect(target.requests[1].url).toBe('/items/a%2Fb%3Fc%26d%23e?q=a%2Fb%3Fc%26d%23e');
  });

  it("carries a token that speaks for the user to this origin, and never the user's key", async () => {
    const ann = await admin.newUser('ann');
    const identity = { issuer: 'https://id.example', subject: '42' };
    await admin.put('/v1/users/ann', { name: 'Ann', roles: [], identity });
    await defineAgent(admin, 'caller', [httpNode(`${target.url}/path`)]);
    await runToEnd(ann, 'caller');

    const token = target.requests[0].headers.authorization!.replace('Bearer ', '');
    const keys = createLocalJWKSet(await new Client(server, undefined).get('/.well-known/jwks.json'));
    const { payload } = await jwtVerify(token, keys, {
      issuer: `${PUBLIC_URL}/tenants/${admin.tenant}`,
      audience: target.url,
    });
    expect(payload).toMatchObject({ sub: ann.id, user: 'ann', identity, agent: 'caller', exp: payload.iat! + 300 });
    expect(JSON.stringify(target.requests)).not.toContain(ann.key);
    expect((await new Client(server, token).send('POST', '/v1/search', { query: 'x' })).status).toBe(401);
  });

  it('has a token that is good for search alone when Runledger is its audience', async () => {
    const itself = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host, RUNLEDGER_PUBLIC_URL: target.url });
    const owner = await itself.newTenant();
    await defineAgent(owner, 'caller', [httpNode(target.url)]);
    await runToEnd(owner, 'caller');
    const bearer = new Client(itself, target.requests[0].headers.authorization!.replace('Bearer ', ''));
    expect((await bearer.send('POST', '/v1/search', { query: 'x' })).status).toBe(200);
    expect((await bearer.send('GET', '/v1/runs')).status).toBe(403);
    expect((await bearer.send('POST', '/v1/users/admin/keys')).status).toBe(403);
  });
});

describe('the response', () => {
  it('is stored as the text that it is', async () => {
    const body = '{"id":9007199254740993, "t":"\0😀"}';
    target.will(answers(body, 299));
    expect((await call()).output).toBe(body);
    target.will(answers(Buffer.from('Grüße', 'latin1'), 200, { 'content-type': 'text/plain; charset=ISO-8859-1' }));
    expect((await call()).output).toBe('Grüße');
    target.will(answers('\ufeffGrüße', 200, { 'content-type': 'text/plain; charset=utf8mb4' }));
    expect((await call()).output).toBe('\ufeffGrüße');
    target.will(answers('packed', 200, { 'content-encoding': 'gzip' }));
    expect((await call()).error.message).toContain('compressed');
  });

  it.each([304, 404, 500])('fails the node with status %i, and is not tried again', async (status) => {
    target.will(answers('', status));
    expect((await call({ label: 'Look-up' })).error).toEqual({
      code: 'http-status',
      node: 'call',
      message: `The Look-up node failed: ${target.url} answered with status ${status}`,
    });
    expect(target.requests).toHaveLength(1);
  });

  it.each([
    ['never answers', neverAnswers],
    ['never finishes its body', (response) => response.writeHead(200).write('part')],
  ])('fails the node at the time-out when the target %s', async (_, behaviour) => {
    target.will(behaviour);
    expect((await call({ timeout: 200 })).error).toMatchObject({
      code: 'timeout',
      node: 'call',
      message: expect.stringContaining('within 200 ms'),
    });
  });

  it('fails the node when it is too large or breaks off', async () => {
    target.will(answers(Buffer.alloc(8 * 1024 * 1024 + 1)));
    expect((await call()).error.code).toBe('response-too-large');
    target.will((response) => response.destroy());
    expect((await call()).error.code).toBe('connection-failed');
  });

  it('is tried again where the node asks, with the same Idempotency-Key, which no other call has', async () => {
    target.will(answers('', 503), answers('', 429, { 'retry-after': '0' }), answers('third'));
    const run = await call({ retry: { attempts: 3, delay: 10 } });
    expect(run.output).toBe('third');
    expect(
      (await eventsOf(admin, run)).filter((event) => event.type === 'AttemptStarted').map((event) => event.attempt),
    ).toEqual([2, 3]);
    await runToEnd(admin, 'caller');
    const keys = target.requests.map((request) => request.headers['idempotency-key']);
    expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);

    target.will(answers('', 400));
    expect(await typesOf(admin, await runToEnd(admin, 'caller'))).not.toContain('RetryScheduled');
  });
});

describe('a credential', () => {
  const value = 's3cret/"value"';
  const store = (fields: object = {}) => admin.put('/v1/secrets/crm', { value, origin: target.url, ...fields });

  it('replaces the token in Authorization, and stands beside it in another header', async () => {
    await store();
    await call({ credential: 'crm' });
    await store({ header: 'X-Api-Key' });
    await call({ credential: 'crm' });
    expect(target.requests.map(({ headers }) => headers)).toMatchObject([
      { authorization: `Bearer ${value}` },
      { authorization: expect.stringMatching(/^Bearer eyJ/), 'x-api-key': value },
    ]);
  });

  it('that is short is not taken out of other words', async () => {
    await store({ value: 'test' });
    target.will(answers('{"latest":"Bearer test"}'));
    expect((await call({ credential: 'crm' })).output).toBe('{"latest":"Bearer [redacted]"}');
  });

  it('goes to its own origin only', async () => {
    await store();
    expect((await call({ credential: 'crm' }, '', other.url)).error.code).toBe('wrong-origin');
    expect((await call({ credential: 'missing' })).error.message).toContain('no secret "missing"');
    expect([...other.requests, ...target.requests]).toEqual([]);
  });

  it('follows a redirect within the origin, and none out of it', async () => {
    await store({ header: 'X-Api-Key' });
    target.will(answers('', 307, { location: '/moved' }), answers('', 302, { location: `${other.url}/away` }));
    expect((await call({ credential: 'crm', method: 'POST', payload: '{}' })).output).toBe('ok');
    expect(target.requests[1]).toMatchObject({
      url: '/moved',
      method: 'POST',
      body: '{}',
      headers: { 'x-api-key': value },
    });
    expect(other.requests).toMatchObject([{ url: '/away', method: 'GET', body: '' }]);
    expect(Object.keys(other.requests[0].headers).filter((name) => /authorization|api-key/.test(name))).toEqual([]);
  });

  it.each([200, 500])('reaches no event or log when the target echoes it with status %i', async (status) => {
    await store({ header: 'X-Api-Key' });
    target.will(echoesHeaders(status));
    const run = await call({ credential: 'crm' });
    const told = JSON.stringify([run, await eventsOf(admin, run)]) + server.process.stderr;
    expect(told).toContain('[redacted]');
    expect(told).not.toMatch(/s3cret|eyJ/);
  });
});

describe('the door out', () => {
  it('refuses a loopback port that the operator has not listed, however it is spelled', async () => {
    const { port } = new URL(unlisted.url);
    for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]']) {
      expect((await call({}, '', `http://${host}:${port}/`)).error).toMatchObject({
        code: 'address-refused',
        message: expect.stringContaining('RUNLEDGER_ALLOWED_HOSTS'),
      });
    }
    expect(unlisted.requests).toEqual([]);
  });

  it('checks each redirect, and follows only so many', async () => {
    target.will(answers('', 302, { location: unlisted.url }));
    expect((await call()).error.code).toBe('address-refused');
    expect(unlisted.requests).toEqual([]);
    target.will(answers('', 302, { location: '/again' }));
    expect((await call()).error.code).toBe('bad-redirect');
    expect(target.requests).toHaveLength(6);
  });
});
