import { nodeStates } from './node-states';

/** Each is `[type, node, step, more]`. */
const run = (...events: [string, string?, number?, object?][]): any[] =>
  events.map(([type, node, step, more], index) => ({ seq: index + 1, type, node, step, data: {}, ...more }));
const statesOf = (events: any[], at?: number) => Object.fromEntries(nodeStates(events, at).nodes);

it('gives the nodes and the ways taken as they were at an event', () => {
  const events = run(
    ['NodeStarted', 'ask', 1],
    ['NodeCompleted', 'ask', 1, { data: { to: ['approve'] } }],
    ['NodeStarted', 'approve', 2],
    ['TaskOpened', 'approve', 2],
    ['TaskCompleted', 'approve', 2],
    ['NodeCompleted', 'approve', 2, { data: { to: ['ask'] } }],
    ['NodeStarted', 'ask', 3],
    ['NodeFailed', 'ask', 3],
  );
  expect(statesOf(events, 1)).toEqual({ ask: 'running' });
  expect(statesOf(events, 4)).toEqual({ ask: 'completed', approve: 'waiting' });
  expect(statesOf(events, 5)).toEqual({ ask: 'completed', approve: 'running' });
  expect(statesOf(events)).toEqual({ ask: 'failed', approve: 'completed' });
  expect([5, 6].map((at) => nodeStates(events, at).taken('approve', 'ask'))).toEqual([false, true]);
});

it('keeps a tool running while any of its calls is', () => {
  const events = run(
    ['NodeStarted', 'agent', 1],
    ['NodeStarted', 'look', 2, { parentStep: 1 }],
    ['NodeStarted', 'look', 3, { parentStep: 1 }],
    ['NodeCompleted', 'look', 3],
  );
  expect(statesOf(events)).toEqual({ agent: 'running', look: 'running' });
  expect(nodeStates(events).taken('agent', 'look')).toBe(true);
});

it('ends open steps with the run, and lets no late event change one that has ended', () => {
  const events = run(
    ['NodeStarted', 'child', 1],
    ['NodeStarted', 'slow', 2],
    ['NodeCancelled', 'child', 1],
    ['ChildEnded', 'child', 1],
    ['BranchArrived', 'join', 2],
    ['RunFailed'],
  );
  expect(statesOf(events, 5)).toEqual({ child: 'cancelled', slow: 'running' });
  expect(statesOf(events)).toEqual({ child: 'cancelled', slow: 'cancelled' });
  expect(nodeStates(events).steps.get(2)?.events).toHaveLength(1);
});
