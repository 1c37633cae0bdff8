import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { runCommand } from './support/command.js';
import { connected, END, START, variables } from './support/definitions.js';
import { deepAgent } from './support/groups.js';
import { delta, finish, modelSettings, says, streams, usage } from './support/model.js';
import { PNG, repliesWithPicture } from './support/pictures.js';
import { defineAgent, endOf, eventsOf, httpNode, llmNode, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { answers, StandIn } from './support/stand-in.js';
import { scratchFolder } from './support/store.js';

let server: Server;
let model: StandIn;
let shop: StandIn;
let admin: Admin;
let ann, bob, ida;
let run: any;
/** The bodies that the model got for that run. */
let sent: any[];

const PASSAGE = 'Water damage from a burst pipe is covered up to 5000 euros, if it is reported within ten days.';
const QUESTION = 'Is water damage from a burst pipe covered?';
const REASON = 'The policy covers it, but a payment needs an adjuster.';

const calls = (name: string, given: object) =>
  streams(
    delta({ tool_calls: [{ index: 0, id: 'c0', function: { name, arguments: JSON.stringify(given) } }] }),
    finish('tool_calls'),
    usage(20, 5),
  );
const stepsOf = async (user, { id }, query = '') => (await user.get(`/v1/runs/${id}/steps${query}`)).items;
const stepAt = async (user, of, node: string) =>
  user.get(`/v1/runs/${of.id}/steps/${(await stepsOf(user, of)).find((step) => step.node === node).step}`);
const reportOf = (user, { id }) => user.get(`/v1/runs/${id}/report`);
const log = async (query = '') => (await ida.get(`/v1/audit-log?limit=1000&${query}`)).items;
const lines = async (query: string) => (await log(query)).map(({ actor, type, code }) => [actor, type, code]);
const policy = (text: string) =>
  admin.put('/v1/documents/policy', {
    title: 'Home policy',
    text,
    url: 'https://intranet.example/policy?a=1&b=2',
    readers: { roles: ['claims'] },
  });

async function defineClaims() {
  await defineAgent(
    admin,
    'letter',
    [templateNode('Dear customer: {{response}}')].map((node) => ({ ...node, inputVariables: variables('response') })),
    { inputVariables: ['response'] },
  );
  const nodes = [
    START,
    llmNode({
      label: 'Look up the cover',
      prompt: 'Answer from the policy.',
      rag: { contentRetriever: { key: 'liferay' } },
    }),
    { id: 'triage', type: 'ai-decision', userMessage: '{{response}}', inputVariables: variables('response') },
    { id: 'review', type: 'task', label: 'Approve the payment', assignees: { roles: ['adjuster'] } },
    { id: 'check', type: 'condition', expression: 'request.contains("pipe") ? "write" : "end"' },
    { id: 'write', type: 'agent', agent: 'letter', outputVariables: variables('response') },
    END,
  ];
  await defineAgent(admin, 'claims', []);
  const definition = connected(
    nodes,
    'start>ask ask>triage triage>review triage>end* review>check check>write check>end write>end',
  );
  definition.transitions.find(({ from }) => from === 'review').name = 'approve';
  await admin.put('/v1/workflows/claims', definition);
}

beforeAll(async () => {
  [model, shop] = [await StandIn.start(), await StandIn.start()];
  server = await Server.start({ ...modelSettings(model), RUNLEDGER_ALLOWED_HOSTS: shop.host });
  admin = await server.newTenant();
  [ann, bob, ida] = [
    await admin.newUser('ann', ['claims']),
    await admin.newUser('bob'),
    await admin.newUser('ida', ['auditor']),
  ];
  await admin.put('/v1/users/bob', { name: 'Bob Berg', roles: ['adjuster'] });
  await admin.put('/v1/secrets/bank', { value: 'hunter2-value', origin: 'https://bank.example' });
  await policy(PASSAGE);
  await defineClaims();

  model.will(
    says('Yes, up to 5000 euros.'),
    calls('completeWorkflowNode', { transitionName: 'review', reason: REASON }),
  );
  run = await runToEnd(ann, 'claims', QUESTION, { labels: { claim: 'C-1042' } });
  const [task] = (await bob.get('/v1/tasks')).items;
  await bob.post(`/v1/tasks/${task.id}/complete`, { comment: 'The plumber’s invoice is in order.' });
  run = await endOf(ann, run);
  sent = model.requests.map(({ body }) => JSON.parse(body));

  await policy('Nothing is covered any more.');
  for (const thing of ['documents/policy', 'agents/claims', 'workflows/claims', 'users/bob'])
    await admin.delete(`/v1/${thing}`);
});

describe('after the document is replaced and deleted, and the agent and the approver are deleted', () => {
  it('gives each step with its request, reply, passages, roles, choice and approver', async () => {
    const steps = await stepsOf(ann, run);
    expect(steps.map(({ node, type, status }) => [node, type, status])).toEqual(
      Object.entries({
        start: 'start',
        ask: 'llm',
        triage: 'ai-decision',
        review: 'task',
        check: 'condition',
        write: 'agent',
        end: 'end',
      }).map((pair) => [...pair, 'completed']),
    );
    const ask = await stepAt(ann, run, 'ask');
    expect(ask).toMatchObject({
      usage: { inputTokens: 10, outputTokens: 3 },
      searches: [
        {
          query: QUESTION,
          roles: ['claims'],
          passages: [{ document: 'policy', version: 1, text: PASSAGE, score: run.sources[0].score }],
        },
      ],
      modelCalls: [{ reply: { text: 'Yes, up to 5000 euros.' } }],
      variables: { response: 'Yes, up to 5000 euros.' },
    });
    expect(ask.modelCalls[0].request.messages).toEqual(sent[0].messages);
    expect((await stepAt(ann, run, 'triage')).choice).toEqual({
      transition: 'review',
      chosenBy: 'tool',
      reason: REASON,
    });
    expect((await stepAt(ann, run, 'check')).choice).toMatchObject({ transition: 'write', chosenBy: 'expression' });
    expect(await stepAt(ann, run, 'review')).toMatchObject({
      approverId: bob.id,
      approval: { user: 'bob', userName: 'Bob Berg', roles: ['adjuster'], transition: 'approve' },
    });
  });

  it('reports the passage as it was, the roles applied, who approved, and the child run', async () => {
    const { text, headers } = await ida.send('GET', `/v1/runs/${run.id}/report`);
    const [child] = (await stepAt(ann, run, 'write')).children;
    for (const shown of [
      'The chain is intact',
      PASSAGE,
      'policy, version 1',
      '<dt>Roles applied</dt><dd>claims</dd>',
      'Bob Berg (bob; roles: adjuster) chose “approve”',
      REASON,
      `<section id="${child}">`,
      'href="https://intranet.example/policy?a=1&amp;b=2"',
    ])
      expect(text).toContain(shown);
    expect(text).not.toContain('Nothing is covered');

    const style = createHash('sha256')
      .update(/<style>(.*)<\/style>/s.exec(text)![1])
      .digest('base64');
    const allowed = headers.get('content-security-policy');
    expect(allowed).toContain(`default-src 'none'; style-src 'sha256-${style}'`);
    expect(text).toContain(`<meta http-equiv="Content-Security-Policy" content="${allowed}">`);
    expect(headers.get('content-type')).toBe('text/html; charset=utf-8');
  });

  it('finds the runs that used the document', async () => {
    expect((await ida.get('/v1/runs?document=policy')).items.map(({ id }) => id)).toEqual([run.id]);
    expect((await ida.get('/v1/runs?document=other')).items).toEqual([]);
    expect((await ann.get(`/v1/runs/${run.id}`)).sources).toMatchObject([{ document: 'policy', version: 1 }]);
  });
});

describe('rewind', () => {
  it('shows steps as they were at an event, and by page', async () => {
    const events = await eventsOf(ann, run);
    const seqOf = (type: string) => events.find((event) => event.type === type).seq;
    expect((await stepsOf(ann, run, `?at=${seqOf('TaskOpened')}`)).at(-1)).toMatchObject({
      node: 'review',
      status: 'waiting',
      endedAt: null,
      approverId: null,
    });
    const asking = await ann.get(`/v1/runs/${run.id}/steps/2?at=${seqOf('ModelRequested')}`);
    expect([asking.status, asking.modelCalls.length, asking.modelCalls[0].reply]).toEqual(['running', 1, undefined]);
    expect(await ann.get(`/v1/runs/${run.id}/steps?limit=2&after=2`)).toMatchObject({
      items: [{ step: 3 }, { step: 4 }],
      next: '4',
    });
    const statusOf = async (user, path: string) => (await user.send('GET', `/v1/runs/${run.id}/${path}`)).status;
    expect([await statusOf(ann, 'steps/2?at=1'), await statusOf(ann, 'steps?at=999')]).toEqual([404, 422]);
    const eve = await admin.newUser('eve', ['builder']);
    for (const path of ['steps', 'steps/1', 'report']) expect(await statusOf(eve, path)).toBe(404);
  });

  it('tells each turn of a loop once, and the parts join to what was sent', async () => {
    const tool = httpNode(`${shop.url}/{{item}}`, { id: 'look', inputVariables: variables('item') });
    await admin.put('/v1/workflows/loop', deepAgent({}, [tool], 'agent+look'));
    const turns = Array.from({ length: 12 }, (_, turn) => calls('look', { item: `item-${turn}-${'x'.repeat(60)}` }));
    model.will(...turns, says('Done'));
    const loop = await admin.post('/v1/runs', { workflow: 'loop', input: { request: 'Go' }, wait: 100 });
    const { step, modelCalls } = await stepAt(admin, loop, 'agent');
    const whole = await admin.get(`/v1/runs/${loop.id}/requests/${modelCalls.at(-1).seq}`);
    expect(modelCalls.flatMap(({ request }) => request.messages)).toEqual(whole.messages);
    expect(whole.messages).toHaveLength(JSON.parse(model.requests[12].body).messages.length);
    expect(await stepAt(admin, loop, 'look')).toMatchObject({
      parentStep: step,
      tool: 'look',
      output: 'ok',
      otherEvents: [{ type: 'HttpRequested' }, { type: 'HttpResponded' }],
    });
    const report = await reportOf(admin, loop);
    expect(report).toMatch(/>Answer<.*?dir="auto">Done</);
    expect(report.split('Answered with status 200')).toHaveLength(13);
    expect(report.split('item-0-').length).toBe(report.split('item-10-').length);
  });

  it("puts a chat's earlier turns into the request, and records an auditor's look into them", async () => {
    await defineAgent(admin, 'talk', [llmNode()]);
    model.will(says('Hello'));
    const chat = (await ann.post('/v1/chats', { agent: 'talk' })).id;
    const [first, second] = [
      await runToEnd(ann, 'talk', 'one', { chat }),
      await runToEnd(ann, 'talk', 'two', { chat }),
    ];
    expect((await stepAt(ida, second, 'ask')).modelCalls[0].request.messages).toEqual(
      JSON.parse(model.requests[1].body).messages,
    );
    await reportOf(ida, second);
    expect((await log(`run=${first.id}&type=RunsRead`)).map(({ details }) => details.through).sort()).toEqual([
      'runReport',
      'runStep',
    ]);
  });

  it("keeps users' text as text in the report, links only to the web, and holds its pictures", async () => {
    const markup = '"><script>alert(1)</script><img src=//a.example/x>{{title}}\u202e\0';
    await admin.put('/v1/documents/odd', {
      title: markup,
      text: `zebra ${markup}`,
      url: 'file:///etc/zebra',
      readers: 'everyone',
    });
    await defineAgent(admin, 'odd', [llmNode({ label: '<b>odd</b>', rag: { contentRetriever: { key: 'liferay' } } })]);
    model.will(repliesWithPicture);
    const odd = await ann.post('/v1/runs', {
      agent: 'odd',
      input: { request: `zebra ${markup}` },
      labels: { '<i>': markup },
      wait: 100,
    });
    const report = await reportOf(ann, odd);
    expect(report).toContain(
      '&quot;&gt;&lt;script&gt;alert(1)&lt;/script&gt;&lt;img src=//a.example/x&gt;{{title}}⟨U+202E⟩⟨U+0000⟩',
    );
    expect(report).toContain('file:///etc/zebra');
    expect(report).not.toMatch(/<script|<i>|<b>odd|\u202e/);
    const addresses = [...report.matchAll(/<\w+ [^>]*(?:src|href)="?([^#"][^">]*)/g)].map(([, address]) => address);
    expect(addresses).toEqual([`data:image/png;base64,${PNG.toString('base64')}`]);
  });

  it('bounds a report whose small events name a long text many times', async () => {
    const nodes = Array.from({ length: 12 }, (_, n) => ({
      ...templateNode('ok'),
      id: `n${n}`,
      outputVariables: variables('short'),
    }));
    await defineAgent(admin, 'long', nodes);
    const report = await reportOf(ann, await runToEnd(ann, 'long', 'y'.repeat(3_000_000)));
    for (const shown of ['Too large for one page', '2,900,000 more characters left out', '<h3>n11</h3>'])
      expect(report.includes(shown)).toBe(true);
    expect(report.length).toBeLessThan(2_000_000);
  });
});

describe('forks, retries and erasure', () => {
  let failed, retry, fork;

  beforeAll(async () => {
    const approve = { id: 'approve', type: 'task', assignees: { roles: ['admin'] } };
    await defineAgent(admin, 'pay', [llmNode(), approve, httpNode(shop.url, { method: 'POST' })]);
    model.will(says('A marker in the reply'));
    shop.will(answers('no', 400), answers('paid'));
    failed = await runToEnd(ann, 'pay', 'A marker in the input');
    await admin.post(`/v1/tasks/${(await admin.get('/v1/tasks')).items[0].id}/complete`);
    await endOf(ann, failed);
    retry = await admin.post(`/v1/runs/${failed.id}/retry`, { wait: 100 });
    fork = await ann.post(`/v1/runs/${failed.id}/fork`, {
      node: 'approve',
      variables: { response: 'Less' },
      wait: 100,
    });
  });

  it('marks what a retry copied, and logs only the request for it', async () => {
    expect((await stepsOf(ann, retry)).map(({ node, copied }) => [node, copied])).toEqual(
      Object.entries({ start: true, ask: true, approve: true, call: false, end: false }),
    );
    expect(await stepAt(ann, retry, 'ask')).toMatchObject({
      usage: { inputTokens: null },
      modelCalls: [{ fromOrigin: true }],
    });
    const report = await reportOf(ann, retry);
    for (const shown of ['admin retried the run at step 4', '” in the original run.']) expect(report).toContain(shown);
    expect(await lines(`run=${retry.id}`)).toEqual([['admin', 'RunRetried', retry.id]]);
  });

  it('marks what a fork reused and changed', async () => {
    expect((await stepsOf(ann, fork)).filter(({ reused }) => reused)).toMatchObject([{ node: 'ask' }]);
    const report = await reportOf(ann, fork);
    for (const shown of [
      'The fork changed variables before “approve”',
      'response: Less',
      'reused from the original run',
    ])
      expect(report).toContain(shown);
    expect(await log(`run=${fork.id}`)).toMatchObject([
      { actor: 'ann', type: 'RunStarted', details: { forkOf: failed.id } },
    ]);
  });

  it("lists a run's forks, retries and holds among what was done to it", async () => {
    const { id } = await admin.post('/v1/holds', { reason: 'Open', run: failed.id.toUpperCase() });
    await admin.post(`/v1/holds/${id}/release`, { reason: 'Closed' });
    expect((await lines(`run=${failed.id}`)).slice(0, 4)).toEqual([
      ['admin', 'HoldReleased', id],
      ['admin', 'HoldPlaced', id],
      ['ann', 'RunStarted', fork.id],
      ['admin', 'RunRetried', retry.id],
    ]);
  });

  it("keeps an erased run's steps, a report with no content, and the erasure's reason", async () => {
    const steps = await stepsOf(ann, failed);
    await admin.post(`/v1/runs/${failed.id}/erase`, { reason: 'Asked for by letter' });
    expect([await stepsOf(ann, failed), await stepsOf(ann, failed, '?at=2')]).toMatchObject([
      steps,
      [{ node: 'start' }],
    ]);
    expect((await ann.send('GET', `/v1/runs/${failed.id}/steps/2`)).body.code).toBe('erased');
    const report = await reportOf(ann, failed);
    for (const shown of ['The chain is intact', 'Its content was erased', 'admin chose'])
      expect(report).toContain(shown);
    expect(report).not.toContain('marker');
    expect(await log(`run=${failed.id}`)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ type: 'RunErased', actor: 'admin' }),
        expect.objectContaining({
          type: 'ErasureOrdered',
          details: expect.objectContaining({ reason: 'Asked for by letter' }),
        }),
      ]),
    );
  });

  it("shows a hold's reason and not its labels, and no name of an erased user", async () => {
    const { id } = await admin.post('/v1/holds', { reason: 'A dispute', label: ['claim:C-1042'] });
    await admin.post(`/v1/holds/${id}/release`, { reason: 'Settled' });
    expect((await log('kind=hold')).flatMap(({ details }) => details.reason ?? []).slice(0, 2)).toEqual([
      'Settled',
      'A dispute',
    ]);
    const gone = await admin.newUser('zelda');
    await gone.post('/v1/chats', { agent: 'pay' });
    await admin.delete('/v1/users/zelda');
    await admin.post('/v1/erasures', { user: gone.id, reason: 'Left' });
    expect(JSON.stringify(await log())).not.toMatch(/zelda|C-1042/);
    expect(await log(`actor=${gone.id}`)).toMatchObject([{ type: 'ChatCreated', actor: null, actorId: gone.id }]);
  });
});

