import { says } from '../support/model.js';
import {
  button,
  connect,
  drag,
  middleOf,
  node,
  nodes,
  palette,
  problems,
  retype,
  settings,
  tabTo,
  textbox,
  update,
} from './designer.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';

test('an agent is drawn, mended, tested, published, chatted with, replayed and forked', async ({
  page,
  admin,
  open,
  model,
}) => {
  await open(admin, '/agents');
  await expect(page.getByText('No agents of your own yet')).toBeVisible();
  await review(page, 'agents-empty');
  await page.getByRole('link', { name: 'New agent' }).click();
  await page.getByLabel('Title').fill('Help desk');
  await expect(page.getByLabel('Code')).toHaveValue('help-desk');
  await review(page, 'agent-new');
  await button(page, 'Create agent').click();
  await page.getByRole('link', { name: 'Edit Workflow' }).click();
  await expect(nodes(page)).toHaveText(['Start', 'End']);
  await review(page, 'designer-new');

  // Dropped on the transition, the decision stands between Start and End.
  await drag(page, button(palette(page), 'AI Decision'), await middleOf(page.locator('.react-flow__edge')));
  await button(page, 'Lay out automatically').click();
  await textbox(page, 'Label').fill('Triage');
  await retype(textbox(page, 'Prompt'), 'Choose billing or technical.');
  await expect(node(page, 'ai-decision')).toHaveAccessibleName(/Triage, AI Decision, 1 error/);
  await button(page, 'Update').click();
  await expect(problems(page).getByRole('button', { name: /^error The Triage node must have at least/ })).toBeVisible();
  await review(page, 'designer-error');
  expect((await admin.get('/v1/workflows/help-desk')).version).toBe(1);

  // Closed, so that End is not drawn to so near the canvas's edge that it pans.
  await problems(page).getByRole('button', { expanded: true }).click();
  const end = await middleOf(node(page, 'end'));
  await drag(page, node(page, 'end'), { x: end.x, y: end.y + 150 });
  await node(page, 'ai-decision').click();
  await button(settings(page), 'End').click();
  await button(page, 'Delete transition').click();
  for (const [id, name, x] of [
    ['llm', 'billing', -120],
    ['llm-2', 'technical', 120],
  ] as const) {
    await drag(page, button(palette(page), 'LLM'), { x: end.x + x, y: end.y + 10 });
    await textbox(page, 'Label').fill(`Answer ${name}`);
    await retype(textbox(page, 'Prompt'), `You answer ${name} questions.`);
    await connect(page, id, 'end');
    await connect(page, 'ai-decision', id);
    await node(page, 'ai-decision').click();
    await button(settings(page), `Answer ${name}`).click();
    await textbox(page, 'Name').fill(name);
  }
  await expect(problems(page)).toContainText('1 warning');
  await page.getByRole('switch', { name: 'Default' }).check();
  await expect(problems(page)).toHaveText('No problems');
  await review(page, 'designer-transition');

  model.will(says('billing'), says('A draft answer'));
  await button(page, 'Test').click();
  await textbox(page, 'request').fill('Where is my invoice?');
  await button(page, 'Run the draft').click();
  await expect(page.getByRole('group', { name: 'Output' })).toContainText('A draft answer');
  await expect(node(page, 'llm')).toHaveAccessibleName(/completed$/);
  await expect(node(page, 'llm-2')).toHaveAccessibleName(/idle$/);
  await review(page, 'designer-test-run');
  await node(page, 'llm').click();
  await review(page, 'designer-llm');

  await update(page, 2);
  const { definition, hasDraft } = await admin.get('/v1/workflows/help-desk');
  expect(hasDraft).toBe(false);
  expect(definition.transitions.filter(({ from }) => from === 'ai-decision')).toEqual([
    { from: 'ai-decision', to: 'llm', name: 'billing' },
    { from: 'ai-decision', to: 'llm-2', name: 'technical', default: true },
  ]);

  await page.getByRole('link', { name: 'Back to the agent' }).click();
  await expect(page.getByText('Version 2, with 5 nodes')).toBeVisible();
  await review(page, 'agent');
  model.will(says('technical'), says('Restart the router.'));
  await page.getByRole('main').getByRole('link', { name: 'Chat' }).click();
  await textbox(page, 'Message').fill('My line is down');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Restart the router.')).toBeVisible();
  expect(JSON.parse(model.requests[1].body).messages[0].content).toBe('You answer technical questions.');

  await page.getByRole('link', { name: 'Open the run' }).click();
  const state = node(page, 'llm-2').locator('.node-card');
  await expect(state).toHaveAttribute('data-state', 'completed');
  const original = new URL(page.url()).pathname.split('/').at(-1);
  await page.getByRole('slider', { name: 'Time' }).press('Home');
  await expect(state).toHaveAttribute('data-state', 'idle');
  await page.getByRole('slider', { name: 'Time' }).press('End');
  await node(page, 'llm-2').click();

  model.will(says('Try another cable.'));
  await button(page, 'Fork').click();
  await button(page, 'Start fork').click();
  await expect(page.getByText('Try another cable.').first()).toBeVisible();
  const fork = await admin.get(`/v1/runs/${new URL(page.url()).pathname.split('/').at(-1)}?wait=60`);
  expect(fork).toMatchObject({ origin: original, output: 'Try another cable.' });
  expect(model.requests).toHaveLength(1);
});

