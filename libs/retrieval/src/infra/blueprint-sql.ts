import type { Json } from '#kernel';
import type { BlueprintFields, FieldTest, Filter, Range } from '../contract/index.js';
import { escaped, facetOf, instantsKey } from '../domain/facets.js';
import { instantRange } from '../domain/instants.js';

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

/** A field's values as `v`, with the conditions that one is of the range's kind, and that it lies within. */
function compared(field: string, written: Range, bind: Bind): { values: string; comparable: string; within: string } {
  const instants = instantRange(written);
  const range = instants ?? written;
  const tests = OPERATORS.flatMap(([name, operator]) => {
    const bound = range[name];
    if (bound === undefined) return [];
    return typeof bound === 'number'
      ? `v ${operator} ${bind(JSON.stringify(bound))}::jsonb`
      : `(v #>> '{}') COLLATE "C" ${operator} ${bind(escaped(bound))}::text`;
  });
  // A field that holds no date has no instants: it then stands as one value that cannot be compared.
  const list = instants
    ? `coalesce(d.facets -> ${bind(instantsKey(field))}::text, CASE WHEN ${valuesOf(field, bind)} IS NOT NULL THEN '[null]'::jsonb END)`
    : valuesOf(field, bind);
  const kind = Object.values(range).some((bound) => typeof bound === 'number') ? 'number' : 'string';
  return {
    values: `jsonb_array_elements(${list}) v`,
    comparable: `jsonb_typeof(v) = '${kind}'`,
    within: tests.join(' AND '),
  };
}

function holds({ field, anyOf, noneOf, range, notInRange, exists }: FieldTest, bind: Bind): string {
  if (anyOf) return hasAnyOf(field, anyOf, bind);
  if (noneOf) return `NOT ${hasAnyOf(field, noneOf, bind)}`;
  const bounds = range ?? notInRange;
  if (!bounds) return `${valuesOf(field, bind)} IS ${exists ? 'NOT NULL' : 'NULL'}`;
  const { values, comparable, within } = compared(field, bounds, bind);
  // A value that cannot be compared passes neither way, so a miswritten one never slips by an exclusion.
  return range
    ? `EXISTS (SELECT FROM ${values} WHERE ${comparable} AND ${within})`
    : `NOT EXISTS (SELECT FROM ${values} WHERE NOT ${comparable} OR ${within})`;
}

function passes(filter: Filter, bind: Bind): string {
  return `(${[filter, ...(filter.or ?? [])].map((test) => holds(test, bind)).join(' OR ')})`;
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
