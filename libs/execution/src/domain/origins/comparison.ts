// How a rerun differs from the run that it stands in for.
import { stringify } from 'safe-stable-stringify';
import type { JsonObject } from '#kernel';
import type { BacktestItem } from '../../contract/index.js';
import type { RunEvent } from '../events.js';
import type { Graph } from '../graph.js';
import { errorOf, outputOf, type RunState } from '../state.js';
import { viewOfQuestion } from './questions.js';
import type { Recording } from './recording.js';
import type { Rerun, Unanswered } from './rerun.js';

export type Difference = Omit<BacktestItem, 'run'>;
type Way = { to: string[]; transition?: string };

function waysIn(events: readonly RunEvent[]): [string, Way][] {
  return events.flatMap(({ type, node, facts }): [string, Way][] =>
    type === 'NodeCompleted' && facts ? [[node, { to: facts.to, transition: facts.transition }]] : [],
  );
}

/** Compared node by node, so that the order of branches plays no part. */
function partingOf(graph: Graph, past: Recording, rerun: Rerun): Difference['path'] {
  const before = new Map<string, Way[]>();
  for (const [node, way] of waysIn(past.events).reverse()) {
    const ways = before.get(node) ?? [];
    before.set(node, ways);
    ways.push(way);
  }
  for (const [node, now] of waysIn(rerun.events)) {
    const was = before.get(node)?.pop();
    if (!was) continue;
    // A transition's name matters only where the target does not tell it from another.
    const named = graph.exitsOf(node).some(({ name }) => name === was.transition);
    const sameTargets = stringify(was.to.toSorted()) === stringify(now.to.toSorted());
    if (!sameTargets || (named && was.transition !== now.transition)) return { node, was, now };
  }
  return undefined;
}

function resultOf(state: RunState): JsonObject {
  const error = errorOf(state);
  return { status: state.ended ?? null, output: outputOf(state), ...(error && { error }) };
}

/** A failure's message holds the node's label, which may change freely. */
function gistOf(state: RunState): string {
  const error = errorOf(state);
  return stringify([state.ended, outputOf(state), error?.code, error?.node, state.contentStatus]);
}

export function differenceOf(graph: Graph, past: Recording, rerun: Rerun, unanswered?: Unanswered): Difference {
  const path = partingOf(graph, past, rerun);
  if (unanswered) {
    const { node, question, instead } = unanswered;
    const was = instead ? ({ node: instead.node, ...viewOfQuestion(instead.question) } as JsonObject) : null;
    return {
      outcome: 'diverged',
      path,
      request: { node, was, now: { node, ...viewOfQuestion(question) } },
    };
  }
  const status = ({ contentStatus }: RunState): JsonObject => (contentStatus ? { contentStatus } : {});
  const [was, now] = [past.state, rerun.state].map((state) => ({ ...resultOf(state), ...status(state) })) as [
    JsonObject,
    JsonObject,
  ];
  const result = gistOf(past.state) === gistOf(rerun.state) ? undefined : { was, now };
  return { outcome: path ? 'changed-path' : result ? 'changed-output' : 'same', path, result };
}
