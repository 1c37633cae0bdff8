import { readFileSync } from 'node:fs';
import { APPROVAL } from '../support/liferay-files.js';
import { button, node, nodes, palette, problems, retype, saveDraft, settings, textbox, update } from './designer.js';
import { file, saved } from './files.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';

const sections = (page) => settings(page).getByRole('heading', { level: 3 });
const draftOf = async (admin, code: string) => (await admin.get(`/v1/workflows/${code}?version=draft`)).definition;
const EMPTY_AGENT = { title: 'Support', inputVariables: ['request'], outputVariable: 'response' };

async function importFile(page, given) {
  await button(page, 'File').click();
  const chosen = page.waitForEvent('filechooser');
  await page.getByRole('menuitem', { name: 'Import a file' }).click();
  await (await chosen).setFiles(given);
}

test('a Liferay file is imported, published, seen as source and exported', async ({ page, admin, open }) => {
  await open(admin, '/workflows');
  await button(page, 'New workflow').click();
  await page.getByLabel('Code').fill('desk');
  await review(page, 'workflow-new');
  await button(page, 'Create workflow').click();

  await importFile(page, file('wide.xml', Buffer.from(`\uFEFF${APPROVAL}`, 'utf16le')));
  await expect(page.getByText('wide.xml is not UTF-8 text')).toBeVisible();
  await importFile(page, file('desk.xml', `\uFEFF${APPROVAL.replaceAll('\n', '\r\n')}`));
  await node(page, 'rework').click();
  await button(settings(page), 'Actions').click();
  await expect(page.getByRole('group', { name: 'Action 1' }).getByLabel('Status')).toHaveValue(/denied|pending/);
  await review(page, 'designer-task');
  await update(page, 1);
  await admin.put('/v1/workflows/direct', APPROVAL);
  expect(await admin.get('/v1/workflows/desk/plan')).toEqual(await admin.get('/v1/workflows/direct/plan'));

  await button(page, 'File').click();
  const exported = await saved(page, () => page.getByRole('menuitem', { name: 'Export as Liferay XML' }).click());
  expect(readFileSync(exported, 'utf8')).toContain('<label language-id="fr_FR">Révision</label>');

  await page.getByText('Source', { exact: true }).click();
  await page.getByText('Liferay XML', { exact: true }).click();
  await expect(textbox(page, 'Source')).toContainText('<name>Desk check</name>');
  await review(page, 'designer-source');
  await retype(textbox(page, 'Source'), '{"nodes": [');
  await expect(button(page, 'Discard this text')).toBeVisible();
  await page.reload();
  await expect(textbox(page, 'Source')).toHaveText('{"nodes": [');
  await retype(textbox(page, 'Source'), JSON.stringify({ nodes: [{ id: 'a', type: 'oops', label: MARKUP }] }));
  await expect(problems(page)).toContainText(`The ${MARKUP} node has the unknown type`);
  await page.getByText('Diagram', { exact: true }).click();
  await expect(node(page, 'a')).toContainText(MARKUP);

  await page.getByRole('link', { name: 'Back to the workflows' }).click();
  await expect(page.getByRole('row', { name: /^desk/ })).toContainText('Version 1');
  await review(page, 'workflows');
});

test("each node has the reference's sections, and variables are rows or JSON", async ({ page, admin, open }) => {
  await admin.put('/v1/agents/support', EMPTY_AGENT);
  await open(admin, '/workflows/support');
  const OWN = ['Transitions', 'Details'];
  const expected = {
    'AI Decision': ['Prompt', 'Retrieval-Augmented Generation', 'Tools', 'Model'],
    Service: ['Service', 'Variables'],
    'AI Hub Agent': ['AI Hub Agent', 'Connection Timeout'],
    'HTTP Request': ['HTTP Endpoint', 'Payload', 'Variables', 'Connection Timeout', 'Authentication', 'Retries'],
  };
  for (const [type, titles] of Object.entries(expected)) {
    await button(palette(page), type).click();
    await expect(sections(page)).toHaveText([...titles, ...OWN]);
  }
  await retype(textbox(page, 'URL'), 'https://example.com/{{id}}');
  await page.getByLabel('HTTP Method').selectOption('POST');
  await button(page, 'Declare id').click();
  for (const title of [/^Variables/, /^Connection Timeout/, /^Authentication/])
    await button(settings(page), title).click();
  await expect(page.getByLabel('Value in Milliseconds')).toHaveAttribute('placeholder', '10000');
  await page.getByLabel('Value in Milliseconds').fill('2500');
  const outputs = page.getByRole('group', { name: 'Output Variables' });
  await button(outputs, 'Add variable').click();
  await page.keyboard.type('body');
  await outputs.getByText('JSON', { exact: true }).click();
  await expect(textbox(outputs, 'Output Variables')).toContainText('"name": "body"');
  await retype(textbox(outputs, 'Output Variables'), 'body');
  await expect(settings(page).getByText('declares nothing in "outputVariables"')).toBeVisible();
  await review(page, 'designer-http');
  await retype(textbox(outputs, 'Output Variables'), '[{"name": "reply", "type": "json"}]');
  await outputs.getByText('Rows').click();
  await expect(outputs.getByLabel('Type 1')).toHaveValue('json');

  await saveDraft(page);
  expect((await draftOf(admin, 'support')).nodes.at(-1)).toMatchObject({
    method: 'POST',
    timeout: 2500,
    inputVariables: [{ name: 'id', type: 'string' }],
    outputVariables: [{ name: 'reply', type: 'json' }],
  });
});

