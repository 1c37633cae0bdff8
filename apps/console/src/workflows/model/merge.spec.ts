import fc from 'fast-check';
import { differences } from './differences';
import { added, connected, NOTHING, removed, withNode } from './edits';
import { merge } from './merge';

const node = (id: string, fields = {}) => ({ id, type: 'llm', position: { x: 0, y: 0 }, ...fields });
const base: any = {
  nodes: [node('a'), node('b', { label: 'Bee', prompt: 'old' })],
  transitions: [{ from: 'a', to: 'b' }],
};
const without = (flow, id: string) => removed(flow, { ...NOTHING, nodes: [id] });

it('keeps changes to other fields of one node, and to the transitions', () => {
  const mine = withNode(base, 'b', { prompt: 'mine' });
  const theirs = connected(withNode(base, 'b', { model: 'theirs' }), 'b', 'a');
  expect(merge(base, mine, theirs)).toEqual({ merged: withNode(theirs, 'b', { prompt: 'mine' }), clashes: [] });
});

it('names a clash, and settles it as chosen without losing the rest', () => {
  const mine = withNode(base, 'b', { prompt: 'mine', rag: 'kept' });
  const { merged, clashes } = merge(base, mine, withNode(base, 'b', { prompt: 'theirs' }), () => 'theirs');
  expect(clashes).toEqual([{ place: { parts: ['Bee'], fields: ['prompt'] }, mine: 'mine', theirs: 'theirs' }]);
  expect(merged).toEqual(withNode(mine, 'b', { prompt: 'theirs' }));
});

it('asks before an edited node is deleted, but not a moved one', () => {
  const edited = withNode(base, 'b', { prompt: 'mine' });
  expect(merge(base, edited, without(base, 'b')).clashes).toMatchObject([{ theirs: undefined }]);
  const moved = withNode(base, 'b', { position: { x: 9, y: 9 } });
  expect(merge(base, moved, without(base, 'b'))).toEqual({ merged: without(base, 'b'), clashes: [] });
});

it('keeps the transitions of a node that is kept against its deletion', () => {
  const edited = withNode(base, 'b', { prompt: 'mine' });
  expect(merge(base, edited, without(base, 'b')).merged).toEqual(edited);
  expect(merge(base, without(base, 'b'), edited, () => 'theirs').merged).toEqual(edited);
});

it('keeps both of two new nodes that got one id, each with its transitions', () => {
  const adding = (from: string, prompt: string) => connected(added(base, node('llm', { prompt })), from, 'llm');
  const { merged, clashes }: any = merge(base, adding('b', 'mine'), adding('a', 'theirs'));
  expect(clashes).toEqual([]);
  expect(merged.nodes.slice(2)).toEqual([node('llm-2', { prompt: 'mine' }), node('llm', { prompt: 'theirs' })]);
  expect(merged.transitions.slice(1)).toEqual([
    { from: 'b', to: 'llm-2' },
    { from: 'a', to: 'llm' },
  ]);
});

it('merges inside groups', () => {
  const group = (workflow) => ({ nodes: [node('g', { workflow })], transitions: [] });
  const [mine, theirs] = [withNode(base, 'a', { prompt: 'mine' }), withNode(base, 'b', { prompt: 'theirs' })];
  expect(merge(group(base), group(mine), group(theirs)).merged).toEqual(
    group(withNode(mine, 'b', { prompt: 'theirs' })),
  );
});

it('loses no change to a field, on either side, unless it reports a clash', () => {
  const changes = fc.array(
    fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom('prompt', 'model', '__proto__', 'constructor'), fc.nat(2)),
  );
  const applied = (list) => list.reduce((flow, [id, name, value]) => withNode(flow, id, { [name]: value }), base);
  const found = (flow) => differences(base, flow).map((each) => JSON.stringify(each));
  fc.assert(
    fc.property(changes, changes, (ours, others) => {
      const [mine, theirs] = [applied(ours), applied(others)];
      const { merged, clashes } = merge(base, mine, theirs);
      expect(found(merged)).toEqual(expect.arrayContaining(found(mine)));
      expect(found(theirs).filter((each) => !found(merged).includes(each))).toHaveLength(clashes.length);
    }),
    { seed: 1 },
  );
});
