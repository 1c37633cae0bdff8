import { test as base, expect, type Page } from '@playwright/test';
import { cleanUp } from '../support/cleanup.js';
import type { Client } from '../support/client.js';
import { modelSettings, says } from '../support/model.js';
import { Server, type Admin } from '../support/server.js';
import { StandIn } from '../support/stand-in.js';

/** Harmless as text. As markup it would break the page's policy, which fails the test. */
export const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

interface OfWorker {
  /** The installation's default model. Unless told otherwise it says "Hello". */
  model: StandIn;
  server: Server;
}

interface OfTest {
  /** The admin of a new tenant. */
  admin: Admin;
  /** Gives the page a session as this user, and opens a path. */
  open: (user: Client, path: string, page?: Page) => Promise<void>;
  /** Another browser, with cookies and storage of its own. */
  newPage: () => Promise<Page>;
  /** What no screen may do: throw, break its Content-Security-Policy, or open a dialog. */
  faults: string[];
}

function watch(page: Page, faults: string[]) {
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('console', (message) => {
    if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
  });
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'beforeunload') faults.push(`A dialog opened: ${dialog.message()}`);
    return dialog.accept();
  });
}

export const test = base.extend<OfTest, OfWorker>({
  model: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
    async ({}, use) => {
      await use(await StandIn.start());
      await cleanUp();
    },
    { scope: 'worker' },
  ],
  server: [
    async ({ model }, use) =>
      use(await Server.start({ ...modelSettings(model), RUNLEDGER_ALLOWED_HOSTS: '127.0.0.1' })),
    { scope: 'worker', timeout: 120_000 },
  ],
  baseURL: ({ server }, use) => use(server.url),
  admin: async ({ server, model }, use) => {
    model.will(says('Hello'));
    await use(await server.newTenant());
  },
  faults: [
    async ({ page }, use) => {
      const faults: string[] = [];
      watch(page, faults);
      await use(faults);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
  open: ({ page: first }, use) =>
    use(async (user, path, page = first) => {
      const reply = await page.request.post('/auth/session', { headers: { authorization: `Bearer ${user.key}` } });
      expect(reply.status()).toBe(200);
      await page.goto(path);
    }),
  newPage: async ({ browser, faults }, use) => {
    const pages: Page[] = [];
    await use(async () => {
      const page = await browser.newPage();
      watch(page, faults);
      pages.push(page);
      return page;
    });
    for (const page of pages) await page.close();
  },
});

export { expect };
