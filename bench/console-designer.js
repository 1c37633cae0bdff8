// How smoothly the designer drags a node, pans and takes typing, in a workflow of 200 nodes.
import { parseArgs } from 'node:util';
import { signedIn, withBrowser } from './browser.js';
import { quantile, withInstallation } from './installation.js';

const { values: options } = parseArgs({ options: { nodes: { type: 'string', default: '200' } } });
const [NODES, COLUMNS, MOVES] = [Number(options.nodes), 14, 180];

function workflow() {
  const text = [{ name: 'text', type: 'string' }];
  const llm = {
    type: 'llm',
    prompt: 'Improve the text.',
    userMessage: '{{text}}',
    inputVariables: text,
    outputVariables: text,
  };
  const nodes = Array.from({ length: NODES }, (_, n) => ({
    id: `n${n}`,
    ...(n === 0 ? { type: 'start' } : n === NODES - 1 ? { type: 'end' } : llm),
    position: { x: Math.floor(n / COLUMNS) * 240, y: (n % COLUMNS) * 120 },
  }));
  return { nodes, transitions: nodes.slice(1).map(({ id }, n) => ({ from: `n${n}`, to: id })) };
}

/** In the page: drags an element, a move to a frame. It gives each frame's length, and in how many `watched` moved. */
async function drag({ handle, watched, moves }) {
  const { document, MouseEvent, requestAnimationFrame } = globalThis;
  const element = document.querySelector(handle);
  const { x, y } = element.getBoundingClientRect();
  const mouse = (type, by) =>
    element.dispatchEvent(
      new MouseEvent(type, { bubbles: true, view: globalThis, clientX: x + 60 + by, clientY: y + 60 }),
    );
  const frame = () => new Promise((next) => requestAnimationFrame(next));
  const [frames, places] = [[], new Set()];
  mouse('mousedown', 0);
  for (let move = 1, before = await frame(); move <= moves; move++) {
    mouse('mousemove', move * 2);
    const now = await frame();
    frames.push(now - before);
    before = now;
    places.add(document.querySelector(watched).style.transform);
  }
  mouse('mouseup', moves * 2);
  return { frames, followed: places.size };
}

const spread = (times) => `${quantile(times, 0.5).toFixed(0)} ms (p95 ${quantile(times, 0.95).toFixed(0)})`;

await withInstallation({}, ({ call, server, adminKey }) =>
  withBrowser(async (browser) => {
    await call('PUT', '/v1/workflows/large', workflow());
    const page = await signedIn(browser, server.url, adminKey);
    const began = performance.now();
    await page.goto('/workflows/large');
    await page
      .locator('.react-flow__edge')
      .nth(NODES - 2)
      .waitFor({ state: 'attached' });
    console.log(`${NODES} nodes open in ${Math.round(performance.now() - began)} ms, all in sight`);
    await page.getByText('No problems').waitFor();

    const node = '.react-flow__node[data-id=n20]';
    const drags = { 'Dragging a node': [node, node], Panning: ['.react-flow__pane', '.react-flow__viewport'] };
    for (const [name, [handle, watched]] of Object.entries(drags)) {
      const { frames, followed } = await page.evaluate(drag, { handle, watched, moves: MOVES });
      console.log(`${name}: a frame takes ${spread(frames)}; it followed ${followed} of ${MOVES} moves`);
    }

    // The dragged one may now lie under another.
    await page.locator('.react-flow__node[data-id=n1]').click();
    await page.getByRole('textbox', { name: 'Prompt', exact: true }).click();
    const strokes = [];
    for (const key of ' Keep its tone, and say nothing that it does not say.') {
      const pressed = performance.now();
      await page.keyboard.press(key);
      await page.evaluate(() => new Promise((drawn) => globalThis.requestAnimationFrame(drawn)));
      strokes.push(performance.now() - pressed);
    }
    console.log(`Typing: a key is drawn in ${spread(strokes)}`);
  }),
);
