// Groups leave no node in a plan: their edges go to the nodes at which they begin and end.
import type { PlanTransition } from '../../contract/index.js';
import { Graph } from '../graph.js';
import type { ModelNode } from '../model.js';
import { reachedIn } from './scope-rules.js';
import { entryOf, ofType, type Scope } from './scopes.js';

/** Where a node stands. */
export interface Place {
  node: ModelNode;
  scope: Scope;
}

export interface Dissolved {
  /** The flow that runs. */
  graph: Graph;
  transitions: PlanTransition[];
  /** Its nodes, and those attached to them. */
  places: Map<string, Place>;
  /** The ids at which each group begins and ends. */
  edges: Map<string, { entry: string; exit: string }>;
}

/** The outermost group around a scope, if that group stands in a flow whose nodes start on each arrival. */
export function regionOf(scope: Scope): Scope | undefined {
  if (!scope.group) return undefined;
  return scope.group.outer.isAcyclic ? regionOf(scope.group.outer) : scope;
}

export function dissolve(scopes: readonly Scope[]): Dissolved {
  const edges: Dissolved['edges'] = new Map();
  for (const scope of scopes) {
    const [entry, [exit]] = [entryOf(scope), ofType(scope, 'agent-output')];
    if (scope.group && entry && exit) edges.set(scope.group.node.id, { entry: entry.id, exit: exit.id });
  }

  const places = new Map<string, Place>();
  const [flow, transitions, groups]: [ModelNode[], PlanTransition[], Set<string>] = [[], [], new Set()];
  for (const scope of scopes) {
    const { graph, group } = scope;
    if (group && !groups.has(group.node.id)) continue;
    // A node that never runs would hold up those after it.
    const kept = scope.isAcyclic ? reachedIn(graph, entryOf(scope)?.id ?? '') : new Set(graph.nodes.keys());
    for (const node of [...graph.nodes.values()].filter(({ id }) => kept.has(id))) {
      if (node.type === 'ai-agent') groups.add(node.id);
      else flow.push(node);
    }
    for (const each of graph.model.transitions.filter(({ from }) => kept.has(from))) {
      const { from, to, name, label } = each;
      transitions.push({
        from: edges.get(from)?.exit ?? from,
        to: edges.get(to)?.entry ?? to,
        name,
        label,
        default: graph.defaultOf(from) === each,
      });
    }
    for (const id of kept) for (const { from, to } of scope.attachments) if (from === id) kept.add(to);
    for (const node of [...graph.nodes.values(), ...scope.attached])
      if (kept.has(node.id) && node.type !== 'ai-agent') places.set(node.id, { node, scope });
  }

  // The way out of a region also waits for the nodes in it that lead nowhere.
  const leading = new Set(transitions.map(({ from }) => from));
  for (const { id } of flow.filter((node) => !leading.has(node.id))) {
    const scope = places.get(id)?.scope;
    const exit = edges.get((scope && regionOf(scope))?.group?.node.id ?? '')?.exit;
    if (exit !== undefined && exit !== id)
      transitions.push({ from: id, to: exit, name: exit, default: false, ordersOnly: true });
  }
  return {
    graph: new Graph({ nodes: flow, transitions: transitions.map((each) => ({ ...each, path: '' })), roles: null }),
    transitions,
    places,
    edges,
  };
}
