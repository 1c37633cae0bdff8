import { randomUUID } from 'node:crypto';
import type { Page } from '@playwright/test';
import { Client } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { defineAgent, llmNode, runToEnd } from '../support/runs.js';
import { Server } from '../support/server.js';
import { OPERATOR_KEY } from '../support/store.js';
import { expect, MARKUP, test } from './fixtures.js';
import { field, fill, finish, panel, press, row, shownOnce } from './forms.js';
import { review } from './review.js';

async function signIn(page: Page, address: string) {
  await page.goto(address);
  await page.getByLabel('Key', { exact: true }).fill(OPERATOR_KEY);
  await page.keyboard.press('Enter');
}

test('the operator sees a tenant through its life, and the browser stores no key', async ({
  page,
  server,
  admin: other,
}) => {
  const code = `acme-${randomUUID().slice(0, 8)}`;
  await signIn(page, '/operator');
  await press(page, 'New tenant');
  await fill(page, { Code: code, Name: MARKUP });
  await press(page, 'Create tenant');
  const admin = new Client(server, await shownOnce(page, 'Key'));
  await expect(row(page, code)).toContainText(MARKUP);
  await review(page, 'operator-tenants');

  await defineAgent(admin, 'helpdesk', [llmNode()]);
  await runToEnd(admin, 'helpdesk');
  await eventually(async () => (await admin.get('/v1/usage?from=2020-01-01')).items[0]?.calls === 1);
  await page.getByRole('link', { name: 'Usage' }).click();
  await expect(row(page, code).getByRole('cell').nth(3)).toHaveText('10');
  await review(page, 'operator-usage');
  await page.getByRole('link', { name: 'Tenants' }).click();
  await page.getByRole('link', { name: code }).click();
  await press(panel(page, 'Quotas'), 'Edit');
  await fill(page, { Tokens: '1000000', 'Storage in MB': '500' });
  await review(page, 'operator-quotas-dialog');
  await finish(page);
  expect(await admin.get('/v1/quotas')).toMatchObject({ tokens: 1e6, storageBytes: 5e8, concurrentRuns: null });
  await review(page, 'operator-tenant');

  await press(page, 'New admin key');
  await fill(page, { User: 'rescue', Reason: 'Ticket 7' });
  await press(page, 'Make key');
  expect(await new Client(server, await shownOnce(page, 'Key')).get('/v1/me')).toMatchObject({
    code: 'rescue',
    roles: ['admin'],
  });

  const suspend = async () => {
    await press(page, 'Suspend');
    await finish(page, 'Suspend');
    await expect(page.getByText('Suspended', { exact: true })).toBeVisible();
  };
  await suspend();
  expect((await admin.send('GET', '/v1/me')).body.code).toBe('suspended');
  await press(page, 'Resume');
  await expect(page.getByRole('button', { name: 'Delete tenant' })).toBeDisabled();
  await admin.get('/v1/me');
  await suspend();
  await press(page, 'Delete tenant');
  await fill(page, { 'Type its code': 'acme' });
  await page.keyboard.press('Enter');
  await expect(field(page, 'Type its code')).toHaveAccessibleDescription("This is not the tenant's code");
  await fill(page, { 'Type its code': code });
  await finish(page, 'Delete tenant');
  await expect(page).toHaveURL('/operator/tenants');
  await eventually(async () => (await server.operator.send('GET', `/v1/tenants/${code}`)).status === 404);
  await other.get('/v1/me');

  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]));
  expect(stored).not.toContain(OPERATOR_KEY);
  await page.reload();
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});

test('the operator tries and discards a parked message, and resumes a restored installation', async ({ page }) => {
  const server = await Server.start();
  const { tenant } = await server.newTenant();
  await server.sql(
    `INSERT INTO platform.parked (tenant, consumer, stream, seq, id, cause, retry_at)
      VALUES ('${tenant}', 'agents.usage', 'run/1', 1, gen_random_uuid(), '${JSON.stringify(MARKUP)}', 'infinity')`,
    'UPDATE platform.installation SET paused = true',
  );
  await signIn(page, `${server.url}/operator`);
  await expect(page.getByRole('alert')).toContainText('Effects may repeat');
  await review(page, 'operator-paused');
  await press(page, 'Resume the installation');
  await finish(page, 'Resume the installation');
  await expect(page.getByText('Effects may repeat')).toHaveCount(0);
  expect((await server.operator.get('/v1/installation')).paused).toBe(false);

  await page.getByRole('link', { name: 'Parked messages' }).click();
  await expect(row(page, 'agents.usage')).toContainText(MARKUP);
  await review(page, 'operator-parked');
  await press(page, 'Try again');
  await expect(page.getByText('It is still held back')).toBeVisible();
  await press(page, 'Discard message');
  await finish(page, 'Discard message');
  await expect(page.getByText('No message is parked')).toBeVisible();
  await server.stop();
});
