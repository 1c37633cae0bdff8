import { Webhook } from 'standardwebhooks';
import { Client } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { defineAgent, templateNode } from '../support/runs.js';
import { answers, StandIn } from '../support/stand-in.js';
import { expect, MARKUP, test } from './fixtures.js';
import { choose, field, fill, finish, panel, press, row, shownOnce } from './forms.js';
import { review } from './review.js';

test('an admin makes a user and a key, then revokes, disables and deletes', async ({ page, admin, open, server }) => {
  const code = 'new/ann?50%';
  const address = `/v1/users/${encodeURIComponent(code)}`;
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await open(admin, '/admin/settings');
  await press(page, 'New user');
  await fill(page, { Code: 'admin', Name: MARKUP, Email: 'ann', Roles: ['builder', 'hr'] });
  await press(page, 'Save');
  await expect(field(page, 'Email')).toHaveAccessibleDescription(/Invalid email/);
  await fill(page, { Email: 'ann@example.com' });
  await press(page, 'Save');
  await expect(field(page, 'Code')).toHaveAccessibleDescription(/This code is taken/);
  await review(page, 'admin-user-dialog');
  await fill(page, { Code: code, Issuer: 'https://id.example.com', Subject: '248' });
  await finish(page);
  await expect(panel(page, 'User')).toContainText(MARKUP);
  expect(await admin.get(address)).toMatchObject({ roles: ['builder', 'hr'], identity: { subject: '248' } });

  await press(page, 'New key');
  await fill(page, { Name: 'nightly' });
  await choose(page, 'Expires', 'At a time that I choose');
  await fill(page, { Time: '2099-01-31T12:00' });
  await choose(page, 'Permissions', 'runs:read');
  await review(page, 'admin-key-dialog');
  await press(page, 'Make key');
  await press(page, 'Copy Key');
  await review(page, 'admin-key-shown');
  const ann = new Client(server, await shownOnce(page, 'Key'));
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(ann.key);
  const session = await ann.get('/v1/session');
  expect(session.expiresAt).toBe('2099-01-31T12:00:00.000Z');
  expect(session.permissions.sort()).toEqual(['runs:read', 'session:manage']);
  await expect(row(page, 'nightly')).toContainText('runs:read');
  await review(page, 'admin-user');

  await press(page, 'Disable user');
  await finish(page, 'Disable user');
  await expect(panel(page, 'User')).toContainText('Disabled');
  expect((await ann.send('GET', '/v1/session')).status).toBe(401);
  await press(page, 'Enable user');
  await press(page, 'Revoke key nightly');
  await finish(page, 'Revoke key');
  await expect(page.getByText('No keys yet')).toBeVisible();
  expect((await admin.get(address)).disabled).toBe(false);

  for (let n = 0; n < 10; n++) await admin.put(`/v1/users/user-${n}`, { name: `User ${n}`, roles: ['sales'] });
  await page.getByRole('link', { name: 'All users' }).click();
  await expect(row(page, MARKUP)).toContainText('ann@example.com');
  await review(page, 'admin-users');
  await page.getByLabel('Find a user').fill('ANN');
  await expect(page.getByRole('row')).toHaveCount(2);
  await page.getByRole('link', { name: code }).click();
  await press(page, 'Delete user');
  await finish(page, 'Delete user');
  await expect(page).toHaveURL('/admin/settings/users');
  expect((await admin.send('GET', address)).status).toBe(404);
});

test("a secret is never read back, and a colleague's change is not overwritten", async ({ page, admin, open }) => {
  await open(admin, '/admin/settings/secrets');
  await expect(page.getByText('No secrets yet')).toBeVisible();
  await review(page, 'admin-secrets-empty');
  await press(page, 'New secret');
  await fill(page, { Code: MARKUP, Origin: 'https://crm.example.com', Value: 'hunter2', Header: 'X-Key' });
  await review(page, 'admin-secret-dialog');
  await finish(page);
  await expect(page.getByRole('button', { name: 'New secret' })).toBeFocused();
  const address = `/v1/secrets/${encodeURIComponent(MARKUP)}`;
  expect(await admin.get(address)).toMatchObject({ header: 'X-Key', prefix: '' });

  await page.getByRole('link', { name: MARKUP }).click();
  await page.reload();
  await expect(field(page, 'Value')).toHaveValue('');
  await admin.put(address, { origin: 'https://theirs.example.com', value: 'theirs' });
  await fill(page, { Value: 'mine' });
  await press(page, 'Save');
  await expect(page.getByRole('alert')).toContainText('Someone else has changed');
  await expect(field(page, 'Value')).toHaveValue('mine');
  await finish(page, 'Cancel');
  await expect(row(page, MARKUP)).toContainText('https://theirs.example.com');
  await press(page, `Delete secret ${MARKUP}`);
  await finish(page, 'Delete secret');
  await expect(page.getByText('No secrets yet')).toBeVisible();
});

