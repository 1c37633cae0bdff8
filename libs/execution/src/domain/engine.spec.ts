import { connected, END, inARow, START, variables } from '../../../../test/support/definitions.js';
import { replied, responded, simulate, Simulation } from '../../../../test/support/simulation.js';
import { failed, outcomeEvent } from './effects.js';
import { findDivergence } from './replay.js';

const http = (settings: object = {}) => ({
  id: 'call',
  type: 'http-request',
  method: 'GET',
  url: 'https://a.example',
  ...settings,
});
const llm = {
  id: 'ask',
  type: 'llm',
  userMessage: '{{v}}',
  inputVariables: variables('v'),
  outputVariables: variables('out'),
};
const agent = { id: 'sub', type: 'agent', agent: 'helper' };
const childStarted: any = { type: 'ChildStarted', facts: { child: 'c1' } };
const CANCEL = { type: 'CancelRequested' };
const typesAfter = (run: Simulation, seq: number) => run.events.slice(seq).map((event) => event.type);

describe('flow', () => {
  it('records each node, and passes a State by its default', () => {
    const run = simulate(
      connected([START, { id: 's', type: 'state' }, { id: 'other', type: 'end' }, END], 'start>s s>other s>end*'),
    );
    expect(run.path).toEqual(['start', 's', 'end']);
    expect(run.events.filter((event) => event.type === 'NodeCompleted').map((event) => event.step)).toEqual([1, 2, 3]);
    expect(run.events.at(-1).type).toBe('RunCompleted');
  });

  it('stops an endless loop at the limit of steps, in commits of bounded size', () => {
    const run = new Simulation(connected([START, { id: 's', type: 'state' }, END], 'start>s s>s* s>end'));
    expect(run.commit([])).toBe(true);
    expect(run.events.length).toBeLessThan(500);
    expect(run.give().result.error).toMatchObject({ code: 'step-limit', node: 's' });
  });

  it('keeps branches apart, and a failure stops the others', () => {
    const run = new Simulation(connected([START, http(), llm, END], 'start>call* start>ask call>end ask>end'), {
      v: 'q',
    });
    run.commit([], 1);
    // No node of today's language opens two branches, so the event is written by hand.
    run.events.push({ type: 'NodeCompleted', node: 'start', step: 1, facts: { to: ['call', 'ask'] } });
    run.crash();
    expect(run.give().calls.map((call) => call.node)).toEqual(['call', 'ask']);
    const before = run.events.length;
    expect(typesAfter(run.answer(failed('http-status', 'No')), before)).toEqual([
      'AttemptFailed',
      'NodeFailed',
      'NodeCancelled',
      'RunFailed',
    ]);
  });
});

describe('retries', () => {
  const busy = failed('http-status', 'Busy', true);

  it('are not made for an HTTP node unless it asks', () => {
    const run = simulate(inARow(http()));
    expect(run.request.timeout).toBe(10_000);
    expect(run.answer(busy).result.error).toEqual({
      code: 'http-status',
      node: 'call',
      message: 'The call node failed: Busy',
    });
  });

  it('pause for a doubling time, and end in a failure that counts them', () => {
    const run = simulate(inARow(http({ retry: { attempts: 3, delay: 100 } })));
    for (const delayMs of [100, 200]) {
      expect(run.answer(busy).signals).toMatchObject([{ delayMs }]);
      expect(run.calls).toEqual([]);
      run.give(run.signals[0].input);
    }
    expect(run.calls).toMatchObject([{ attempt: 3, index: 1 }]);
    expect(run.answer(busy).result.error?.message).toContain('Busy (after 3 attempts)');
  });

  it('wait as long as the server asks, but not for a day', () => {
    expect(simulate(inARow(llm)).answer(failed('x', 'Later', true, 7000)).signals).toMatchObject([{ delayMs: 7000 }]);
    expect(simulate(inARow(llm)).answer(failed('x', 'Later', true, 86_400_000)).result.status).toBe('failed');
  });

  it('are not used up by crashes', () => {
    const run = simulate(inARow(http()));
    run.give(...run.crash()).give(...run.crash());
    expect(run.calls).toMatchObject([{ attempt: 3 }]);
    expect(run.answer(responded('')).result.status).toBe('completed');
  });

  it('ignore the late answer of an earlier attempt, and a timer that fires twice', () => {
    const run = simulate(inARow(llm));
    const [first] = run.calls;
    const [timer] = run.answer(busy).signals;
    const recorded = run.give(timer.input).events.length;
    expect(run.give(timer.input, outcomeEvent(first, replied('late'))).events).toHaveLength(recorded);
  });
});

