import fc from 'fast-check';
import { connected, END, START, variables } from '../../../../test/support/definitions.js';
import { decided, responded, simulate, Simulation } from '../../../../test/support/simulation.js';
import { failed, outcomeEvent } from './effects.js';
import { findDivergence } from './replay.js';

const call = (id: string) => ({
  id,
  type: 'http-request',
  method: 'GET',
  url: 'https://a.example',
  outputVariables: variables('out'),
});
const forked = (type: string, ...nodes: any[]) =>
  connected(
    [START, { id: 'fork', type: 'fork' }, ...nodes, { id: 'join', type }, END],
    `start>fork ${nodes.map(({ id }) => `fork>${id} ${id}>join`).join(' ')} join>end`,
  );

it('starts every branch of a fork before any has answered, and joins after the last', () => {
  const run = simulate(forked('join', call('a'), call('b'), call('c')));
  expect(run.calls.map(({ node }) => node)).toEqual(['a', 'b', 'c']);
  const [a, b, c] = run.calls;
  run.give(outcomeEvent(c, responded('C')), outcomeEvent(a, responded('A')));
  expect(run.path).not.toContain('join');
  expect(run.give(outcomeEvent(b, responded('B'))).result).toMatchObject({ status: 'completed', output: 'B' });
});

it('lets the earlier of two answers win a join-xor, also within one commit', () => {
  const run = simulate(forked('join-xor', call('a'), call('b')));
  const [a, b] = run.calls;
  expect(run.give(outcomeEvent(b, responded('B')), outcomeEvent(a, responded('A'))).result.output).toBe('B');
  expect(run.views.filter(({ type }) => type === 'NodeCancelled')).toMatchObject([{ node: 'a' }]);
});

it('fails the run with one branch, and stops the others', () => {
  const run = simulate(forked('join', call('a'), { id: 'b', type: 'task', assignees: { initiator: true } }));
  expect(run.result.status).toBe('running');
  expect(run.answer(failed('broken', 'No')).result).toMatchObject({ status: 'failed', error: { node: 'a' } });
  expect(run.views.slice(-2)).toMatchObject([{ type: 'NodeCancelled', node: 'b' }, { type: 'RunFailed' }]);
});

const { block } = fc.letrec((tie) => {
  const row = (minLength: number) => fc.array(tie('block'), { minLength, maxLength: 2 });
  const rows = fc.array(row(0), { minLength: 2, maxLength: 3 });
  return {
    block: fc.oneof(
      { maxDepth: 3, depthSize: 'max' },
      { weight: 4, arbitrary: fc.record({ is: fc.constantFrom('call', 'call', 'task', 'state') }) },
      { weight: 3, arbitrary: fc.record({ is: fc.constantFrom('join', 'join', 'join-xor'), rows }) },
      { weight: 1, arbitrary: fc.record({ is: fc.constant('choice'), rows, taken: fc.nat(1) }) },
      {
        weight: 1,
        arbitrary: fc.record({ is: fc.constant('loop'), body: row(1), turns: fc.integer({ min: 1, max: 3 }) }),
      },
    ),
  };
});

/** Draws the blocks, and says from their structure alone how often each node runs. In a race it may run less often. */
function draw(blocks: any[]) {
  const nodes: any[] = [];
  const transitions: any[] = [];
  const expected = new Map<string, { times: number; inRace: boolean }>();
  const regions = new Map<string, { fork: string; type: string; inside: string[] }>();
  type Exit = { from: string; name?: string };

  function drawRow(row: any[], first: Exit[], times: number, inRace: boolean): Exit[] {
    let exits = first;
    const add = (node: object, count = times) => {
      const id = `n${nodes.length}`;
      nodes.push({ ...node, id });
      expected.set(id, { times: count, inRace });
      transitions.push(...exits.map((exit) => ({ name: 'on', ...exit, to: id })));
      exits = [{ from: id }];
      return id;
    };
    const branches = (from: string, rows: any[], timesOf: (n: number) => number, race: boolean) =>
      rows.flatMap((inner, n) => drawRow(inner, [{ from, name: `b${n}` }], timesOf(n), race));
    for (const { is, rows, taken, body, turns } of row) {
      if (is === 'call') add(call(''));
      else if (is === 'task') add({ type: is, assignees: { initiator: true } });
      else if (is === 'choice') {
        exits = branches(
          add({ type: 'condition', expression: `"b" + "${taken}"` }),
          rows,
          (n) => (n === taken ? times : 0),
          inRace,
        );
      } else if (is === 'loop') {
        const count = `c${nodes.length}`;
        const fill = (template: string) => ({
          type: 'service',
          delegate: 'javaDelegate#fillTemplate',
          params: { template },
          inputVariables: variables(count),
          outputVariables: variables(count),
        });
        add(fill(''));
        const top = add(fill(`{{${count}}}x`), times * turns);
        exits = drawRow(body, exits, times * turns, inRace);
        const test = add(
          { type: 'condition', expression: `size(${count}) < ${turns} ? "again" : "on"` },
          times * turns,
        );
        transitions.push({ from: test, to: top, name: 'again' });
      } else if (rows) {
        const fork = add({ type: 'fork' });
        const before = nodes.length;
        exits = branches(fork, rows, () => times, inRace || is === 'join-xor');
        const inside = nodes.slice(before).map(({ id }) => id);
        regions.set(add({ type: is }), { fork, type: is, inside });
      } else add({ type: is });
    }
    return exits;
  }
  drawRow([{ is: 'start' }, ...blocks, { is: 'end' }], [], 1, false);
  return { definition: { nodes, transitions }, expected, regions };
}

