import { randomUUID } from 'node:crypto';
import type { Page } from '@playwright/test';
import type { Client } from '../support/client.js';
import { OidcProvider } from '../support/sign-in.js';
import { expect, MARKUP, test } from './fixtures.js';
import { field, fill, finish, panel, press } from './forms.js';
import { review } from './review.js';

let provider: OidcProvider;
test.beforeAll(async () => {
  provider = await OidcProvider.start();
});

const codeOf = async (admin: Client) => (await admin.get('/v1/session')).tenant.code;

async function logIn(page: Page, login: string) {
  await page.getByPlaceholder('Enter any login').fill(login);
  await page.getByPlaceholder('and password').fill('any');
  await press(page, 'Sign-in');
  await press(page, 'Continue');
}

async function connect(admin: Client, more: object = {}) {
  const client = { clientId: randomUUID(), clientSecret: 'secret' };
  const { redirectUri } = await admin.put('/v1/sign-in', { issuer: provider.issuer, ...client, ...more });
  await provider.steer({
    client: { client_id: client.clientId, client_secret: 'secret', redirect_uris: [redirectUri] },
  });
}

test('an admin sets up single sign-on, and a colleague comes by it to the address that they asked for', async ({
  page,
  admin,
  open,
  newPage,
  server,
}) => {
  const clientId = randomUUID();
  await open(admin, '/admin/settings/sign-in');
  await press(page, 'Add a provider');
  const redirectUri = await field(page, 'Redirect URI').inputValue();
  await provider.steer({
    client: { client_id: clientId, client_secret: 'hunter2', redirect_uris: [redirectUri] },
    accounts: { ann: { name: MARKUP, preferred_username: 'ann', groups: ['AI team'] } },
  });
  await fill(page, { Issuer: `${provider.issuer}/wrong`, 'Client id': clientId, 'Client secret': 'hunter2' });
  await page.getByLabel('Make a user of whoever the provider accepts').check();
  await press(page, 'Add a rule');
  await fill(page, { 'Roles claim': 'groups', 'Value 1': 'AI team', 'Roles 1': ['builder'] });
  await review(page, 'admin-sign-in-dialog');
  await press(page, 'Save');
  await expect(field(page, 'Issuer')).toHaveAccessibleDescription(/The discovery document/);
  await expect(field(page, 'Issuer')).toBeFocused();
  await fill(page, { Issuer: provider.issuer });
  await finish(page);
  // A later change keeps the secret.
  await press(panel(page, 'Single sign-on'), 'Edit');
  await fill(page, { 'Code claim': 'preferred_username' });
  await finish(page);
  await press(panel(page, 'Allowed origins'), 'Edit');
  await fill(page, { Origins: ['https://app.example.com'] });
  await finish(page);
  expect((await admin.get('/v1/origins')).origins).toEqual(['https://app.example.com']);
  await review(page, 'admin-sign-in');

  const ann = await newPage();
  const origins = new Set<string>();
  ann.on('request', (request) => origins.add(new URL(request.url()).origin));
  await ann.goto('/admin/usage?by=model');
  await ann.getByLabel('Organisation').fill(await codeOf(admin));
  await press(ann, 'Continue with single sign-on');
  await logIn(ann, 'ann');
  await expect(ann.getByRole('heading', { name: 'Usage' })).toBeVisible();
  await expect(ann).toHaveURL('/admin/usage?by=model');
  await expect(ann.getByRole('navigation', { name: 'Main' })).toContainText(MARKUP);
  expect(await admin.get('/v1/users/ann')).toMatchObject({ roles: ['builder'] });
  expect([...origins]).toEqual([server.url, provider.issuer]);
});

test('a failed sign-in says why, in words that no link can choose', async ({ page, admin, open, server }) => {
  await connect(admin);
  await page.goto('/account');
  await page.getByLabel('Organisation').fill(await codeOf(admin));
  await press(page, 'Continue with single sign-on');
  await page.getByRole('link', { name: 'Cancel' }).click();
  await expect(page.getByRole('alert')).toContainText('The sign-in was cancelled');
  await press(page, 'Continue with single sign-on');
  await logIn(page, 'stranger');
  await expect(page.getByRole('alert')).toContainText('you have no user here');
  await expect(page).toHaveURL('/account');
  await review(page, 'sign-in-failed');
  await page.getByLabel('Key', { exact: true }).fill(admin.key!);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Account and keys' })).toBeVisible();

  await open(await server.newTenant(), `/auth/sign-in?tenant=${await codeOf(admin)}`);
  await expect(page.getByRole('alert')).toContainText('signed in to another organisation');
  await press(page, 'Sign out');
  await expect(page.getByRole('heading', { name: 'Sign in', exact: true })).toBeVisible();

  await page.goto('/sign-in?failed=Ring+this+number');
  await expect(page.getByLabel('Organisation')).toBeVisible();
  await expect(page.getByRole('alert')).toHaveCount(0);
  await page.goto(`/sign-in?failed=expired&returnTo=//${new URL(provider.issuer).host}`);
  await expect(page.getByRole('alert')).toContainText('took too long');
  await expect(page).toHaveURL('/');
});

test("a form's edits outlast an ended session, whether by key or by single sign-on", async ({ page, admin, open }) => {
  await connect(admin);
  await admin.put('/v1/users/admin', {
    name: 'Admin',
    roles: ['admin'],
    identity: { issuer: provider.issuer, subject: 'boss' },
  });
  await open(admin, '/admin/settings/secrets?new=secret');
  await fill(page, { Code: 'crm', Origin: 'https://crm.example.com', Value: 'hunter2' });
  const ended = page.getByRole('dialog', { name: 'Your session has ended' });
  const saveTooLate = async () => {
    await page.context().clearCookies();
    await press(page, 'Save');
    await expect(ended).toBeVisible();
  };

  await saveTooLate();
  await review(page, 'session-ended');
  await page.keyboard.press('Escape');
  await ended.getByLabel('Key', { exact: true }).fill(admin.key!);
  await page.keyboard.press('Enter');
  await expect(ended).toBeHidden();
  await expect(field(page, 'Value')).toHaveValue('hunter2');
  await expect(page.getByRole('alert')).toContainText('You had been signed out');

  await saveTooLate();
  const [tab] = await Promise.all([page.context().waitForEvent('page'), press(ended, 'Continue with single sign-on')]);
  await logIn(tab, 'boss');
  await expect(tab.getByRole('heading', { name: 'Settings' })).toBeVisible();
  await tab.close();
  // Under test every tab has the focus all the time.
  await page.evaluate(() => dispatchEvent(new Event('focus')));
  await expect(ended).toBeHidden();
  await finish(page);
  expect(await admin.get('/v1/secrets/crm')).toMatchObject({ origin: 'https://crm.example.com' });
});
