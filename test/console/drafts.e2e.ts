// No edit is lost to a reload, an ended session or a colleague's save.
import { button, node, retype, saveDraft, textbox, update } from './designer.js';
import { expect, test } from './fixtures.js';
import { review } from './review.js';

const withLlm = (fields: object) => ({
  nodes: [
    { id: 'start', type: 'start' },
    { id: 'ask', type: 'llm', label: 'Ask', prompt: 'First', userMessage: 'Hi', ...fields },
    { id: 'end', type: 'end' },
  ],
  transitions: [
    { from: 'start', to: 'ask' },
    { from: 'ask', to: 'end' },
  ],
});
const stored = async (admin, query = '?version=draft') =>
  (await admin.send('GET', `/v1/workflows/w${query}`)).body.definition?.nodes[1];

test.beforeEach(async ({ page, admin, open }) => {
  await admin.put('/v1/workflows/w', withLlm({}));
  await open(admin, '/workflows/w');
  await node(page, 'ask').click();
});

test('an edit that the server never got outlasts a reload, and is then saved by itself', async ({ page, admin }) => {
  await page.route('**/draft', (route) => route.abort());
  await retype(textbox(page, 'Prompt'), 'Typed offline');
  await page.keyboard.press('Control+s');
  await expect(page.getByText('Kept in this browser only')).toBeVisible();
  expect(await stored(admin)).toBeUndefined();
  await page.goto('about:blank');
  await page.unrouteAll();
  await admin.put('/v1/workflows/w/draft', withLlm({ model: 'meanwhile' }));

  await page.goto('/workflows/w');
  await expect.poll(() => stored(admin)).toMatchObject({ prompt: 'Typed offline', model: 'meanwhile' });
});

test('an edit outlasts the end of the session', async ({ page, admin }) => {
  await textbox(page, 'Prompt').click();
  await page.route('**/check', (route) => route.abort());
  await page.context().clearCookies();
  await page.keyboard.type(' and late');
  await page.keyboard.press('Control+s');
  await page.getByLabel('Key', { exact: true }).fill(admin.key!);
  await page.keyboard.press('Enter');
  await expect.poll(() => stored(admin)).toMatchObject({ prompt: 'First and late' });
});

test("a colleague's draft is merged, and where both changed one field the user chooses", async ({
  page,
  admin,
  open,
  newPage,
}) => {
  const other = await newPage();
  await open(await admin.newUser('colleague', ['builder']), '/workflows/w', other);
  await node(other, 'ask').click();
  // Held back until the colleague has saved.
  await page.route('**/draft', (route) => route.abort());
  await retype(textbox(page, 'Prompt'), 'Mine');
  await textbox(page, 'Label').fill('Renamed');
  await retype(textbox(other, 'Prompt'), 'Theirs');
  await retype(textbox(other, 'User Message'), 'Hello');
  await saveDraft(other);
  await page.unrouteAll();

  await page.keyboard.press('Control+s');
  const dialog = page.getByRole('dialog', { name: 'A colleague has changed this workflow too' });
  await expect(dialog.getByRole('radiogroup')).toHaveAccessibleName('Renamed › Prompt');
  await review(page, 'designer-conflict');
  await dialog.getByRole('radio', { name: 'Theirs' }).check();
  await button(dialog, 'Go on with these').click();
  await expect.poll(() => stored(admin)).toMatchObject({ label: 'Renamed', prompt: 'Theirs', userMessage: 'Hello' });
});

test('a version that was published past the draft is merged in, and shown before it is published over', async ({
  page,
  admin,
}) => {
  await retype(textbox(page, 'Prompt'), 'Mine');
  await saveDraft(page);
  await admin.put('/v1/workflows/w', withLlm({ userMessage: 'Published meanwhile' }));
  await page.reload();
  await node(page, 'ask').click();
  await button(page, 'Update').click();
  await expect(page.getByText('Not published yet')).toBeVisible();
  await expect(textbox(page, 'User Message')).toHaveText('Published meanwhile');
  await update(page, 3);
  expect(await stored(admin, '')).toMatchObject({ prompt: 'Mine', userMessage: 'Published meanwhile' });
});
