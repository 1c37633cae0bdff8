// Takes the pictures in docs/images, of the demo as it comes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { withBrowser } from './browser.js';

async function linkOf(demo) {
  for await (const line of createInterface(demo.stdout)) if (line.includes('/sign-in#key=')) return line;
  throw new Error('The demo printed no link');
}

async function takePictures(browser, link) {
  const page = await browser.newPage({
    viewport: { width: 1440, height: 860 },
    locale: 'en-GB',
    reducedMotion: 'reduce',
  });
  const choose = (name) => page.getByRole('main').getByRole('link', { name }).first().click();
  const take = async (name) => {
    await page.locator('.react-flow__node[data-id=answer]').click();
    await page.getByText('You answer questions from staff').waitFor();
    await page.mouse.move(0, 0);
    await page.screenshot({ path: `docs/images/${name}.png`, animations: 'disabled' });
  };
  await page.goto(link);
  await choose('Staff support');
  await choose('Edit Workflow');
  await page.getByText('No problems').waitFor();
  await take('designer');
  await choose('Back to the agent');
  await choose('Runs');
  await choose('Staff support');
  await take('replay');
}

const folder = mkdtempSync(join(tmpdir(), 'runledger-'));
const demo = spawn(process.execPath, ['bin/runledger.js', 'demo'], {
  env: { PORT: '0', RUNLEDGER_DATA_DIR: folder },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(demo, 'exit');
try {
  const link = await linkOf(demo);
  await withBrowser((browser) => takePictures(browser, link));
} finally {
  demo.kill();
  await exited;
  rmSync(folder, { recursive: true });
}
