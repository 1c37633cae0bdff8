// Forks and joins. A fork's activation is named by its step, and each branch knows the innermost one that it is in.
import type { Decision } from './events.js';
import type { Graph } from './graph.js';
import type { Arrival, RunState } from './state.js';

export function isWithin({ forks }: RunState, branch: { fork?: number }, fork: number): boolean {
  for (let inner = branch.fork; inner !== undefined; inner = forks.get(inner)?.fork) if (inner === fork) return true;
  return false;
}

/** What becomes of the branch that has reached a node. */
export function decideArrival(graph: Graph, state: RunState, arrival: Arrival): Decision {
  const { node, fork } = arrival;
  const step = state.stepsStarted + 1;
  if (fork === undefined) return { type: 'NodeStarted', node, step };
  const { type } = graph.node(node);
  if (type !== 'join' && type !== 'join-xor') return { type: 'NodeStarted', node, step, facts: { fork } };

  const isSibling = (branch: { fork?: number }): boolean => branch !== arrival && isWithin(state, branch, fork);
  const busy = [...state.steps.values()].find(isSibling);
  if (type === 'join' && (busy || state.arrivals.some(isSibling))) return { type: 'BranchArrived', node, step: fork };
  if (busy) return { type: 'NodeCancelled', node: busy.node, step: busy.id };
  return { type: 'NodeStarted', node, step, facts: { fork: state.forks.get(fork)?.fork, joins: fork } };
}

/** A join has gone on: the activation is over, with all that is still on its way within it. */
export function afterJoin(state: RunState, fork: number): Pick<RunState, 'arrivals' | 'forks'> {
  return {
    arrivals: state.arrivals.filter((arrival) => !isWithin(state, arrival, fork)),
    forks: new Map([...state.forks].filter(([id]) => !isWithin(state, { fork: id }, fork))),
  };
}
