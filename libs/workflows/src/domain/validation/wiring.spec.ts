import { connected, END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

const AGENT = { inputVariables: ['request'] };
const step = (id: string, reads: string[], writes: string[] = [], fields = {}) => ({
  id,
  type: 'llm',
  inputVariables: variables(...reads),
  outputVariables: variables(...writes),
  ...fields,
});

function warningsOf(definition) {
  const { errors, warnings } = compile(definition, AGENT);
  expect(errors).toEqual([]);
  return warnings.map(({ code, node }) => `${node}: ${code}`);
}

describe('a {{name}} that is not declared', () => {
  const http = { type: 'http-request', method: 'POST', url: 'https://example.com' };

  it.each([
    ['prompt', { prompt: '{{request}} {{tone}} {{tone}}' }],
    ['userMessage', { userMessage: '{{tone}}' }],
    ['url', { ...http, url: 'https://example.com/{{tone}}' }],
    ['payload', { ...http, payload: '{"a":{"b":{{tone}}},"c":"{{request}}"}' }],
    ['params.template', { type: 'service', delegate: 'javaDelegate#fillTemplate', params: { template: '{{tone}}' } }],
  ])('is warned of once in %s', (field, fields) => {
    expect(compile(inARow(step('a', ['request'], [], fields)), AGENT).warnings).toEqual([
      { code: 'undeclared-variable', node: 'a', field, message: expect.stringContaining('{{tone}}') },
    ]);
  });

  it("is warned of in a task that shows the agent's input, if it is not of that", () => {
    const task = { id: 't', type: 'task', assignees: { initiator: true }, instructions: '{{request}}: {{reply}}' };
    expect(warningsOf(inARow(step('a', [], ['reply']), task))).toEqual(['t: undeclared-variable']);
  });

  it('is warned of though another node declares it, or an object inherits it', () => {
    const second = step('b', [], [], { prompt: '{{request}} {{constructor}}' });
    expect(warningsOf(inARow(step('a', ['request']), second))).toEqual(Array(2).fill('b: undeclared-variable'));
  });
});

describe('a declared input', () => {
  it('is provided by the agent, the connected site or any earlier node', () => {
    const last = step('c', ['request', '__proto__', 'aiHubCellLiferayDXPURL']);
    expect(warningsOf(inARow(step('a', [], ['__proto__']), step('b', []), last))).toEqual([]);
  });

  it('is not provided by nothing, by the node itself or by a later one', () => {
    for (const nodes of [[step('a', ['x'])], [step('a', ['x'], ['x'])], [step('a', ['x']), step('b', [], ['x'])]]) {
      expect(warningsOf(inARow(...nodes))).toEqual(['a: unprovided-input']);
    }
  });

  it('is provided by a later node that loops back', () => {
    const nodes = [START, step('a', ['x'], [], { type: 'ai-decision' }), step('b', [], ['x']), END];
    expect(warningsOf(connected(nodes, 'start>a a>b b>a a>end*'))).toEqual([]);
  });

  it('may be anything after an Agent node', () => {
    const call = { id: 'call', type: 'agent', agent: 'other' };
    expect(warningsOf(inARow(step('a', ['x']), call, step('b', ['x'])))).toEqual(['a: unprovided-input']);
  });

  it('may be anything in a workflow without an agent', () => {
    expect(compile(inARow(step('a', ['x'])), undefined).warnings).toEqual([]);
  });
});

describe('an output variable', () => {
  it('is written only if it is the first', () => {
    expect(warningsOf(inARow(step('a', [], ['x', 'y']), step('b', ['x', 'y'])))).toEqual([
      'a: extra-output-variable',
      'b: unprovided-input',
    ]);
  });

  it('is never written by an AI Decision', () => {
    const nodes = [START, step('a', [], ['x'], { type: 'ai-decision' }), step('b', ['x']), END];
    expect(warningsOf(connected(nodes, 'start>a a>b a>end*'))).toEqual(['a: decision-output', 'b: unprovided-input']);
  });
});