describe('an Agent node', () => {
  it('waits 120000 ms by default, and merges the answer under both names', () => {
    const run = simulate(inARow(agent), { kept: 1 }).answer(childStarted);
    expect(run.signals).toMatchObject([{ delayMs: 120_000 }]);
    expect(run.calls).toEqual([]);
    expect(run.endChild({ output: 'Hi' }).result).toMatchObject({
      status: 'completed',
      variables: { kept: 1, answer: 'Hi', output: 'Hi' },
    });
  });

  it("fails with its child's failure", () => {
    const run = simulate(inARow(agent))
      .answer(childStarted)
      .endChild({ error: { code: 'x', message: 'It broke' } }, 'failed');
    expect(run.result.error).toMatchObject({
      code: 'child-failed',
      node: 'sub',
      message: expect.stringContaining('It broke'),
    });
  });

  it('cancels its child at the time-out, and ends only after it, with its usage', () => {
    const run = simulate(inARow(llm, agent))
      .answer(replied('', {}, 5))
      .answer(childStarted);
    expect(run.give(run.signals[0].input).signals).toMatchObject([{ run: 'c1', input: CANCEL }]);
    expect(run.result.status).toBe('running');
    expect(run.endChild({}, 'cancelled', 2).result).toMatchObject({
      error: { code: 'timeout', node: 'sub' },
      usage: { inputTokens: 7 },
    });
    expect(run.events.at(-1).facts.inputTokens).toBe(5);
  });
});

describe('cancellation', () => {
  it('records an answer that came with it, and starts nothing after', () => {
    const run = simulate(inARow(http(), llm));
    const before = run.events.length;
    run.give(CANCEL, outcomeEvent(run.calls[0], responded('')), CANCEL);
    expect(typesAfter(run, before)).toEqual(['CancelRequested', 'HttpResponded', 'NodeCancelled', 'RunCancelled']);
  });

  it('starts no node of a queued run, and no child that was about to start', () => {
    expect(typesAfter(new Simulation(inARow(llm)).give(CANCEL), 1)).toEqual(['CancelRequested', 'RunCancelled']);
    const run = simulate(inARow(agent));
    expect(typesAfter(run.give(CANCEL, outcomeEvent(run.calls[0], childStarted)), 0)).not.toContain('ChildStarted');
  });
});

describe('replay', () => {
  const finished = () => simulate(inARow(llm), { v: 'question' }).answer(replied('answer'));

  it('agrees with a run at each of its lengths', () => {
    const { graph, events } = finished();
    expect(events.map((_, index) => findDivergence(graph, events.slice(0, index + 1)))).toEqual(
      events.map(() => undefined),
    );
  });

  it('finds where another plan would have asked something else', () => {
    const other = new Simulation(inARow({ ...llm, prompt: 'Be brief' }));
    expect(findDivergence(other.graph, finished().events)).toMatchObject({ seq: 5, node: 'ask' });
  });

  it('finds an input that does not explain the recorded request', () => {
    const { graph, events } = finished();
    events[0].data.input.v = 'another question';
    expect(findDivergence(graph, events)?.seq).toBe(5);
  });

  it('finds an answer that nothing asked for, and an event after the end', () => {
    const { graph, events } = finished();
    expect(findDivergence(graph, events.toSpliced(4, 1))?.reason).toContain('not waiting for ModelReplied');
    expect(findDivergence(graph, [...events, events[1]])?.seq).toBe(events.length + 1);
  });
});
