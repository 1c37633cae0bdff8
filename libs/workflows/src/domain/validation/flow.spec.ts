import { connected, END, inARow, START } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

const SETTINGS = {
  'http-request': { method: 'GET', url: 'https://example.com' },
  service: { delegate: 'javaDelegate#fillTemplate', params: { template: '' } },
  agent: { agent: 'other' },
};
const node = (type: string) => ({ id: 'x', type, label: 'Middle', ...SETTINGS[type] });
const OTHER_END = { id: 'other', type: 'end' };
const errorsOf = (definition) => compile(definition, undefined).errors.map((error) => error.message);
const warningsOf = (definition) => compile(definition, undefined).warnings.map(({ code, node }) => [code, node]);

const unentered = (type: string) => connected([START, node(type), END], 'start>end x>end');
const withNoExit = (type: string) => connected([START, node(type), END], 'start>x* start>end');
const withTwoExits = (type: string, mark = '') =>
  connected([START, node(type), END, OTHER_END], `start>x x>end x>other${mark}`);

describe('start and end', () => {
  it('are both needed', () => {
    expect(errorsOf({})).toEqual(['You must define an end node', 'You must define a start node']);
    expect(compile(inARow(), undefined)).toMatchObject({ errors: [], warnings: [] });
  });

  it('count a state with no exit as an end, and no other type', () => {
    expect(errorsOf(connected([START, node('state')], 'start>x'))).toEqual([]);
    expect(errorsOf(connected([START, node('llm')], 'start>x'))).toEqual(['You must define an end node']);
  });

  it('allow one start', () => {
    expect(errorsOf(connected([START, node('start'), END], 'start>end x>end'))).toEqual([
      'The workflow has too many start nodes (state nodes start and Middle)',
    ]);
  });

  it('have nothing before and nothing after them', () => {
    expect(errorsOf(connected([START, END], 'start>end end>start'))).toEqual([
      'The start node cannot have an incoming transition',
      'The end node cannot have an outgoing transition',
    ]);
    expect(errorsOf(connected([START, END], ''))).toEqual([
      'The start node must have an outgoing transition',
      'The end node must have an incoming transition',
    ]);
  });
});

describe('entries', () => {
  it.each(['state', 'ai-decision', 'agent'])('are needed by %s', (type) => {
    expect(errorsOf(unentered(type))).toContain('The Middle node must have an incoming transition');
  });

  it.each(['llm', 'http-request', 'service'])('are not needed by %s, which is then unreachable', (type) => {
    expect(errorsOf(unentered(type))).toEqual([]);
    expect(warningsOf(unentered(type))).toEqual([['unreachable-node', 'x']]);
  });

  it('do not make a loop reachable that only enters itself', () => {
    expect(warningsOf(connected([START, node('state'), END], 'start>end x>x'))).toEqual([['unreachable-node', 'x']]);
  });
});

describe('exits', () => {
  it.each(['http-request', 'service', 'agent'])('are needed by %s', (type) => {
    expect(errorsOf(withNoExit(type))).toEqual(['The Middle node must have an outgoing transition']);
  });

  it('are not needed by an LLM node', () => {
    expect(errorsOf(withNoExit('llm'))).toEqual([]);
  });

  it.each(['llm', 'http-request', 'agent'])('are limited to one for %s', (type) => {
    expect(compile(withTwoExits(type), undefined).errors).toEqual([
      { code: 'multiple-outgoing', message: 'The Middle node cannot have multiple outgoing transitions', node: 'x' },
    ]);
  });

  it('are at least two for an AI Decision', () => {
    expect(errorsOf(inARow(node('ai-decision')))).toEqual([
      'The Middle node must have at least 2 outgoing transitions',
    ]);
  });

  it('may loop', () => {
    const loop = connected([START, node('ai-decision'), END], 'start>x x>x x>end*');
    expect(compile(loop, undefined)).toMatchObject({ errors: [], warnings: [] });
  });
});

describe('defaults', () => {
  const defaultsOf = (definition) => compile(definition, undefined).release!.plan.transitions.map((t) => t.default);

  it('are the only exit, even one that says otherwise', () => {
    expect(defaultsOf({ ...inARow(), transitions: [{ from: 'start', to: 'end', default: false }] })).toEqual([true]);
  });

  it('are the first of several that are marked', () => {
    const nodes = [START, END, OTHER_END, node('state')];
    expect(defaultsOf(connected(nodes, 'start>x start>end* start>other*'))).toEqual([false, true, false]);
  });

  it('are needed by a start or a state with several exits', () => {
    expect(errorsOf(withTwoExits('state'))).toEqual([expect.stringMatching(/^The Middle node .* no default/)]);
    expect(errorsOf(withTwoExits('state', '*'))).toEqual([]);
    expect(errorsOf(connected([START, END, OTHER_END], 'start>end start>other'))).toEqual([
      expect.stringMatching(/^The start node .* no default/),
    ]);
  });

  it.each(['service', 'ai-decision'])('are advised for %s', (type) => {
    expect(defaultsOf(withTwoExits(type))).toEqual([true, false, false]);
    expect(warningsOf(withTwoExits(type))).toEqual([['no-default', 'x']]);
    expect(warningsOf(withTwoExits(type, '*'))).toEqual([]);
  });
});

describe('names', () => {
  it('of nodes are unique', () => {
    expect(errorsOf({ ...inARow(), nodes: [START, END, END] })).toEqual(['Duplicate node end']);
  });

  it('of nodes follow the rules of a code', () => {
    const errorsWith = (id: string) => errorsOf(inARow({ id, type: 'state', label: 'Middle' }));
    expect(errorsWith('n'.repeat(200))).toEqual([]);
    expect(errorsWith('n'.repeat(201))).toEqual(['The Middle node name exceeds the length limit of 200 characters']);
    for (const id of ['a\u0000', ' a', '\ud800', '..']) {
      expect(errorsWith(id)).toEqual([expect.stringContaining('has an invalid id')]);
    }
  });

  it("of transitions are their target's id unless given, and unique within a node", () => {
    const twice = connected([START, END], 'start>end* start>end');
    expect(errorsOf(twice)).toEqual(['The start node has several transitions named "end"']);
    twice.transitions[1].name = 'again';
    expect(compile(twice, undefined).release!.plan.transitions.map(({ name }) => name)).toEqual(['end', 'again']);
  });

  it('at both ends of a transition must exist, and one slip is one error', () => {
    expect(compile(connected([START, node('agent'), END], 'start>x x>edn strat>end'), undefined).errors).toEqual([
      { code: 'unknown-target', message: 'The edn transition must end at a node', node: 'x', field: 'transitions[1]' },
      {
        code: 'unknown-source',
        message: 'The end transition must start at a node',
        node: 'end',
        field: 'transitions[2]',
      },
    ]);
  });

  it('that objects inherit are ordinary', () => {
    const definition = inARow(...['__proto__', 'constructor', 'toString'].map((id) => ({ id, type: 'state' })));
    expect(compile(definition, undefined)).toMatchObject({ errors: [], warnings: [] });
    expect(errorsOf(connected([START, END], 'start>end* start>constructor'))).toEqual([
      'The constructor transition must end at a node',
    ]);
  });
});
