// Makes one of nearly everything, through the public API. Nothing here may expire or come due.
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from './client.js';
import { SHOP } from './outside.js';
import { fill, inARow, WORKFLOWS } from './workflows.js';

const AWKWARD = 'NUL \0, a "quote", \r\n, \u2028, a lone \ud800 and 🧾';
const SHOP_SECRET = 'the-shop-knows-this';
const QUESTION = 'How many weeks of parental leave can I take?';

const DEFINITIONS = {
  'secrets/shop': { value: SHOP_SECRET, origin: SHOP },
  'model-providers/own': { baseUrl: 'https://models.example.test/v1', apiKey: 'a-key-for-no-server' },
  'data-sources/contacts': { title: 'Contacts' },
  'blueprints/policies': { title: 'Policies', types: ['policy'] },
  'documents/leave': { title: 'Parental leave', text: 'You can take 16 weeks.', type: 'policy', readers: 'everyone' },
  'documents/reserve': {
    title: 'Parental leave: the reserve',
    text: 'Some can take 8 more weeks.',
    type: 'policy',
    fields: { year: 2020 },
    readers: { roles: ['hr'] },
  },
  'documents/desk': { title: 'Desk', text: 'Room 12.', dataSource: 'contacts', readers: { users: ['ann'] } },
  'webhooks/ended': { url: `${SHOP}/ended`, active: false },
  prices: { models: [{ model: 'stand-in', input: 1, output: 2 }] },
  origins: { origins: ['https://app.example.test'] },
};

async function define(admin) {
  for (const [path, body] of Object.entries(DEFINITIONS)) await admin.put(`/v1/${path}`, body);
  for (const [code, workflow] of Object.entries(WORKFLOWS)) {
    await admin.put(`/v1/agents/${code}`, { title: code, inputVariables: ['request'], outputVariable: 'response' });
    await admin.put(`/v1/workflows/${code}`, workflow);
  }
  await admin.put('/v1/workflows/echo/draft', inARow(fill('A draft: {{request}}')));
  const trigger = { agent: 'echo', user: 'robot' };
  await admin.put('/v1/triggers/nightly', {
    ...trigger,
    type: 'cron',
    cron: '@daily',
    input: { request: 'Good night' },
    active: false,
  });
  return admin.put('/v1/triggers/hook', { ...trigger, type: 'webhook' });
}

/** Waits for the status, so that a recording which went another way is not kept. */
async function reaching(status, user, { id }) {
  for (let tries = 0; ; tries++) {
    const run = await user.get(`/v1/runs/${id}?wait=30`);
    if (run.status === status) return run;
    if (run.endedAt || tries === 100) throw new Error(`This run should be ${status}: ${JSON.stringify(run)}`);
    await delay(100);
  }
}

async function makeRuns({ admin, ann, hr }) {
  const start = async (status, agent, request, more) =>
    reaching(status, ann, await ann.post('/v1/runs', { agent, input: { request }, ...more }));

  await start('completed', 'echo', AWKWARD, { labels: { claim: 'C-1' } });
  const chat = await ann.post('/v1/chats', { agent: 'support' });
  for (const request of [QUESTION, 'And my partner?']) await start('completed', 'support', request, { chat: chat.id });
  await start('completed', 'research', 'What does tea cost?');
  const quote = await start('completed', 'quote', 'tea');
  await reaching('completed', ann, await ann.post(`/v1/runs/${quote.id}/fork`, { node: 'check' }));
  const failed = await start('failed', 'broken', 'anything');
  await reaching('failed', ann, await ann.post(`/v1/runs/${failed.id}/retry`));
  await reaching('completed', admin, await admin.post('/v1/workflows/echo/test', { input: { request: 'Testing' } }));
  const erased = await start('completed', 'quote', 'a-secret-wish');
  await admin.post(`/v1/runs/${erased.id}/erase`, { reason: 'Request 1' });

  const approved = await start('waiting', 'order', 'milk');
  const [task] = (await hr.get('/v1/tasks')).items;
  await hr.post(`/v1/tasks/${task.id}/claim`);
  await hr.post(`/v1/tasks/${task.id}/complete`, { comment: 'Fine' });
  await reaching('completed', ann, approved);
  const cancelled = await start('waiting', 'order', 'caviar');
  await ann.post(`/v1/runs/${cancelled.id}/cancel`);
  await reaching('cancelled', ann, cancelled);
  const waiting = await start('waiting', 'order', 'coffee');
  return { chat, waiting };
}

/** Gives the keys, and what the test needs to go on where this stops. */
export async function furnish(url, operatorKey) {
  const tenant = await clientOf(url, operatorKey).post('/v1/tenants', { code: 'acme', name: 'Acme' });
  const users = { admin: clientOf(url, tenant.adminKey) };
  const { admin } = users;
  for (const [code, roles] of Object.entries({ ann: [], hr: ['hr'], robot: ['builder'], gone: [] })) {
    await admin.put(`/v1/users/${code}`, { name: code, roles, email: `${code}@example.test` });
    users[code] = clientOf(url, (await admin.post(`/v1/users/${code}/keys`, { name: 'first' })).key);
  }
  await admin.delete('/v1/users/gone');
  const { secret } = await define(admin);
  await admin.post('/v1/checkpoints');
  await admin.post('/v1/signing-keys/rotate');
  const { chat, waiting } = await makeRuns(users);
  // What the runs used is no longer the present.
  await admin.put('/v1/workflows/echo', inARow(fill('Once more: {{request}}')));
  await admin.put('/v1/documents/leave', { ...DEFINITIONS['documents/leave'], text: 'You can take 18 weeks.' });
  await admin.post('/v1/holds', { reason: 'Case 1', label: ['claim:C-1'] });

  return {
    keys: Object.fromEntries(Object.entries(users).map(([code, { key }]) => [code, key])),
    tenant: tenant.id,
    definitions: [...Object.keys(DEFINITIONS), 'triggers/nightly', 'triggers/hook'],
    chat: chat.id,
    waiting: { run: waiting.id, sends: `Bearer ${SHOP_SECRET}` },
    hookSecret: secret,
    search: { query: QUESTION, finds: { ann: ['leave'], hr: ['leave', 'reserve'] } },
  };
}
