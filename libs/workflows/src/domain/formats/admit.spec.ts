import { admit } from '../../../../../test/support/admit.js';
import { inARow } from '../../../../../test/support/definitions.js';

function refusalOf(file) {
  try {
    admit(file);
  } catch (error: any) {
    return error.toProblem();
  }
}

it('takes an object, its text, or the reply that it was read in', () => {
  const definition = inARow();
  for (const file of [definition, `\uFEFF${JSON.stringify(definition)}`, { code: 'a', version: 1, definition }]) {
    expect(admit(file)).toEqual(definition);
  }
});

it.each(['', '{"nodes": [', '[]', 'null'])('refuses %j as malformed', (file) => {
  expect(refusalOf(file).status).toBe(400);
});

it('refuses what could not be stored as it was given', () => {
  expect(refusalOf(`{"nodes": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`).detail).toContain('nested');
  expect(refusalOf('{"nodes": [], "id": 9007199254740993}').detail).toContain('too large');
});

describe('an inline token', () => {
  const holding = (fields: object) => inARow({ id: 'x', type: 'llm', label: 'Ask', ...fields });

  it.each([
    { auth_token: 'hunter2' },
    { params: { servers: [{ authToken: 'hunter2' }] } },
    { params: { auth_token: { value: 'hunter2' } } },
    { tools: '[{"auth_token": "hunter2"}]' },
    { tools: '[{"auth_token": "hunter2' },
  ])('is refused in %j, and not quoted', (fields) => {
    const refusal = refusalOf(holding(fields));
    expect(refusal).toMatchObject({ status: 422, errors: [{ code: 'inline-token', node: 'x' }] });
    expect(JSON.stringify(refusal)).not.toContain('hunter2');
  });

  it('is refused outside the nodes', () => {
    expect(refusalOf({ nodes: 7, extra: { authToken: 'hunter2' } }).errors).toMatchObject([{ code: 'inline-token' }]);
  });

  it.each([
    { params: { auth_token: '', authToken: null } },
    { tools: '[{"auth_token": ""}]' },
    { payload: '{"auth_token": "{{token}}"}' },
  ])('is not seen in %j', (fields) => {
    expect(admit(holding(fields))).toEqual(holding(fields));
  });
});
