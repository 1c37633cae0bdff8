import type { Page } from '@playwright/test';
import { inARow, variables } from '../support/definitions.js';
import { begins, delta, echoes, says } from '../support/model.js';
import { PNG } from '../support/pictures.js';
import { defineAgent, llmNode, templateNode } from '../support/runs.js';
import { answers, StandIn } from '../support/stand-in.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';
import { repliesInTwoParts } from './two-parts.js';

const box = (page: Page) => page.getByRole('textbox', { name: 'Message' });
const turn = (page: Page, index: number) => page.getByRole('log').getByRole('article').nth(index);
async function say(page: Page, text: string) {
  await box(page).fill(text);
  await expect(page.getByRole('button', { name: 'Send', exact: true })).toBeEnabled();
  await box(page).press('Enter');
}

test('an answer streams in, outlasts a reload, and comes with its sources and picture', async ({
  page,
  admin,
  model,
  open,
}) => {
  const text = 'Parental leave lasts sixteen weeks.';
  await admin.put('/v1/documents/hr%2Fleave', { title: 'Parental leave', text, readers: 'everyone' });
  const agent = { title: 'People desk', description: 'Answers from the staff handbook' };
  await defineAgent(
    admin,
    encodeURIComponent('hr & pay'),
    [llmNode({ rag: { contentRetriever: { key: 'liferay' } } })],
    agent,
  );
  await defineAgent(admin, 'closed', [], { title: 'Payroll', roles: ['finance'] });
  const employee = await admin.newUser('employee');
  const images = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${PNG.toString('base64')}` } }];
  const rest =
    ' for each parent.\n\n| Who | Weeks |\n| - | - |\n| Each parent | 16 |\n\n- Tell your manager\n- Send the form `PL-1`';
  const goOn = repliesInTwoParts(model, 'It lasts **sixteen weeks**', { content: rest, images });

  await open(employee, '/chat');
  await expect(page.getByRole('link', { name: 'People desk' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'Payroll' })).toHaveCount(0);
  await review(page, 'chat-agents');
  await page.getByRole('link', { name: 'People desk' }).click();
  await expect(box(page)).toBeFocused();
  await review(page, 'chat-new');
  await say(page, 'Parental leave?');
  await expect(turn(page, 0).getByRole('strong')).toHaveText('sixteen weeks');
  await box(page).fill('And for');
  await page.reload();
  await expect(turn(page, 0).getByRole('strong')).toHaveText('sixteen weeks');
  await expect(page.getByRole('button', { name: 'Stop' })).toBeVisible();
  await expect(box(page)).toHaveValue('And for');

  goOn();
  await expect(turn(page, 0).getByRole('cell', { name: '16' })).toBeVisible();
  await expect(turn(page, 0).getByRole('img', { name: 'Picture 1' })).toHaveJSProperty('naturalWidth', 1);
  const source = page.getByRole('list', { name: 'Sources' }).getByRole('link', { name: 'Parental leave' });
  await expect(source).toHaveAttribute('href', '/content/documents/hr%2Fleave');
  const [run] = (await employee.get('/v1/runs')).items;
  await expect(page.getByRole('link', { name: 'Open the run' })).toHaveAttribute('href', `/runs/${run.id}`);
  await review(page, 'chat');

  model.will(echoes);
  await say(page, 'And for adoption?');
  await expect(turn(page, 1)).toContainText('It lasts sixteen weeks');
  await expect(box(page)).toHaveValue('');

  const listed = page.getByRole('navigation', { name: 'Your chats' }).getByRole('link', { name: 'Parental leave?' });
  await expect(listed).toBeVisible();
  await page.getByRole('button', { name: 'Delete chat' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete chat' }).click();
  await expect(page).toHaveURL('/chat');
  await expect(listed).toHaveCount(0);
  expect((await employee.get('/v1/chats')).items).toEqual([]);
});

test('markup in an answer stays text, and no image in it is loaded', async ({ page, admin, model, open, server }) => {
  const outside = await StandIn.start();
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  await defineAgent(admin, 'ask', [llmNode()], { title: MARKUP });
  const parts = [
    `Inline ${MARKUP}`,
    `<div><img src="${outside.url}/leak-tag"></div>`,
    `![chart](${outside.url}/leak-outside) ![own](/healthz?leak-relative) ![whole](${server.url}/healthz?leak-own)`,
    '![by reference][pixel] [script](javascript:alert(1))',
    `[pixel]: ${outside.url}/leak-reference`,
  ];
  model.will(says(parts.join('\n\n')), says(`${'>'.repeat(5000)} deep`));
  await open(admin, '/chat?agent=ask');
  await expect(page.getByRole('heading', { name: MARKUP })).toBeVisible();
  await say(page, `Mine ${MARKUP}`);
  await expect(page.getByRole('link', { name: 'Open the run' })).toBeVisible();

  for (const text of [`Mine ${MARKUP}`, parts[0], parts[1], 'Image: own'])
    await expect(turn(page, 0)).toContainText(text);
  await expect(turn(page, 0).getByRole('link')).toHaveText([
    'Image: chart',
    'Image: whole',
    'Image: by reference',
    'Open the run',
  ]);
  await expect(page.getByRole('main').locator('img, b')).toHaveCount(0);
  expect([outside.requests, asked.filter((url) => url.includes('leak'))]).toEqual([[], []]);

  await say(page, 'Deeper');
  await expect(turn(page, 1)).toContainText(/deep.*Open the run/s);
});

test('a message outlasts a refusal, a failed turn is tried again, and a turn can be stopped', async ({
  page,
  admin,
  model,
  open,
}) => {
  const agent = { title: 'Ask', inputVariables: ['request'], outputVariable: 'response' };
  await defineAgent(admin, 'ask', [llmNode()], { active: false });
  await open(admin, '/chat?agent=ask');
  await say(page, 'First');
  await expect(page.getByRole('alert')).toContainText('is not active');
  await expect(box(page)).toHaveValue('First');

  await admin.put('/v1/agents/ask', agent);
  model.will(answers(JSON.stringify({ error: { message: MARKUP } }), 400));
  await box(page).press('Enter');
  await expect(turn(page, 0)).toContainText('The model’s server refused the request');
  await expect(turn(page, 0)).toContainText(MARKUP);
  await review(page, 'chat-failed');
  model.will(says('Better now'), begins(delta({ content: 'Endless' })));
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect(turn(page, 1)).toContainText('Better now');

  await say(page, 'Second');
  await expect(turn(page, 2)).toContainText('Endless');
  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(turn(page, 2)).toContainText('Stopped');
  await page.getByRole('button', { name: 'Edit and send again' }).click();
  await expect(box(page)).toHaveValue('Second');
  const statuses = (await admin.get('/v1/runs')).items.map(({ status }) => status);
  expect(statuses).toEqual(['cancelled', 'completed', 'failed']);
});

test('a turn with several variables waits for a person, and the next one behind it', async ({ page, admin, open }) => {
  await defineAgent(admin, 'order', [], { title: 'Orders', inputVariables: ['session_id', 'request', 'size'] });
  const task = { id: 'check', type: 'task', label: 'Check', assignees: { initiator: true } };
  const fill = { ...templateNode('{{request}} in {{size}}'), inputVariables: variables('request', 'size') };
  await admin.put('/v1/workflows/order', inARow(task, fill));
  await open(admin, '/chat?agent=order');
  await page.getByRole('textbox', { name: 'size' }).fill('XL');
  await say(page, 'A coat');
  await expect(page.getByRole('link', { name: 'Open the task “Check”' })).toBeVisible();
  await say(page, 'A hat');
  await expect(turn(page, 1)).toContainText('Will be answered after the message before');
  await review(page, 'chat-waiting');

  for (const [index, answer] of ['A coat in XL', 'A hat in XL'].entries()) {
    await expect(turn(page, index)).toContainText('This waits for your decision');
    await admin.post(`/v1/tasks/${(await admin.get('/v1/tasks')).items[0].id}/complete`);
    await expect(turn(page, index)).toContainText(answer);
  }
});

test('a long answer goes on after a lost connection, with its end in view', async ({ page, admin, model, open }) => {
  await defineAgent(admin, 'ask', [llmNode()]);
  model.will(begins(delta({ content: `${'Line\n\n'.repeat(80)}The end` })));
  await page.route('**/stream', (route) => route.abort());
  await open(admin, '/chat?agent=ask');
  await say(page, 'Tell me all');
  await expect(turn(page, 0)).toContainText('The connection is lost');
  await page.unroute('**/stream');
  await expect(page.getByText('The end')).toBeInViewport();
  await expect(box(page)).toBeInViewport();
  await expect(turn(page, 0)).not.toContainText('The connection is lost');
  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(turn(page, 0)).toContainText('Stopped');
});
