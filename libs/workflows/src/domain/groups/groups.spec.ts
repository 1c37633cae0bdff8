import { END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { deepAgent, group, RESPONSE, TRIGGER, wired } from '../../../../../test/support/groups.js';
import { compile } from '../compile.js';

const echo = (id: string, output?: object) => group(id, [], 'input>output', { output });
const state = (id: string) => ({ id, type: 'state' });
const call = (more: object = {}) => ({
  id: 't',
  type: 'http-request',
  method: 'GET',
  url: 'https://a.example',
  inputVariables: variables('a'),
  ...more,
});
const answering = (value: string) =>
  wired([TRIGGER, echo('a'), echo('b'), { ...RESPONSE, params: { value } }], 'in>a a>b b>out');
const numbered = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, n]));

it('leaves no group in the plan, at any depth', () => {
  const { release, warnings } = compile(inARow(group('g', [echo('h')], 'input>h h>output')), undefined);
  expect(warnings).toEqual([]);
  expect(release!.plan.transitions.map(({ from, to, name }) => `${from}>${to} ${name}`).sort()).toEqual([
    'g/h/input>g/h/output output',
    'g/h/output>g/output output',
    'g/input>g/h/input h',
    'g/output>end end',
    'start>g/input g',
  ]);
});

it.each([
  ['refers to @nobody, but there is no such node', answering('@nobody.x')],
  ['refers to @input, which is ambiguous: write @a/input or @b/input', answering('{{ @input }}')],
  ['refers to @out, which does not run before it', answering('@out')],
  ['has {{ $meta.a }}, a form that is not supported', answering('{{ $meta.a }}')],
  ['has {{ @a.x + 1 }}, a form that is not supported', answering('{{ @a.x + 1 }}')],
  [
    'refers to @g, which does not run before it',
    wired(
      [START, echo('g', { x: '@g' }), { id: 'c', type: 'condition', expression: 'x' }, END],
      'start>g g>c c>g c>end',
    ),
  ],
  [
    'The g node must hold exactly one agent-output node, and has 2',
    inARow(group('g', [{ id: 'x', type: 'agentOutput' }], 'input>x input>output')),
  ],
  ['The g node must have a workflow', inARow({ id: 'g', type: 'aiAgent' })],
  ['The agent node has more than 200 params', deepAgent(numbered(200))],
  ['The t node has more than 200 params', deepAgent({}, [call({ params: numbered(201) })], 'agent+t')],
  ['past its limit of 10000 references', answering('{{@in}}'.repeat(10_005))],
  ['longer than the 1000 characters of a reference', answering(`{{ @in${'.a'.repeat(3_000_000)} }}`)],
  ['is on a cycle', inARow(group('g', [state('a'), state('b')], 'input>a a>b b>a b>output'))],
  ['The g/output node cannot be reached', inARow(group('g', [], ''))],
  ['Duplicate node g/input', inARow(echo('g'), state('g/input'))],
  ['can only stand in a group', wired([TRIGGER, { id: 'x', type: 'agent-output' }, RESPONSE], 'in>x in>out')],
  ['must have "messages" or a "user_prompt"', deepAgent({ user_prompt: '' })],
  ['is of the type state, so it cannot be a tool of agent', deepAgent({}, [state('t')], 'agent+t')],
  ['pins "b", which is none of its input variables', deepAgent({}, [call({ params: { b: 1 } })], 'agent+t')],
  [
    'refers to @agent, which does not run before it',
    deepAgent({}, [call({ params: { a: '@agent.content' } })], 'agent+t'),
  ],
  ['is attached to itself', deepAgent({}, [{ id: 't', type: 'deep-agent' }], 'agent+t t+t')],
  ['must name a built-in tool', deepAgent({}, [{ id: 't', type: 'tool', params: { name: 'shell' } }], 'agent+t')],
  ['Specify at least one assignment', deepAgent({}, [call({ approval: { roles: [] } })], 'agent+t')],
  ['has "requiresApproval"; to have its calls approved', deepAgent({}, [call({ requiresApproval: true })], 'agent+t')],
  [
    'has "aproval"',
    deepAgent(
      {},
      [{ id: 't', type: 'mcp-server', params: { server_url: 'https://a.example', aproval: true } }],
      'agent+t',
    ),
  ],
  ['has an approval, which only a tool can have', inARow(call({ approval: true }))],
  [
    'has a transport that is not supported',
    deepAgent(
      {},
      [{ id: 't', type: 'mcp-server', params: { server_url: 'https://a.example', transport: 'stdio' } }],
      'agent+t',
    ),
  ],
])('says: %s', (message, definition) => {
  expect(compile(definition, undefined).errors.map((error) => error.message)).toEqual([
    expect.stringContaining(message),
  ]);
});

it('takes params and references up to their limits, and any number of params on a group', () => {
  const params = { ...numbered(199), text: '{{@in}}'.repeat(10_000) };
  const nodes = [TRIGGER, { ...echo('g'), params: numbered(201) }, { ...RESPONSE, params }];
  expect(compile(wired(nodes, 'in>g g>out'), undefined).errors).toEqual([]);
});

it('warns of what will never run or be read, and leaves it out of the plan', () => {
  const { warnings, release } = compile(
    deepAgent({ sandbox: true }, [state('stray'), { id: 's', type: 'subagent' }], 'stray>out'),
    undefined,
  );
  expect(warnings.map(({ code, node }) => `${code} ${node}`)).toEqual([
    'unreachable-node stray',
    'unreachable-node s',
    'unknown-field agent',
  ]);
  expect(release!.plan.nodes.map(({ id }) => id)).toEqual(['in', 'agent', 'out']);
});