test('a model provider is stored, tested and priced, and keeps its key', async ({ page, admin, open, model }) => {
  await open(admin, '/admin/settings/model-providers?new=model-provider');
  await fill(page, { Code: 'acme', 'Base URL': `${model.url}/v1`, 'API key': 'sk-acme', 'Context window': '32768' });
  await review(page, 'admin-provider-dialog');
  await finish(page);
  await press(page, 'Test acme');
  await fill(page, { Model: 'large' });
  await press(page, 'Run the test');
  await expect(page.getByRole('dialog')).toContainText('A replyWorks');
  expect(model.requests[0].headers.authorization).toBe('Bearer sk-acme');
  model.will(answers(JSON.stringify({ error: { message: MARKUP } }), 400, { 'content-type': 'application/json' }));
  await press(page, 'Run the test');
  await expect(page.getByRole('dialog')).toContainText(MARKUP);
  await review(page, 'admin-provider-test');
  await finish(page, 'Close');

  await page.getByRole('link', { name: 'acme' }).click();
  await expect(field(page, 'API key')).toHaveAttribute('required');
  await page.getByLabel('Send no key from now on').check();
  await finish(page);
  expect(await admin.get('/v1/model-providers/acme')).toMatchObject({ hasKey: false, contextWindow: 32768 });

  await press(panel(page, 'Prices'), 'Edit');
  await press(page, 'Add a price');
  await fill(page, { 'Model 1': 'acme/large', 'Price of input 1': '2.5', 'Price of output 1': '10' });
  await review(page, 'admin-prices-dialog');
  await finish(page);
  await expect(panel(page, 'Prices')).toContainText('2.5 for input, 10 for output');
  await review(page, 'admin-providers');
});

test('triggers and webhooks are made, and show what they last did', async ({ page, admin, open, server }) => {
  const receiver = await StandIn.start();
  await defineAgent(admin, 'digest', [templateNode('Done')]);
  await open(admin, '/admin/settings/triggers?new=trigger');
  await fill(page, { Code: 'morning', Schedule: 'at dawn', 'Time zone': 'Europe/Berlin', Input: '{"request"' });
  await choose(page, 'Agent', 'digest');
  await press(page, 'Save');
  await expect(field(page, 'Input')).toHaveAccessibleDescription(/not valid JSON/);
  await fill(page, { Input: '{"request": "News"}' });
  await press(page, 'Save');
  await expect(field(page, 'Schedule')).toHaveAttribute('aria-invalid', 'true');
  await review(page, 'admin-trigger-dialog');
  await fill(page, { Schedule: '30 7 29 2 *' });
  await finish(page);
  expect(await admin.get('/v1/triggers/morning')).toMatchObject({
    timeZone: 'Europe/Berlin',
    input: { request: 'News' },
  });

  await press(page, 'New trigger');
  await fill(page, { Code: 'orders' });
  await choose(page, 'Starts', 'When another system calls');
  await choose(page, 'Agent', 'digest');
  await fill(page, { 'Body variable': 'request' });
  await press(page, 'Save');
  const first = await shownOnce(page, 'Secret');
  await press(page, 'New secret for orders');
  await press(page, 'Replace secret');
  const secret = await shownOnce(page, 'Secret');
  expect(secret).not.toBe(first);

  await page.getByRole('tab', { name: 'Webhooks' }).click();
  await press(page, 'New webhook');
  await fill(page, { Code: 'crm', Address: `${receiver.url}/ended` });
  await review(page, 'admin-webhook-dialog');
  await press(page, 'Save');
  const signing = new Webhook(await shownOnce(page, 'Secret'));

  const [now, { url }] = [new Date(), await admin.get('/v1/triggers/orders')];
  await new Client(server, undefined).post(new URL(url).pathname, 'Order 7', {
    'webhook-id': 'order-7',
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign('order-7', now, 'Order 7'),
  });
  const [{ id }] = (await admin.get('/v1/runs')).items;
  await eventually(async () => (await admin.get('/v1/webhooks/crm/deliveries?status=delivered')).items.length === 1);
  const [{ body, headers }] = receiver.requests;
  expect(JSON.stringify(signing.verify(body, headers as any))).toContain(id);
  await review(page, 'admin-webhooks');
  await press(page, 'Deliveries of crm');
  await expect(row(page, 'Delivered').getByRole('link')).toHaveAttribute('href', `/runs/${id}`);
  await review(page, 'admin-deliveries');
  await finish(page, 'Close');
  await page.getByRole('tab', { name: 'Triggers' }).click();
  await expect(row(page, 'orders').getByRole('link').last()).toHaveAttribute('href', `/runs/${id}`);
  await expect(row(page, 'morning')).toContainText('Next: 29 Feb');
  await review(page, 'admin-triggers');
});

