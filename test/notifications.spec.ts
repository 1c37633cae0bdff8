import { once } from 'node:events';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { cleanUpLater } from './support/cleanup.js';
import { inARow } from './support/definitions.js';
import { eventually } from './support/eventually.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;
let ann, bob;
let mails: any[];
let refusals: Map<string, number>;
let asked: string[];

const inbox = async (user) => (await user.get('/v1/notifications')).items;
const recipients = () => mails.map(({ to }) => to).sort();

async function started(node: object, input: object = {}) {
  await admin.put('/v1/workflows/w', { ...inARow({ id: 'review', label: 'Review', ...node }), roles: ['editor'] });
  return ann.post('/v1/runs', { workflow: 'w', input, wait: 100 });
}

beforeAll(async () => {
  const smtp = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    allowInsecureAuth: true,
    closeTimeout: 1,
    onAuth: ({ password }, _, done) => done(password === 'p@ss' ? null : new Error('No'), { user: 'ledger' }),
    onRcptTo({ address }, _, done) {
      asked.push(address);
      done(refusals.has(address) ? Object.assign(new Error('No'), { responseCode: refusals.get(address) }) : null);
    },
    async onData(stream, { envelope }, done) {
      mails.push({ ...(await simpleParser(stream)), to: envelope.rcptTo.map(({ address }) => address).join() });
      done();
    },
  }).on('error', () => undefined);
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => smtp.close());
  const SMTP_URL = `smtp://ledger:p%40ss@127.0.0.1:${smtp.server.address().port}`;
  server = await Server.start({ SMTP_URL, SMTP_FROM: 'Runledger <ledger@example.com>', RUNLEDGER_LEASE_SECONDS: '2' });
});
beforeEach(async () => {
  [mails, refusals, asked] = [[], new Map(), []];
  admin = await server.newTenant();
  [ann, bob] = [await admin.newUser('ann'), await admin.newUser('bob')];
  for (const [code, name] of [
    ['ann', 'Ann Öz'],
    ['bob', 'Bob'],
  ])
    await admin.put(`/v1/users/${code}`, { name, roles: ['editor'], email: `${code}@example.com` });
});

it('tells the assignees and then the initiator, in the inbox and by mail, as plain text', async () => {
  const actions = [
    { on: 'assignment', subject: 'Review {{title}}', notify: '{{userName}} sent you {{title}}' },
    { on: 'exit', notify: '{{userName}}: {{taskComments}}', to: { initiator: true }, channels: ['inbox'] },
  ];
  const title = '<b>Plan</b>\r\nBcc: eve@example.com';
  const run = await started(
    { type: 'task', assignees: { roles: ['editor'], excludeInitiator: true }, actions },
    { title },
  );
  const [notification] = await inbox(bob);
  expect(notification).toMatchObject({
    run: run.id,
    node: 'review',
    subject: `Review ${title}`,
    text: `Ann Öz sent you ${title}`,
  });
  await bob.post(`/v1/tasks/${notification.task}/complete`, { comment: 'Good' });
  expect(await inbox(ann)).toMatchObject([{ subject: 'Review', text: 'Bob: Good' }]);
  expect([await inbox(admin), await inbox(await (await server.newTenant()).newUser('bob', ['editor']))]).toEqual([
    [],
    [],
  ]);

  await started({ type: 'state', actions: [{ notify: 'Last', to: { addresses: ['last@example.com'] } }] });
  await eventually(() => recipients().includes('last@example.com'));
  expect(recipients()).toEqual(['bob@example.com', 'last@example.com']);
  expect(mails[0]).toMatchObject({
    subject: 'Review <b>Plan</b> Bcc: eve@example.com',
    html: false,
    from: { value: [{ address: 'ledger@example.com' }] },
  });
  expect(mails[0].text).toMatch(
    new RegExp(`^Ann Öz sent you <b>Plan[^]*\nhttp://\\S+[^/]/tasks/${notification.task}\n`),
  );
});

it('pages through an inbox, newest first, with each notification once', async () => {
  const actions = ['1', '2', '3'].map((notify) => ({
    notify,
    to: { roles: ['editor'], users: ['bob'] },
    channels: ['inbox'],
  }));
  await started({ type: 'state', actions });
  const first = await bob.get('/v1/notifications?limit=2');
  const second = await bob.get(`/v1/notifications?limit=2&after=${first.next}`);
  expect([[...first.items, ...second.items].map(({ text }) => text), second.next]).toEqual([['3', '2', '1'], null]);
  expect((await bob.send('GET', '/v1/notifications?after=x')).status).toBe(422);
});

it('holds up no run for the mail server, and after a crash mails only those who are still owed one', async () => {
  refusals.set('bob@example.com', 451).set('gone@example.com', 550);
  const run = await started({
    type: 'state',
    actions: [{ notify: 'Hi', to: { roles: ['editor'], addresses: ['gone@example.com'] } }],
  });
  expect(run.status).toBe('completed');
  await eventually(() => asked.filter((address) => address === 'bob@example.com').length > 1);
  await server.stop('SIGKILL');
  refusals.clear();
  await server.start();
  await eventually(() => mails.length > 1);
  expect(recipients()).toEqual(['ann@example.com', 'bob@example.com']);
  expect(asked.filter((address) => address === 'gone@example.com')).toHaveLength(1);
});
