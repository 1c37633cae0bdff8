import { Command, runCommand } from './support/command.js';
import { eventually } from './support/eventually.js';
import { defineAgent, httpNode, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';

let server: Server;
let target: StandIn;
let admin: Admin;

const connection = () => ({ RUNLEDGER_URL: server.url, RUNLEDGER_KEY: admin.key! });
const runledger = (...args: string[]) => runCommand(args, connection());

beforeAll(async () => {
  target = await StandIn.start();
  server = await Server.start({ RUNLEDGER_ALLOWED_HOSTS: target.host });
  admin = await server.newTenant();
  await defineAgent(admin, 'echo', [templateNode('You said {{request}}')]);
  await defineAgent(admin, 'fetch', [httpNode(target.url)]);
});

it.each(['serve', 'demo', 'run', 'runs', 'events', 'replay', 'rebuild', 'ingest'])('%s has --help', async (command) => {
  expect(await runledger(command, '--help')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/--json.*Exit codes/s),
  });
});

it('run shows progress while the run goes on, and only the answer on standard output', async () => {
  const release = target.willHold(answers('red \x1b[31m'));
  const command = new Command(['run', 'fetch', 'go'], connection());
  await eventually(() => /HttpRequested +call/.test(command.stderr));
  expect(command.stdout).toBe('');
  release();
  expect(await command.exited).toBe(0);
  expect(command.stdout).toBe('red \\x1b[31m\n');
});

it('run exits with 1 when the run fails, and says why', async () => {
  target.will(answers('', 500));
  expect(await runledger('run', 'fetch', 'go')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/call node failed: .* 500\n$/),
  });
});

it('runs, events and replay find what run made, as text and as JSON', async () => {
  const run = JSON.parse((await runledger('run', 'echo', '-i', 'request=a=b', '-l', 'claim=7', '--json')).stdout);
  expect(run).toMatchObject({ output: 'You said a=b', labels: { claim: '7' } });
  expect(JSON.parse((await runledger('runs', '-l', 'claim=7', '--json')).stdout).items).toMatchObject([{ id: run.id }]);
  expect((await runledger('runs', '--agent', 'echo')).stdout).toMatch(
    new RegExp(`^RUN .*\n${run.id} .* completed +echo v2 +admin\n`),
  );
  const lines = (await runledger('events', run.id, '--json')).stdout.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual((await admin.get(`/v1/runs/${run.id}/events`)).items);
  expect((await runledger('events', run.id, '--follow')).stdout).toMatch(/10 +RunCompleted\n$/);
  expect(await runledger('replay', run.id)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^verified/) });
});

it('replay exits with 1 for a run that was tampered with', async () => {
  const { id } = await runToEnd(admin, 'echo');
  await server.sql(`DELETE FROM execution.events WHERE run = '${id}' AND seq = 4`);
  expect(await runledger('replay', id)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^tampered at event 4/),
  });
});

it('exits with 2, and says why, when it cannot do its work', async () => {
  target.will((response) => response.destroy());
  const cases: [Promise<any>, string][] = [
    [runledger('run', 'nobody', '-i', 'a=b'), 'no agent "nobody"'],
    [runledger('run', 'echo', '-i', 'request'), 'NAME=VALUE'],
    [runledger('runs', '--status', 'done'), 'status'],
    [runledger('runs', '--key', 'wrong'), 'unknown, revoked or expired'],
    [runledger('runs', '--url', target.url), 'Cannot reach'],
    [runledger('replya'), 'unknown command'],
    [runCommand(['runs']), 'RUNLEDGER_KEY'],
  ];
  for (const [result, cause] of cases)
    expect(await result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
  expect(JSON.parse((await runledger('replay', 'none', '--json')).stdout)).toMatchObject({ status: 404 });
});
