import { inARow, variables } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

const service = (key: string, more: object = {}) => ({
  id: key,
  type: 'service',
  delegate: `javaDelegate#${key}`,
  ...more,
});

function findings(inputVariables: string[], ...nodes: object[]) {
  const { errors, warnings } = compile(inARow(...nodes), { inputVariables });
  return [...errors, ...warnings].map(({ code, message }) => `${code}: ${message}`);
}

it('knows the variables that a delegate writes by name', () => {
  const reader = { id: 'read', type: 'llm', inputVariables: variables('gapSearchFilter') };
  expect(findings(['gaps'], service('composeGapSearch'), reader)).toEqual([]);
  expect(findings(['gaps'], reader, service('composeGapSearch'))).toEqual([expect.stringMatching(/^unprovided-input/)]);
});

it('warns when nothing provides what a delegate needs', () => {
  expect(findings(['brief'], service('generateContent'))).toEqual([]);
  expect(findings(['topic'], service('generateContent'))).toEqual([
    expect.stringMatching(/^unprovided-input.*"brief"/),
  ]);
});

it('warns of a declared variable that the delegate does not read', () => {
  const node = service('composeGapSearch', { inputVariables: variables('gaps', 'holes') });
  expect(findings(['gaps', 'holes'], node)).toEqual([expect.stringMatching(/^ignored-input.*"holes".*it reads gaps$/)]);
});

it('checks the params of each delegate by its own schema', () => {
  const node = service('generateContent', { params: { timeout: 0 } });
  expect(findings(['brief'], node)).toEqual([expect.stringMatching(/^invalid-params.*timeout/)]);
});
