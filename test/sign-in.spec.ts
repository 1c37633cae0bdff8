import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { WebSocket } from 'undici';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { begins, delta, modelSettings, says } from './support/model.js';
import { defineAgent, endOf, followRun, httpNode, llmNode, startRun } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { APP, Browser, OidcProvider } from './support/sign-in.js';
import { answers, StandIn } from './support/stand-in.js';

const SECRET = 'hunter2 +&%-client';
const PAGE = 'https://app.example';
const FAILURES = 30;

let server: Server;
let provider: OidcProvider;
let far: StandIn;
let admin: Admin;

beforeAll(async () => {
  [provider, far] = await Promise.all([OidcProvider.start(), StandIn.start()]);
  await provider.steer({ client: APP });
  server = await Server.start({
    ...modelSettings(far),
    RUNLEDGER_ALLOWED_HOSTS: `${new URL(provider.issuer).host},${far.host}`,
    RUNLEDGER_TRUSTED_PROXIES: '127.0.0.1',
    RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE: String(FAILURES),
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
});

const at = (path: string) => server.url + path;
const holding = (key: string) => new Client(server, key);
const me = async (key: string, headers = {}) => (await holding(key).send('GET', '/v1/me', undefined, headers)).body;
const sessionOf = async (browser: Browser) => (await browser.open(at('/v1/session'))).body;
const secondsAgo = (seconds: number) => Math.floor(Date.now() / 1000) - seconds;
const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

async function connect(owner = admin, more: object = {}) {
  const clientId = randomUUID();
  const roleMap = [
    { value: 'Makers', roles: ['builder'] },
    { value: 'IT', roles: ['admin'] },
  ];
  const rules = { createUsers: true, rolesClaim: 'groups', roleMap, ...more };
  const stored = await owner.put('/v1/sign-in', { issuer: provider.issuer, clientId, clientSecret: SECRET, ...rules });
  await provider.steer({ client: { client_id: clientId, client_secret: SECRET, redirect_uris: [stored.redirectUri] } });
  const { code } = (await owner.get('/v1/session')).tenant;
  const { signInUrl } = (await new Client(server, undefined).get(`/auth/options?tenant=${code}`)).provider;
  const wayBack = async (browser: Browser, login: string, query = '') =>
    provider.logIn((await browser.open(signInUrl + query)).location, login);
  async function signIn(login: string, claims: object = {}) {
    await provider.steer({ accounts: { [login]: claims } });
    const browser = new Browser();
    return Object.assign(browser, { reply: await browser.open(await wayBack(browser, login)) });
  }
  const token = (claims: object) => provider.sign({ aud: stored.audience, sub: 'ann', ...claims });
  return { stored, signInUrl, wayBack, signIn, token };
}

async function sessionFrom(key: string) {
  const browser = new Browser();
  const { body } = await browser.open(at('/auth/session'), {
    method: 'POST',
    headers: { authorization: `Bearer ${key}` },
  });
  const send = (method: string, path: string, input?: object, headers: object = { 'x-csrf-token': body.csrfToken }) =>
    browser.open(at(path), {
      method,
      body: JSON.stringify(input),
      headers: { ...(input && { 'content-type': 'application/json' }), ...headers },
    });
  return Object.assign(browser, { send, csrfToken: body.csrfToken });
}

describe('the code flow', () => {
  it('makes a user, replaces their roles at each sign-in, and ends with sign-out', async () => {
    const { wayBack, signIn } = await connect(admin, { codeClaim: 'preferred_username' });
    const ann = { name: 'Ann', preferred_username: 'ann', email: 'ann@example.com', email_verified: true };
    await provider.steer({ accounts: { a1: { ...ann, groups: ['Makers', 'admin'] } } });
    const browser = new Browser();
    const back = await browser.open(await wayBack(browser, 'a1', '&returnTo=/runs%3Fx=1'));
    expect(back.location).toBe(at('/runs?x=1'));
    expect(back.cookies.at(-1)).toMatch(/^runledger_session=.*HttpOnly; SameSite=Lax$/);
    const { user, csrfToken } = await sessionOf(browser);
    expect(user).toMatchObject({ code: 'ann', name: 'Ann', roles: ['builder'] });
    expect(await admin.get('/v1/users/ann')).toMatchObject({
      email: ann.email,
      identity: { issuer: provider.issuer, subject: 'a1' },
    });

    await signIn('a1', ann);
    expect((await sessionOf(browser)).user).toEqual({ ...user, roles: [] });
    const namesake = await sessionOf(await signIn('a2', ann));
    expect(namesake.user.code).toMatch(/^user-/);

    const cookie = browser.cookie(server.url);
    const out = await browser.open(at('/v1/session'), { method: 'DELETE', headers: { 'x-csrf-token': csrfToken } });
    expect(out.body).toEqual({ ended: true, providerUrl: expect.stringContaining(`${provider.issuer}/session/end`) });
    expect(browser.cookie(server.url)).toBe('');
    expect((await browser.open(at('/v1/me'), { headers: { cookie } })).status).toBe(401);
    const log = (await admin.get('/v1/audit-log?actor=ann')).items;
    expect(log.map(({ type }) => type)).toEqual(['SignedOut', 'SignedIn', 'SignedIn']);
  });

  it('is bound to its browser and tenant, works once, and leads only to this installation', async () => {
    const [{ wayBack, signInUrl }, other] = [await connect(), await server.newTenant()];
    const elsewhere = await connect(other);
    const browser = new Browser();
    const [first, second] = [await wayBack(browser, 'ann'), await wayBack(browser, 'ann')];
    const cookie = browser.cookie(server.url);
    expect((await new Browser().open(first)).status).toBe(401);
    expect((await browser.open(first.replace(admin.tenant, other.tenant))).body.detail).toContain('did not begin');
    expect([(await browser.open(first)).status, (await browser.open(second)).status]).toEqual([303, 303]);
    expect((await new Browser().open(first, { headers: { cookie } })).body).toMatchObject({
      status: 401,
      detail: expect.stringContaining('invalid_grant'),
    });
    expect((await browser.open(`${signInUrl}&returnTo=//elsewhere.example`)).status).toBe(422);
    expect((await browser.open(elsewhere.signInUrl)).status).toBe(409);
  });

  it('lets in only known identities unless told otherwise, and leaves roles alone with no claim for them', async () => {
    const { signIn } = await connect(admin, { createUsers: undefined, rolesClaim: undefined, roleMap: undefined });
    await admin.put('/v1/users/bob', {
      name: 'Bob',
      roles: ['hr'],
      identity: { issuer: provider.issuer, subject: 'b' },
    });
    expect((await signIn('stranger')).reply.body).toMatchObject({
      status: 403,
      detail: expect.stringContaining('stranger'),
    });
    const bob = await signIn('b', { groups: ['IT'] });
    expect((await sessionOf(bob)).user).toMatchObject({ code: 'bob', roles: ['hr'] });
    await admin.delete('/v1/sign-in');
    expect((await sessionOf(bob)).status).toBe(401);
  });

  it("keeps the client's secret without showing it, and names a provider that cannot be used", async () => {
    const { stored, signIn } = await connect();
    expect(await admin.put('/v1/sign-in', await admin.get('/v1/sign-in'))).toMatchObject({ hasSecret: true });
    expect((await signIn('ann')).reply.status).toBe(303);
    expect(JSON.stringify([stored, await admin.get('/v1/audit-log')])).not.toContain('hunter2');
    expect(await admin.put('/v1/sign-in', { ...stored, clientId: 'other' })).toMatchObject({ hasSecret: false });

    const unlisted = await StandIn.start();
    far.will(answers('no', 404));
    const refusal = async (issuer: string) => (await admin.send('PUT', '/v1/sign-in', { issuer, clientId: 'c' })).body;
    expect(await refusal(unlisted.url)).toMatchObject({
      status: 422,
      detail: expect.stringContaining('RUNLEDGER_ALLOWED_HOSTS'),
    });
    expect(await refusal(far.url)).toMatchObject({ status: 422, detail: expect.stringContaining('404') });
    expect(unlisted.requests).toEqual([]);
  });
});

it("sends a browser whose sign-in fails to the console, with a cause that is none of the link's words", async () => {
  const { signInUrl, wayBack } = await connect(admin, { createUsers: false });
  const browser = new Browser();
  const visit = async (url: string) => (await browser.open(url, { headers: { accept: 'text/html,*/*' } })).location;
  expect(await visit(at('/auth/sign-in?tenant=nobody&returnTo=/runs'))).toBe(
    at('/sign-in?failed=no-provider&returnTo=%2Fruns'),
  );
  expect(await visit(`${signInUrl}&returnTo=//elsewhere.example`)).toBe(at('/sign-in?failed=bad-link'));
  expect(await visit(await wayBack(new Browser(), 'ann'))).toBe(at('/sign-in?failed=expired'));
  const failed = async (url: string) => new URL(await visit(url)).searchParams.get('failed');
  expect(await failed(await wayBack(browser, 'ann'))).toBe('unknown-user');
  await admin.put('/v1/users/ann', {
    name: 'Ann',
    roles: [],
    identity: { issuer: provider.issuer, subject: 'ann' },
    disabled: true,
  });
  expect(await failed(await wayBack(browser, 'ann'))).toBe('disabled');
  const worded = `${await wayBack(browser, 'ann')}&error=other&error_description=Ring+this+number`;
  expect(await visit(worded)).toBe(at('/sign-in?failed=refused&returnTo=%2F'));
  expect(await browser.open(at('/auth/sign-in?tenant=nobody'))).toMatchObject({
    status: 404,
    body: { code: 'not-found' },
  });
});

describe('access tokens', () => {
  it('belong to the tenant that their audience names, though two use one provider', async () => {
    const other = await server.newTenant();
    for (const owner of [admin, other]) {
      const { stored } = await connect(owner);
      await provider.steer({ accounts: { ann: { groups: ['Makers'] } } });
      const session = await holding(await provider.accessToken('ann', stored.audience)).get('/v1/session');
      expect(session).toMatchObject({
        tenant: { id: owner.tenant },
        user: { roles: ['builder'] },
        credential: 'access-token',
      });
    }
  });

  it('are refused when expired, or with a wrong issuer, audience, algorithm or signature', async () => {
    const { stored, token } = await connect(admin, { algorithms: ['RS256'] });
    const good = await provider.accessToken('ann', stored.audience);
    const other = (await connect(await server.newTenant())).stored.audience;
    const ofAnotherKind = async () => {
      await provider.steer({ tokenAlgorithm: 'ES256' });
      return provider.accessToken('ann', stored.audience).finally(() => provider.steer({ tokenAlgorithm: 'RS256' }));
    };
    const claims = decodeJwt(good);
    expect((await me(good)).identity.subject).toBe('ann');
    for (const [bad, cause] of [
      [await token({ exp: secondsAgo(60) }), 'expired'],
      [await token({ exp: undefined }), '"exp"'],
      [await token({ iat: secondsAgo(-3600) }), '"iat"'],
      [await token({ iss: far.url }), '"iss"'],
      [await provider.accessToken('ann', 'https://other.example/api'), 'audience'],
      [await token({ aud: [stored.audience, other] }), 'more than one tenant'],
      [await ofAnotherKind(), '"alg"'],
      [new UnsecuredJWT(claims).encode(), '"alg"'],
      [await new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(SECRET)), '"alg"'],
      [(await token({ sub: 'bob' })).replace(/[^.]*$/, good.split('.')[2]), 'signature'],
    ])
      expect(await me(bad)).toMatchObject({ status: 401, detail: expect.stringContaining(cause) });
  });

  it('replace roles only when they are newer, and never take the last admin', async () => {
    const { token } = await connect();
    const roles = async (age: number, groups: string[]) =>
      (await me(await token({ iat: secondsAgo(age), groups }))).roles;
    expect(await roles(500, ['IT'])).toEqual(['admin']);
    expect(await roles(400, ['Makers'])).toEqual(['builder']);
    expect(await roles(200, ['Makers'])).toEqual(['builder']);
    expect(await roles(300, ['IT'])).toEqual(['builder']);
    expect(await roles(100, ['IT'])).toEqual(['admin']);
    await admin.post('/v1/users/admin/disable');
    expect(await me(await token({ groups: [] }))).toMatchObject({
      status: 409,
      detail: expect.stringContaining('last admin'),
    });
  });

  it('for the hub stay good for the hub alone, though the provider is also a registered issuer', async () => {
    const { token } = await connect();
    const { audience } = await admin.put('/v1/issuers/same', {
      issuer: provider.issuer,
      jwksUrl: `${provider.issuer}/jwks`,
    });
    const { code } = await me(await token({}));
    const forHub = await token({ aud: audience });
    expect(await me(forHub)).toMatchObject({ status: 403, detail: expect.stringContaining('hub routes only') });
    await admin.post(`/v1/users/${code}/disable`);
    expect(await me(forHub)).toMatchObject({ status: 401, detail: 'The user is disabled' });
  });
});

it("makes no user past the tenant's request rate, and lets no stranger use that up", async () => {
  const quotas = `/v1/tenants/${(await admin.get('/v1/session')).tenant.code}/quotas`;
  const closed = await connect(admin, { createUsers: false });
  await server.operator.put(quotas, { requestsPerMinute: 1 });
  expect((await closed.signIn('eve')).reply.status).toBe(403);
  expect((await me(await closed.token({ sub: 'eve' }))).status).toBe(403);
  await admin.get('/v1/me');

  await server.operator.put(quotas, {});
  const open = await connect();
  await server.operator.put(quotas, { requestsPerMinute: 1 });
  expect((await open.signIn('eve')).reply.body.limit).toBe('requestsPerMinute');
  expect((await me(await open.token({ sub: 'eve' }))).limit).toBe('requestsPerMinute');
  await server.operator.put(quotas, {});
  expect((await admin.get('/v1/users')).items).toMatchObject([{ code: 'admin' }]);
});

describe('a session', () => {
  it("needs its CSRF token to write, and this installation's own origin", async () => {
    await admin.put('/v1/origins', { origins: [PAGE] });
    const { send, csrfToken } = await sessionFrom(admin.key!);
    const another = (await sessionFrom(admin.key!)).csrfToken;
    for (const [method, path, body] of [
      ['PUT', '/v1/users/ann', { name: 'Ann', roles: [] }],
      ['POST', '/graphql', { query: '{ me { code } }' }],
    ] as const) {
      const status = async (headers: object) => (await send(method, path, body, headers)).status;
      expect([await status({}), await status({ 'x-csrf-token': another })]).toEqual([403, 403]);
      expect(await status({ 'x-csrf-token': csrfToken, origin: PAGE })).toBe(403);
      expect(await status({ 'x-csrf-token': csrfToken, origin: server.url })).toBe(200);
    }
    expect((await send('GET', '/graphql?query=mutation{signOut{ended}}', undefined, {})).body.data).toBeNull();
    expect((await send('POST', '/auth/session')).status).toBe(403);
  });

  it('opens a WebSocket from its own origin only', async () => {
    const cookie = (await sessionFrom(admin.key!)).cookie(server.url);
    await defineAgent(admin, 'empty', []);
    const query = `subscription { runEvents(id: "${(await startRun(admin, 'empty')).id}") { type } }`;
    async function ask(headers: Record<string, string>) {
      const socket = new WebSocket(at('/graphql').replace('http', 'ws'), {
        protocols: ['graphql-transport-ws'],
        headers,
      });
      await once(socket, 'open');
      socket.send(JSON.stringify({ type: 'connection_init' }));
      await once(socket, 'message');
      socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query } }));
      const [{ data }] = await once(socket, 'message');
      socket.close();
      return data;
    }
    expect(await ask({ cookie, origin: server.url })).toContain('RunStarted');
    expect(await ask({ cookie, origin: PAGE })).toContain('own pages');
    expect(await ask({ cookie })).toContain('needs the header Origin');
  });
});

