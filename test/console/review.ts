import { expect, type Page } from '@playwright/test';
import axe from 'axe-core';

const settled = (page: Page) =>
  page.evaluate(async () => {
    await document.fonts.ready;
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    const ending = document.getAnimations().filter((each) => each.effect?.getTiming().iterations !== Infinity);
    await Promise.allSettled(ending.map((each) => each.finished));
  });

async function violations(page: Page, only?: string[]) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const options = { resultTypes: ['violations'], ...(only && { runOnly: only }) };
  // A toast fades on a timer of its own.
  const context = { exclude: ['.mantine-Notifications-root'] };
  const found = await page.evaluate(
    async (given) => (await (window as any).axe.run(given.context, given.options)).violations,
    { context, options },
  );
  return found
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
}

/**
 * Has axe check the screen as it stands, light and dark. With SCREENSHOTS set to a folder, it also saves the screen
 * there at both widths.
 */
export async function review(page: Page, name: string) {
  await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', colorScheme);
    // Read again, since contrast is off while something fades in.
    await expect(async () => {
      await settled(page);
      expect(await violations(page, colorScheme === 'dark' ? ['color-contrast'] : undefined), name).toEqual([]);
    }).toPass({ timeout: 20_000 });
    if (!process.env.SCREENSHOTS) continue;
    for (const size of [
      { width: 1920, height: 1080 },
      { width: 1280, height: 800 },
    ]) {
      await page.setViewportSize(size);
      await settled(page);
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${size.width}-${colorScheme}.png` });
    }
  }
}
