// The limits that take too long or too much to reach. The server runs with lower ones.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { endlessPdf } from './support/files.js';
import { deepAgent } from './support/groups.js';
import { servesTools } from './support/mcp-server.js';
import { delta, finish, modelSettings, says, streams } from './support/model.js';
import { eventsOf, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { Browser } from './support/sign-in.js';
import { neverAnswers, StandIn } from './support/stand-in.js';

let server: Server;
let model: StandIn;
let target: StandIn;
let admin: Admin;

/** Limits are no settings, so a module that loads before the server's own changes them. */
function lowered(limits: Record<string, number>) {
  const own = pathToFileURL(resolve('dist/libs/kernel/src/limits.js'));
  const script = `import { LIMITS } from ${JSON.stringify(own)}; Object.assign(LIMITS, ${JSON.stringify(limits)});`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(script)}` };
}

async function ran(definition: object, request = 'Go') {
  await admin.put('/v1/workflows/w', definition);
  return admin.post('/v1/runs', { workflow: 'w', input: { request }, wait: 100 });
}

/** What an agent with an MCP server has on record when that server does not answer. */
async function failureWithTools() {
  const shop = { id: 'shop', type: 'mcp-server', params: { server_url: `${target.url}/mcp` } };
  const run = await ran(deepAgent({}, [shop], 'agent+shop'));
  expect(run.status).toBe('completed');
  return (await eventsOf(admin, run)).find(({ type }) => type === 'AttemptFailed').data;
}

beforeAll(async () => {
  [model, target] = [await StandIn.start(), await StandIn.start()];
  server = await Server.start({
    ...modelSettings(model),
    RUNLEDGER_ALLOWED_HOSTS: target.host,
    ...lowered({
      messageBytes: 20_000,
      exportLength: 30_000,
      tenantStreams: 2,
      userSessions: 2,
      readerSeconds: 0.5,
      mcpCallMs: 300,
      backtestSeconds: 0,
      deliverySeconds: 1,
    }),
  });
});
beforeEach(async () => {
  admin = await server.newTenant();
});

it('refuses a workflow past messageBytes, and keeps the version in force', async () => {
  await admin.put('/v1/workflows/w', inARow(templateNode('a')));
  // Its file is within the limit, and its plan holds the text again.
  const { body } = await admin.send('PUT', '/v1/workflows/w', inARow(templateNode('a'.repeat(12_000))));
  expect(body).toMatchObject({ status: 413, detail: expect.stringContaining('20000 bytes') });
  expect((await admin.get('/v1/workflows/w')).version).toBe(1);
});

it('refuses an export past exportLength', async () => {
  const exportWith = async (request: string) =>
    (await admin.send('GET', `/v1/runs/${(await ran(inARow(), request)).id}/export`)).body;
  expect(await exportWith('a')).toHaveProperty('run');
  expect(await exportWith('a'.repeat(30_000))).toMatchObject({
    status: 413,
    detail: expect.stringContaining('30000 characters'),
  });
});

it("refuses a stream past tenantStreams whichever user asks, until one is closed, and not another tenant's", async () => {
  const waiting = inARow({ id: 't', type: 'task', assignees: { initiator: true } });
  const leave = new AbortController();
  const open = ({ key }: { key?: string }, { id }: { id: string }) =>
    fetch(`${server.url}/v1/runs/${id}/stream`, { headers: { authorization: `Bearer ${key}` }, signal: leave.signal });
  const [run, auditor] = [await ran(waiting), await admin.newUser('ann', ['auditor'])];
  const held = [await open(admin, run), await open(admin, run)];
  expect(held.map(({ status }) => status)).toEqual([200, 200]);
  expect(await (await open(auditor, run)).json()).toMatchObject({ status: 429, limit: 'tenantStreams' });

  admin = await server.newTenant();
  expect((await open(admin, await ran(waiting))).status).toBe(200);
  await held[0].body!.cancel();
  await eventually(async () => (await open(auditor, run)).status === 200);
  leave.abort();
});

it('ends the oldest session past userSessions', async () => {
  const browsers = [new Browser(), new Browser(), new Browser()];
  for (const browser of browsers)
    await browser.open(`${server.url}/auth/session`, {
      method: 'POST',
      headers: { authorization: `Bearer ${admin.key}` },
    });
  const replies = await Promise.all(browsers.map((browser) => browser.open(`${server.url}/v1/session`)));
  expect(replies.map(({ status }) => status)).toEqual([401, 200, 200]);
});

it('gives up on a file past readerSeconds', async () => {
  const { body } = await admin.send('PUT', '/v1/documents/a.pdf/file?readers=everyone', endlessPdf());
  expect(body).toMatchObject({
    status: 422,
    detail: expect.stringContaining('0.5 seconds'),
    errors: [{ code: 'too-slow' }],
  });
});

it('ends a backtest past backtestSeconds, and goes on from there', async () => {
  await ran(inARow());
  await ran(inARow());
  const first = await admin.post('/v1/workflows/w/backtest', { version: 1 });
  expect(first).toMatchObject({ total: 2, counts: { same: 1 }, next: expect.any(String) });
  const second = await admin.post('/v1/workflows/w/backtest', { version: 1, after: first.next });
  expect(second).toMatchObject({ counts: { same: 1 }, next: null });
});

it("gives up on a webhook's receiver past deliverySeconds", async () => {
  target.will(neverAnswers);
  await admin.put('/v1/webhooks/out', { url: target.url });
  await ran(inARow());
  const failed = await eventually(async () => {
    const [delivery] = (await admin.get('/v1/webhooks/out/deliveries')).items;
    return delivery?.error ?? false;
  });
  expect(failed).toContain('1000 ms');
  await admin.delete('/v1/webhooks/out');
});

it('gives up on a tool past mcpCallMs, and the agent goes on', async () => {
  target.will(servesTools({ slow: () => new Promise(() => undefined) }));
  const call = { index: 0, id: 'c', function: { name: 'slow', arguments: '{}' } };
  model.will(streams(delta({ tool_calls: [call] }), finish('tool_calls')), says('Alone'));
  expect(await failureWithTools()).toMatchObject({ code: 'timeout', message: expect.stringContaining('300 ms') });
});

// On a start of its own, as the test above needs its list however slow the machine is.
it('gives up on the list of tools past mcpListMs, and the agent goes on', async () => {
  await server.stop();
  await server.start(lowered({ mcpListMs: 200 }));
  target.will(neverAnswers);
  model.will(says('Alone'));
  expect(await failureWithTools()).toMatchObject({ code: 'timeout', message: expect.stringContaining('200 ms') });
});
