import fc from 'fast-check';
import { connected } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

const TYPES = { f: 'fork', j: 'join', x: 'join-xor', c: 'condition', l: 'llm' };

/** An id's first letter gives its type. */
function drawn(transitions: string) {
  const ids = [...new Set(transitions.match(/\w+/g))].filter((id) => id !== 'nowhere');
  const nodes = ids.map((id) => {
    const type = id === 'start' || id === 'end' ? id : (TYPES[id[0]] ?? 'state');
    return { id, type, ...(type === 'condition' && { expression: 'next' }) };
  });
  return connected(nodes, transitions);
}
const errorsOf = (transitions: string) => compile(drawn(transitions), undefined).errors.map(({ message }) => message);
const between = (fork: string, join: string) => `Fix the errors between the fork node ${fork} and join node ${join}`;
const COUNT = 'Each fork node requires a join node. Make sure all forks and joins are properly paired';

it.each([
  ['two branches', 'start>f f>a f>b a>j b>j j>end'],
  ['a race', 'start>f f>a f>b a>x b>x x>end'],
  ['a branch with no node', 'start>f f>a f>j a>j j>end'],
  ['branches that meet early', 'start>f f>a f>b a>m b>m m>j j>end'],
  ['a loop within a branch', 'start>f f>a f>j a>c c>a c>j j>end'],
  ['a loop around it', 'start>f f>a f>j a>j j>c c>f c>end'],
  ['a nested fork in a loop', 'start>f f>f2 f>j f2>a f2>x a>x x>c c>f2 c>j j>end'],
  ['one fork after another', 'start>f f>a f>j a>j j>f2 f2>b f2>j2 b>j2 j2>end'],
])('takes %s', (_, transitions) => {
  expect(errorsOf(transitions)).toEqual([]);
});

it.each([
  ['no join', 'start>f f>a f>b a>end b>end', [COUNT, 'The f fork node must have a matching join node']],
  ['no fork', 'start>j j>end', [COUNT]],
  ['a join before its fork', 'start>j j>f f>a f>end a>end', ['The f fork node must have a matching join node']],
  ['two joins', 'start>f f>a f>j2 a>j j>end j2>end', [COUNT, 'Fork f and join j nodes must be paired']],
  ['a branch that ends', 'start>f f>a f>end a>j j>end', [between('f', 'j')]],
  ['an LLM with no exit', 'start>f f>l f>j j>end', [between('f', 'j')]],
  ['an endless branch', 'start>f f>a f>j a>b b>a j>end', [between('f', 'j')]],
  ['a way in', 'start>c c>f c>a f>a f>j a>j j>end', [between('f', 'j')]],
  ['a way past the fork', 'start>c c>f c>j f>a f>j a>j j>end', [between('f', 'j')]],
  ['a way back to the fork', 'start>f f>c f>j c>f c>j j>end', [between('f', 'j')]],
  ['a way back in from the join', 'start>f f>a f>j a>j j>c c>a c>end', [between('f', 'j')]],
  ['a way out of an inner fork', 'start>f f>f2 f>j f2>c f2>j2 c>f c>j2 j2>j j>end', [between('f2', 'j2')]],
  [
    'two forks with one join',
    'start>c c>f c>f2 f>a f>j f2>b f2>j a>j b>j j>j2 j2>end',
    [between('f', 'j'), between('f2', 'j')],
  ],
  ['a loose end, once', 'start>f f>a f>j a>nowhere j>end', ['The nowhere transition must end at a node']],
])('refuses %s', (_, transitions, errors) => {
  expect(errorsOf(transitions)).toEqual(errors);
});

it('takes the deepest nesting that fits, and names the one fork that is wrong in it', () => {
  const levels = Array.from({ length: 498 }, (_, n) => `f${n}>f${n + 1} f${n}>j${n} j${n + 1}>j${n}`).join(' ');
  const nested = `start>f0 ${levels} f498>j498 j0>end`;
  expect(errorsOf(`${nested} f498>end`)).toEqual([between('f498', 'j498')]);
  const valid = drawn(nested);
  valid.transitions.push({ from: 'f498', to: 'j498', name: 'again' });
  expect(compile(valid, undefined).errors).toEqual([]);
});

it('passes only graphs in which each node lies within one nest of forks, by whatever path', () => {
  const edges = 'start>f f>a f>f2 f2>b f2>c b>j2 c>j2 j2>d d>j a>j j>e e>end'.split(' ');
  const id = fc.constantFrom('f', 'f2', 'a', 'b', 'c', 'd', 'e', 'j', 'j2');
  let passed = 0;
  const property = fc.property(fc.array(fc.tuple(id, id), { minLength: 1, maxLength: 2 }), (more) => {
    const definition = drawn([...edges, ...more.map((ends) => ends.join('>'))].join(' '));
    if (compile(definition, undefined).errors.some(({ code }) => /fork|join/.test(code))) return;
    passed++;
    const nests = new Map<string, string[]>([['start', []]]);
    for (const [from, nest] of nests) {
      if (from[0] === 'j') expect(nest).not.toEqual([]);
      const after = from[0] === 'f' ? [...nest, from] : from[0] === 'j' ? nest.slice(0, -1) : nest;
      for (const { to } of definition.transitions.filter((transition) => transition.from === from)) {
        expect(nests.get(to) ?? after).toEqual(after);
        nests.set(to, after);
      }
    }
    expect(nests.get('end')).toEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
  expect(passed).toBeGreaterThan(50);
});