describe('a key', () => {
  it('is listed and revoked by its own user, who needs no role', async () => {
    const ann = await admin.newUser('ann');
    const spare = await admin.post('/v1/users/ann/keys', { name: 'spare' });
    expect((await ann.get('/v1/me/keys')).items.map(({ name }) => name).sort()).toEqual([null, 'spare']);
    await ann.delete(`/v1/me/keys/${spare.id}`);
    expect(await me(spare.key)).toMatchObject({ status: 401 });
    expect((await ann.get('/v1/me/keys')).items).toHaveLength(1);
  });

  it('shows its last use, and ends with its sessions when it expires or is revoked', async () => {
    const kept = await admin.post('/v1/users/admin/keys');
    const listed = async () => (await admin.get('/v1/users/admin/keys')).items.find(({ id }) => id === kept.id);
    expect(await listed()).toMatchObject({ lastUsedAt: null, expiresAt: null });
    const session = await sessionFrom(kept.key);
    const { lastUsedAt } = await listed();
    await me(kept.key);
    expect([typeof lastUsedAt, (await listed()).lastUsedAt]).toEqual(['string', lastUsedAt]);
    expect((await sessionOf(session)).credential).toBe('session');
    await admin.delete(`/v1/users/admin/keys/${kept.id}`);
    expect((await sessionOf(session)).status).toBe(401);

    expect((await admin.send('POST', '/v1/users/admin/keys', { expiresAt: inSeconds(-5) })).status).toBe(422);
    const { key } = await eventually(() => admin.post('/v1/users/admin/keys', { expiresAt: inSeconds(1) }));
    await eventually(async () => expect((await me(key)).detail).toContain('The key expired'));
  });

  it('that is narrowed makes no key or session that is wider or lasts longer', async () => {
    const bounds = { permissions: ['users:write', 'agents:read'], expiresAt: inSeconds(3600) };
    const { key } = await admin.post('/v1/users/admin/keys', bounds);
    const session = await sessionFrom(key);
    expect(await sessionOf(session)).toMatchObject({
      ...bounds,
      permissions: ['session:manage', ...bounds.permissions],
    });
    for (const client of [holding(key), session]) {
      expect([(await client.send('GET', '/v1/agents')).status, (await client.send('GET', '/v1/users')).status]).toEqual(
        [200, 403],
      );
      const issue = async (body: object) => (await client.send('POST', '/v1/users/admin/keys', body)).body;
      expect(await issue({ permissions: null, expiresAt: null })).toMatchObject(bounds);
      expect([await issue({ permissions: ['search'] }), await issue({ expiresAt: inSeconds(7200) })]).toMatchObject([
        { status: 403 },
        { status: 403 },
      ]);
    }
    await admin.newUser('ann');
    const beyondRoles = await admin.post('/v1/users/ann/keys', { permissions: ['users:read'] });
    expect((await holding(beyondRoles.key).send('GET', '/v1/users')).status).toBe(403);
  });
});

