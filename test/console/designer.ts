// The designer's parts, as a user finds them.
import { expect, type Locator, type Page } from '@playwright/test';

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });
export const textbox = (within: Page | Locator, name: string) => within.getByRole('textbox', { name, exact: true });
export const palette = (page: Page) => page.getByRole('region', { name: 'Palette' });
export const settings = (page: Page) => page.getByRole('region', { name: 'Settings' });
export const problems = (page: Page) => page.getByRole('region', { name: 'Problems' });
export const node = (page: Page, id: string) => page.locator(`.react-flow__node[data-id="${id}"]`);
export const nodes = (page: Page) => page.locator('.react-flow__node');

export async function middleOf(locator: Locator) {
  await expect(locator).toHaveCount(1);
  const { x, y, width, height } = (await locator.boundingBox())!;
  return { x: x + width / 2, y: y + height / 2 };
}

export async function drag(page: Page, from: Locator, to: { x: number; y: number }) {
  await from.hover();
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

export const connect = async (page: Page, from: string, to: string) =>
  drag(page, node(page, from).locator('.source').first(), await middleOf(node(page, to)));

/** Playwright's `fill` selects behind the editor's back, which may then put its own selection back. */
export async function retype(editor: Locator, text: string) {
  await editor.press('Control+a');
  await editor.page().keyboard.insertText(text);
}

export async function saveDraft(page: Page) {
  await page.keyboard.press('Control+s');
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
}

export async function update(page: Page, version: number) {
  await button(page, 'Update').last().click();
  await expect(page.getByText(`Version ${version} is published`)).toBeVisible();
}

/** Presses Tab, or Shift+Tab, until the control has the focus. */
export async function tabTo(page: Page, control: Locator) {
  await expect(control).toBeAttached();
  const isAhead = await control.evaluate((it) => !(it.compareDocumentPosition(document.activeElement!) & 4));
  for (let presses = 0; !(await control.evaluate((it) => it === document.activeElement)); presses++) {
    expect(presses, 'Tab reaches it').toBeLessThan(120);
    await page.keyboard.press(isAhead ? 'Tab' : 'Shift+Tab');
  }
}
