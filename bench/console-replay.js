// How long the console takes to open a run of 5,000 events, and how smoothly its slider then moves.
import { startServing } from '../scripts/processes.js';
import { signedIn, withBrowser } from './browser.js';
import { quantile, withInstallation } from './installation.js';

const [EVENTS, REPEATS, MOVES] = [5000, 7, 120];
const [LOOP, TURNS] = [25, 50];

/** A loop of model calls, which ends when `turn` has grown long enough. */
function workflow() {
  const strings = (...names) => names.map((name) => ({ name, type: 'string' }));
  const asks = Array.from({ length: LOOP - 1 }, (_, n) => ({
    id: `ask-${n}`,
    type: 'llm',
    userMessage: 'Answer {{request}}',
    inputVariables: strings('request'),
    outputVariables: strings('response'),
  }));
  const nodes = [
    { id: 'start', type: 'start' },
    ...asks,
    {
      id: 'count',
      type: 'service',
      delegate: 'javaDelegate#fillTemplate',
      params: { template: '{{turn}}x' },
      inputVariables: strings('turn'),
      outputVariables: strings('turn'),
    },
    { id: 'check', type: 'condition', expression: `size(turn) < ${TURNS} ? "ask-0" : "end"` },
    { id: 'end', type: 'end' },
  ];
  const row = nodes.slice(1).map(({ id }, index) => ({ from: nodes[index].id, to: id }));
  return { nodes, transitions: [...row, { from: 'check', to: 'ask-0' }] };
}

/** In the page: the time since navigation began at which the End node is on the screen, completed. */
function noteWhenDrawn() {
  globalThis.drawn = new Promise((resolve) => {
    const { document, requestAnimationFrame } = globalThis;
    const look = () =>
      document.querySelector('[data-id=end] [data-state=completed]') &&
      document.querySelector('.react-flow__edge.taken')
        ? requestAnimationFrame(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    look();
  });
}

/** In the page: drags the slider from end to end, a move to a frame, and gives each frame's length. */
async function drag(moves) {
  const { document, MouseEvent, requestAnimationFrame } = globalThis;
  const thumb = document.querySelector('[role=slider]');
  const { left, width, top } = thumb.parentElement.getBoundingClientRect();
  const mouse = (type, share) =>
    thumb.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX: left + width * share, clientY: top }));
  const frame = () => new Promise((next) => requestAnimationFrame(next));
  const [frames, seen] = [[], new Set()];
  mouse('mousedown', 1);
  for (let move = moves - 1, before = await frame(); move >= 0; move--) {
    mouse('mousemove', move / moves);
    const now = await frame();
    frames.push(now - before);
    before = now;
    seen.add(document.querySelector('[aria-label=Details] h2').textContent);
  }
  mouse('mouseup', 0);
  return { frames, redrawn: seen.size };
}

const standIns = await startServing(['bench/stand-ins.js']);
const env = { OPENAI_BASE_URL: `${standIns.url}/v1`, OPENAI_MODEL: 'stand-in' };

await withInstallation({ env }, async ({ call, server, adminKey }) => {
  await call('PUT', '/v1/workflows/long', workflow());
  const run = await call('POST', '/v1/runs', { workflow: 'long', input: { request: 'this', turn: '' }, wait: 300 });
  if (run.status !== 'completed' || run.seq < EVENTS) throw new Error(`The run is ${run.status} at event ${run.seq}`);

  await withBrowser(async (browser) => {
    const [times, clicks] = [[], []];
    let page;
    for (let turn = 0; turn < REPEATS; turn++) {
      await page?.close();
      page = await signedIn(browser, server.url, adminKey);
      await page.addInitScript(noteWhenDrawn);
      await page.goto(`/runs/${run.id}`, { waitUntil: 'commit' });
      times.push(Math.round(await page.evaluate(() => globalThis.drawn)));
      const at = await page.getByRole('slider', { name: 'Time' }).getAttribute('aria-valuenow');
      if (Number(at) !== run.seq) throw new Error(`The slider is at event ${at}`);

      await page.goto('/runs');
      const link = page.locator(`a[href$="/runs/${run.id}"]`).first();
      const clicked = await link.evaluate((anchor) => [performance.now(), anchor.click()][0]);
      clicks.push(Math.round((await page.evaluate(() => globalThis.drawn)) - clicked));
    }

    for (const [way, each] of Object.entries({ 'by its address, with an empty cache': times, 'from the list': clicks }))
      console.log(`A run of ${run.seq} events opens ${way} in ${quantile(each, 0.5)} ms (${each.join(', ')})`);

    for (const name of ['Graph', 'Waterfall', 'Events']) {
      await page.getByRole('tab', { name }).click();
      await page.getByRole('tabpanel', { name }).waitFor();
      const { frames, redrawn } = await page.evaluate(drag, MOVES);
      const [median, slow] = [0.5, 0.95].map((q) => quantile(frames, q).toFixed(0));
      console.log(`${name}: a frame takes ${median} ms (p95 ${slow}); the view followed ${redrawn} of ${MOVES} moves`);
    }
  });
}).finally(() => standIns.stop());