describe('the audit log', () => {
  it('has each change with its actor, deleted or not, and is for auditors alone', async () => {
    expect(await lines('kind=document&code=policy')).toEqual([
      ['admin', 'DocumentDeleted', 'policy'],
      ['admin', 'DocumentStored', 'policy'],
      ['admin', 'DocumentStored', 'policy'],
    ]);
    expect((await lines('kind=user&code=bob')).map(([, type, code]) => `${type} ${code}`)).toEqual([
      'UserDeleted bob',
      'UserDefined bob',
      'KeyIssued bob',
      'UserDefined bob',
    ]);
    for (const actor of ['bob', bob.id])
      expect(await lines(`actor=${actor}&type=TaskCompleted`)).toEqual([['bob', 'TaskCompleted', run.id]]);
    expect(await lines('kind=tenant')).toEqual([['operator', 'TenantCreated', null]]);
    expect(await lines('actor=nobody')).toEqual([]);
    for (const path of ['/v1/audit-log', '/v1/audit-log/export'])
      expect((await ann.send('GET', path)).status).toBe(403);
    expect((await (await server.newTenant()).get(`/v1/audit-log?run=${run.id}`)).items).toEqual([]);
  });

  it('shows no content, and does not say that a user started a child run', async () => {
    const all = JSON.stringify(await log());
    for (const hidden of ['hunter2', 'burst pipe', 'Home policy', 'invoice', 'C-1042', 'Answer from the policy'])
      expect(all).not.toContain(hidden);
    const started = (await log('type=RunStarted&actor=ann')).map(({ details }) => details.agent);
    expect([started.includes('claims'), started.includes('letter')]).toEqual([true, false]);
  });

  it("records every way of reading another person's run, and no reading of one's own", async () => {
    const reader = await admin.newUser('reader', ['auditor']);
    const { paths } = await reader.get('/openapi.json');
    const { seq } = (await eventsOf(ann, run)).find(({ type }) => type === 'ModelRequested');
    const ways = Object.entries<any>(paths).filter(([path, { get }]) => get && path.startsWith('/v1/runs/{id}'));
    expect(ways.length).toBeGreaterThanOrEqual(7);
    for (const [path] of ways) {
      const reply = await fetch(
        server.url + path.replace('{id}', run.id).replace('{seq}', seq).replace('{step}', '1'),
        { headers: { authorization: `Bearer ${reader.key}` } },
      );
      expect([path, reply.status, (await reply.text()).length > 0]).toEqual([path, 200, true]);
    }
    const through = async (of: string) =>
      (await log(`actor=reader&type=RunsRead&run=${of}`)).map(({ details }) => details.through);
    expect(await through(run.id)).toEqual(expect.arrayContaining(ways.map(([, { get }]) => get.operationId)));
    const [child] = (await stepAt(ann, run, 'write')).children;
    expect(await through(child)).toContain('runReport');

    await reader.graphql('{ runs(user: "ann") { items { events(limit: 1) { next } } } }');
    expect((await log(`kind=run&code=${child}`))[0]).toMatchObject({
      actor: 'reader',
      code: null,
      details: { runs: expect.arrayContaining([run.id, child]) },
    });
    expect(await log('actor=ann&type=RunsRead')).toEqual([]);
  });

  it('pages and exports the same entries, and bounds them by time', async () => {
    const all = await log();
    const paged: any[] = [];
    for (let after = ''; after !== null;) {
      const page = await ida.get(`/v1/audit-log?limit=7&after=${after}`);
      paged.push(...page.items);
      after = page.next;
    }
    expect(paged).toEqual(all);
    const times = all.map(({ at }) => at);
    expect(times).toEqual(times.toSorted().reverse());
    expect(await log(`from=${times[20]}&to=${times[10]}`)).toEqual(
      all.filter(({ at }) => at >= times[20] && at <= times[10]),
    );

    const { code, stdout } = await runCommand([
      'audit-log',
      '--format',
      'jsonl',
      '--url',
      server.url,
      '--key',
      ida.key,
    ]);
    expect([
      code,
      stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ]).toEqual([0, all.toReversed()]);
    expect((await ida.graphql('{ auditLogExport { mediaType text } }')).data.auditLogExport).toEqual({
      mediaType: 'application/x-ndjson',
      text: stdout,
    });
    expect(
      Object.keys((await ida.get('/openapi.json')).paths['/v1/audit-log/export'].get.responses[200].content),
    ).toEqual(['application/x-ndjson', 'text/csv']);
  });

  it.each(['code=policy', 'after=zzz', 'after=1.1.AA', 'run=7', 'from=yesterday'])(
    'refuses %s by name',
    async (query) => {
      expect((await ida.send('GET', `/v1/audit-log?${query}`)).body).toMatchObject({
        status: 422,
        detail: expect.stringContaining(`${query.split('=')[0]}:`),
      });
    },
  );

  it('exports CSV in which no cell is a formula, whichever the separator', async () => {
    const codes = ['=1+1', '+1', '-1', '@SUM(A1)', 'a;=1+1', 'b","=1+1'];
    for (const code of codes)
      await admin.put(`/v1/users/${encodeURIComponent(code)}`, { name: 'é;=2+2\n=3', roles: [] });
    const text = await ida.get('/v1/audit-log/export?format=csv&type=UserDefined');
    const rows: any[] = parse(text, { columns: true });
    expect(
      rows
        .slice(-6)
        .map(({ code }) => code)
        .sort(),
    ).toEqual(["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a;'=1+1", 'b","=1+1'].sort());
    expect(JSON.parse(rows.at(-1).details).name).toBe('é;=2+2\n=3');
    expect(text).not.toMatch(/[;\n]"*[=+@-]/);
  });
});

it('saves a report and an export from the command line, and leaves nothing of one that is refused', async () => {
  const folder = scratchFolder();
  const command = (...args: string[]) =>
    runCommand(args, { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: ida.key }, folder);
  const [report, csv, refused, listed] = await Promise.all([
    command('report', run.id),
    command('audit-log', '-o', 'log.CSV'),
    command('report', 'none'),
    command('audit-log', '--actor', 'bob', '--limit', '1'),
  ]);
  expect([report.code, csv.code, refused.code, refused.stderr]).toEqual([0, 0, 2, 'There is no run "none"\n']);
  expect(readdirSync(folder).sort()).toEqual(['log.CSV', `run-${run.id}.html`]);
  expect(readFileSync(join(folder, `run-${run.id}.html`), 'utf8')).toContain(PASSAGE);
  expect(readFileSync(join(folder, 'log.CSV'), 'utf8')).toMatch(/^\ufeff"at","type"/);
  expect(listed.stdout).toMatch(new RegExp(`bob +TaskCompleted +run ${run.id}`));
});
