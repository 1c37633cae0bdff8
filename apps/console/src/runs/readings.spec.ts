import { usageOf, variablesOf } from './readings';
import { duration } from './wording';

it('takes variables from the input, the flow and a fork, and none from a tool', () => {
  const events: any[] = [
    { type: 'RunStarted', data: { input: { request: 'Hi', amount: 1 } } },
    { type: 'NodeStarted', step: 2, parentStep: 1, data: {} },
    { type: 'NodeCompleted', step: 2, data: { variables: { request: 'From a tool' } } },
    { type: 'NodeCompleted', step: 1, data: { variables: { response: 'Hello' } } },
    { type: 'VariablesChanged', data: { variables: { amount: 900 } } },
  ];
  expect(Object.fromEntries(variablesOf(events))).toEqual({ request: 'Hi', response: 'Hello', amount: 900 });
});

it('counts each token once, and none that the origin paid for', () => {
  const events: any[] = [
    { type: 'ModelReplied', step: 1, data: { inputTokens: 100, outputTokens: 100, reused: 4 } },
    { type: 'ModelReplied', step: 2, data: { inputTokens: 10, outputTokens: null } },
    { type: 'ChildEnded', step: 3, data: { inputTokens: 5, outputTokens: null } },
    { type: 'RunCompleted', data: { inputTokens: 10, outputTokens: null } },
  ];
  expect(usageOf(events)).toEqual({ inputTokens: 15, outputTokens: null });
});

it.each([
  [999, '999 ms'],
  [999.6, '1.0 s'],
  [59_960, '1 min 0 s'],
  [3_599_800, '1 h 0 min'],
  [90_000_000, '1 d 1 h'],
])('words %d ms as %s', (ms, words) => expect(duration(ms)).toBe(words));
