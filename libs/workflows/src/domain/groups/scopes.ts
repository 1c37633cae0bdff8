// A workflow and the groups within it, each as a graph of its own, with ids that are unique across all.
import { isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import { ONLY_ATTACHED } from '../../contract/index.js';
import type { Findings } from '../findings.js';
import { readNative } from '../formats/native.js';
import { Graph } from '../graph.js';
import type { ModelNode, ModelTransition, WorkflowModel } from '../model.js';
import { fromJsonText, isBlank } from '../written-values.js';

export interface Scope {
  /** What its ids begin with: nothing, or `group/`. */
  prefix: string;
  /** Its flow, without what is attached. */
  graph: Graph;
  /** Whether a node starts after all its predecessors, and not on each arrival. */
  isAcyclic: boolean;
  attached: ModelNode[];
  attachments: ModelTransition[];
  group?: { node: ModelNode; outer: Scope };
}

/** A transition keeps the name that it has within its group. */
function prefixed(workflow: JsonObject, prefix: string): JsonObject {
  const id = (value: Json | undefined): Json =>
    typeof value === 'string' && !isBlank(value) ? prefix + value : (value ?? null);
  const each = (list: Json | undefined, change: (entry: JsonObject) => JsonObject): Json =>
    Array.isArray(list)
      ? list.map((entry) => (isObject(entry) ? { ...entry, ...change(entry) } : entry))
      : (list ?? []);
  return {
    ...workflow,
    nodes: each(workflow.nodes, (node) => ({ id: id(node.id) })),
    transitions: each(workflow.transitions, ({ from, to, name }) => ({
      from: id(from),
      to: id(to),
      name: (isBlank(name) ? to : name) ?? null,
    })),
  };
}

function scopeOf(model: WorkflowModel, group: Scope['group']): Scope {
  const attachments = model.transitions.filter(({ kind }) => kind);
  const targets = new Set(attachments.map(({ to }) => to));
  const isAttached = ({ id, type }: ModelNode): boolean => targets.has(id) || ONLY_ATTACHED.has(type ?? '');
  const nodes = model.nodes.filter((node) => !isAttached(node));
  const has = (wanted: string): boolean => nodes.some(({ type }) => type === wanted);
  return {
    prefix: group ? `${group.node.id}/` : '',
    graph: new Graph({ ...model, nodes, transitions: model.transitions.filter(({ kind }) => !kind) }),
    isAcyclic: group !== undefined || (has('trigger') && !has('start')),
    attached: model.nodes.filter(isAttached),
    attachments,
    group,
  };
}

/** Outer ones first. Undefined when they are too large to go on with. */
export function scopesOf(model: WorkflowModel, findings: Findings): Scope[] | undefined {
  const scopes = [scopeOf(model, undefined)];
  const counts = { nodes: model.nodes.length, transitions: model.transitions.length };
  for (const outer of scopes) {
    for (const node of [...outer.graph.nodes.values()].filter(({ type }) => type === 'ai-agent')) {
      const workflow = fromJsonText(node.fields.get('workflow'));
      const inner = isObject(workflow)
        ? readNative(prefixed(workflow as JsonObject, `${node.id}/`), findings.within(node.id))
        : undefined;
      if (!isObject(workflow))
        findings.about(node).error('no-workflow', 'must have a workflow, with nodes and transitions', 'workflow');
      if (!inner) continue;
      if (inner.roles)
        findings
          .about(node)
          .error('invalid-setting', 'cannot have roles of its own; set those of the whole workflow', 'workflow.roles');
      for (const field of ['nodes', 'transitions'] as const) {
        if ((counts[field] += inner[field].length) <= LIMITS[field]) continue;
        findings.error(`too-many-${field}`, `With its groups the workflow has more than ${LIMITS[field]} ${field}`, {
          field,
        });
        return undefined;
      }
      scopes.push(scopeOf(inner, { node, outer }));
    }
  }
  return scopes;
}

export const nodesOf = ({ graph, attached }: Scope): ModelNode[] => [...graph.model.nodes, ...attached];

export const ofType = ({ graph }: Scope, wanted: ModelNode['type']): ModelNode[] =>
  [...graph.nodes.values()].filter(({ type }) => type === wanted);

export const entryOf = (scope: Scope): ModelNode | undefined =>
  ofType(scope, scope.group ? 'agent-input' : scope.isAcyclic ? 'trigger' : 'start')[0];