const chat = (key: string, headers = {}) =>
  fetch(at('/v1/chat/completions'), {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, ...headers },
    body: JSON.stringify({ model: 'talk', stream: true, messages: [{ role: 'user', content: 'Hi' }] }),
  });

it("ends a disabled user's keys, sessions, tokens, streams and calls", async () => {
  const { signIn, token } = await connect();
  const browser = await signIn('ann');
  const { code, name } = (await sessionOf(browser)).user;
  const ann = holding((await admin.post(`/v1/users/${code}/keys`)).key);
  await defineAgent(admin, 'talk', [llmNode()]);
  far.will(begins(delta({ content: 'One' })));
  const talking = await chat(ann.key!);
  await eventually(() => far.requests.length === 1);
  await defineAgent(admin, 'twice', [httpNode(far.url), httpNode(far.url, { id: 'again' })]);
  const release = far.willHold(answers('ok'));
  const run = await startRun(ann, 'twice');
  const stream = await followRun(ann, run);
  await eventually(() => far.requests.length === 1);

  const { identity } = await admin.post(`/v1/users/${code}/disable`);
  expect(await admin.put(`/v1/users/${code}`, { name, roles: [], identity })).toMatchObject({ disabled: true });
  const refusals = [
    await me(ann.key!),
    await me(await token({})),
    await sessionOf(browser),
    (await signIn('ann')).reply,
  ];
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 401, 401]);
  await Promise.all([stream.ended, talking.text()]);
  release();
  expect([(await endOf(admin, run)).error.code, far.requests.length]).toEqual(['user-deleted', 1]);

  await admin.post(`/v1/users/${code}/enable`);
  expect([(await me(ann.key!)).code, (await sessionOf(browser)).status]).toEqual([code, 401]);
  expect((await admin.send('POST', '/v1/users/admin/disable')).status).toBe(409);
});

