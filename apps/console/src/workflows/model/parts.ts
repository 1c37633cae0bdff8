// A definition in parts that can be told apart between two copies of it, for merging and for comparing.
import { isFlow, labelOf, nodeIn, type Fields, type Flow } from './flow';

export interface Place {
  /** From the outside in: groups, then a node or a transition. */
  parts: string[];
  /** Its field, and the fields within that. */
  fields: string[];
}

export const WHOLE: Place = { parts: [], fields: [] };
export const atPart = ({ parts }: Place, title: string): Place => ({ parts: [...parts, title], fields: [] });
export const atField = ({ parts, fields }: Place, name: string): Place => ({ parts, fields: [...fields, name] });

/** A transition has no id, so it is known by its ends, and by its rank among those with the same ends. */
export function partsOf(flow: Flow, list: 'nodes' | 'transitions'): Map<string, Fields> {
  if (list === 'nodes') return new Map(flow.nodes.map((node) => [node.id, node]));
  const parts = new Map<string, Fields>();
  for (const transition of flow.transitions) {
    let key = JSON.stringify([transition.from, transition.to]);
    while (parts.has(key)) key += '+';
    parts.set(key, transition);
  }
  return parts;
}

export const keysOf = (...maps: ReadonlyMap<string, unknown>[]): string[] => [
  ...new Set(maps.flatMap((map) => [...map.keys()])),
];

export const entriesOf = (fields: Fields): Map<string, unknown> => new Map(Object.entries(fields));

/** What a user calls a node or a transition of one of these flows. */
export function titleOf(part: Fields, flows: readonly unknown[]): string {
  if ('id' in part) return labelOf(part);
  const known = flows.filter(isFlow);
  const label = (id: unknown): string => labelOf(known.map((flow) => nodeIn(flow, String(id))).find(Boolean) ?? { id });
  return `${label(part.from)} → ${label(part.to)}`;
}
