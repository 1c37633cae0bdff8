// The two promises, held against what each release recorded. See docs/releasing.md.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { breaksBetween, readSnapshots } from '../scripts/release/breaks.js';
import { startOutside } from '../scripts/release/outside.js';
import { auditOf } from './support/audits.js';
import { cleanUpLater } from './support/cleanup.js';
import { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { endOf, replayOf, runToEnd } from './support/runs.js';
import { Server } from './support/server.js';
import { embeddedStore, newStore, onPostgres, scratchFolder } from './support/store.js';

const RELEASES = readdirSync('test/releases');
const linesOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

let present: Promise<object> | undefined;

async function snapshotsOf({ server, key }: Client) {
  const folder = scratchFolder();
  await promisify(execFile)(process.execPath, ['scripts/release/snapshot.js', folder, server.url, key!]);
  return readSnapshots(folder);
}

describe.each(RELEASES)('release %s', (version) => {
  const folder = resolve('test/releases', version);
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const { keys, tenant, secretKey, outcomes, chat, waiting, hookSecret, search } = JSON.parse(read('recorded.json'));
  const checkpoint = JSON.parse(read('checkpoint.json'));
  let server: Server;
  let outside;
  const as = (user: string) => Object.assign(new Client(server, keys[user]), { tenant });

  beforeAll(async () => {
    outside = await startOutside();
    cleanUpLater(outside.close);
    const store = onPostgres ? await newStore() : embeddedStore();
    store.env.RUNLEDGER_SECRET_KEY = secretKey;
    const { code, stderr } = await runCommand(['restore', join(folder, 'database.backup')], store.env);
    if (code !== 0) throw new Error(`The backup of ${version} does not open: ${stderr}`);
    server = await Server.start(outside.settings, store);
  });

  it('reads as it did', async () => {
    for (const { user, path, reply } of linesOf(read('reads.jsonl')))
      expect({ path, reply: await as(user).get(`/v1/${path}`) }).toMatchObject({ path, reply });
    for (const [user, documents] of Object.entries(search.finds)) {
      const { items } = await as(user).post('/v1/search', { query: search.query, minScore: 0 });
      expect(items.map(({ document }) => document).sort()).toEqual(documents);
    }
    expect((await as('gone').send('GET', '/v1/me')).status).toBe(401);
  });

  it('replays every run', async () => {
    const { items } = await as('admin').get('/v1/runs?limit=1000');
    const replays = items.map(async (run) => [run.id, (await replayOf(as('admin'), run)).outcome]);
    expect(Object.fromEntries(await Promise.all(replays))).toEqual(outcomes);
  });

  it('goes on: the waiting run with its secret, the chat with its history, the trigger with its signature', async () => {
    await server.operator.post('/v1/installation/resume');
    const [ann, hr] = [as('ann'), as('hr')];
    const [task] = (await hr.get('/v1/tasks')).items;
    await hr.send('POST', `/v1/tasks/${task.id}/complete`, {});
    await eventually(async () => (await endOf(ann, { id: waiting.run })).status !== 'waiting');
    expect(outside.ordered).toMatchObject([{ headers: { authorization: waiting.sends } }]);

    // The stand-in counts what it is sent: the prompt, two earlier turns, and this message.
    const turn = await runToEnd(ann, 'support', 'Thank you', { chat });
    expect(turn.output).toMatch(/^Of 6 messages/);

    const [now, body] = [new Date(), '{"request": "Hello"}'];
    const { run: triggered } = await new Client(server, undefined).post(`/v1/hooks/${tenant}/hook`, body, {
      'webhook-id': 'first',
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(hookSecret).sign('first', now, body),
    });
    for (const id of [waiting.run, turn.id, triggered]) {
      expect(await endOf(as('admin'), { id })).toMatchObject({ status: 'completed' });
      expect(await replayOf(as('admin'), { id })).toMatchObject({ outcome: 'verified' });
    }
  });

  it('passes an audit against the checkpoint that was kept', async () => {
    expect(await auditOf(as('admin'), checkpoint)).toMatchObject({ passed: true, findings: [] });
  });

  it('has exports that verify with no server', async () => {
    const files = Object.keys(outcomes).map((id) => join(folder, 'exports', `${id}.json`));
    const { code, stdout } = await runCommand(['verify', ...files, '--key', join(folder, 'checkpoint.json'), '--json']);
    const verdicts = linesOf(stdout).map(({ file, outcome }) => [parse(file).name, outcome]);
    expect([code, Object.fromEntries(verdicts)]).toEqual([0, outcomes]);
  });

  it('finds its routes, GraphQL fields, events, commands, settings and migrations unbroken', async () => {
    present ??= snapshotsOf(as('admin'));
    expect(breaksBetween(readSnapshots(folder), await present)).toEqual([]);
  });
});
