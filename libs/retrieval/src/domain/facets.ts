import type { Json, JsonObject } from '#kernel';
import { instantOf } from './instants.js';

export type Facet = string | number | boolean | null;

/** Text as `jsonb` takes it, which refuses NUL and lone surrogates. Different texts stay different. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** A value that a blueprint can compare. One with parts becomes null: it exists, and equals nothing. */
export function facetOf(value: Json): Facet {
  if (typeof value === 'string') return escaped(value);
  return typeof value === 'object' ? null : value;
}

/** Where a field's values lie as instants, if any is a date. No escaped name has a line break. */
export const instantsKey = (field: string): string => `${escaped(field)}\ninstants`;

/** What blueprints see of a document: each field that has a value, with the list of its values. */
export function facetsOf(document: {
  type: string | null;
  tags: string[];
  fields: JsonObject;
}): Record<string, Facet[]> {
  const fields = Object.entries<Json>({ ...document.fields, type: document.type, tags: document.tags });
  return Object.fromEntries(
    fields.flatMap(([name, value]) => {
      const values = (Array.isArray(value) ? value : [value]).filter((item) => item !== null);
      const instants = values.map((item) => instantOf(item) ?? null);
      const lists: [string, Facet[]][] = values.length > 0 ? [[escaped(name), values.map(facetOf)]] : [];
      if (instants.some((instant) => instant !== null)) lists.push([instantsKey(name), instants]);
      return lists;
    }),
  );
}