it("holds a page on another origin to its own tenant's list, on streams and refusals too", async () => {
  const origin = `https://${randomUUID()}.example`;
  const allowed = ({ headers }) => [
    headers.get('access-control-allow-origin'),
    headers.get('access-control-allow-credentials'),
  ];
  const preflight = () =>
    new Client(server, undefined).send('OPTIONS', '/v1/runs', undefined, {
      origin,
      'access-control-request-method': 'POST',
    });
  expect(allowed(await preflight())).toEqual([null, null]);
  expect((await admin.put('/v1/origins', { origins: [`${origin.toUpperCase()}:443/`] })).origins).toEqual([origin]);
  expect(allowed(await preflight())).toEqual([origin, null]);

  await defineAgent(admin, 'talk', [llmNode()]);
  far.will(says('Hello'));
  const [talk, { response, ended }] = [
    await chat(admin.key!, { origin }),
    await followRun(admin, await startRun(admin, 'talk'), { origin }),
  ];
  await ended;
  expect(await talk.text()).toContain('Hello');
  const refused = ['/mcp', '/v1/models', '/v1/me'].map((path) =>
    new Client(server, undefined).send('GET', path, undefined, { origin }),
  );
  for (const reply of [talk, response, ...(await Promise.all(refused))]) expect(allowed(reply)).toEqual([origin, null]);

  for (const { key } of [await server.newTenant(), server.operator])
    expect((await me(key!, { origin })).detail).toContain('origin');
  expect((await admin.send('PUT', '/v1/origins', { origins: ['https://*.example'] })).status).toBe(422);
});

