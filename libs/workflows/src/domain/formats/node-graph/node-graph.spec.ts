import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { admit } from '../../../../../../test/support/admit.js';
import { inARow } from '../../../../../../test/support/definitions.js';
import { deepAgent } from '../../../../../../test/support/groups.js';
import {
  around,
  between,
  expression,
  graph,
  literal,
  node,
  packagedAgent,
  withServer,
} from '../../../../../../test/support/node-graphs.js';
import { compile } from '../../compile.js';
import { readFile } from '../admit.js';
import { exportAs } from '../export.js';
import { verdictOn } from '../verdict.js';
import { importNodeGraphs } from './import.js';

const URL = 'https://shop.example.com/mcp';
const verdict = (file) => verdictOn(Buffer.from(JSON.stringify(file)));
const planOf = (file) => compile(admit(file), undefined).release!.plan;
const exported = (file): any => exportAs('node-graph', admit(file));
const served = (params: object = {}) => withServer({ server_url: literal(URL), ...params });
const naming = (text: string) => expect.stringContaining(text);

function refusalOf(work: () => unknown) {
  try {
    work();
  } catch (error: any) {
    return error.toProblem();
  }
}

it.each([
  ['a group', between([packagedAgent('a', { anything: literal(1) })])],
  ['a group twice', between([packagedAgent('a'), packagedAgent('b')])],
  ['a group in a group', between([around('outer', packagedAgent('a'))])],
  ['attachments', served()],
  ['a search', between([node('find', 'vector_search', { query: expression('@ask.q'), k: literal(3) })])],
])('reads %s, and writes the same file again', (_name, file) => {
  expect(verdict(file)).toMatchObject({ errors: [], warnings: [] });
  expect(exported(file).edges).toEqual(file.edges);
  expect(exported(file).nodes.map(({ type }) => type)).toEqual(file.nodes.map(({ type }) => type));
  expect(admit(exported(file))).toEqual(admit(file));
  expect(admit(`\uFEFF${JSON.stringify(file, null, 2).replaceAll('\n', '\r\n')}`)).toEqual(admit(file));
});

it('refuses a graph that is past the limits with its groups', () => {
  const nodes = Array.from({ length: 999 }, (_, index) => node(`n${index}`, 'deepAgent'));
  const file = between([node('g', 'group', {}, { workflow: graph(nodes, '') })]);
  expect(refusalOf(() => admit(file)).errors).toMatchObject([{ code: 'too-many-nodes' }]);
});

it('exports what an editor saved as it was', () => {
  const file = between([packagedAgent('a')]);
  expect(exported(file)).toEqual(file);
});

it('tells flow from attachments by the handles', () => {
  const { nodes, transitions } = planOf(served());
  expect(transitions.map(({ to }) => to).sort()).toEqual(['reply', 'team-1/in-2', 'team-1/lead-3', 'team-1/out-4']);
  expect(nodes.find(({ type }) => type === 'deep-agent')!.subagents).toEqual(['team-1/aide-5']);
  expect(nodes.find(({ type }) => type === 'subagent')!.tools).toEqual(['team-1/shop-6']);
});

it('takes a group that is pasted into a native workflow', () => {
  const pasted = around('outer', node('find', 'vectorSearch', { query: expression('@start.q') }));
  for (const group of [pasted, { id: 'outer', type: 'ai-agent', workflow: (pasted.data as any).workflow }])
    expect(planOf(inARow(group)).nodes.map(({ id }) => id)).toContain('outer/find');
});

it('keeps a value that is no expression as it is, also through an export', () => {
  const tricky = fc.constantFrom('@ask.q', 'a {{ @ask.q }}', '{{ $input }}', 'now()', '@nobody', expression('@ask'));
  const value = fc.oneof(tricky, fc.array(tricky), fc.record({ a: tricky }), fc.string(), fc.boolean());
  fc.assert(
    fc.property(value, (given) => {
      const file = JSON.parse(JSON.stringify(between([], { x: literal(given) })));
      expect(planOf(file).nodes[1].params).toEqual([['x', { is: given }]]);
      expect(exported(file)).toEqual(file);
    }),
    { seed: 6, numRuns: 100 },
  );
});

