import { connected, END, START, variables } from '../support/definitions.js';
import { delta, finish, says, streams } from '../support/model.js';
import { deepAgent } from '../support/groups.js';
import { defineAgent, endOf, llmNode, runToEnd, templateNode } from '../support/runs.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';

const TASK = {
  id: 'review',
  type: 'task',
  label: 'Review the claim',
  instructions: 'Is this claim within the policy? {{request}}',
  assignees: { roles: ['finance'], excludeInitiator: true },
};

test('a second user reads, claims and completes a task', async ({ page, admin, model, open, newPage }) => {
  const [ann, bob] = [await admin.newUser('ann', ['finance']), await admin.newUser('bob', ['finance'])];
  await admin.put('/v1/documents/trains', {
    title: 'Travel policy',
    text: `Train tickets ${MARKUP}`,
    readers: 'everyone',
  });
  await defineAgent(admin, 'expenses', [], { inputVariables: ['request', 'amount'] });
  const task = {
    ...TASK,
    inputVariables: [...variables('request', 'response'), { name: 'amount', type: 'json' }],
    outputVariables: variables('costCentre', 'amount'),
    actions: [{ on: 'assignment', notify: '{{userName}} asks: {{request}}' }],
    timers: [{ after: '2 days', actions: [{ notify: 'Still open' }] }],
  };
  const ask = llmNode({ rag: { contentRetriever: { key: 'liferay' } } });
  const workflow = connected(
    [START, ask, task, templateNode('Paid'), END],
    'start>ask ask>review review>fill* review>end fill>end',
  );
  Object.assign(workflow.transitions[2], { name: 'approve' });
  Object.assign(workflow.transitions[3], { name: 'reject' });
  await admin.put('/v1/workflows/expenses', workflow);
  model.will(says('Second class is covered.'));
  const request = `Train tickets ${MARKUP}`;
  const run = await ann.post('/v1/runs', { agent: 'expenses', input: { request, amount: 120 }, wait: 100 });
  const [{ id }] = (await bob.get('/v1/tasks')).items;

  const annsPage = await newPage();
  await open(ann, `/tasks/${id}`, annsPage);
  await expect(annsPage.getByText('You started this, so someone else must decide it')).toBeVisible();
  await expect(annsPage.getByRole('main').getByRole('button')).toHaveCount(0);

  await open(bob, '/tasks?tab=notifications');
  await expect(page.getByText(`ann asks: ${request}`)).toBeVisible();
  await review(page, 'notifications');
  await page.getByRole('tab', { name: 'Yours' }).click();
  await expect(page.getByRole('cell', { name: 'the role finance' })).toBeVisible();
  await review(page, 'tasks');
  await page.getByRole('link', { name: 'Review the claim' }).click();
  await expect(page.getByRole('region', { name: 'Request' })).toContainText(request);
  await expect(page.getByRole('link', { name: 'Travel policy' })).toBeVisible();
  await page.getByRole('button', { name: 'Claim' }).click();
  await page.getByRole('button', { name: 'Release' }).click();
  await page.getByRole('button', { name: 'Claim' }).click();
  await page.getByRole('textbox', { name: 'Note to the others' }).fill(`Asking ${MARKUP}`);
  await page.getByRole('button', { name: 'Add comment' }).click();
  await expect(page.getByRole('paragraph').filter({ hasText: `Asking ${MARKUP}` })).toBeVisible();

  await page.getByRole('textbox', { name: 'amount' }).fill('1oo');
  await expect(page.getByText('Write a number')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Approve' })).toBeDisabled();
  await page.getByRole('textbox', { name: 'amount' }).fill('100');
  await page.getByRole('textbox', { name: 'costCentre' }).fill('0042');
  await page.getByRole('textbox', { name: 'Comment' }).fill('Second class only');
  await review(page, 'task');
  await page.getByRole('button', { name: 'Approve' }).click();
  await expect(page.getByText('bob chose Approve')).toBeVisible();
  expect(await endOf(ann, run)).toMatchObject({ output: 'Paid', variables: { amount: 100, costCentre: '0042' } });
  expect((await bob.get(`/v1/tasks/${id}`)).comments.at(-1).text).toBe('Second class only');
  await review(page, 'task-completed');
  await page.getByRole('main').getByRole('link', { name: 'Tasks' }).click();
  await expect(page.getByText('Nothing waits for you')).toBeVisible();
  await review(page, 'tasks-empty');
});

test('an admin finds a task that nobody can take, and reassigns it', async ({ page, admin, open }) => {
  const [ann, bob] = [await admin.newUser('ann'), await admin.newUser('bob')];
  await defineAgent(admin, 'expenses', [TASK]);
  await runToEnd(ann, 'expenses');
  await open(admin, '/tasks');
  await page.getByRole('tab', { name: 'Everyone’s' }).click();
  await page.getByRole('link', { name: 'Review the claim' }).click();
  await page.getByRole('button', { name: 'Reassign' }).click();
  const dialog = page.getByRole('dialog');
  const users = dialog.getByLabel('Users');
  await users.fill('bobby');
  await users.press('Enter');
  await dialog.getByRole('textbox', { name: 'Comment' }).press('Tab');
  await dialog.getByRole('button', { name: 'Reassign' }).click();
  await expect(dialog.getByText('There is no user "bobby"')).toBeVisible();
  await review(page, 'task-reassign');
  await users.press('Backspace');
  await page.getByRole('option', { name: 'bob' }).click();
  await dialog.getByRole('textbox', { name: 'Comment' }).fill('Yours');
  await dialog.getByRole('button', { name: 'Reassign' }).click();
  await expect(page).toHaveURL('/tasks');
  expect((await bob.get('/v1/tasks')).items).toMatchObject([{ comments: [{ text: 'Yours' }] }]);
});

test('a tool is not called when its approval is refused', async ({ page, admin, model, open }) => {
  const tool = { ...templateNode('Bought {{item}}'), id: 'buy', inputVariables: variables('item'), approval: true };
  await admin.put('/v1/workflows/shop', deepAgent({}, [tool], 'agent+buy'));
  const call = { index: 0, id: 'c', function: { name: 'buy', arguments: JSON.stringify({ item: MARKUP }) } };
  model.will(streams(delta({ tool_calls: [call] }), finish('tool_calls')), says('Not bought'));
  const run = await admin.post('/v1/runs', { workflow: 'shop', input: { request: 'Buy it' }, wait: 100 });
  await open(admin, '/tasks');
  await page.getByRole('table').getByRole('link').click();
  await expect(page.getByText('An agent asks to call the tool "buy"')).toBeVisible();
  await expect(page.getByText(MARKUP)).toBeVisible();
  await page.getByRole('textbox', { name: 'Comment' }).fill('Too dear');
  await page.getByRole('button', { name: 'Reject' }).click();
  await expect(page.getByText('chose Reject')).toBeVisible();
  await endOf(admin, run);
  expect(JSON.parse(model.requests[1].body).messages.at(-1).content).toContain('did not approve the call: Too dear');
});
