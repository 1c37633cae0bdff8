import { addedAt, newNode } from './adding';
import { copied, NOTHING, pasted, removed, renamed, withTransition } from './edits';
import { placeOf } from './flow';
import { placed, uncrowded } from './placing';

const flowOf = (nodes: Record<string, any>, ...transitions: any[]): any =>
  placed({
    nodes: Object.entries(nodes).map(([id, each]) => ({ id, ...(typeof each === 'string' ? { type: each } : each) })),
    transitions: transitions.map((each) => (Array.isArray(each) ? { from: each[0], to: each[1] } : each)),
  });
const after = (flow, id: string, type: string) =>
  addedAt(flow, newNode(flow, type, { x: 0, y: 0 }, undefined), { ...NOTHING, nodes: [id] });
const plain = flowOf({ start: 'start', end: 'end' }, ['start', 'end']);

it('puts a node between the selected one and its successor, and closes the gap when it is deleted', () => {
  const flow = after(plain, 'start', 'llm');
  expect(flow.transitions).toEqual([
    { from: 'start', to: 'llm' },
    { from: 'llm', to: 'end' },
  ]);
  expect(flow.nodes.toSorted((a, b) => a.position.y - b.position.y).map(({ id }) => id)).toEqual([
    'start',
    'llm',
    'end',
  ]);
  expect(removed(flow, { ...NOTHING, nodes: ['llm'] }).transitions).toEqual(plain.transitions);
});

it('gives a choosing node another exit, and covers no node', () => {
  const flow = after(after(after(plain, 'start', 'ai-decision'), 'ai-decision', 'llm'), 'ai-decision', 'llm');
  expect(flow.transitions.filter(({ from }) => from === 'ai-decision').map(({ to }) => to)).toEqual([
    'end',
    'llm',
    'llm-2',
  ]);
  expect(uncrowded(flow)).toEqual(flow);
});

it('attaches a subagent in place of putting it in the flow', () => {
  const flow = after(flowOf({ lead: 'deep-agent' }), 'lead', 'subagent');
  expect(flow.transitions).toEqual([{ from: 'lead', to: 'subagent', kind: 'subagent' }]);
});

it('renames a node in references, but not the name by which a condition chooses it', () => {
  const params = {
    a: '@old.x',
    b: 'See {{ @old }} and {{ @older }}, or mail a@old',
    c: { value: '@old', isExpression: false },
  };
  const flow = renamed(
    flowOf({ if: 'condition', old: 'search', next: { params } }, ['if', 'old'], ['old', 'next']),
    new Map([['old', 'new']]),
  );
  expect(flow.transitions).toEqual([
    { from: 'if', to: 'new', name: 'old' },
    { from: 'new', to: 'next' },
  ]);
  expect(flow.nodes[2].params).toEqual({ ...params, a: '@new.x', b: 'See {{ @new }} and {{ @older }}, or mail a@old' });
});

it('pastes under new ids, with the references among the copies, beside the originals', () => {
  const flow = flowOf({ a: 'search', 'a-2': { type: 'search', params: { query: '@a.query' } } }, ['a', 'a-2']);
  const twice = pasted(flow, copied(flow, ['a', 'a-2']), flow.nodes[0].position);
  expect(twice.nodes.slice(2)).toMatchObject([{ id: 'a-3' }, { id: 'a-4', params: { query: '@a-3.query' } }]);
  expect(twice.transitions[1]).toEqual({ from: 'a-3', to: 'a-4' });
  expect(uncrowded(twice)).toEqual(twice);
});

it('leaves a node one default', () => {
  const flow = flowOf({ a: 'task' }, { from: 'a', to: 'b', default: true }, ['a', 'c'], {
    from: 'z',
    to: 'b',
    default: true,
  });
  expect(withTransition(flow, 1, { default: true }).transitions.map((each) => each.default)).toEqual([
    undefined,
    true,
    true,
  ]);
});

it('lays out nodes with any id, and groups that were written as text', () => {
  const inner = JSON.stringify({ nodes: [{ id: 'a/b' }] });
  const flow = flowOf(
    { constructor: 'start', g: { type: 'aiAgent', workflow: inner } },
    ['constructor', 'g'],
    ['g', 'gone'],
  );
  expect(flow.nodes.map(({ position }) => position.y)).toEqual([0, 116]);
  expect(placeOf(flow, 'g/a/b')).toEqual({ groups: ['g'], id: 'a/b' });
});

it.each([{ nodes: 3 }, { nodes: [{ id: 'a' }, { id: 'a' }] }, { nodes: [null] }, { transitions: [{ from: 'a' }] }])(
  'leaves %j, which cannot be drawn, as it is',
  (definition) => expect(placed(definition)).toBe(definition),
);
