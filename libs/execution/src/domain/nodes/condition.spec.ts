import { CEL } from '#contract/workflows';
import { LIMITS } from '#kernel';
import { connected, START } from '../../../../../test/support/definitions.js';
import { simulate } from '../../../../../test/support/simulation.js';
import { begin } from '../evolve.js';
import { evaluate } from '../expression.js';
import { findDivergence } from '../replay.js';

const ends = ['yes', 'no', 'true'].map((id) => ({ id, type: 'end' }));
const asked = (expression: string, input: object = {}) =>
  simulate(
    connected([START, { id: 'c', type: 'condition', expression }, ...ends], 'start>c c>yes* c>no c>true'),
    input,
  );

it.each([
  ['json(reply).tier == "gold"', { reply: '{"tier": "gold"}' }],
  ['amount > 100 && amount + 1 == 102 && amount % 2 == 1 && 2 * amount == 202.0', { amount: 101 }],
  ['vars.getFloat("amount") > 100.0 && vars.vars.amount == 1', { amount: 5000, vars: { amount: 1 } }],
  ['count % size == 0', { count: 6, size: 3 }],
  ['double(amount) > 100', { amount: '100.5' }],
  ['order.constructor == 1 && json(text).constructor == 2', { order: { constructor: 1 }, text: '{"constructor": 2}' }],
  [
    'vars["__proto__"] == "x" && vars["first name"] == "Ann" && !has(vars.note)',
    JSON.parse('{"__proto__": "x", "first name": "Ann"}'),
  ],
  [
    'items.exists(item, item.price > 5) && name.matches("^A") && none == null',
    { items: [{ price: 6 }], name: 'Ann', none: null },
  ],
])('finds that %s', (test, input) => {
  const run = asked(`${test} ? "yes" : "no"`, input);
  expect([run.result.error, run.path.at(-1)]).toEqual([undefined, 'yes']);
});

it('takes the transition "true" for a test that holds', () => {
  expect(asked('1 < 2').path.at(-1)).toBe('true');
});

it.each([
  ['"maybe"', {}, 'no-transition', 'gave "maybe", which names none'],
  ['tier', { tier: 1 }, 'no-transition', 'gave no text'],
  ['tier', {}, 'expression-failed', 'Unknown variable: tier'],
  ['json(reply).tier', { reply: 'Sorry' }, 'expression-failed', 'is not valid JSON'],
  ['text.matches("^(a+)+$")', { text: `${'a'.repeat(50)}!` }, 'expression-too-costly', 'ms'],
  ['n.all(a, n.all(b, n.all(c, n.all(d, true))))', { n: Array(1000).fill(0) }, 'expression-too-costly', 'ms'],
  [`[text]${'.map(a, a + a)'.repeat(30)}[0]`, { text: 'ab' }, 'expression-too-costly', 'bytes'],
])('fails the node for %s, and does not take the default', (expression, input, code, cause) => {
  expect(asked(expression, input).result.error).toEqual({ node: 'c', code, message: expect.stringContaining(cause) });
});

it('is replayed from its recorded result', () => {
  const { graph, events } = asked('answer', { answer: 'no' });
  events[0].data.input.answer = 'yes';
  expect(findDivergence(graph, events)).toBeUndefined();
  events.find(({ type }) => type === 'ExpressionEvaluated').data.result = 'yes';
  expect(findDivergence(graph, events)).toMatchObject({ node: 'c' });
});

describe('an expression that is used again', () => {
  const on = (expression: string, input: object): any =>
    evaluate(expression, begin({ facts: {}, data: { input } } as any)).data;
  afterEach(() => jest.restoreAllMocks());

  it('sees only the variables of each use, and meets the bound on memory where a new one does', () => {
    const expression = 'size(text + text) > 2';
    const text = 'a'.repeat(LIMITS.expressionBytes * 0.2);
    const inputs = [{ text: text + text }, { text }, { text }, { text: text + text }, { text: 'a' }, {}];
    expect(inputs.map((input) => on(expression, input)).map(({ result, code }) => result ?? code)).toEqual([
      'expression-too-costly',
      'true',
      'true',
      'expression-too-costly',
      'false',
      'expression-failed',
    ]);
  });

  it.each([
    ['once', 'n > 0', 1],
    ['each time if it has a loop', '[n].all(each, each > 0)', 3],
    ['each time if it has a binding', 'cel.bind(own, n, own > 0)', 3],
  ])('is parsed %s', (_, expression, times) => {
    const parse = jest.spyOn(Object.getPrototypeOf(CEL), 'parse');
    expect([1, 0, 1].map((n) => on(expression, { n }).result)).toEqual(['true', 'false', 'true']);
    expect(parse).toHaveBeenCalledTimes(times);
  });
});
