// What runs that wait for a person cost. docs/performance.md has the method.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, watch } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { quantile, withInstallation } from './installation.js';
import { timed } from './meters.js';

const [WARM_UP, RUNS] = [2000, 10_000];
/** Longer than a worker remembers a run that has just come to rest. */
const SETTLE_MS = 8000;

const folder = mkdtempSync(join(tmpdir(), 'runledger-bench-'));
const file = join(folder, 'heap');
const probe = `import { renameSync, writeFileSync } from 'node:fs';
  process.on('SIGUSR2', () => {
    gc();
    gc();
    writeFileSync(${JSON.stringify(`${folder}.new`)}, JSON.stringify(process.memoryUsage()));
    renameSync(${JSON.stringify(`${folder}.new`)}, ${JSON.stringify(file)});
  });`;
const nodeOptions = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(probe)}`];

const review = {
  id: 'review',
  type: 'task',
  assignees: { roles: ['admin'] },
  actions: [{ on: 'assignment', notify: '{{userName}} asks for a review' }],
  timers: [{ after: '1 day', actions: [{ notify: 'This is still open' }] }],
};
const workflow = {
  nodes: [{ id: 'start', type: 'start' }, review, { id: 'end', type: 'end' }],
  transitions: [
    { from: 'start', to: 'review' },
    { from: 'review', to: 'end' },
  ],
};

await withInstallation({ nodeOptions }, async ({ call, server }) => {
  async function report(waiting) {
    await delay(SETTLE_MS);
    const watcher = watch(folder);
    server.child.kill('SIGUSR2');
    await once(watcher, 'change').finally(() => watcher.close());
    const { heapUsed, external } = JSON.parse(readFileSync(file, 'utf8'));
    console.log(
      `${waiting} waiting runs: ${((heapUsed + external) / 2 ** 20).toFixed(1)} MB of heap and buffers after a collection`,
    );
  }
  const start = (count) =>
    pLimit(32).map(Array(count).keys(), async (n) => {
      const { status } = await call('POST', '/v1/runs', {
        workflow: 'review',
        input: { text: `${n} `.repeat(200) },
        wait: 60,
      });
      if (status !== 'waiting') throw new Error(`A run is ${status}`);
    });

  await call('PUT', '/v1/workflows/review', workflow);
  await start(WARM_UP);
  await report(WARM_UP);
  await start(RUNS);
  await report(WARM_UP + RUNS);

  const [listings, completions] = [[], []];
  for (let turn = 0; turn < 100; turn++) {
    let items;
    listings.push(await timed(async () => ({ items } = await call('GET', '/v1/tasks?limit=20'))));
    completions.push(await timed(() => call('POST', `/v1/tasks/${items[0].id}/complete`, {})));
  }
  const median = (times) => `${quantile(times, 0.5).toFixed(0)} ms`;
  console.log(`Median time for a page of 20 tasks: ${median(listings)}; to complete one: ${median(completions)}`);
}).finally(() => rmSync(folder, { recursive: true }));
