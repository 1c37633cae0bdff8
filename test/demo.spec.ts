import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Client } from './support/client.js';
import { Command, runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { eventsOf, httpNode, runToEnd } from './support/runs.js';
import { StandIn } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

it('answers two users from what each may read, keeps serving, and finds its data again', async () => {
  const [cwd, elsewhere] = [scratchFolder(), await StandIn.start()];
  const env = { PORT: '0', RUNLEDGER_ALLOWED_HOSTS: elsewhere.host, DATABASE_URL: 'for another project' };
  const demo = new Command(['demo'], env, cwd);
  await eventually(() => /#key=.*\n/.test(demo.stdout) || !demo.running, 100);
  const [, employeePart, hrPart, ledger] = demo.stdout.split(/^== .* ==$/m);
  expect(employeePart).toMatch(/offline model.*16 weeks.*people desk.*Sources:\n {2}Parental leave \(/s);
  expect(hrPart).toMatch(/hardship reserve.*Sources:.*parental-leave-exceptions/s);
  expect(employeePart + ledger).not.toMatch(/hardship|exceptions/);
  expect(demo.stdout).not.toContain('2019');
  for (const type of [
    'ModelReplied',
    'SearchCompleted',
    'HttpResponded',
    'DelegateReturned',
    'ChildEnded',
    'Replay: verified',
  ])
    expect(ledger).toContain(type);

  const [line, url, key, body] = /^curl (\S+)\/v1\/runs -H 'Authorization: Bearer (\S+)' .* -d '(.*)'$/m.exec(
    demo.stdout,
  )!;
  await promisify(execFile)('sh', ['-n', '-c', line]);
  const employee = new Client({ url }, key);
  expect((await employee.post('/v1/runs', body)).output).toContain('16 weeks');
  const urgent = await runToEnd(employee, 'support', 'There is smoke in the kitchen');
  expect(urgent.output).toMatch(/emergency services.*Reception/s);
  expect(JSON.stringify(await eventsOf(employee, urgent))).not.toContain('SearchRequested');

  const admin = new Client({ url }, /admin key: +(\S+)/.exec(demo.stdout)![1]);
  const link = new URL(demo.stdout.trimEnd().split('\n').at(-1)!);
  expect([link.origin, link.hash]).toEqual([url, `#key=${admin.key}`]);
  const page = await fetch(link);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self'; (?!.*unsafe)/);
  const [, script] = /<script .*src="(.*?)"/.exec(await page.text())!;
  expect((await fetch(new URL(script, url))).headers.get('content-type')).toMatch(/javascript/);
  await admin.put('/v1/workflows/probe', inARow(httpNode(elsewhere.url)));
  expect((await admin.post('/v1/runs', { workflow: 'probe', wait: 100 })).error.code).toBe('address-refused');
  await admin.put('/v1/documents/parental-leave', {
    ...(await admin.get('/v1/documents/parental-leave')),
    text: 'You can take 20 weeks of parental leave.',
  });
  expect(await demo.stop('SIGINT')).toBe(0);

  const again = await runCommand(['demo', '--exit', '--json'], env, cwd);
  expect(again.code).toBe(0);
  expect(JSON.parse(again.stdout)).toMatchObject({
    found: true,
    keys: { employee: key },
    runs: { employee: { output: expect.stringContaining('20 weeks') } },
  });
});
