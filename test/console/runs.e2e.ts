import { readFileSync } from 'node:fs';
import { connected, END, inARow, START, variables } from '../support/definitions.js';
import { group } from '../support/groups.js';
import { says } from '../support/model.js';
import { repliesWithPicture } from '../support/pictures.js';
import { defineAgent, eventsOf, llmNode, runToEnd, startRun, templateNode } from '../support/runs.js';
import { answers } from '../support/stand-in.js';
import { saved } from './files.js';
import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';
import {
  ANSWER,
  byPrompt,
  calls,
  defineSupport,
  detailsOf,
  partOf,
  POLICY,
  QUESTION,
  sliderOf,
  stepOf,
  supportModel,
} from './runs-scenes.js';
import { repliesInTwoParts } from './two-parts.js';

test('the list filters by its address, pages, and exports what matches', async ({ page, admin, model, open }) => {
  await open(admin, '/runs');
  await expect(page.getByText('No runs yet')).toBeVisible();
  await review(page, 'runs-empty');

  await defineAgent(admin, 'greeter', [templateNode('Hello')]);
  await Promise.all(Array.from({ length: 50 }, () => runToEnd(admin, 'greeter')));
  await defineSupport(admin);
  const ann = await admin.newUser('ann');
  model.will(supportModel);
  const good = await runToEnd(ann, 'support', QUESTION, { labels: { claim: 'C-1009, part 2', note: MARKUP } });
  await admin.post('/v1/workflows/support/test', {
    definition: connected([START, END], 'start>end'),
    input: { request: '' },
    wait: 100,
  });
  model.will(answers('No', 400));
  await runToEnd(ann, 'support');
  await page.reload();
  const rows = page.getByRole('table', { name: 'Runs' }).locator('tbody tr');
  await expect(rows).toHaveCount(50);
  await expect(rows.nth(1).getByText('Test', { exact: true })).toBeVisible();
  await expect(rows.nth(2)).toContainText(`note: ${MARKUP}`);
  await expect(rows.nth(2).getByRole('cell').last()).toHaveText('118');
  await page.getByRole('button', { name: 'Show more' }).click();
  await expect(rows).toHaveCount(53);

  await page.getByRole('combobox', { name: 'Agent' }).click();
  await page.getByRole('option', { name: 'Customer support' }).click();
  await expect(rows).toHaveCount(3);
  await review(page, 'runs-list');
  await page.getByRole('button', { name: 'More filters' }).click();
  await page.getByLabel('User', { exact: true }).fill('ann');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/runs?agent=support&user=ann');
  await page.reload();
  await expect(rows).toHaveCount(2);
  await page.getByRole('combobox', { name: 'Status' }).click();
  await page.getByRole('option', { name: 'Failed' }).click();
  await expect(rows).toHaveText([/Failed/]);
  await page.getByLabel('To (UTC)').fill('2020-01-31');
  await expect(page.getByText('No run matches')).toBeVisible();
  await review(page, 'runs-no-match');

  await page.getByRole('button', { name: 'Clear filters' }).click();
  await page.getByRole('link', { name: 'claim: C-1009, part 2' }).click();
  await expect(rows).toHaveCount(1);
  const file = await saved(page, () => page.getByRole('button', { name: 'Export runs' }).click());
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ format: 'runledger-export', run: good.id });
  await page.getByRole('combobox', { name: 'Labels' }).fill('no colon');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('alert')).toContainText('must be NAME:VALUE');
});

