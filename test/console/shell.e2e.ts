import { expect, test } from './fixtures.js';
import { review } from './review.js';

test('a key signs in at the address that was asked for, and signing out ends the session', async ({ page, admin }) => {
  await page.goto('/runs?status=failed');
  await page.getByLabel('Key', { exact: true }).fill('rl_wrong');
  await page.getByRole('button', { name: 'Sign in with a key' }).click();
  await expect(page.getByText('This key is not valid')).toBeVisible();
  await page.getByLabel('Organisation').fill('nobody');
  await page.keyboard.press('Enter');
  await expect(page.getByText('"nobody" has no single sign-on')).toBeVisible();
  await review(page, 'sign-in');

  await page.getByLabel('Key', { exact: true }).fill(` ${admin.key} `);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('link', { name: 'Audit log' })).toBeVisible();
  await expect(page).toHaveURL('/runs?status=failed');

  await page.getByRole('navigation', { name: 'Main' }).getByRole('button').click();
  await review(page, 'user-menu');
  await page.getByRole('menuitem', { name: 'Dark' }).click();
  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', 'dark');
  await page.getByRole('navigation', { name: 'Main' }).getByRole('button').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
  expect((await page.request.get('/v1/session')).status()).toBe(401);
});

test('a link signs in and leaves no key in the address, but asks before it replaces a session', async ({
  page,
  admin,
}) => {
  const employee = await admin.newUser('employee');
  await page.goto(`/sign-in#key=${employee.key}`);
  await expect(page).toHaveURL(/\/chat[^#]*$/);
  await expect(page.getByRole('link', { name: 'Tasks' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'Audit log' })).toHaveCount(0);

  await page.goto(`/sign-in#key=${admin.key}`);
  await expect(page.getByText('as employee')).toBeVisible();
  await review(page, 'sign-in-link');
  expect((await (await page.request.get('/v1/session')).json()).user.code).toBe('employee');
  await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  await expect(page.getByRole('link', { name: 'Audit log' })).toBeVisible();
  await expect(page).toHaveURL('/agents');

  await page.goto('/agents/no/such');
  await expect(page.getByText('There is no page at this address')).toBeVisible();
  await review(page, 'not-found');
});
