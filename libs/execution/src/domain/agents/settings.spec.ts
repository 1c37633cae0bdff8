import { deepAgent } from '../../../../../test/support/groups.js';
import { replied, simulate } from '../../../../../test/support/simulation.js';

const given = (name: string, value: unknown) => simulate(deepAgent({ [name]: '@in.value' }), { request: 'Hi', value });

it.each([
  ['datasetIds', '"datasetIds" must be a list of data source codes', ['a\0b']],
  ['datasetIds', '"datasetIds" must be a list of data source codes', ['']],
  ['datasetIds', '"datasetIds" must be at most 200 data source codes', Array(201).fill('a')],
  ['messages', '"messages[0]" must be {role, content} with text', [5]],
  ['messages', '"messages[0]" must be {role, content} with text; its "role" does not fit', [{ role: 'king' }]],
  ['response_format', '"response_format" must be a JSON Schema', '{"type":'],
])('refuses bad %s before any call: %s', (name, cause, value) => {
  expect(given(name, value).result.error?.message).toBe(`The agent node failed: Its ${cause}`);
});

it('takes a response format that is written as text', () => {
  const run = given('response_format', '{"type": "array"}').answer(replied('Done'));
  expect(run.request.schema).toEqual({ type: 'array' });
});
