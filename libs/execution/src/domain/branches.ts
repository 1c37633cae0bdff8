// Forks and joins. A fork's activation is named by its step, and each branch knows the innermost one that it is in.
import type { Decision } from './events.js';
import { NodeFailure } from './failure.js';
import { holdBack } from './flow.js';
import type { Graph } from './graph.js';
import { evaluateParams } from './params.js';
import type { Arrival, RunState } from './state.js';
import { objectOf, withinLimits } from './values.js';

function isWithin({ forks }: RunState, branch: { fork?: number }, fork: number): boolean {
  for (let inner = branch.fork; inner !== undefined; inner = forks.get(inner)?.fork) if (inner === fork) return true;
  return false;
}

/** A node's params are looked up once, as it starts. */
function argumentsOf(
  graph: Graph,
  state: RunState,
  { node, fork }: Arrival,
): Extract<Decision, { type: 'NodeStarted' }>['data'] {
  const { params } = graph.node(node);
  try {
    return params && { arguments: withinLimits(objectOf(evaluateParams({ state, fork }, params))).stored };
  } catch (error) {
    if (error instanceof NodeFailure) return { fault: { code: error.code, message: error.message } };
    throw error;
  }
}

/** What becomes of the branch that has reached a node. */
export function decideArrival(graph: Graph, state: RunState, arrival: Arrival): Decision {
  const { node, fork } = arrival;
  const { type, starts, closes } = graph.node(node);
  const start = (facts?: { fork?: number; joins?: number }): Decision => {
    return { type: 'NodeStarted', node, step: state.stepsStarted + 1, facts, data: argumentsOf(graph, state, arrival) };
  };
  if (fork === undefined) return start();
  const closing = { fork: state.forks.get(fork)?.fork, joins: fork };
  if (starts === 'after-all') return holdBack(graph, state, arrival, fork) ?? start(closes ? closing : { fork });
  if (type !== 'join' && type !== 'join-xor') return start({ fork });

  const isSibling = (branch: { fork?: number }): boolean => branch !== arrival && isWithin(state, branch, fork);
  // The newest first, so that no tool outlives its agent.
  const busy = [...state.steps.values()].findLast(isSibling);
  if (type === 'join' && (busy || state.arrivals.some(isSibling))) return { type: 'BranchArrived', node, step: fork };
  if (busy) return { type: 'NodeCancelled', node: busy.node, step: busy.id };
  return start(closing);
}

/** A join has gone on: the activation is over, with all that is still on its way within it. */
export function afterJoin(state: RunState, fork: number): Pick<RunState, 'arrivals' | 'forks'> {
  return {
    arrivals: state.arrivals.filter((arrival) => !isWithin(state, arrival, fork)),
    forks: new Map([...state.forks].filter(([id]) => !isWithin(state, { fork: id }, fork))),
  };
}
