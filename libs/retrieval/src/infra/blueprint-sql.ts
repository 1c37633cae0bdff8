import type { Json } from '#kernel';
import type { BlueprintFields, Filter, Range } from '../contract/index.js';
import { escaped, facetOf } from '../domain/facets.js';

/** Makes a value a parameter of the statement, and gives its place. All that a user wrote goes through it. */
export type Bind = (value: unknown) => string;

const OPERATORS = [
  ['gt', '>'],
  ['gte', '>='],
  ['lt', '<'],
  ['lte', '<='],
] as const;

const valuesOf = (field: string, bind: Bind): string => `(d.facets -> ${bind(escaped(field))}::text)`;

function hasAnyOf(field: string, values: readonly Json[], bind: Bind): string {
  const wanted = values.map((value) => JSON.stringify(facetOf(value)));
  return `coalesce(${valuesOf(field, bind)} @> ANY (${bind(wanted)}::jsonb[]), false)`;
}

function hasOneIn(field: string, range: Range, bind: Bind): string {
  const tests = OPERATORS.flatMap(([name, operator]) => {
    const bound = range[name];
    if (bound === undefined) return [];
    return typeof bound === 'number'
      ? `jsonb_typeof(v) = 'number' AND v ${operator} ${bind(JSON.stringify(bound))}::jsonb`
      : `jsonb_typeof(v) = 'string' AND (v #>> '{}') COLLATE "C" ${operator} ${bind(escaped(bound))}::text`;
  });
  return `EXISTS (SELECT FROM jsonb_array_elements(${valuesOf(field, bind)}) v WHERE ${tests.join(' AND ')})`;
}

function passes({ field, anyOf, noneOf, range, exists }: Filter, bind: Bind): string {
  if (anyOf) return hasAnyOf(field, anyOf, bind);
  if (noneOf) return `NOT ${hasAnyOf(field, noneOf, bind)}`;
  if (range) return hasOneIn(field, range, bind);
  return `${valuesOf(field, bind)} IS ${exists ? 'NOT NULL' : 'NULL'}`;
}

/** The conditions that a blueprint sets for the document `d`. */
export function filterSql({ types, filters }: BlueprintFields, bind: Bind): string[] {
  const all = types.length > 0 ? [{ field: 'type', anyOf: types }, ...filters] : filters;
  return all.map((filter) => passes(filter, bind));
}

/** The factors by which a blueprint multiplies the score of the document `d`. */
export function boostSql({ boosts }: BlueprintFields, bind: Bind): string[] {
  return boosts.map(
    ({ field, anyOf, weight }) => `CASE WHEN ${hasAnyOf(field, anyOf, bind)} THEN ${bind(weight)}::float8 ELSE 1 END`,
  );
}
