// The places where a workflow asks a person, which a fork must not get round.
import { stringify } from 'safe-stable-stringify';
import type { Plan } from '#contract/workflows';
import type { Graph } from '../graph.js';

type Node = Plan['nodes'][number];

export const asksPerson = ({ type, approval }: Node): boolean => type === 'task' || approval !== undefined;

/** With other inputs a run of it may ask a person, whether or not the last one did. What it calls is not looked into. */
export const mayAskPerson = ({ nodes }: Graph): boolean =>
  nodes.some((node) => asksPerson(node) || node.type === 'agent');

/** A task or approval of `now`, or a Condition that may lead to one, that `old` does not have in just this form. */
export function guardAddedSince(old: Graph, now: Graph): string | undefined {
  const guards = new Set(now.nodes.filter(asksPerson).map(({ id }) => id));
  const before = new Set(guards);
  for (const id of before) for (const each of [...now.predecessorsOf(id), ...now.callersOf(id)]) before.add(each);
  for (const id of before) if (now.node(id).type === 'condition') guards.add(id);
  const formIn = (graph: Graph, id: string): string | undefined => {
    if (!graph.has(id)) return undefined;
    const node = graph.node(id);
    return stringify(node.approval ?? [node.settings, graph.successorsOf(id).toSorted()]);
  };
  return [...guards].find((id) => formIn(old, id) !== formIn(now, id));
}
