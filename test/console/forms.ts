import { expect, type Locator, type Page } from '@playwright/test';

type Scope = Page | Locator;

export const press = (scope: Scope, name: string) => scope.getByRole('button', { name, exact: true }).click();
export const panel = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const row = (scope: Scope, text: string) => scope.getByRole('row').filter({ hasText: text });

/** A required field's label ends in a star. */
export const field = (page: Page, label: string) =>
  page
    .getByRole('dialog')
    .getByLabel(new RegExp(`^${label}( \\*)?$`))
    .and(page.locator('input, textarea'));

/** A list is typed entry by entry. */
export async function fill(page: Page, values: Record<string, string | string[]>) {
  for (const [label, value] of Object.entries(values)) {
    for (const text of [value].flat()) {
      await field(page, label).fill(text);
      if (Array.isArray(value)) await page.keyboard.press('Enter');
    }
    if (Array.isArray(value)) await field(page, label).blur();
  }
}

export async function choose(page: Page, label: string, option: string) {
  await field(page, label).focus();
  await field(page, label).click({ force: true });
  await page.getByRole('option', { name: option, exact: true }).click();
  await field(page, label).blur();
}

/** Presses a dialog's button, and waits for it to close. */
export async function finish(page: Page, button = 'Save') {
  await press(page.getByRole('dialog'), button);
  await expect(page.getByRole('dialog')).toHaveCount(0);
}

/** What a dialog shows once. */
export async function shownOnce(page: Page, label: string) {
  await expect(page.getByText('It is not shown again')).toBeVisible();
  const value = await field(page, label).inputValue();
  await finish(page, 'I have copied it');
  return value;
}
