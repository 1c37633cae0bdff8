import type { PlanNode } from '#contract/workflows';
import { takesEveryExit } from '../flow.js';
import type { Graph } from '../graph.js';

function reachedFrom(graph: Graph, first: string): PlanNode[] {
  const ids = new Set([first]);
  for (const id of ids) for (const next of graph.successorsOf(id)) ids.add(next);
  return [...ids].map((id) => graph.node(id));
}

/** The nodes whose reply, once whole, is the run's output: nothing runs beside them, and nothing that follows can change it. */
export function answeringNodes(graph: Graph, outputVariable: string): Set<string> {
  const nodes = graph.entry === undefined ? [] : reachedFrom(graph, graph.entry);
  const splits = (node: PlanNode): boolean =>
    node.type === 'fork' || (takesEveryExit(node) && graph.exitsOf(node.id).length > 1);
  if (nodes.some(splits)) return new Set();

  const passesOn = ({ type, params }: PlanNode): boolean =>
    type === 'end' || type === 'state' || (type === 'response' && !params?.length);
  const answers = (node: PlanNode): boolean =>
    node.type === 'llm' &&
    // What a model says before it calls a tool is not its answer.
    node.settings.tools.length === 0 &&
    node.settings.outputVariables[0]?.name === outputVariable &&
    graph.successorsOf(node.id).every((next) => reachedFrom(graph, next).every(passesOn));
  return new Set(nodes.filter(answers).map(({ id }) => id));
}
