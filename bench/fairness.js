// How soon a quiet tenant's run starts beside a busy tenant's queue. docs/quotas.md has the method.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { quantile, withInstallation } from './installation.js';

const [QUEUED, SAMPLES] = [5000, 20];

const [held, arrivals] = [[], new EventTarget()];
let holding = true;
const target = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  if (request.url === '/quiet') arrivals.dispatchEvent(new Event('call'));
  if (request.url === '/busy' && holding) held.push(response);
  else response.end('ok');
});
await once(target.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
const host = `127.0.0.1:${target.address().port}`;

function workflow(path, calls) {
  const call = (n) => ({
    id: `call${n}`,
    type: 'http-request',
    method: 'GET',
    url: `http://${host}${path}`,
    timeout: 600_000,
  });
  const nodes = [
    { id: 'start', type: 'start' },
    ...Array.from({ length: calls }, (_, n) => call(n)),
    { id: 'end', type: 'end' },
  ];
  return { nodes, transitions: nodes.slice(1).map(({ id }, index) => ({ from: nodes[index].id, to: id })) };
}

await withInstallation({ env: { RUNLEDGER_ALLOWED_HOSTS: host } }, async ({ call: busy, newTenant, sql }) => {
  const quiet = await newTenant('quiet');
  await busy('PUT', '/v1/workflows/w', workflow('/busy', 10));
  await quiet('PUT', '/v1/workflows/w', workflow('/quiet', 1));
  const queued = async () =>
    (await sql.query('SELECT count(*)::int AS runs FROM execution.runs WHERE queued_at IS NOT NULL')).rows[0].runs;
  const fill = async (least) => {
    for (let lacking; (lacking = least - (await queued())) > 0; await delay(500))
      await pLimit(64).map(Array(lacking).keys(), () => busy('POST', '/v1/runs', { workflow: 'w' }));
  };

  async function measure(situation) {
    const times = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const [began, called] = [performance.now(), once(arrivals, 'call')];
      await Promise.all([quiet('POST', '/v1/runs', { workflow: 'w' }), called]);
      times.push(performance.now() - began);
    }
    const [median, worst] = [0.5, 1].map((q) => quantile(times, q).toFixed(0));
    console.log(`${situation}: median ${median} ms, worst ${worst} ms; ${await queued()} runs were queued at the end`);
  }

  await fill(QUEUED);
  await measure(`Its ${held.length} running ones wait for a slow service`);
  // More, so that as many are left when the last sample has been taken.
  await fill(QUEUED + 2000);
  holding = false;
  for (const response of held) response.end('ok');
  await measure('They run flat out, ten calls each');
}).finally(() => target.close().closeAllConnections());