test('a workflow is built with the keyboard alone', async ({ page, admin, open, model }) => {
  await admin.put('/v1/agents/keys', {
    title: 'Keys',
    inputVariables: ['request', 'tone'],
    outputVariable: 'response',
  });
  await open(admin, '/workflows/keys');
  const { keyboard } = page;
  const press = async (control, key = 'Enter') => {
    await tabTo(page, control);
    await keyboard.press(key);
  };
  await press(node(page, 'start'));
  await press(button(palette(page), 'AI Decision'));
  await press(button(palette(page), 'LLM'));

  await tabTo(page, textbox(page, 'Prompt'));
  await keyboard.type('Be {{to');
  await expect(page.getByRole('option', { name: /^tone/ })).toHaveAttribute('aria-selected', 'true');
  await expect(page.getByRole('listbox').getByRole('option')).toHaveCount(1);
  await keyboard.press('Enter');
  await keyboard.type('.');
  await expect(page.getByRole('group', { name: 'Input Variables' }).getByLabel('Name 2')).toHaveValue('tone');
  await tabTo(page, page.getByPlaceholder('Connect to'));
  await keyboard.type('End');
  await expect(page.getByRole('listbox').getByRole('option')).toHaveAttribute('data-combobox-selected', 'true');
  await keyboard.press('Enter');
  await expect(page.getByPlaceholder('Connect to')).toBeFocused();

  await press(page.locator('.react-flow__edge[aria-label$="from AI Decision to LLM"]'));
  await press(page.getByRole('switch', { name: 'Default' }), 'Space');
  await press(node(page, 'llm'));
  const before = await middleOf(node(page, 'llm'));
  await keyboard.press('ArrowRight');
  await expect.poll(async () => (await middleOf(node(page, 'llm'))).x).toBeGreaterThan(before.x);
  await expect(problems(page)).toHaveText('No problems');
  await press(button(page, 'Update'));
  await expect(page.getByText('Version 2 is published')).toBeVisible();

  model.will(says('neither'), says('Done'));
  const run = await admin.post('/v1/runs', { agent: 'keys', input: { request: 'Hi', tone: 'brief' }, wait: 60 });
  expect(run.output).toBe('Done');
  expect(JSON.parse(model.requests[1].body).messages.map(({ content }) => content)).toEqual(['Be brief.', 'Hi']);
});

test("the agent's form keeps a colleague's change, and warns before edits are left", async ({ page, admin, open }) => {
  const agent = { title: MARKUP, inputVariables: ['request'], outputVariable: 'response' };
  await admin.put('/v1/agents/a%2Fb%20%252F', agent);
  await admin.put('/v1/data-sources/manuals', { title: 'Manuals' });
  await open(admin, '/agents');
  await expect(page.getByRole('link', { name: MARKUP })).toBeVisible();
  await review(page, 'agents');
  await page.getByRole('link', { name: MARKUP }).click();
  await expect(page.getByRole('heading', { name: MARKUP })).toBeVisible();

  await page.getByRole('combobox', { name: 'Data sources' }).click();
  await page.getByRole('option', { name: 'manuals' }).click();
  await page.getByLabel('Only these roles').check();
  await page.getByRole('combobox', { name: 'Roles' }).fill('support');
  await page.keyboard.press('Enter');
  await page.getByLabel('Output Variable').fill('{answer}');
  await page.getByRole('switch', { name: 'Active' }).uncheck();
  await button(page, 'Save').click();
  await expect(page.getByLabel('Output Variable')).toHaveAccessibleDescription(/no braces/);
  await page.getByLabel('Output Variable').fill('answer');
  await page.getByRole('link', { name: 'Workflows' }).click();
  await button(page.getByRole('dialog', { name: 'Leave without saving?' }), 'Cancel').click();

  await admin.put('/v1/agents/a%2Fb%20%252F', { ...agent, description: 'From a colleague' });
  await button(page, 'Save').click();
  await expect(page.getByLabel('Description')).toHaveValue('From a colleague');
  await button(page, 'Save').click();
  await expect(page.getByText('The agent is saved')).toBeVisible();
  expect(await admin.get('/v1/agents/a%2Fb%20%252F')).toMatchObject({
    description: 'From a colleague',
    outputVariable: 'answer',
    dataSources: ['manuals'],
    roles: ['support'],
    active: false,
  });
});

test('a built-in agent is only viewed, and its copy is edited', async ({ page, admin, open }) => {
  await open(admin, '/agents');
  await page.getByRole('main').getByRole('link', { name: 'Search' }).click();
  await page.getByRole('link', { name: 'View Workflow' }).click();
  await nodes(page).filter({ hasText: 'LLM' }).click();
  await expect(textbox(page, 'User Message')).toHaveText('{{request}}');
  await expect(textbox(page, 'Label')).toBeDisabled();
  await page.keyboard.press('Delete');
  await expect(nodes(page)).toHaveCount(3);
  await expect(button(page, 'Update').or(palette(page))).toHaveCount(0);
  await review(page, 'designer-read-only');

  await page.goBack();
  await button(page, 'Copy').click();
  await review(page, 'agent-copy');
  await button(page, 'Copy agent').click();
  await expect(page.getByRole('link', { name: 'Edit Workflow' })).toHaveAttribute('href', '/workflows/search-copy');

  await open(await admin.newUser('auditor', ['auditor']), '/agents/search-copy');
  await expect(page.getByRole('link', { name: 'View Workflow' })).toBeVisible();
  await expect(button(page, 'Save')).toHaveCount(0);
});
