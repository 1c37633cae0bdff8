// One contender that runs in process, in a process of its own. It takes its orders from bench/runs.js.
import { load, workloads } from '../workloads.js';

const [name, url, target, poolSize] = process.argv.slice(2);
const all = workloads(target);
const { start } = await import(`./${name}.js`);
const run = await start(url, all, Number(poolSize));

process.on('message', async ({ code, shape }) => {
  process.send(
    await load(
      run,
      all.find((workload) => workload.code === code),
      shape,
    ),
  );
});
process.on('disconnect', () => process.exit());
process.send('ready');
