import fc from 'fast-check';
import { END, inARow, START, variables } from '../../../../test/support/definitions.js';
import { group, RESPONSE, TRIGGER, wired } from '../../../../test/support/groups.js';
import { responded, simulate } from '../../../../test/support/simulation.js';
import { outcomeEvent } from './effects.js';
import { findDivergence } from './replay.js';

const call = (id: string) => ({
  id,
  type: 'http-request',
  method: 'GET',
  url: 'https://a.example',
  outputVariables: variables('body'),
});
const between = (...nodes: any[]) =>
  wired(
    [TRIGGER, ...nodes, RESPONSE],
    [TRIGGER, ...nodes].map(({ id }, n) => `${id}>${(nodes[n] ?? RESPONSE).id}`).join(' '),
  );
const echo = (id: string, input?: object, output?: object) => group(id, [], 'input>output', { input, output });
function outputOf(run) {
  expect([run.result.error, findDivergence(run.graph, run.events)]).toEqual([undefined, undefined]);
  expect(run.views.at(-1).data.output).toEqual(run.result.output);
  return run.result.output;
}

it("lays the run's input over the trigger's params, and gives the exit's field of the output variable's name", () => {
  const definition = (params?: object) =>
    wired(
      [
        { ...TRIGGER, params: { tone: 'dry', max_words: 5 } },
        { ...RESPONSE, params },
      ],
      'in>out',
    );
  expect(outputOf(simulate(definition(), { maxWords: 9 }))).toEqual({ tone: 'dry', maxWords: 9 });
  expect(outputOf(simulate(definition({ out: '@in.max_words', other: 1 }), { maxWords: 9 }))).toBe(9);
});

it('keeps the type of a reference that stands alone, writes one within text as text, and evaluates nothing twice', () => {
  const long = `{{ @in.n }} ${'x'.repeat(60)}`;
  const params = {
    list: '{{ @in.a }}',
    bare: ' @in.a[0].someField ',
    text: '{{@in.n}} of {{ @in.a }}{{ @in.none }}! {{name}}',
    missing: '@in.a[3].b',
    nested: { deep: ['@in.long', '@in.none', 'a@in.n'] },
    literal: { value: '@in.n', isExpression: false },
    odd: '@in.constructor',
  };
  expect(
    outputOf(simulate(wired([TRIGGER, { ...RESPONSE, params }], 'in>out'), { n: 2, a: [{ some_field: true }], long })),
  ).toEqual({
    list: [{ some_field: true }],
    bare: true,
    text: '2 of [{"some_field":true}]! {{name}}',
    nested: { deep: [long, 'a@in.n'] },
    literal: '@in.n',
  });
});

it("lays a group's input params over its predecessor's fields unless they are empty, and forwards none of the group's own", () => {
  const input = { kept: '', list: [], system_prompt: 'Ours', absent: '@in.none' };
  const run = simulate(between({ ...echo('g', input), params: { leak: '{{ @nowhere }}' } }), {
    kept: 1,
    systemPrompt: 'Theirs',
    absent: 2,
  });
  expect(outputOf(run)).toEqual({ kept: 1, list: [], system_prompt: 'Ours', absent: 2 });
  expect(run.path).toEqual(['in', 'g/input', 'g/output', 'out']);
});

it('runs a group pasted twice and one within another, each reference in its nearest scope', () => {
  const pasted = (id: string, n: number) => echo(id, { n }, { own: '@input.n', first: '@in.n' });
  const outer = group('outer', [pasted('b', 3)], 'input>b b>output', {
    input: { n: 4 },
    output: { inner: '@b', own: '@input.n', a: '@a.own', deep: '@b/input.n' },
  });
  expect(outputOf(simulate(between(pasted('a', 2), outer), { n: 1 }))).toEqual({
    inner: { own: 3, first: 1 },
    own: 4,
    a: 2,
    deep: 3,
  });
});

it('skips what only untaken paths lead to, and has nothing for a reference to it', () => {
  const nodes = [
    TRIGGER,
    { id: 'c', type: 'condition', expression: 'way' },
    call('a'),
    call('b'),
    call('after-b'),
    { ...RESPONSE, params: { a: '@a.body', b: '@after-b.body' } },
  ];
  const run = simulate(wired(nodes, 'in>c c>a c>b b>after-b a>out after-b>out'), { way: 'a' }).answer(responded('A'));
  expect(outputOf(run)).toEqual({ a: 'A' });
  expect(run.views.filter(({ type }) => type === 'NodeSkipped').map(({ node }) => node)).toEqual(['b', 'after-b']);
});

