import type { Json, JsonObject } from '#kernel';

export type Facet = string | number | boolean | null;

/** Text as `jsonb` takes it, which refuses NUL and lone surrogates. Different texts stay different. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** A value that a blueprint can compare. One with parts becomes null: it exists, and equals nothing. */
export function facetOf(value: Json): Facet {
  if (typeof value === 'string') return escaped(value);
  return typeof value === 'object' ? null : value;
}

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
      return values.length > 0 ? [[escaped(name), values.map(facetOf)]] : [];
    }),
  );
}