const turns = fc.array(
  fc.record({
    picks: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
    budget: fc.constantFrom(1, 5, 400, 400),
    crash: fc.nat(7),
  }),
  { minLength: 1, maxLength: 20 },
);

function play(definition: object, script: any[]) {
  const run = new Simulation(definition);
  for (let turn = 0, more = true; !run.state.ended; turn++) {
    const { picks, budget, crash } = script[turn % script.length];
    if (crash === 0) more = run.commit(run.crash(), budget);
    const tasks = [...run.state.steps.values()].filter(({ task }: any) => task && !task.completedBy);
    const calls = run.calls.filter(({ request }) => request.type === 'HttpRequested');
    const answers = [
      ...calls.map((each) => outcomeEvent(each, responded('ok'))),
      ...tasks.map((step: any) => decided(step, 'on')),
    ];
    if (!more && !run.state.ended) {
      if (answers.length === 0) throw new Error('The run hangs');
      expect(run.result.status).toBe(calls.length > 0 ? 'running' : 'waiting');
    }
    more = run.commit(answers.length > 0 ? picks.map((pick) => answers[pick % answers.length]) : [], budget);
  }
  return run;
}

it('joins once for each fork, runs no untaken branch, never hangs and replays, in any order of finishing', () => {
  const seen = { nestedJoins: 0, cancelled: 0, repeatedForks: 0, untaken: 0 };
  const property = fc.property(fc.array(block, { minLength: 1, maxLength: 2 }), turns, (blocks, script) => {
    const { definition, expected, regions } = draw(blocks);
    const run = play(definition, script);
    expect(run.result.status).toBe('completed');
    expect(findDivergence(run.graph, run.events)).toBeUndefined();

    const open = new Map<number, string>();
    const unjoined = new Map<string, number>();
    const starts = new Map<string, number>();
    for (const { type, node, step, facts } of run.events) {
      if (type === 'NodeCancelled') {
        expect(expected.get(node)!.inRace).toBe(true);
        seen.cancelled++;
      }
      if (type === 'NodeCompleted' || type === 'NodeCancelled') open.delete(step);
      if (type !== 'NodeStarted') continue;
      starts.set(node, (starts.get(node) ?? 0) + 1);
      // Nothing runs between a fork and its join once that has gone on.
      expect([...regions.values()].filter(({ fork, inside }) => inside.includes(node) && !unjoined.has(fork))).toEqual(
        [],
      );
      const region = regions.get(node);
      if (region) {
        expect([facts.joins, [...open.values()].filter((id) => region.inside.includes(id))]).toEqual([
          unjoined.get(region.fork),
          [],
        ]);
        expect(unjoined.delete(region.fork)).toBe(true);
        seen.nestedJoins += Number(facts.fork !== undefined);
      }
      if (run.graph.node(node).type === 'fork') unjoined.set(node, step);
      open.set(step, node);
    }
    const wrong = [...expected].filter(([id, { times, inRace }]) =>
      inRace ? (starts.get(id) ?? 0) > times : (starts.get(id) ?? 0) !== times,
    );
    expect(wrong).toEqual([]);
    seen.repeatedForks += [...regions.keys()].filter((id) => starts.get(id)! > 1).length;
    seen.untaken += [...expected.values()].filter(({ times }) => times === 0).length;
  });
  fc.assert(property, { seed: 20261226, numRuns: 300 });
  // Guards the generators.
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(30);
});
