import { RESPONSE, TRIGGER, wired } from '../../../../test/support/groups.js';
import { simulate } from '../../../../test/support/simulation.js';
import { evaluateParams } from './params.js';
import { partOf } from './values.js';

it('stops writing the texts of a node as soon as they are too long together', () => {
  const { state } = simulate(wired([TRIGGER, RESPONSE], 'in>out'), { long: 'x'.repeat(1 << 20) });
  const text = { text: ['>', { node: 'in', path: ['long'] }] };
  const evaluate = (count: number) =>
    evaluateParams({ state, fork: undefined }, [
      ['a', { list: Array(count).fill(text) }],
      ['b', { fields: [['c', { list: Array(count).fill(text) }]] }],
    ]);
  expect(evaluate(15)).toHaveLength(2);
  expect(() => evaluate(16)).toThrow('longer than 33554432 characters');
});

it("reads a value's names once, however many fields are looked for", () => {
  const ownKeys = jest.fn(Reflect.ownKeys);
  const whole = { value: new Proxy({ aB_c: 1, a_bC: 2 }, { ownKeys }), ref: { seq: 1, path: [] } };
  expect(['x', 'y', 'a_b_c', 'a_bC'].map((name) => partOf(whole, name)?.value)).toEqual([undefined, undefined, 1, 2]);
  expect(ownKeys).toHaveBeenCalledTimes(1);
});
