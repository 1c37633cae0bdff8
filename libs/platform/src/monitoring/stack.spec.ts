import { stackOf } from './stack.js';

const thrownBy = (work: () => unknown) => {
  try {
    return work();
  } catch (error) {
    return error;
  }
};
const fromPostgres = (code: string, message: string) => Object.assign(new Error(message), { code });

it.each([
  [thrownBy(() => JSON.parse('private\nwords')), 'SyntaxError: Unexpected token "…" is not valid JSON'],
  [fromPostgres('22P02', 'invalid input syntax for type uuid: "private"'), 'for type uuid: "…"'],
  [new Error('GET https://ann:private@example.com/a?key=private failed'), 'GET https://example.com/a failed'],
  [fromPostgres('42P01', 'relation "runs" does not exist'), 'relation "runs" does not exist'],
])('keeps the cause and the frames, and drops what was given: %#', (error, cause) => {
  expect(stackOf(error)).toContain(cause);
  expect(stackOf(error)).toContain('stack.spec.ts');
  expect(stackOf(error)).not.toContain('private');
});
