import { connected, END, inARow, START } from '../../../../../test/support/definitions.js';
import { simulate, Simulation } from '../../../../../test/support/simulation.js';
import { findDivergence } from '../replay.js';
import { hubCallChanges, startBody } from './hub-call.js';

const HUB = { hub: { url: 'https://hub.example', tenant: 't' } };
const ASK = { id: 'ask', type: 'agent', agent: 'remote', timeout: 500 };

const at = (run: Simulation, node: string) => ({
  node,
  step: [...run.state.steps.values()].find((step) => step.node === node)!.id,
});
const reported = (run: Simulation, status: string, message?: string) => ({
  type: 'HubReported',
  ...at(run, 'ask'),
  facts: { status },
  data: message && { message },
});
const answered = (run: Simulation, node: string, data: object) => ({
  type: 'HubAnswered',
  ...at(run, node),
  facts: { instance: 'i', status: 'completed', inputTokens: 7, outputTokens: 2 },
  data: { output: 'x', outputVariable: 'out', sources: [], models: [], ...data },
});
const forked = (join: string) =>
  connected(
    [START, { id: 'fork', type: 'fork' }, ASK, { ...ASK, id: 'other' }, { id: 'join', type: join }, END],
    'start>fork fork>ask fork>other ask>join other>join join>end',
  );

it('sends the same body after another branch has changed a variable, and after a crash', () => {
  const run = simulate(forked('join'), { request: 'first' }, HUB);
  const { step } = at(run, 'ask');
  const body = startBody(run.state, step);
  expect(body).toMatchObject({ context: { request: 'first' }, depth: 1 });
  run.give(answered(run, 'other', { output: 'second', outputVariable: 'request' }));
  expect(run.crash()).toEqual([]);
  expect([run.result.variables.request, startBody(run.state, step)]).toEqual(['second', body]);

  run.give(answered(run, 'ask', {}));
  expect(run.result).toMatchObject({ status: 'completed', output: 'x', usage: { inputTokens: 14, outputTokens: 4 } });
  expect(findDivergence(run.graph, run.events)).toBeUndefined();
});

it('withdraws the call of a branch that loses a join-xor', () => {
  const run = simulate(forked('join-xor'), {}, HUB);
  const [before, { step }] = [run.state, at(run, 'ask')];
  run.give(answered(run, 'other', {}));
  expect(hubCallChanges(before, run.state)).toContainEqual({ step });
  expect([run.result.status, startBody(run.state, step)]).toEqual(['completed', undefined]);
});

it('keeps documents apart that have one code on two sites', () => {
  const run = simulate(inARow(ASK), {}, HUB);
  const sources = ['a', 'b'].map((site) => ({ document: 'd', version: 1, title: 'D', score: 6, site }));
  expect(run.give(answered(run, 'ask', { sources })).result.sources).toEqual(sources);
});

it('waits while the hub does, through an outage, and names the outage when the time is up', () => {
  const run = simulate(inARow(ASK), {}, HUB);
  expect(run.give(reported(run, 'waiting'), reported(run, 'unreachable', 'No route')).result.status).toBe('waiting');
  expect(run.give(run.signals[0].input).result.error).toMatchObject({
    code: 'timeout',
    message: expect.stringContaining('within 500 ms. No route'),
  });
});

it('records only so much of a hub that comes and goes', () => {
  const run = simulate(inARow(ASK), {}, HUB);
  for (let n = 0; n < 500; n++) run.give(reported(run, 'unreachable', 'No route'), reported(run, 'running'));
  expect(run.events.filter(({ type }) => type === 'HubReported')).toHaveLength(200);
});
