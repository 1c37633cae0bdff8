// Installs the last commit as users do, from its tarball and from its git URL, and tries the demo of each.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startServing } from './processes.js';

const scratch = mkdtempSync(join(tmpdir(), 'runledger-install-'));
const checkout = process.cwd();
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();

/** In a clone, since a checkout's `dist` may hold files of sources that are gone. */
function pack() {
  const clone = join(scratch, 'clone');
  run(scratch, 'git', 'clone', '--quiet', checkout, clone);
  run(clone, 'npm', 'ci', '--ignore-scripts');
  const [{ filename, size, entryCount }] = JSON.parse(run(clone, 'npm', 'pack', '--json', '--silent'));
  console.log(`${filename}: ${entryCount} files, ${(size / 1e6).toFixed(1)} MB`);
  return join(clone, filename);
}

async function fetched(url, type) {
  const response = await fetch(url);
  const [text, given] = [await response.text(), response.headers.get('content-type')];
  console.log(`GET ${new URL(url).pathname}: ${response.status}, ${given}, ${text.length} characters`);
  assert(response.ok && given.includes(type), `${url} is not served`);
  return text;
}

async function tryDemo(folder) {
  const env = { PORT: '0', RUNLEDGER_DATA_DIR: join(folder, '.runledger') };
  // By the link that npm made, and with none of the checkout's settings.
  process.chdir(folder);
  const demo = await startServing(['node_modules/.bin/runledger', 'demo', '--json'], env);
  try {
    for (const path of ['/', '/docs']) {
      const page = await fetched(demo.url + path, 'text/html');
      const [, script] = /<script[^>]* src="([^"]+)"/.exec(page);
      await fetched(new URL(script, demo.url + path), 'javascript');
    }
  } finally {
    const [code] = await demo.stop();
    assert.equal(code, 0, "The demo's runs did not complete and replay");
  }
  console.log("The demo's two runs completed, and its replay is verified");
}

const SOURCES = {
  tarball: pack,
  git: () => `git+${pathToFileURL(checkout)}#${run(checkout, 'git', 'rev-parse', 'HEAD')}`,
};

try {
  for (const [name, source] of Object.entries(SOURCES)) {
    console.log(`\n== From ${name}, on Node ${process.version} ==`);
    const folder = join(scratch, name);
    mkdirSync(folder);
    // Without it npm would install into a folder above that has one.
    writeFileSync(join(folder, 'package.json'), '{}');
    console.log(run(folder, 'npm', 'install', '--no-audit', '--no-fund', source()));
    await tryDemo(folder);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
