// The native definition as the designer holds it. A draft may be anything, and what is not understood is kept as it is.
import { stringify } from 'safe-stable-stringify';
import { isObject } from '#kernel';
import type { Point } from '../../graph/layout';
import { jsonIn } from '../../ui/json';

export type Fields = Record<string, unknown>;

export interface FlowNode extends Fields {
  id: string;
  position: Point;
}

export interface Transition extends Fields {
  from: string;
  to: string;
}

/** A workflow, or the inside of a group, that can be drawn. */
export interface Flow extends Fields {
  nodes: FlowNode[];
  transitions: Transition[];
}

/** A definition is never changed in place, and is compared several times for each key that is pressed. */
const spellings = new WeakMap<object, string | undefined>();

function spelt(value: unknown): string | undefined {
  if (!isObject(value)) return stringify(value);
  if (!spellings.has(value)) spellings.set(value, stringify(value));
  return spellings.get(value);
}

export const same = (a: unknown, b: unknown): boolean => a === b || spelt(a) === spelt(b);
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

/** Many settings take JSON as text, as Liferay's files hold them. Text that does not parse stays text. */
export function parsed(value: unknown): unknown {
  if (typeof value !== 'string') return value ?? undefined;
  const json = jsonIn(value);
  return json === undefined && value.trim() ? value : json;
}

/** A field that is undefined goes, and any other keeps its place. */
export const withFields = <T extends Fields>(fields: T, changes: Fields): T =>
  Object.fromEntries(Object.entries({ ...fields, ...changes }).filter(([, value]) => value !== undefined)) as T;

export const typeOf = (node: Fields | undefined): string =>
  textOf(node?.type)
    .replace(/(?<=[a-z\d])(?=[A-Z])|_/g, '-')
    .toLowerCase();
export const labelOf = (node: Fields): string => textOf(node.label).trim() || textOf(node.id);
export const nameOf = (transition: Fields): string => textOf(transition.name) || textOf(transition.to);
export const isPoint = (value: unknown): value is Point =>
  isObject(value) && typeof value.x === 'number' && typeof value.y === 'number';

/** Whether each node has an id of its own, and each transition two ends. Positions are for `placed` to give. */
export function isFlow(value: unknown): value is Flow {
  const { nodes, transitions } = fieldsOf(value);
  if (!Array.isArray(nodes) || !Array.isArray(transitions)) return false;
  const ids = new Set(nodes.map((node) => textOf(fieldsOf(node).id)));
  const hasEnds = ({ from, to }: Fields): boolean => typeof from === 'string' && typeof to === 'string';
  return ids.size === nodes.length && !ids.has('') && transitions.map(fieldsOf).every(hasEnds);
}

export const nodeIn = (flow: Flow, id: string | undefined): FlowNode | undefined =>
  flow.nodes.find((node) => node.id === id);

/** The flow inside these groups, each within the one before. */
export function flowAt(definition: unknown, groups: readonly string[]): Flow | undefined {
  if (!isFlow(definition)) return undefined;
  const [group, ...inner] = groups;
  return group === undefined ? definition : flowAt(nodeIn(definition, group)?.workflow, inner);
}

export function changedAt(definition: Fields, groups: readonly string[], change: (flow: Flow) => Flow): Fields {
  if (!isFlow(definition)) return definition;
  const [group, ...inner] = groups;
  if (group === undefined) return change(definition);
  const within = (node: FlowNode): FlowNode => ({
    ...node,
    workflow: changedAt(fieldsOf(node.workflow), inner, change),
  });
  return { ...definition, nodes: definition.nodes.map((node) => (node.id === group ? within(node) : node)) };
}

/** The groups that lead to the node which findings and runs call `group/inner`, and its own id. */
export function placeOf(definition: unknown, planId: string): { groups: string[]; id: string } | undefined {
  for (const { id, workflow } of isFlow(definition) ? definition.nodes : []) {
    if (id === planId) return { groups: [], id };
    const inner = planId.startsWith(`${id}/`) && placeOf(workflow, planId.slice(id.length + 1));
    if (inner) return { groups: [id, ...inner.groups], id: inner.id };
  }
  return undefined;
}