test('the slider shows the graph, the steps and the variables as they were', async ({ page, admin, model, open }) => {
  await defineSupport(admin);
  model.will(supportModel);
  const ann = await admin.newUser('ann');
  const run = await runToEnd(ann, 'support', QUESTION, { labels: { claim: 'C-1009' } });
  const events = await eventsOf(ann, run);
  const [details, slider] = [detailsOf(page), sliderOf(page)];
  await open(ann, '/runs');
  await page.getByRole('link', { name: 'Customer support' }).click();
  await expect(slider).toHaveAttribute('aria-valuenow', String(events.length));
  await expect(stepOf(page, '<img', 'not reached')).toContainText(MARKUP);
  await expect(page.locator('.react-flow__edge.taken')).toHaveCount(3);
  await expect(partOf(page, 'Output')).toContainText(ANSWER);
  await expect(partOf(page, 'Variables')).toContainText(ANSWER);
  await expect(partOf(page, 'Sources')).toContainText('Refund policy');
  await expect(partOf(page, 'About')).toContainText('94 in, 24 out');
  await review(page, 'run');

  await stepOf(page, 'Sort the request', 'completed').press('Enter');
  await expect(partOf(page, 'Decision')).toContainText(/refund.*The model.*The customer asks for money back/);
  await review(page, 'run-decision');
  await stepOf(page, 'Answer from policy', 'completed').click();
  await expect(partOf(page, 'Passages')).toContainText(POLICY);
  await expect(partOf(page, 'Request')).toContainText(QUESTION);
  await expect(partOf(page, 'Reply')).toContainText(`10 in, 3 out${ANSWER}`);

  const replied = events.findLast(({ type }) => type === 'ModelReplied');
  for (let seq = events.length; seq >= replied.seq; seq--) await slider.press('ArrowLeft');
  await expect(page).toHaveURL(`/runs/${run.id}?at=${replied.seq - 1}&step=${replied.step}`);
  await page.reload();
  await expect(stepOf(page, 'Answer from policy', 'running')).toHaveAttribute('aria-pressed', 'true');
  await expect(page.locator('.react-flow__edge.taken')).toHaveCount(2);
  await expect(partOf(page, 'Request')).toBeVisible();
  await expect(partOf(page, 'Reply')).toHaveCount(0);
  await review(page, 'run-step');
  await page.getByRole('button', { name: 'Next event' }).click();
  await expect(partOf(page, 'Reply')).toBeVisible();

  await slider.press('Home');
  await expect(details).toContainText('This step had not begun');
  await page.getByRole('button', { name: 'Back to the whole run' }).click();
  await expect(partOf(page, 'Input')).toContainText(QUESTION);
  await expect(details).not.toContainText(ANSWER);
  await page.getByRole('button', { name: 'Play' }).click();
  await expect(stepOf(page, 'Start', 'completed')).toBeVisible();
  await slider.press('End');
  await expect(page.getByRole('button', { name: 'Play' })).toBeVisible();
  await expect(page).toHaveURL(`/runs/${run.id}`);

  await page.getByRole('tab', { name: 'Events' }).click();
  await page.getByRole('button', { name: 'SearchCompleted' }).click();
  await expect(details).toContainText(events.find(({ type }) => type === 'SearchCompleted').hash);
  await review(page, 'run-events');
});

test('a live run shows its tokens as they come, and goes on after a cut', async ({ page, admin, model, open }) => {
  await defineAgent(admin, 'writer', [llmNode()]);
  const goOn = repliesInTwoParts(model, 'Once upon', { content: ' a time' });
  const run = await startRun(admin, 'writer');
  await expect.poll(() => model.requests.length).toBe(1);

  let cut = true;
  await page.route('**/stream?*', (route) => (cut ? route.abort() : route.continue()));
  await open(admin, `/runs/${run.id}`);
  await expect(page.getByText('Reconnecting')).toBeVisible();
  cut = false;
  await expect(page.getByText('Live', { exact: true })).toBeVisible();
  await expect(partOf(page, 'Reply')).toContainText('Once upon');
  await expect(stepOf(page, 'ask', 'running')).toBeVisible();
  await review(page, 'run-live');

  goOn();
  await expect(partOf(page, 'Output')).toContainText('Once upon a time');
  await expect(page.getByText('Completed', { exact: true })).toBeVisible();
  await expect(page.getByText('Live', { exact: true })).toHaveCount(0);
  await expect(sliderOf(page)).toHaveAttribute('aria-valuemax', String((await eventsOf(admin, run)).length));
});

