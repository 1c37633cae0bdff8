import { inARow } from '../../../../../test/support/definitions.js';
import { decided, simulate, Simulation } from '../../../../../test/support/simulation.js';
import { findDivergence } from '../replay.js';

const task = (settings: object) =>
  inARow({
    id: 'review',
    label: 'Review',
    type: 'task',
    assignees: { roles: ['editor'], initiator: true },
    ...settings,
  });
const ofType = (run, wanted: string) => run.views.filter(({ type }) => type === wanted).map(({ data }) => data);
const texts = (run) => ofType(run, 'NotificationIssued').map(({ text }) => text);
const step = (run) => [...run.state.steps.values()][0];

it.each([
  ['text', '{{ a }} {{missing}}${a} by {{userName}}', '{{b}} ${a} by u'],
  [
    'freemarker',
    '${ a }<#if b?has_content> ${b}<#else>none</#if><#if c??>c<#else>${c!"-"}</#if> ${entryType}',
    '{{b}} 2- request',
  ],
  ['velocity', '$a ${b}.#if ($c) c#else $!c#end costs $5', '{{b}} 2.  costs $5'],
])('fills a %s template in one pass', (language, notify, text) => {
  const run = simulate(inARow({ id: 's', type: 'state', actions: [{ notify, language }] }), {
    a: '{{b}}',
    b: 2,
    userName: 'The boss',
  });
  expect(texts(run)).toEqual([text]);
});

it('acts on assignment, entry and exit, in that order, and keeps the last status', () => {
  const actions = [
    { on: 'exit', notify: '{{userName}} decided' },
    { on: 'exit', status: 'approved' },
    { on: 'entry', status: 'pending' },
    { on: 'assignment', notify: 'For you' },
  ];
  const run = simulate(task({ actions }));
  expect([run.result.status, run.state.contentStatus]).toEqual(['waiting', 'pending']);
  run.give(decided(step(run), 'end'));
  expect(run.views.filter(({ data }) => data.on).map(({ data }) => data.text ?? data.contentStatus)).toEqual([
    'For you',
    'pending',
    'u decided',
    'approved',
  ]);
  expect(ofType(run, 'NotificationIssued')[0]).toMatchObject({ subject: 'Review', roles: ['editor'], users: ['u'] });
});

it('repeats a reminder, reassigns once and tells the new assignees, and drops its timers when it is done', () => {
  const timers = [
    { after: '1.5 Hours', every: '1 day', actions: [{ notify: 'Still open' }] },
    { after: '2 days', actions: [{ reassign: { roles: ['lead'], initiator: true } }] },
  ];
  const run = simulate(task({ timers, actions: [{ on: 'assignment', notify: 'For you' }] }));
  expect(run.signals.map(({ delayMs }) => delayMs)).toEqual([5_400_000, 172_800_000]);
  const [reminder, escalation] = run.signals.map(({ input }) => input);
  run.give(reminder, reminder, escalation).give(run.signals[0].input);
  expect(run.signals.map(({ delayMs }) => delayMs)).toEqual([86_400_000]);
  expect(ofType(run, 'NotificationIssued').map(({ text, roles }) => `${text}: ${roles}`)).toEqual([
    'For you: editor',
    'Still open: editor',
    'For you: lead',
    'Still open: lead',
  ]);
  const [last] = run.signals;
  run.give(decided(step(run), 'end'), last.input);
  expect([run.result.status, run.signals, texts(run).length]).toEqual(['completed', [], 4]);
  expect(findDivergence(run.graph, run.events)).toBeUndefined();
});

it('takes no decision from someone whom a timer has just taken the task from, and none that replay would pass', () => {
  const run = simulate(task({ timers: [{ after: 1, actions: [{ reassign: { roles: ['lead'] } }] }] }));
  const decision = decided(step(run), 'end');
  expect(run.give(run.signals[0].input, decision).result.status).toBe('waiting');
  expect(findDivergence(run.graph, [...run.events, decision])).toMatchObject({
    reason: expect.stringContaining('TaskCompleted'),
  });
});

it.each(['nobody', 'boss'])('stays with its assignees when a timer would give it to %s, who cannot take it', (name) => {
  const timers = [{ after: 1, actions: [{ reassign: { users: [name] } }, { notify: 'Late' }] }];
  const people = { initiator: 'Boss', users: [{ as: 'boss', id: 'u' }] };
  const run = simulate(task({ assignees: { roles: ['editor'], excludeInitiator: true }, timers }), {}, { people });
  run.give(run.signals[0].input);
  expect([step(run).task.assignees.roles, texts(run)]).toEqual([['editor'], ['Late']]);
});

it('writes a large value as text once, however often templates ask for it', () => {
  let written = 0;
  const actions = Array(3).fill({ language: 'freemarker', notify: '<#if a??>.</#if>'.repeat(5) });
  const run = new Simulation(inARow({ id: 's', type: 'state', actions }), { a: {} });
  Object.assign(run.state.variables.get('a').value, { toJSON: () => ++written });
  expect([texts(run.give()), written]).toEqual([Array(3).fill('.....'), 1]);
});

it('cuts a long text between characters', () => {
  const [text] = texts(
    simulate(inARow({ id: 's', type: 'state', actions: [{ notify: '{{a}}' }] }), { a: '😀'.repeat(20_000) }),
  );
  expect(text).toBe(`${'😀'.repeat(9999)}…`);
});

it("shows the run's input unless the task declares what it shows, and a blank declares nothing to show", () => {
  const shown = (inputVariables: unknown) =>
    ofType(simulate(task({ inputVariables }), { a: 1, b: 2 }), 'TaskOpened')[0].variables;
  expect([undefined, '[{"name": "b"}]', [], ' '].map(shown)).toEqual([{ a: 1, b: 2 }, { b: 2 }, {}, {}]);
});