it('throttles failures by address, and nobody who has or had a real credential', async () => {
  const { token } = await connect();
  const office = { 'x-forwarded-for': '192.0.2.7' };
  const guess = (headers: Record<string, string>) =>
    holding(`rl_${randomUUID()}`).send('GET', '/v1/me', undefined, headers);
  const replies = await Promise.all(Array.from({ length: FAILURES + 5 }, () => guess(office)));
  expect(replies.filter(({ status }) => status === 401)).toHaveLength(FAILURES);
  const over = await guess({ 'x-forwarded-for': '192.0.2.99, 192.0.2.7' });
  expect([over.status, over.body.limit, Number(over.headers.get('retry-after')) > 0]).toEqual([
    429,
    'failedSignIns',
    true,
  ]);
  expect((await me(admin.key!, office)).code).toBe('admin');
  expect((await me(await token({ exp: secondsAgo(60) }), office)).status).toBe(401);
  expect((await guess({ 'x-forwarded-for': '192.0.2.8' })).status).toBe(401);
});

it('stores no secret as it is, survives a rebuild, and ends sessions that are idle or old', async () => {
  const { stored, signIn } = await connect();
  await admin.put('/v1/origins', { origins: [PAGE] });
  const narrow = await admin.post('/v1/users/admin/keys', { permissions: ['search'], expiresAt: inSeconds(3600) });
  const off = await admin.newUser('off');
  await admin.post('/v1/users/off/disable');
  const browsers = [await signIn('kept'), await signIn('idle'), await signIn('old'), await signIn('moved')];
  const [, idle, old, moved] = await Promise.all(browsers.map(sessionOf));
  const bereft = await server.newTenant();
  await connect(bereft);
  const [users, port] = [await admin.get('/v1/users'), new URL(server.url).port];

  await server.stop();
  const own = `tenant = '${admin.tenant}'`;
  const dump = await server.store.sql(
    ...['identity.sessions', 'identity.sign_ins', 'platform.events'].map((table) => `SELECT t::text FROM ${table} t`),
    `UPDATE identity.sessions SET last_used_at = now() - interval '121 minutes' WHERE user_id = '${idle.user.id}';
     UPDATE identity.sessions SET expires_at = now() WHERE user_id = '${old.user.id}';
     UPDATE identity.sessions SET user_id = '${idle.user.id}' WHERE user_id = '${moved.user.id}';
     UPDATE identity.keys SET permissions = NULL, expires_at = NULL WHERE ${own};
     UPDATE identity.users SET disabled = false WHERE ${own};
     UPDATE identity.sign_ins SET sealed = '' WHERE tenant = '${bereft.tenant}';
     UPDATE identity.sign_ins SET fields = 'x' WHERE ${own}; DELETE FROM identity.origins WHERE ${own}`,
  );
  for (const secret of ['hunter2', browsers[0].cookie(server.url).split('=')[1]])
    expect(JSON.stringify(dump)).not.toContain(secret);
  expect((await runCommand(['rebuild', '--tenant', idle.tenant.code], server.store.env)).code).toBe(0);
  await server.start({ PORT: port });

  expect((await Promise.all(browsers.map(sessionOf))).map(({ status }) => status)).toEqual([undefined, 401, 401, 401]);
  expect([await admin.get('/v1/sign-in'), await admin.get('/v1/users')]).toEqual([stored, users]);
  expect((await admin.get('/v1/origins')).origins).toEqual([PAGE]);
  expect(await holding(narrow.key).get('/v1/session')).toMatchObject({
    permissions: ['session:manage', 'search'],
    expiresAt: narrow.expiresAt,
  });
  expect((await me(off.key!)).status).toBe(401);
  expect([stored.hasSecret, (await bereft.get('/v1/sign-in')).hasSecret]).toEqual([true, false]);
});