test('a tenant that is connected to a hub is offered the standard nodes and the Agent node', async ({
  page,
  admin,
  open,
  server,
}) => {
  await admin.put('/v1/connections/hub', { url: admin.server.url, tenant: (await server.newTenant()).tenant });
  await admin.put('/v1/agents/support', EMPTY_AGENT);
  await open(admin, '/workflows/support');
  await expect(palette(page).getByRole('button')).toHaveText([
    'AI Hub Agent',
    'Start',
    'End',
    'Condition',
    'Task',
    'State',
    'Fork',
    'Join',
    'Join XOR',
  ]);
});

test('a group opens, takes a subagent and a tool, closes, and is copied, pasted and undone', async ({
  page,
  admin,
  open,
}) => {
  await admin.put('/v1/agents/support', EMPTY_AGENT);
  await open(admin, '/workflows/support');
  await node(page, 'start').click();
  await button(palette(page), 'Group').click();
  await node(page, 'group').dblclick();
  await expect(page).toHaveURL(/\?in=group$/);
  for (const attached of ['Subagent', 'MCP Server']) {
    await node(page, 'lead').click();
    await button(page, 'Attach a subagent or tool').click();
    await page.getByRole('menuitem', { name: attached }).click();
  }
  await expect(node(page, 'mcp-server')).toHaveAccessibleName(/1 error/);
  await button(page, 'Close group').click();
  await expect(node(page, 'group')).toHaveAccessibleName(/Group of 5 nodes, 1 error/);
  await problems(page).getByRole('button').click();
  await problems(page)
    .getByRole('button', { name: /must have a "server_url"/ })
    .click();
  await retype(textbox(page, 'Server URL'), 'https://tools.example.com/mcp');
  await node(page, 'lead').click();
  await expect(problems(page)).toHaveText('No problems');
  await review(page, 'designer-group');
  await button(page, 'Close group').click();
  await update(page, 2);
  expect((await admin.get('/v1/workflows/support/plan')).transitions).toEqual(
    expect.arrayContaining([
      { from: 'group/lead', to: 'group/subagent', kind: 'subagent' },
      { from: 'group/lead', to: 'group/mcp-server', kind: 'tool' },
    ]),
  );

  await node(page, 'group').click();
  await page.keyboard.press('Control+c');
  await page.keyboard.press('Control+v');
  await expect(node(page, 'group-2')).toContainText('Group of 5 nodes');
  await page.keyboard.press('Control+z');
  await expect(nodes(page)).toHaveCount(3);
  await page.keyboard.press('Control+Shift+z');
  await expect(nodes(page)).toHaveCount(4);
});

test('a backtest shows what would change, versions show their differences, and one is gone back to', async ({
  page,
  admin,
  open,
}) => {
  const routing = (limit: number) => ({
    nodes: [
      { id: 'start', type: 'start' },
      { id: 'route', type: 'condition', label: 'Route', expression: `amount > ${limit} ? "review" : "pay"` },
      { id: 'review', type: 'end', label: 'Review' },
      { id: 'pay', type: 'end', label: 'Pay' },
    ],
    transitions: ['start route', 'route review', 'route pay'].map((pair) => ({
      from: pair.split(' ')[0],
      to: pair.split(' ')[1],
    })),
  });
  await admin.put('/v1/workflows/claims', routing(100));
  for (const amount of [50, 150, 500])
    await admin.post('/v1/runs', { workflow: 'claims', input: { amount }, wait: 60 });
  await open(admin, '/workflows/claims');
  await node(page, 'route').click();
  await retype(textbox(page, 'Expression'), 'amount > 200 ? "review" : "pay"');
  await button(page, 'Backtest').click();
  await expect(page.getByRole('list', { name: 'Outcomes' })).toContainText('2The same1Another path');
  await expect(page.getByText('After Route it went to Review, and would now go to Pay.')).toBeVisible();
  await review(page, 'designer-backtest');
  await update(page, 2);

  await button(page, 'Versions').click();
  const changes = page.getByRole('region', { name: 'Differences' });
  await expect(changes).toContainText('Route › Expression');
  await expect(changes.locator('del, ins')).toHaveText(['100', '200']);
  await review(page, 'designer-versions');
  await button(page, /^Version 1/).click();
  await button(page, 'Go back to version 1').click();
  await expect(textbox(page, 'Expression')).toContainText('amount > 100');
  expect(await admin.get('/v1/workflows/claims')).toMatchObject({
    version: 3,
    definition: routing(100),
    hasDraft: false,
  });
});