describe('what Runledger lacks', () => {
  const handled = between([]);
  Object.assign(handled.edges[0], { sourceHandle: 'error' });
  const searching = (type: string, params = {}) => between([node('x', type, { query: literal('q'), ...params })]);

  it.each([
    ['"chatCompletion"', between([node('x', 'chatCompletion')])],
    ['"llm"', between([node('x', 'llm')])],
    ['"error" → "inputs"', handled],
    ['$input.a', between([], { x: expression('{{ $input.a }}') })],
    ['$context.jobId + 1', between([], { x: expression('$context.jobId + 1') })],
    ['now()', between([], { x: expression('At {{ now() }}') })],
    ['ask.q', between([], { x: expression('{{ ask.q }}') })],
    ['@ask.q || 1', between([], { x: expression('@ask.q || 1') })],
    ['isExpression', between([], { x: { value: '@ask.q', isExpression: 'true' } })],
    ['keywordSearch', searching('keyword_search')],
    ['"filters"', searching('vectorSearch', { filters: literal({ year: 2020 }) })],
    ['httpRequest', graph([node('reply', 'httpResponse')], '')],
  ])('is an error that names %s, in a draft that exports again', (name, file) => {
    const { errors, definition } = verdict(file);
    expect(errors[0].message).toContain(name);
    expect(admit(exported(file))).toEqual(definition);
  });

  it.each([
    ['"retries"', { retries: 3 }],
    ['"tone"', { schema: { input: { properties: { tone: { default: 'dry' } } } } }],
    ['isOutput', { isOutput: true }],
  ])('is a warning that names %s, if the run can do without', (name, data) => {
    const file = graph([node('ask', 'httpRequest', {}, data), node('reply', 'httpResponse')], 'ask>reply');
    expect(verdict(file)).toMatchObject({ errors: [], warnings: [{ node: 'ask', message: naming(name) }] });
  });

  it('does not include a keywordSearch that is a tool', () => {
    const file = between([node('lead', 'deepAgent', { user_prompt: literal('Go') })]);
    file.nodes.push(node('find', 'keywordSearch', { dataset_id: literal(7), offset: literal(0) }));
    file.edges.push(...graph([], 'lead+find').edges);
    expect(planOf(file).nodes.at(-1)).toMatchObject({ type: 'search', params: [['dataset_id', { is: 7 }]] });
  });

  it('is never a crash, whatever stands in place of a part', () => {
    const paths =
      'nodes edges nodes.1 nodes.1.id nodes.1.type nodes.1.data nodes.1.data.params nodes.1.data.workflow nodes.0.data.schema nodes.2.data.params.data edges.0 edges.0.source edges.0.targetHandle';
    fc.assert(
      fc.property(fc.constantFrom(...paths.split(' ')), fc.jsonValue({ maxDepth: 2 }), (path, value) => {
        const [file, steps] = [served(), path.split('.')];
        steps.slice(0, -1).reduce((part, step) => part[step], file)[steps.at(-1)!] = value;
        const { definition } = verdict(file);
        expect([undefined, 422]).toContain(definition && refusalOf(() => exportAs('node-graph', definition))?.status);
      }),
      { seed: 6, numRuns: 300 },
    );
  });
});

describe('a native workflow', () => {
  const tools = [
    { id: 'draw', type: 'tool', tool: 'L_IMAGE_GENERATION' },
    { id: 'shop', type: 'mcp-server', approval: true, params: JSON.stringify({ server_url: URL }) },
  ];

  it.each([
    JSON.parse(readFileSync('examples/research/workflows/research.json', 'utf8')),
    { ...deepAgent({ system_prompt: 'Write {{name}}' }, tools, 'agent+draw agent+shop'), roles: ['staff'] },
  ])('exports to the same plan', (definition) => {
    const [before, after] = [definition, exported(definition)].map((file) => compile(admit(file), undefined).release!);
    expect([after.plan, after.roles]).toEqual([before.plan, before.roles]);
  });

  it.each([
    ['ask', '"llm"', deepAgent({}, [{ id: 'ask', type: 'llm' }], 'agent+ask')],
    ['agent', '"system_prompt"', deepAgent({ system_prompt: '{{name}} {{ @in.a }}' })],
    ['in', '"outputVariables"', { nodes: [{ id: 'in', type: 'trigger', outputVariables: [{ name: 'a' }] }] }],
  ])('is refused for its node %s, which has %s', (id, what, definition) => {
    expect(refusalOf(() => exported(definition)).errors).toMatchObject([{ node: id, message: naming(what) }]);
  });
});

describe("an MCP server's inline token", () => {
  const TOKEN = 'hunter2-hunter2';
  const native = (params) => deepAgent({}, [{ id: 'shop', type: 'mcpServer', params }], 'agent+shop');

  it.each([
    served({ auth_token: literal(TOKEN) }),
    served({ auth_token: expression(`Bearer ${TOKEN}`), credential: literal('') }),
    native({ serverUrl: `${URL}/{{ @in.shop }}`, authToken: TOKEN }),
    native(JSON.stringify({ server_url: URL, auth_token: TOKEN })),
    inARow({ id: 'g', type: 'ai-agent', workflow: JSON.stringify(native({ server_url: URL, auth_token: TOKEN })) }),
  ])('gives way to the name of a secret', (file) => {
    const { definition, tokens } = readFile(file, () => 'kept');
    expect(tokens).toMatchObject([{ value: TOKEN, origin: 'https://shop.example.com' }]);
    expect(JSON.stringify(definition)).toContain('"credential":"kept"');
    expect(JSON.stringify(definition)).not.toContain('hunter2');
  });

  it.each([
    ['inline-token', { auth_token: literal(TOKEN), server_url: expression('@ask.url') }],
    ['inline-token', { auth_token: literal(TOKEN), server_url: expression('https://{{ @ask.host }}/mcp') }],
    ['inline-token', { auth_token: literal(TOKEN), server_url: literal('shop') }],
    ['inline-token', { auth_token: literal(TOKEN), credential: literal('other') }],
    ['inline-token', { auth_token: literal(TOKEN), server_url: literal(`${URL}?key=${TOKEN}`) }],
    ['inline-token', { auth_token: literal(`${TOKEN}\nmore`) }],
    ['inline-token', { auth_token: expression('@ask.token') }],
    ['credentials-in-url', { server_url: literal(`https://ann:${TOKEN}@shop.example.com`) }],
    ['credentials-in-url', { server_url: literal(`https://ann:${TOKEN}/@shop.example.com`) }],
    ['credentials-in-url', { server_url: expression(`https://ann:${TOKEN}@{{ @ask.host }}`) }],
  ])('is refused as %s in %j, and not quoted', (code, params) => {
    const refusal = refusalOf(() => admit(served(params)));
    expect(refusal.errors).toMatchObject([{ code, node: 'team-1/shop-6' }]);
    expect(JSON.stringify(refusal)).not.toContain('hunter2');
  });
});

it('refuses a node with too many params before translating them, unless it is a group', () => {
  const params = Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`p${index}`, index]));
  const imported = (type: string) => () => importNodeGraphs({ nodes: [{ id: 'a', type, data: { params } }] });
  expect(imported('httpRequest')).toThrow('The node "a" has more than 200 params');
  expect(imported('aiAgent')).not.toThrow();
});