test('the waterfall has branches, a subagent and a child run', async ({ page, admin, model, open }) => {
  await defineAgent(admin, 'painter', [llmNode({ prompt: 'Paint it.' })]);
  const lead = { id: 'lead', type: 'deep-agent', params: { system_prompt: 'Lead', user_prompt: '@input.request' } };
  const checker = { id: 'checker', type: 'subagent', params: { system_prompt: 'Check', description: 'Checks' } };
  const nodes = [
    START,
    { id: 'split', type: 'fork' },
    {
      ...group('research', [lead, checker], 'input>lead lead>output lead~checker'),
      inputVariables: variables('request'),
    },
    { id: 'illustrate', type: 'agent', agent: 'painter' },
    { id: 'meet', type: 'join' },
    END,
  ];
  const ways = 'start>split split>research split>illustrate research>meet illustrate>meet meet>end';
  await admin.put('/v1/workflows/article', connected(nodes, ways));
  model.will(
    byPrompt({
      Paint: repliesWithPicture,
      Check: says('It holds'),
      Lead: (response, request) => {
        const { messages } = JSON.parse(request.body);
        const handsOn = calls('task', { subagent_type: 'checker', description: 'Check the date' });
        return (messages.length > 2 ? says('All checked') : handsOn)(response, request);
      },
    }),
  );
  const run = await admin.post('/v1/runs', { workflow: 'article', input: { request: 'Cats' }, wait: 100 });
  expect(run).toMatchObject({ status: 'completed' });

  await open(admin, `/runs/${run.id}`);
  await expect(page.locator('.react-flow__edge.attached.taken')).toHaveCount(1);
  await stepOf(page, 'lead', 'completed').click();
  const second = partOf(page, 'Request').last();
  await expect(second).toContainText('It holds');
  await expect(second).not.toContainText('Cats');
  await second.getByRole('button', { name: 'Show the whole request' }).click();
  await expect(second).toContainText('Cats');
  await review(page, 'run-branches');

  await page.getByRole('tab', { name: 'Waterfall' }).click();
  const steps = page.getByRole('list', { name: 'Steps' });
  const indent = async (name: string) => (await steps.getByTitle(name, { exact: true }).boundingBox())!.x;
  expect(await indent('split')).toBe(await indent('meet'));
  expect(await indent('lead')).toBeGreaterThan(await indent('split'));
  expect(await indent('illustrate')).toBe(await indent('lead'));
  expect(await indent('checker')).toBeGreaterThan(await indent('lead'));
  await stepOf(page, 'checker', 'completed').click();
  await expect(partOf(page, 'Reply')).toContainText('It holds');
  await review(page, 'run-waterfall');

  await steps.getByRole('link', { name: /Child run · painter.*completed/ }).click();
  await expect(page.getByRole('heading', { name: 'painter' })).toBeVisible();
  await expect(partOf(page, 'Images').getByRole('img')).toHaveJSProperty('naturalWidth', 1);
  await page.getByRole('link', { name: 'Parent run' }).click();
  await expect(page).toHaveURL(`/runs/${run.id}`);
});

test('a long run is followed on its graph, and its lists hold only what is in sight', async ({ page, admin, open }) => {
  const row = Array.from({ length: 24 }, (_, n) => ({ id: `state-${n}`, type: 'state' }));
  const turn = { ...templateNode('{{request}}x'), outputVariables: variables('request') };
  const check = { id: 'check', type: 'condition', expression: 'size(request) < 20 ? "state-0" : "end"' };
  const loop = inARow(...row, turn, check);
  loop.transitions.push({ from: 'check', to: 'state-0' });
  await admin.put('/v1/workflows/loop', loop);
  const run = await admin.post('/v1/runs', { workflow: 'loop', input: { request: '' }, wait: 100 });
  expect((await admin.get(`/v1/runs/${run.id}/events`)).next).not.toBeNull();

  await open(admin, `/runs/${run.id}`);
  await expect(sliderOf(page)).toHaveAttribute('aria-valuenow', String(run.seq));
  await expect(stepOf(page, 'End', 'completed')).toBeInViewport();
  await stepOf(page, 'check', 'completed').click();
  await expect(detailsOf(page)).toContainText('Visit 20 of 20');
  await page.getByRole('button', { name: 'Previous visit' }).click();
  await expect(partOf(page, 'Decision')).toContainText('state-0');
  await review(page, 'run-long');
  await page.getByRole('button', { name: 'Back to the whole run' }).click();
  await sliderOf(page).press('Home');
  await sliderOf(page).press('ArrowRight');
  await expect(stepOf(page, 'Start', 'running')).toBeInViewport();

  await page.getByRole('tab', { name: 'Events' }).click();
  await sliderOf(page).press('End');
  const events = page.getByRole('list', { name: 'Events' });
  await expect(events.getByRole('button', { name: 'RunCompleted' })).toBeInViewport();
  expect(await events.getByRole('listitem').count()).toBeLessThan(40);
});
