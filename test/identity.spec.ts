import { Client } from './support/client.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

describe('tenants', () => {
  it('are made by the operator alone, once per code, with an admin', async () => {
    const made = await server.operator.post('/v1/tenants', { code: 'acme', name: 'Acme' });
    expect(made).toMatchObject({ code: 'acme', name: 'Acme' });
    expect(await new Client(server, made.adminKey).get('/v1/me')).toMatchObject({ code: 'admin', roles: ['admin'] });
    expect((await server.operator.send('POST', '/v1/tenants', { code: 'acme', name: 'Again' })).status).toBe(409);
    expect((await admin.send('POST', '/v1/tenants', { code: 'mine', name: 'Mine' })).status).toBe(403);
    expect(await server.operator.get('/v1/tenants/acme')).toMatchObject({ id: made.id, name: 'Acme' });
    expect((await server.operator.send('GET', '/v1/tenants/acm')).status).toBe(404);
  });

  it('are listed by page', async () => {
    await server.newTenant();
    const all = (await server.operator.get('/v1/tenants')).items;
    const first = await server.operator.get('/v1/tenants?limit=1');
    const rest = await server.operator.get(`/v1/tenants?after=${first.next}`);
    expect([...first.items, ...rest.items]).toEqual(all);
  });

  it('keep the operator out of their content', async () => {
    expect((await server.operator.send('GET', '/v1/users')).status).toBe(403);
  });
});

describe('users', () => {
  it('keep any text, and can be sent back as they were read', async () => {
    const name = 'Zoë \u0000 \ud800 😀';
    await admin.put('/v1/users/zo%C3%AB', { name, roles: ['hr', 'hr'], email: 'zoe@example.com' });
    const read = await admin.get('/v1/users/zo%C3%AB');
    expect(read).toMatchObject({ code: 'zoë', name, roles: ['hr'], identity: null });
    expect(await admin.put('/v1/users/zo%C3%AB', read)).toMatchObject({ id: read.id, name, version: read.version + 1 });
  });

  it('honour If-Match', async () => {
    const etag = (await admin.send('PUT', '/v1/users/ann', { name: 'Ann', roles: [] })).headers.get('etag')!;
    const change = () => admin.send('PUT', '/v1/users/ann', { name: 'Anne', roles: [] }, { 'if-match': etag });
    expect((await change()).status).toBe(200);
    expect((await change()).body).toMatchObject({ status: 409, code: 'version-mismatch' });
  });

  it('are refused a reserved role, an unknown field and a taken identity, each by name', async () => {
    const identity = { issuer: 'https://id.example', subject: '7' };
    await admin.put('/v1/users/ann', { name: 'Ann', roles: [], identity });
    const put = async (body: object) =>
      (await admin.send('PUT', '/v1/users/bob', { name: 'Bob', roles: [], ...body })).body;
    expect(await put({ roles: ['runledger:x'] })).toMatchObject({ status: 422, errors: [{ field: 'roles[0]' }] });
    expect(await put({ role: 'hr' })).toMatchObject({ status: 422, errors: [{ field: 'role' }] });
    expect(await put({ identity })).toMatchObject({ status: 409, detail: expect.stringContaining('"ann"') });
  });

  it('are managed by admins, and read by auditors', async () => {
    const [auditor, builder] = [await admin.newUser('aud', ['auditor']), await admin.newUser('bui', ['builder'])];
    expect((await auditor.get('/v1/users')).items.map((user) => user.code)).toEqual(['admin', 'aud', 'bui']);
    expect((await builder.send('GET', '/v1/users')).status).toBe(403);
    for (const user of [auditor, builder]) {
      expect((await user.send('PUT', '/v1/users/x', { name: 'X', roles: ['admin'] })).status).toBe(403);
      expect((await user.send('POST', '/v1/users/admin/keys', {})).status).toBe(403);
    }
  });

  it('always include an admin', async () => {
    expect((await admin.send('DELETE', '/v1/users/admin')).status).toBe(409);
    expect((await admin.send('PUT', '/v1/users/admin', { name: 'A', roles: [] })).status).toBe(409);
    await admin.newUser('second', ['admin']);
    await admin.delete('/v1/users/admin');
    expect((await admin.send('GET', '/v1/me')).status).toBe(401);
  });

  it('get a new id and none of the old keys when a code is used again', async () => {
    const first = await admin.newUser('ann');
    await admin.delete('/v1/users/ann');
    expect((await admin.newUser('ann')).id).not.toBe(first.id);
    expect((await first.send('GET', '/v1/me')).status).toBe(401);
  });
});

describe('keys', () => {
  it('are shown once, and stop working with the request after they are revoked', async () => {
    const kept = await admin.newUser('ann');
    const { id, key } = await admin.post('/v1/users/ann/keys', { name: 'laptop' });
    const laptop = new Client(server, key);
    expect((await laptop.get('/v1/me')).code).toBe('ann');
    expect((await admin.send('GET', '/v1/users/ann/keys')).text).not.toContain(key);

    await admin.delete(`/v1/users/ann/keys/${id}`);
    expect((await laptop.send('GET', '/v1/me')).body).toMatchObject({ status: 401, code: 'unauthenticated' });
    expect((await kept.get('/v1/me')).code).toBe('ann');
    expect((await admin.send('DELETE', `/v1/users/ann/keys/${id}`)).status).toBe(404);
  });
});

describe('secrets', () => {
  it('are never read back', async () => {
    const stored = await admin.put('/v1/secrets/crm', { value: 'hunter2-value', origin: 'HTTPS://CRM.example:443/' });
    expect(stored).toMatchObject({ origin: 'https://crm.example', header: 'Authorization', prefix: 'Bearer ' });
    const shown = [stored, await admin.get('/v1/secrets/crm'), await admin.get('/v1/secrets')];
    expect(JSON.stringify(shown)).not.toContain('hunter2');
    await admin.delete('/v1/secrets/crm');
    expect((await admin.send('GET', '/v1/secrets/crm')).status).toBe(404);
  });

  it.each([
    ['value', { value: 'hunter2\r\nX-Other: 1' }],
    ['origin', { origin: 'https://crm.example/api' }],
    ['origin', { origin: 'crm.example' }],
    ['header', { header: 'Host' }],
  ])('are refused a bad %s without quoting the value', async (field, fault) => {
    const reply = await admin.send('PUT', '/v1/secrets/crm', {
      value: 'hunter2',
      origin: 'https://crm.example',
      ...fault,
    });
    expect(reply.body).toMatchObject({ status: 422, errors: [{ field }] });
    expect(reply.text).not.toContain('hunter2');
  });

  it('are not quoted from a body that does not parse', async () => {
    const reply = await admin.send('PUT', '/v1/secrets/crm', '{"value": hunter2}');
    expect(reply.status).toBe(400);
    expect(reply.text).not.toContain('unter2');
  });

  it('and keys stand nowhere in the database as they were given', async () => {
    await admin.put('/v1/secrets/crm', { value: 'hunter2-value', origin: 'https://crm.example' });
    const tables = ['identity.secrets', 'identity.keys', 'platform.events'];
    const dump = JSON.stringify(await server.sql(...tables.map((table) => `SELECT t::text FROM ${table} t`)));
    expect(dump).toContain('crm.example');
    expect(dump).not.toContain('hunter2');
    expect(dump).not.toContain(admin.key);
  });
});
