import { chromium } from '@playwright/test';
import config from '../playwright.config.js';

/** Lends out the browser that the console's tests use. */
export async function withBrowser(work) {
  const browser = await chromium.launch(config.use.launchOptions);
  console.log(`Chromium ${browser.version()}`);
  await work(browser).finally(() => browser.close());
}

/** In a context of its own, so nothing is cached. */
export async function signedIn(browser, baseURL, key) {
  const page = await browser.newPage({ baseURL, viewport: config.use.viewport });
  await page.request.post('/auth/session', { headers: { authorization: `Bearer ${key}` } });
  return page;
}