test('connections, retention and holds are set and taken back', async ({ page, admin, open, model }) => {
  await defineAgent(admin, 'claims', [templateNode('Done')]);
  await open(admin, '/admin/settings/connections');
  await press(page, 'Connect a site');
  await fill(page, { Address: model.url });
  await finish(page);
  await expect(panel(page, 'Liferay site')).toContainText(model.url);
  await press(page, 'Connect a hub');
  await fill(page, { Address: model.url, 'Tenant id': 'acme' });
  await press(page, 'Save');
  await expect(field(page, 'Tenant id')).toHaveAttribute('aria-invalid', 'true');
  await fill(page, { 'Tenant id': admin.tenant });
  await finish(page);
  await press(panel(page, 'Allowed hosts'), 'Edit');
  await page.getByLabel('Allow only the hosts that I list').check();
  await fill(page, { Hosts: ['*.Example.com'] });
  await finish(page);
  expect((await admin.get('/v1/allowed-hosts')).hosts).toEqual(['*.example.com']);
  await press(page, 'New issuer');
  await fill(page, { Code: 'branch', Issuer: MARKUP, 'JWKS URL': `${model.url}/keys` });
  await review(page, 'admin-issuer-dialog');
  await finish(page);
  await expect(row(page, 'branch')).toContainText(MARKUP);
  await expect(page.getByLabel('Tenant id', { exact: true })).toHaveValue(admin.tenant);
  await review(page, 'admin-connections');
  await press(page, 'Disconnect site');
  await finish(page, 'Disconnect site');
  await expect(page.getByText('No site is connected')).toBeVisible();
  expect(await admin.get('/v1/connections/hub')).toMatchObject({ tenant: admin.tenant });

  await page.getByRole('tab', { name: 'Retention' }).click();
  await press(panel(page, 'Retention'), 'Edit');
  await fill(page, { 'Days to keep a run': '90' });
  await finish(page);
  await expect(page.getByText('A run is erased 90 days after it ended')).toBeVisible();
  await press(page, 'New legal hold');
  await fill(page, { Reason: MARKUP, "Agent's code": 'claims' });
  await review(page, 'admin-hold-dialog');
  await finish(page, 'Place hold');
  await expect(row(page, MARKUP)).toContainText('agent: claims');
  await review(page, 'admin-retention');
  await press(page, `Release ${MARKUP}`);
  await fill(page, { Reason: 'Settled' });
  await finish(page, 'Release hold');
  expect((await admin.get('/v1/holds')).items).toMatchObject([{ active: false }]);
});

test('an auditor reads every tab and changes nothing, and a builder has fewer', async ({ page, admin, open }) => {
  await admin.put('/v1/secrets/crm', { value: 'v', origin: 'https://crm.example.com' });
  await open(await admin.newUser('audrey', ['auditor']), '/admin/settings/users/admin');
  await expect(page.getByRole('tab')).toHaveCount(9);
  await expect(page.getByRole('table', { name: 'Keys' })).toBeVisible();
  const changers = page.getByRole('main').getByRole('button', { name: /^(?!Copy)/ });
  await expect(changers).toHaveCount(0);
  for (const tab of await page.getByRole('tab').all()) {
    await tab.click();
    await expect(tab).toHaveAttribute('aria-selected', 'true');
    await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
    await expect(changers.or(page.getByRole('alert'))).toHaveCount(0);
  }
  await page.goto('/admin/settings/secrets?secret=crm');
  await expect(field(page, 'Origin')).not.toBeEditable();
  await expect(page.getByRole('button', { name: 'Save' })).toHaveCount(0);

  await open(await admin.newUser('bob', ['builder']), '/admin/settings');
  await expect(page.getByRole('tab')).toHaveText([
    'Secrets',
    'Model providers',
    'Triggers',
    'Webhooks',
    'Connections',
    'Quotas',
  ]);
  await page.goto('/admin/settings/users');
  await expect(page.getByRole('alert')).toContainText('This needs the role auditor or admin');
});

test('a user with no role sees who they are, and revokes a key of theirs', async ({ page, admin, open }) => {
  const ann = await admin.newUser('ann', ['sales']);
  await admin.post('/v1/users/ann/keys', { name: MARKUP });
  await open(ann, '/account');
  await expect(panel(page, 'You')).toContainText('sales');
  await expect(page.getByRole('button', { name: 'New key' })).toHaveCount(0);
  await review(page, 'account');
  await press(page, `Revoke key ${MARKUP}`);
  await finish(page, 'Revoke key');
  await expect(row(page, MARKUP)).toHaveCount(0);
  expect((await admin.get('/v1/users/ann/keys')).items).toMatchObject([{ name: null }]);
});