it('stands in any workflow: it reads the input and variables, writes its own, and waits for its loose ends', () => {
  const inner = group('g', [call('loose')], 'input>loose input>output', {
    output: { out: '{{ @start.name }}: {{ @get.body }}' },
  });
  const run = simulate(inARow(call('get'), { ...inner, outputVariables: variables('out', 'none') }), {
    name: 'Ann',
  }).answer(responded('Hi'));
  expect([run.calls[0].node, run.path.includes('end')]).toEqual(['g/loose', false]);
  expect(outputOf(run.answer(responded('late')))).toBe('Ann: Hi');
  expect(Object.keys(run.result.variables)).toEqual(['name', 'body', 'out']);
});

it('keeps two activations of a group apart', () => {
  const inner = group('g', [call('x'), call('y')], 'input>x input>y x>output y>output', {
    output: { out: '{{@x.body}}{{@y.body}}' },
  });
  const nodes = [START, { id: 'f', type: 'fork' }, { id: 's', type: 'state' }, inner, { id: 'j', type: 'join' }, END];
  const run = simulate(wired(nodes, 'start>f f>g f>s s>g g>j j>end'));
  const [x1, y1, x2, y2] = run.calls.toSorted(
    (a, b) => run.state.steps.get(a.step).fork - run.state.steps.get(b.step).fork,
  );
  for (const [each, body] of [
    [x1, 'a'],
    [x2, 'c'],
    [y1, 'b'],
    [y2, 'd'],
  ] as const)
    run.give(outcomeEvent(each, responded(body)));
  const outputs = run.views
    .filter(({ type, node }) => type === 'NodeCompleted' && node === 'g/output')
    .map(({ data }) => data.output.out);
  expect([outputs, run.result.status]).toEqual([['ab', 'cd'], 'completed']);
});

it('fails a node whose value would double beyond the limit, and stores little on the way', () => {
  const doubling = Array.from({ length: 40 }, (_, n) => echo(`g${n}`, undefined, { a: '@input', b: '@input' }));
  const run = simulate(between(...doubling), { text: 'x'.repeat(1000) });
  expect(run.result.error).toMatchObject({ code: 'value-too-large' });
  expect(JSON.stringify(run.events).length).toBeLessThan(30_000);
});

it('starts each node of a random graph once, after all its predecessors, or skips it', () => {
  const node = fc.record({
    from: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
    chooses: fc.option(fc.nat(), { freq: 2 }),
  });
  let skipped = 0;
  const property = fc.property(
    fc.array(node, { minLength: 1, maxLength: 10 }),
    fc.array(fc.nat(), { minLength: 1 }),
    (parts, picks) => {
      const ids = ['input', ...parts.map((_, n) => `n${n}`)];
      const edges = parts.flatMap(({ from }, n) =>
        [...new Set(from.map((each) => ids[each % (n + 1)]))].map((source) => [source, `n${n}`]),
      );
      edges.push([ids.at(-1)!, 'output']);
      const exitsOf = (id: string) => edges.filter(([from]) => from === id).map(([, to]) => to);
      const choices = new Map(
        parts.flatMap(({ chooses }, n) => {
          const exits = exitsOf(`n${n}`);
          return chooses !== null && exits.length > 1 ? [[`n${n}`, exits[chooses % exits.length]]] : [];
        }),
      );
      const nodes = ids
        .slice(1)
        .map((id) => (choices.has(id) ? { id, type: 'condition', expression: `"${choices.get(id)}"` } : call(id)));
      const run = simulate(inARow(group('g', nodes, edges.map((edge) => edge.join('>')).join(' '))));
      for (let turn = 0; run.calls.length > 0; turn++)
        run.give(outcomeEvent(run.calls[picks[turn % picks.length] % run.calls.length], responded('')));

      const live = new Set(['input']);
      for (const id of live) for (const to of choices.has(id) ? [choices.get(id)!] : exitsOf(id)) live.add(to);
      expect(run.path.toSorted()).toEqual(['end', ...[...live.add('output')].map((id) => `g/${id}`), 'start'].sort());
      const at = (id: string, types: RegExp) =>
        run.events.findIndex((event) => event.node === `g/${id}` && types.test(event.type));
      expect(edges.filter(([from, to]) => at(from, /Completed|Skipped/) > at(to, /Started|Skipped/))).toEqual([]);
      expect([run.result.status, run.path.at(-1), findDivergence(run.graph, run.events)]).toEqual([
        'completed',
        'end',
        undefined,
      ]);
      skipped += ids.length + 1 - live.size;
    },
  );
  fc.assert(property, { seed: 6, numRuns: 300 });
  expect(skipped).toBeGreaterThan(20);
});
