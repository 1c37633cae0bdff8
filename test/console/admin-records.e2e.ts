import { readFile } from 'node:fs/promises';
import { eventually } from '../support/eventually.js';
import { defineAgent, llmNode, runToEnd } from '../support/runs.js';
import { saved } from './files.js';
import { expect, MARKUP, test } from './fixtures.js';
import { finish, panel, press, row } from './forms.js';
import { review } from './review.js';

test('usage is charted and tabled for the period in the address, and counts toward a quota', async ({
  page,
  admin,
  open,
  server,
}) => {
  await open(admin, '/admin/usage');
  await expect(page.getByText('No model was called in this period')).toBeVisible();
  await review(page, 'admin-usage-empty');
  const ann = await admin.newUser('ann');
  await admin.put('/v1/prices', { models: [{ model: 'stand-in', input: 100_000, output: 0 }] });
  for (const code of ['helpdesk', encodeURIComponent(MARKUP)]) await defineAgent(admin, code, [llmNode()]);
  for (const agent of ['helpdesk', 'helpdesk', MARKUP]) await runToEnd(ann, agent);
  await runToEnd(admin, 'helpdesk');
  await eventually(async () => (await admin.get('/v1/usage?from=2020-01-01')).items[0]?.calls === 4);

  await page.reload();
  await expect(page.getByRole('group', { name: 'Input tokens' })).toHaveText('Input tokens40');
  await expect(row(page, 'helpdesk').getByRole('cell')).toHaveText(['helpdesk', '', '3', '30', '9', '3.00']);
  await expect(row(page, MARKUP)).toBeVisible();
  await expect(panel(page, 'Calls over time').locator('.recharts-bar-rectangle path').first()).toBeVisible();
  await review(page, 'admin-usage');
  await page.getByText('By user').click();
  await expect(row(page, 'ann').getByRole('cell').nth(2)).toHaveText('3');
  await page.getByRole('combobox', { name: 'Period' }).click();
  await page.getByRole('option', { name: 'Last 7 days' }).click();
  await expect(page).toHaveURL(/by=user&from=[\d-]+&to=/);
  await page.goto('/admin/usage?from=2020-01-01&to=2020-01-31');
  await expect(page.getByText('No model was called in this period')).toBeVisible();

  const { code } = (await admin.get('/v1/session')).tenant;
  await server.operator.put(`/v1/tenants/${code}/quotas`, { concurrentRuns: 5, tokens: 60, storageBytes: 2e9 });
  await page.goto('/admin/settings/quotas');
  await expect(page.getByRole('group', { name: 'Runs at once' })).toContainText('0 of 5');
  await expect(page.getByRole('group', { name: 'Storage' })).toContainText('of 2 GB');
  await review(page, 'admin-quotas');
});

test('an auditor reads, filters and exports the audit log', async ({ page, admin, open }) => {
  await admin.put('/v1/users/eve', { name: MARKUP, roles: ['hr'] });
  await admin.put('/v1/secrets/crm', { value: 'hunter2', origin: 'https://crm.example.com' });
  await admin.put('/v1/documents/handbook', { title: 'Handbook', text: 'Text', readers: { roles: ['hr'] } });
  await defineAgent(admin, 'helpdesk', [llmNode()]);
  const run = await runToEnd(await admin.newUser('ann'), 'helpdesk');
  await admin.get(`/v1/runs/${run.id}`);
  await open(await admin.newUser('audrey', ['auditor']), '/admin/audit-log');
  await expect(row(page, 'Started the run').getByRole('link')).toHaveAttribute('href', `/runs/${run.id}`);
  await expect(row(page, "Read another person's run")).toContainText('admin');
  await expect(row(page, 'Saved the secret crm')).toContainText('Origin: https://crm.example.com');
  await review(page, 'admin-audit-log');
  await press(row(page, 'Saved the user eve'), 'Show the whole entry');
  await page.reload();
  await expect(page.getByRole('dialog')).toContainText(MARKUP);
  await review(page, 'admin-audit-entry');
  await finish(page, 'Close');

  await page.getByRole('textbox', { name: 'Who' }).fill('admin');
  await page.getByRole('combobox', { name: 'Kind of thing' }).click();
  await page.getByRole('option', { name: 'Secret' }).click();
  await expect(page).toHaveURL('/admin/audit-log?actor=admin&kind=secret');
  await expect(page.getByRole('row')).toHaveCount(2);
  const exported = async (format: string) => {
    await press(page, 'Export');
    const file = await saved(page, () => page.getByRole('menuitem', { name: format }).click());
    return (await readFile(file, 'utf8')).trim();
  };
  expect(JSON.parse(await exported('As JSON Lines'))).toMatchObject({ type: 'SecretStored', code: 'crm' });
  expect((await exported('As CSV')).split('\n')).toEqual([
    expect.stringContaining('actor'),
    expect.stringContaining('SecretStored'),
  ]);
  await page.getByLabel('Its code or id').fill('other');
  await expect(page.getByText('No entry matches')).toBeVisible();
  await press(page, 'Clear');
  await expect(page).toHaveURL('/admin/audit-log');
  await expect(page.getByRole('textbox', { name: 'Who' })).toHaveValue('');
});
