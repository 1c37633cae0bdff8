import { readFileSync } from 'node:fs';
import { Command } from '../support/command.js';
import { says } from '../support/model.js';
import { defineAgent, endOf, llmNode, runToEnd, templateNode } from '../support/runs.js';
import { Server } from '../support/server.js';
import { answers } from '../support/stand-in.js';
import { saved } from './files.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';
import { ANSWER, choose, defineSupport, detailsOf, partOf, QUESTION, stepOf, supportModel } from './runs-scenes.js';

test('a user verifies, exports and forks their run, and cannot erase it', async ({ page, admin, model, open }) => {
  await defineSupport(admin);
  model.will(supportModel);
  const [ann, bob] = [await admin.newUser('ann'), await admin.newUser('bob')];
  const run = await runToEnd(ann, 'support', QUESTION);
  await open(bob, `/runs/${run.id}`);
  await expect(page.getByRole('alert')).toContainText(run.id);
  await expect(page.getByText(QUESTION)).toHaveCount(0);

  await open(ann, `/runs/${run.id}`);
  await page.getByRole('button', { name: 'Verify' }).click();
  await expect(page.getByRole('dialog')).toContainText(new RegExp(`Verified.*read ${run.seq} events`));
  await review(page, 'run-verified');
  await page.keyboard.press('Escape');

  const file = await saved(page, () => choose(page, 'Export with proof'));
  expect(await new Command(['verify', file], {}).exited).toBe(0);
  expect(readFileSync(await saved(page, () => choose(page, 'Download report')), 'utf8')).toContain(QUESTION);
  await page.getByRole('button', { name: 'More actions' }).click();
  await expect(page.getByRole('menuitem')).toHaveText(['Export with proof', 'Download report']);
  await page.keyboard.press('Escape');

  model.will(says('Toasters too'));
  await stepOf(page, 'Answer from policy', 'completed').click();
  await page.getByRole('button', { name: 'Fork', exact: true }).click();
  await expect(page.getByRole('combobox', { name: 'From node' })).toHaveValue('Answer from policy');
  await page.getByRole('textbox', { name: 'request' }).fill('And a toaster?');
  await page.getByLabel('Version').fill('9');
  await page.getByRole('button', { name: 'Start fork' }).click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('has no version 9');
  await review(page, 'run-fork');
  await page.getByLabel('Version').fill('');
  await page.getByRole('button', { name: 'Start fork' }).click();
  await expect(partOf(page, 'Output')).toContainText('Toasters too');
  await expect(partOf(page, 'Variables')).toContainText('And a toaster?');
  expect(model.requests.map(({ body }) => body)).toEqual([expect.stringContaining('And a toaster?')]);
  await stepOf(page, 'Sort the request', 'completed').click();
  await expect(partOf(page, 'Reply')).toContainText('From the original run');
  await page.getByRole('link', { name: 'Fork of the original run' }).click();
  await expect(page).toHaveURL(`/runs/${run.id}`);
});

test('a failed run shows its error and is retried, and a waiting one is cancelled', async ({
  page,
  admin,
  model,
  open,
}) => {
  await defineAgent(admin, 'claims', [llmNode(), { id: 'approve', type: 'task', assignees: { initiator: true } }]);
  model.will(answers(JSON.stringify({ error: { message: MARKUP } }), 400, { 'content-type': 'application/json' }));
  const run = await runToEnd(admin, 'claims');
  await open(admin, `/runs/${run.id}`);
  await expect(partOf(page, 'Error')).toContainText(MARKUP);
  await page.getByRole('button', { name: 'Show the step that failed' }).click();
  await expect(partOf(page, 'Attempt 1 failed')).toContainText(MARKUP);
  await review(page, 'run-failed');

  model.will(says('In order'));
  await page.getByRole('button', { name: 'Retry' }).click();
  await expect(page.getByRole('link', { name: 'Retry of the original run' })).toBeVisible();
  await expect(stepOf(page, 'ask', 'completed')).toBeVisible();
  await expect(stepOf(page, 'approve', 'waiting')).toBeVisible();
  await page.getByRole('button', { name: 'Cancel run' }).click();
  await page.getByRole('button', { name: 'Stop run' }).click();
  await expect(stepOf(page, 'approve', 'cancelled')).toBeVisible();
  const [retry] = (await admin.get('/v1/runs')).items;
  expect(await endOf(admin, retry)).toMatchObject({ origin: run.id, status: 'cancelled' });
});

test('an admin erases a run once no hold keeps it, and its steps are left', async ({ page, admin, model, open }) => {
  await defineSupport(admin);
  model.will(supportModel);
  const run = await runToEnd(await admin.newUser('ann'), 'support', QUESTION);
  await open(await admin.newUser('ida', ['auditor']), `/runs/${run.id}`);
  await expect(partOf(page, 'Output')).toContainText(ANSWER);
  await expect(page.getByRole('button', { name: 'Fork' })).toHaveCount(0);

  await open(admin, `/runs/${run.id}`);
  await choose(page, 'Place a legal hold');
  await page.getByLabel('Reason').fill('Case 12');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await choose(page, 'Erase');
  await page.getByRole('button', { name: 'Erase run' }).click();
  await expect(page.getByText('Give a reason')).toBeVisible();
  await page.getByLabel('Reason').fill('Request 114');
  await page.getByRole('button', { name: 'Erase run' }).click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('hold');
  await review(page, 'run-erase');

  const [hold] = (await admin.get('/v1/holds')).items;
  expect(hold).toMatchObject({ reason: 'Case 12', selection: { run: run.id } });
  await admin.post(`/v1/holds/${hold.id}/release`, { reason: 'Closed' });
  await page.getByRole('button', { name: 'Erase run' }).click();
  await expect(page.getByText('This run has been erased')).toBeVisible();
  await expect(partOf(page, 'About')).toContainText('94 in, 24 out');
  await expect(detailsOf(page)).not.toContainText('kettle');
  await stepOf(page, 'Sort the request', 'completed').click();
  await expect(partOf(page, 'Decision')).toContainText('refund');
  await expect(detailsOf(page)).not.toContainText(/kettle|money back/);
  await review(page, 'run-erased');
  await page.getByRole('button', { name: 'Verify' }).click();
  await expect(page.getByRole('dialog')).toContainText('Erased, and otherwise intact');
  expect((await admin.get('/v1/erasures')).items[0]).toMatchObject({ reason: 'Request 114', erased: 1 });
});

test('a run whose record was changed is refused, and Verify says where', async ({ page }) => {
  // A server of its own, as it is stopped for the change.
  const server = await Server.start();
  const admin = await server.newTenant();
  await defineAgent(admin, 'claims', [templateNode('Paid')]);
  const run = await runToEnd(admin, 'claims', 'Pay 100');
  await server.sql(`UPDATE execution.events SET payload = replace(payload, 'Pay 100', 'Pay 900') WHERE seq = 1`);
  await page.request.post(`${server.url}/auth/session`, { headers: { authorization: `Bearer ${admin.key}` } });
  await page.goto(`${server.url}/runs/${run.id}`);
  await expect(page.getByRole('alert')).toContainText('cannot be trusted');
  await page.getByRole('button', { name: 'Verify' }).click();
  await expect(page.getByRole('dialog')).toContainText(/The record has been changed.*At event 1/);
  await review(page, 'run-tampered');
  await server.stop();
});
