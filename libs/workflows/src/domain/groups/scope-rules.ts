// What may stand where, in a node graph or a group and outside them.
import type { NodeType } from '../../contract/index.js';
import { nameOf, type Findings } from '../findings.js';
import type { Graph } from '../graph.js';
import { checkId } from '../validation/flow.js';
import { entryOf, ofType, type Scope } from './scopes.js';

/** Why a node of this type cannot stand in this scope. */
function misplacement(type: NodeType | undefined, { group, isAcyclic }: Scope): string | undefined {
  if (type === 'agent-input' || type === 'agent-output') return group ? undefined : 'can only stand in a group';
  if (type === 'trigger' || type === 'response')
    return group
      ? 'cannot stand in a group'
      : isAcyclic
        ? undefined
        : 'belongs in a workflow that has a trigger in place of a start node';
  if (type === 'start' && group) return 'cannot stand in a group, which begins at its agent-input';
  if (type === 'join-xor' && isAcyclic)
    return 'cannot stand in a group or a node graph, where a node waits for all its predecessors';
  return undefined;
}

/** One of the nodes on a cycle, if there is one. */
export function nodeOnCycle(ids: Iterable<string>, next: (id: string) => readonly string[]): string | undefined {
  const [done, path] = [new Set<string>(), new Set<string>()];
  const visit = (id: string): string | undefined => {
    if (path.has(id)) return id;
    if (done.has(id)) return undefined;
    path.add(id);
    for (const later of next(id)) {
      const found = visit(later);
      if (found !== undefined) return found;
    }
    path.delete(id);
    done.add(id);
    return undefined;
  };
  for (const id of ids) {
    const found = visit(id);
    if (found !== undefined) return found;
  }
  return undefined;
}

export const reachedIn = (graph: Graph, entry: string): Set<string> => graph.after([entry]).add(entry);

function checkEdges(scope: Scope, findings: Findings): void {
  if (!scope.group) {
    for (const other of ofType(scope, 'trigger').slice(1))
      findings.about(other).error('multiple-starts', 'is a second trigger; a workflow has one');
    if (ofType(scope, 'response').length === 0)
      findings.warn('no-response', 'The workflow has no response node, so its output is a variable or nothing');
    return;
  }
  for (const type of ['agent-input', 'agent-output'] as const) {
    const { length } = ofType(scope, type);
    if (length !== 1)
      findings
        .about(scope.group.node)
        .error('group-edges', `must hold exactly one ${type} node, and has ${length}`, 'workflow');
  }
}

export function checkScope(scope: Scope, findings: Findings): void {
  const { graph } = scope;
  for (const node of graph.nodes.values()) {
    const fault = misplacement(node.type, scope);
    if (fault) findings.about(node).error('misplaced-node', fault, 'type');
  }
  if (!scope.isAcyclic) return;

  checkEdges(scope, findings);
  const looping = graph.nodes.get(nodeOnCycle(graph.nodes.keys(), (id) => graph.exitsOf(id).map(({ to }) => to)) ?? '');
  if (looping) findings.about(looping).error('cycle', 'is on a cycle, which a group or a node graph cannot have');
  const entry = entryOf(scope);
  if (!entry) return;
  const reached = reachedIn(graph, entry.id);
  for (const node of [...graph.nodes.values()].filter(({ id, type }) => !reached.has(id) && type !== entry.type)) {
    const fault = `cannot be reached from the ${nameOf(entry)} node`;
    if (node.type === 'agent-output') findings.about(node).error('unreachable-node', fault);
    else findings.about(node).warn('unreachable-node', `${fault}, so it never runs`);
  }
}

/** Ids are unique across groups and attachments too, since an outer id may itself hold a slash. */
export function checkIds(scopes: readonly Scope[], findings: Findings): void {
  const seen = new Set<string>();
  for (const { graph, attached } of scopes) {
    for (const node of attached) checkId(node.id, findings.about(node));
    for (const node of [...graph.nodes.values(), ...attached]) {
      if (seen.has(node.id))
        findings.error('duplicate-node', `Duplicate node ${nameOf(node)}`, { node: node.id, field: 'id' });
      seen.add(node.id);
    }
  }
}
