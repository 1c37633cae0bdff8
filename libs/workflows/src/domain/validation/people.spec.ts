import { connected, END, inARow, START } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

const findings = (definition: any) => {
  const { errors, warnings } = compile(definition, undefined);
  return [...errors.map(({ message }) => message), ...warnings.map(({ message }) => `Warning: ${message}`)];
};
const task = (settings: object) => ({ id: 't', type: 'task', assignees: { roles: ['editor'] }, ...settings });
const timer = (fields: object) => ({ timers: [{ after: '1 day', ...fields }] });

it.each([
  [{ assignees: undefined }, 'Specify at least one assignment for the t task node'],
  [{ assignees: { excludeInitiator: true } }, 'Specify at least one assignment'],
  [{ assignees: { role: 'editor' } }, 'role: there is no such field'],
  [{ assignees: { initiator: true, excludeInitiator: true } }, 'whom it also excludes'],
  [{ actions: [{ notify: ' ' }] }, 'The t node has an empty notification template'],
  [{ actions: [{ status: 'done' }] }, 'has an invalid "actions[0]"'],
  [{ actions: [{ status: 'approved', notify: 'Hi' }] }, 'exactly one of'],
  [{ actions: [{ reassign: { roles: ['a'] } }] }, 'only in a timer'],
  [{ actions: [{ notify: '${a.b()}', language: 'freemarker' }] }, 'Warning: The t node has ${a.b()} in a notification'],
  [timer({ actions: [{ notify: '' }] }), 'Warning: The t node has a timer with an empty notification template'],
  [timer({ after: '5 m' }), 'write it like "30 minutes"'],
  [timer({ every: 5 }), 'it must be from 1000 ms'],
])('says what is wrong with a task that has %j', (settings, message) => {
  expect(findings(inARow(task(settings)))).toEqual([expect.stringContaining(message)]);
});

it('refuses a task with two defaults, and takes one with none', () => {
  const nodes = [START, task({}), END, { id: 'other', type: 'end' }];
  expect(findings(connected(nodes, 'start>t t>end* t>other*'))).toEqual([
    'The t node cannot have more than one default transition',
  ]);
  expect(findings(connected(nodes, 'start>t t>end t>other'))).toEqual([]);
});

it.each([
  ['', 'The c node must have an expression'],
  ['a ? "end"', 'has an invalid expression'],
  ['type == "invoice" ? "end" : "other"', 'a variable of that name is vars["type"]'],
  ['1 + 1', 'gives int, not the name of a transition'],
  ['a ? "end" : "othr"', 'Warning: The c node fails when it gives "othr"'],
])('says what is wrong with the expression %j', (expression, message) => {
  const nodes = [START, { id: 'c', type: 'condition', expression }, END, { id: 'other', type: 'end' }];
  expect(findings(connected(nodes, 'start>c c>end c>other'))).toEqual([expect.stringContaining(message)]);
});

it('refuses more named users than a start can look up', () => {
  const actions = [...'abcdef'].map((letter) => ({
    notify: 'Hi',
    to: { users: Array.from({ length: 200 }, (_, n) => letter + n) },
  }));
  expect(findings(inARow(task({ actions })))).toEqual([expect.stringContaining('names 1200 users; the limit is 1000')]);
});
