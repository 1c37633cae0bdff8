import { connect } from 'node:net';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { Client } from './support/client.js';
import { eventually } from './support/eventually.js';
import { deepAgent } from './support/groups.js';
import { begins, delta, finish, modelSettings, says } from './support/model.js';
import { defineAgent, endOf, llmNode, startRun } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { StandIn } from './support/stand-in.js';
import { onPostgres } from './support/store.js';

let model: StandIn;
let admin: Admin;
/** On PostgreSQL it is served by a process that drives no run. */
let follower: Client;
let replies: any[];

const send = (...chunks: object[]) =>
  replies.at(-1).write(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''));

async function follow({ id }) {
  const response = await fetch(`${follower.server.url}/v1/runs/${id}/stream`, {
    headers: { authorization: `Bearer ${follower.key}` },
  });
  const frames: any[] = [];
  const ended = (async () => {
    for await (const { event, data } of response
      .body!.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream()))
      frames.push({ ...JSON.parse(data), type: event });
  })();
  const deltas = (attempt: number) => frames.filter((frame) => frame.type === 'delta' && frame.attempt === attempt);
  const hasText = (attempt: number, text: string) =>
    eventually(
      () =>
        deltas(attempt)
          .map((each) => each.text)
          .join('') === text,
    );
  return { frames, deltas, hasText, ended };
}

beforeAll(async () => {
  model = await StandIn.start();
  const server = await Server.start(modelSettings(model));
  admin = await server.newTenant();
  follower = onPostgres ? new Client(await Server.start({ RUNLEDGER_ROLES: 'api' }, server.store), admin.key) : admin;
  await defineAgent(admin, 'ask', [llmNode()]);
});
beforeEach(() => {
  replies = [];
  model.will(async (response, request) => {
    await begins(delta({ content: 'Once ' }))(response, request);
    replies.push(response);
  });
});

it('passes tokens on as they come, from the beginning for a latecomer, and anew for a new attempt', async () => {
  const run = await startRun(admin, 'ask');
  await eventually(() => replies.length === 1);
  const { frames, deltas, hasText, ended } = await follow(run);
  await hasText(1, 'Once ');
  const long = '\0😀 '.repeat(1000);
  send(delta({ content: long }));
  await hasText(1, `Once ${long}`);
  expect(deltas(1).slice(0, 2)).toMatchObject([{ node: 'ask', step: 2, offset: 0, request: 5 }, { offset: 5 }]);

  replies[0].destroy();
  await hasText(2, 'Once ');
  send(delta({ content: 'more' }), finish());
  replies[1].end();
  await ended;
  const types = frames.map(({ type }) => type).join(' ');
  expect(types).toMatch(
    /ModelRequested( delta)+ AttemptFailed[^d]*.*AttemptStarted( delta)+ ModelReplied NodeCompleted NodeStarted NodeCompleted RunCompleted$/,
  );
  expect(frames.at(-1).data.output).toBe('Once more');
});

it.each(['drives the run', 'serves followers'])(
  'is not held up by a client that reads nothing from the process that %s',
  async (role) => {
    const run = await startRun(admin, 'ask');
    const { port } = new URL((role === 'drives the run' ? admin : follower).server.url);
    const stalled = connect(Number(port), '127.0.0.1').pause();
    stalled.write(`GET /v1/runs/${run.id}/stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${follower.key}\r\n\r\n`);
    const { frames, hasText, ended } = await follow(run);
    await hasText(1, 'Once ');
    send(...Array(400).fill(delta({ content: 'x'.repeat(10_000) })), finish());
    replies[0].end();
    await ended;
    stalled.destroy();
    expect(frames.at(-1).data.output).toHaveLength(4_000_005);
  },
);

it('streams nothing of a deep agent that says so, and nothing to a stranger', async () => {
  await admin.put('/v1/workflows/quiet', deepAgent({ streaming: false }));
  const release = model.willHold(says('Hush'));
  const run = await admin.post('/v1/runs', { workflow: 'quiet', input: { request: 'Hi' } });
  const { frames, deltas, ended } = await follow(run);
  await eventually(() => frames.some(({ type }) => type === 'ModelRequested'));
  release();
  await ended;
  expect([deltas(1), (await endOf(admin, run)).output.content]).toEqual([[], 'Hush']);
  expect((await (await admin.newUser('eve')).send('GET', `/v1/runs/${run.id}/stream`)).status).toBe(404);
});
