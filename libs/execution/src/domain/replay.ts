import { stringify } from 'safe-stable-stringify';
import { messageOf } from '#kernel';
import type { Divergence } from '../contract/index.js';
import { accepts, isInput } from './accepts.js';
import { decide } from './decide.js';
import type { RunEvent } from './events.js';
import { begin, evolve } from './evolve.js';
import type { Graph } from './graph.js';
import type { RunState } from './state.js';

const named = ({ type, node }: RunEvent): string => (node === undefined ? type : `${type} at "${node}"`);
const content = ({ node, step, facts, data }: RunEvent): unknown => stringify({ node, step, facts, data });

function objection(graph: Graph, state: RunState, recorded: RunEvent): string | undefined {
  if (isInput(recorded)) return accepts(state, recorded) ? undefined : `The run was not waiting for ${named(recorded)}`;
  const expected = decide(graph, state);
  if (!expected) return `The ledger has ${named(recorded)} where the engine does nothing`;
  if (named(expected) !== named(recorded))
    return `The ledger has ${named(recorded)} where the engine gives ${named(expected)}`;
  return content(expected) === content(recorded) ? undefined : `The engine gives ${named(expected)} with other content`;
}

/** Runs the engine again on the recorded inputs, and finds the first decision that it would not have made. */
export function findDivergence(graph: Graph, [start, ...rest]: readonly RunEvent[]): Divergence | undefined {
  if (start?.type !== 'RunStarted') return { seq: 1, node: null, reason: 'The first event is not RunStarted' };
  let state = begin(start);
  for (const recorded of rest) {
    const place = { seq: state.seq + 1, node: recorded.node ?? null };
    try {
      const reason = objection(graph, state, recorded);
      if (reason) return { ...place, reason };
      state = evolve(state, recorded);
    } catch (error) {
      return { ...place, reason: `The engine cannot take ${named(recorded)}: ${messageOf(error)}` };
    }
  }
  return undefined;
}
