// A blueprint's filters and boosts as a form holds them, and back.
import type { Boost, FieldTest, Filter, Range } from '#contract/retrieval';
import { jsonIn } from '../../ui/json';

type Value = string | number | boolean;

export const BOUNDS = ['gte', 'lte', 'gt', 'lt'] as const;

export interface TestRow {
  field: string;
  kind: 'anyOf' | 'noneOf' | 'range' | 'notInRange' | 'exists' | 'missing';
  values: string[];
  bounds: Record<(typeof BOUNDS)[number], string>;
}

export interface BoostRow {
  field: string;
  values: string[];
  weight: number | string;
}

/** 9 is a number and "9" is text, since values compare exactly. A type or a tag can only be text. */
function valueOf(typed: string, field: string): Value {
  const value = jsonIn(typed);
  if (typeof value === 'string') return value;
  const mayBeOther = field !== 'type' && field !== 'tags';
  if (mayBeOther && (typeof value === 'boolean' || (typeof value === 'number' && String(value) === typed)))
    return value;

  return typed;
}

function typedAs(value: Value, field: string): string {
  const plain = typeof value === 'string' && value !== '' && value === value.trim() && valueOf(value, field) === value;
  return plain ? value : JSON.stringify(value);
}

export function rowOf({ field, anyOf, noneOf, range, notInRange, exists }: FieldTest): TestRow {
  const kind = noneOf
    ? 'noneOf'
    : range
      ? 'range'
      : notInRange
        ? 'notInRange'
        : exists === undefined
          ? 'anyOf'
          : exists
            ? 'exists'
            : 'missing';
  const bound = (name: keyof Range): string => {
    const value = (range ?? notInRange)?.[name];
    return value === undefined ? '' : typedAs(value, field);
  };
  return {
    field,
    kind,
    values: [...new Set((anyOf ?? noneOf ?? []).map((value) => typedAs(value, field)))],
    bounds: { gte: bound('gte'), lte: bound('lte'), gt: bound('gt'), lt: bound('lt') },
  };
}

function testOf({ field, kind, values, bounds }: TestRow): FieldTest {
  if (kind === 'exists' || kind === 'missing') return { field, exists: kind === 'exists' };
  if (kind === 'anyOf' || kind === 'noneOf') return { field, [kind]: values.map((typed) => valueOf(typed, field)) };
  const boundOf = (typed: string): Value => (/^-?\d+\.\d+$/.test(typed) ? Number(typed) : valueOf(typed, field));
  const given = BOUNDS.filter((name) => bounds[name].trim());
  return { field, [kind]: Object.fromEntries(given.map((name) => [name, boundOf(bounds[name].trim())])) };
}

export const rowsOf = ({ or = [], ...first }: Filter): TestRow[] => [first, ...or].map(rowOf);

export function filterOf(rows: TestRow[]): Filter[] {
  const [first, ...or] = rows.map(testOf);
  return first ? [{ ...first, ...(or.length > 0 && { or }) }] : [];
}

export const boostRowOf = ({ field, anyOf, weight }: Boost): BoostRow => ({
  field,
  values: rowOf({ field, anyOf }).values,
  weight,
});

export const boostOf = ({ field, values, weight }: BoostRow): Boost => ({
  field,
  anyOf: values.map((typed) => valueOf(typed, field)),
  weight: Number(weight),
});

export function faultOfBounds(row: TestRow): string | undefined {
  const { range, notInRange } = testOf(row);
  const bounds = range ?? notInRange;
  const kinds = new Set(Object.values(bounds ?? {}).map((bound) => typeof bound));
  if (!bounds || kinds.size === 1) return undefined;
  return kinds.size === 0 ? 'Give at least one bound' : 'Give only numbers, or only dates or text';
}
