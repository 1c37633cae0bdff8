import fc from 'fast-check';
import { connected, END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { deepAgent } from '../../../../../test/support/groups.js';
import { decided, replied, responded, simulate, Simulation } from '../../../../../test/support/simulation.js';
import { failed, outcomeEvent } from '../effects.js';
import { fold } from '../evolve.js';
import { findDivergence } from '../replay.js';
import { changedNames } from './changes.js';
import { differenceOf } from './comparison.js';
import { planFork } from './fork.js';
import { recordingOf } from './recording.js';
import { Rerun } from './rerun.js';
import { pastOfRetry } from './retry-past.js';

const call = (id: string, payload = '', output = id) => ({
  id,
  type: 'http-request',
  method: 'POST',
  url: `https://api.example/${id}`,
  payload,
  inputVariables: variables('amount', 'a'),
  outputVariables: variables(output),
});
const task = (id: string, more = {}) => ({ id, type: 'task', assignees: { initiator: true }, ...more });
const openTask = (run) => [...run.state.steps.values()].find(({ task }) => task && !task.completedBy);
const recorded = (run) => recordingOf(run.events);

/** Answers every call with its node's name, and every task by its default. */
function finish(run, set = {}) {
  while (!run.state.ended) {
    const open = openTask(run);
    if (open) run.give(decided(open, open.task.opened.data.choices[0].name, set));
    else run.answer(responded(run.calls[0].node));
  }
  return run;
}

function forkOf(definition, origin, request) {
  const { graph } = new Simulation(definition);
  const { input, terms } = planFork(graph, recorded(origin), { variables: {}, otherVersion: false, ...request });
  return simulate(definition, input, { fork: terms });
}

function backtest(definition, origin) {
  const [{ graph }, past] = [new Simulation(definition), recorded(origin)];
  const rerun = new Rerun(graph, past);
  for (;;) {
    const unanswered = rerun.proceed();
    if (unanswered || rerun.state.ended) return differenceOf(graph, past, rerun, unanswered);
  }
}

const parallel = (join: string, ...nodes) =>
  connected(
    [START, { id: 'fork', type: 'fork' }, ...nodes, { id: 'join', type: join }, call('last', '{{a}}', 'out'), END],
    `start>fork ${nodes.map(({ id }) => `fork>${id} ${id}>join`).join(' ')} join>last last>end`,
  );

describe('a fork', () => {
  const bodies = (run) => run.views.filter(({ type }) => type === 'HttpRequested').map(({ data }) => data.body);
  const reusedNodes = (fork, origin) => fork.state.start.data.fork.reuses.map((seq) => origin.events[seq - 1].node);

  it('changes a variable at its node, not before, and replays', () => {
    const flow = inARow(call('a', '{{amount}}'), call('b', '{{amount}}'));
    const fork = finish(forkOf(flow, finish(simulate(flow, { amount: 1 })), { node: 'b', variables: { amount: 2 } }));
    expect(bodies(fork)).toEqual(['1', '2']);
    expect(findDivergence(fork.graph, fork.events)).toBeUndefined();
  });

  it('shows an earlier task the change, and lets what the person sets stand', () => {
    const flow = inARow(task('ok', { outputVariables: variables('amount') }), call('pay', '{{amount}}'));
    const fork = forkOf(flow, finish(simulate(flow, { amount: 1 })), { node: 'pay', variables: { amount: 900 } });
    expect(openTask(fork).task.variables).toEqual([['amount', 900]]);
    expect(bodies(finish(fork, { amount: 50 }))).toEqual(['50']);
  });

  it('never uses an inherited change in place of the one that was approved', () => {
    const flow = inARow(task('ok'), call('pay', '{{amount}}'));
    const first = finish(
      forkOf(flow, finish(simulate(flow, { amount: 1 })), { node: 'pay', variables: { amount: 900 } }),
    );
    const second = forkOf(flow, first, { node: 'end', variables: { amount: 2 } });
    expect(openTask(second).task.variables).toEqual([['amount', 2]]);
    expect(bodies(finish(second))).toEqual(['2']);
    expect(bodies(finish(forkOf(flow, first, { node: 'end' })))).toEqual(['900']);
  });

  it('cannot slip a value past the Condition that guards its node', () => {
    const check = { id: 'check', type: 'condition', expression: 'amount > 100 ? "ok" : "pay"' };
    const flow = connected(
      [START, check, task('ok'), call('pay', '{{amount}}'), END],
      'start>check check>ok check>pay ok>pay pay>end',
    );
    const origin = finish(simulate(flow, { amount: 1 }));
    expect(forkOf(flow, origin, { node: 'pay', variables: { amount: 900 } }).result.status).toBe('waiting');
    expect(forkOf(flow, origin, { node: 'pay', variables: { amount: 9 } }).request.body).toBe('9');
  });

  it('may reuse a branch beside its node, and in a loop the turns before its step', () => {
    const both = parallel('join', call('a'), call('b'));
    const origin = finish(simulate(both));
    expect(reusedNodes(forkOf(both, origin, { node: 'a' }), origin)).toEqual(['b']);

    const again = { id: 'again', type: 'condition', expression: 'a' };
    const loop = connected([START, call('a'), again, END], 'start>a a>again again>a again>end');
    const looped = simulate(loop).answer(responded('a')).answer(responded('a')).answer(responded('end'));
    expect(reusedNodes(forkOf(loop, looped, { node: 'a', step: 6 }), looped)).toEqual(['a', 'a']);
    expect(reusedNodes(forkOf(loop, looped, { node: 'a' }), looped)).toEqual([]);
  });

  it('changes the input of a node graph from the start', () => {
    const origin = simulate(deepAgent(), { request: 'one' }).answer(replied('1'));
    const fork = forkOf(deepAgent(), origin, { node: 'agent', variables: { request: 'two' } });
    expect(fork.request.messages).toEqual([{ role: 'user', content: 'two' }]);
    const again = forkOf(deepAgent(), fork, { node: 'agent' });
    const same = forkOf(deepAgent(), origin, { node: 'agent', variables: { request: 'one' } });
    expect([fork, again, same].map(({ state }) => changedNames(state.start.data.fork))).toEqual([
      ['request'],
      ['request'],
      [],
    ]);
  });

  it.each([
    [{ node: 'nowhere' }, 'no node "nowhere"'],
    [{ node: 'b' }, 'never reached'],
    [{ node: 'a', step: 1 }, 'no step 1'],
    [{ node: 'a', variables: { amuont: 1 }, declared: ['amount'] }, 'no variable "amuont"'],
    [{ node: 'a', variables: { aiHubCellLiferayDXPURL: 'https://x.example' } }, 'cannot be set'],
  ])('refuses %j', (request, message) => {
    const flow = inARow(call('a'), call('b'));
    expect(() => forkOf(flow, simulate(flow, { amount: 1 }), request)).toThrow(message);
  });
});

describe('a retry', () => {
  function retryOf(definition, origin) {
    const retry = new Simulation(definition);
    const start = { ...origin.events[0], facts: { ...origin.events[0].facts, retryOf: 'origin' } };
    retry.events.splice(0, 1, start, ...pastOfRetry(origin.events, 'u'));
    retry.state = fold(retry.events);
    return retry.give();
  }

  it('makes the failed call and those cut off beside it again, in their places', () => {
    const flow = parallel('join', call('a'), call('b'), call('c'));
    const origin = simulate(flow).answer(responded('A'));
    const open = origin.calls.map(({ step, index }) => [step, index]);
    const retry = retryOf(flow, origin.answer(failed('http-status', '500')));
    expect(retry.calls.map(({ step, index }) => [step, index])).toEqual(open);
    expect(finish(retry).result).toMatchObject({ status: 'completed', variables: { a: 'A', b: 'b', c: 'c' } });
    expect(findDivergence(retry.graph, retry.events)).toBeUndefined();
    expect(backtest(flow, retry).outcome).toBe('same');
  });

  it('asks again where the reply was the fault, and counts only its own tokens', () => {
    const choose = { id: 'choose', type: 'ai-decision', userMessage: 'Which?' };
    const flow = connected([START, choose, { id: 'x', type: 'end' }, END], 'start>choose choose>x choose>end');
    const origin = simulate(flow).answer(replied('neither', {}, 7));
    expect(origin.result.error.code).toBe('no-transition');
    const retry = retryOf(flow, origin).answer(replied('x', {}, 2));
    expect(retry.result).toMatchObject({ status: 'completed', usage: { inputTokens: 2 } });
    expect(findDivergence(retry.graph, retry.events)).toBeUndefined();
    expect(backtest(flow, retry).outcome).toBe('same');
  });
});

describe('a backtest', () => {
  it('finds its own plan the same, in whatever order branches were answered or failed', () => {
    const retried = { ...call('c', '', 'a'), retry: { attempts: 2, delay: 10 } };
    const moves = fc.array(fc.tuple(fc.nat(), fc.nat(5)), { minLength: 12, maxLength: 12 });
    fc.assert(
      fc.property(fc.constantFrom('join', 'join-xor'), moves, (join, script) => {
        const flow = parallel(join, call('a'), call('b', '', 'a'), retried, task('t'));
        const run = simulate(flow);
        for (const [pick, luck] of script) {
          const open = openTask(run);
          const inputs = [
            ...run.calls.map((each) =>
              outcomeEvent(each, luck ? responded(`${each.node}${luck}`) : failed('x', 'x', true)),
            ),
            ...run.signals.map(({ input }) => input),
            ...(open ? [decided(open, 'join')] : []),
          ];
          if (!run.state.ended) run.give(inputs[pick % inputs.length]);
        }
        expect(run.state.ended).toBeDefined();
        expect(backtest(flow, run)).toEqual({ outcome: 'same' });
      }),
      { seed: 7, numRuns: 150 },
    );
  });

  it("follows an agent's loop, and diverges at the tool whose request has changed", () => {
    const withTool = (url) => deepAgent({}, [{ ...call('look'), url, inputVariables: [] }], 'agent+look');
    const origin = simulate(withTool('https://a.example'), { request: 'Hi' });
    origin.answer(replied('', { toolCalls: [{ id: '1', name: 'look', arguments: '{}' }] }));
    origin.answer(responded('seen')).answer(replied('Done'));
    expect(origin.path).toContain('look');
    expect(backtest(withTool('https://a.example'), origin).outcome).toBe('same');
    expect(backtest(withTool('https://b.example'), origin)).toMatchObject({
      outcome: 'diverged',
      request: { node: 'look', was: { url: 'https://a.example' }, now: { url: 'https://b.example' } },
    });
  });

  it('minds neither names nor time-outs, and tells a changed output from a changed path', () => {
    const origin = finish(simulate(inARow(call('a', '', 'out'))));
    expect(backtest(inARow({ ...call('a', '', 'out'), label: 'A', timeout: 5 }), origin).outcome).toBe('same');
    expect(backtest(inARow(call('a', '', 'other')), origin)).toMatchObject({
      outcome: 'changed-output',
      result: { was: { output: 'a' }, now: { output: null } },
    });
    expect(backtest(inARow(), origin)).toMatchObject({ outcome: 'changed-path', path: { node: 'start' } });
  });

  it("takes a person's answer only for the same question", () => {
    const asking = (instructions) => inARow(task('t', { instructions }));
    const origin = finish(simulate(asking('Pay {{amount}}?'), { amount: 1 }));
    expect(backtest(asking('Pay {{amount}}?'), origin).outcome).toBe('same');
    expect(backtest(asking('Refund {{amount}}?'), origin).request?.now).toMatchObject({ instructions: 'Refund 1?' });
  });

  it('gives a child run its recorded end or time-out', () => {
    const flow = inARow({ id: 'sub', type: 'agent', agent: 'other' });
    const started = () =>
      simulate(flow, { a: 1 }).answer({ type: 'ChildStarted', facts: { child: 'c', inputs: ['a'] } });
    expect(backtest(flow, started().endChild({ output: 'x' })).outcome).toBe('same');
    const late = started();
    late.give(late.signals[0].input).endChild({}, 'cancelled');
    expect([late.result.error.code, backtest(flow, late).outcome]).toEqual(['timeout', 'same']);
  });
});
