import { distinct, LIMITS } from '#kernel';
import { type FieldTest } from '../../contract/index.js';
import type { Budget } from './budget.js';
import type { Value } from './field-values.js';
import type { Query } from './query.js';
import { shown, Unsupported } from './refusals.js';

/** A document must pass at least one test of every inner list. So `[]` is always met, and `[[]]` never. */
export type Requirements = FieldTest[][];

/** What a site initializer replaces with an id when it loads the file. */
export const isPlaceholder = (value: Value): boolean => typeof value === 'string' && /^\[[$#].*[$#]\]$/s.test(value);

const tooIntricate = (): Unsupported =>
  new Unsupported(
    `it needs more than ${LIMITS.blueprintClauses} filters, or more than ${LIMITS.filterTests} alternatives in one`,
  );

function all(parts: Requirements[]): Requirements {
  const joined = parts.flat();
  if (joined.length > LIMITS.blueprintClauses) throw tooIntricate();
  return joined;
}

/** Joins alternatives, with the wanted values of one field in one test as far as they fit. */
function alternatives(tests: FieldTest[], budget: Budget): FieldTest[] {
  const joined: FieldTest[] = [];
  for (const test of tests) {
    const { field, anyOf } = test;
    budget.spend(1 + (anyOf?.length ?? 0) / 50);
    const fits = (other: FieldTest): boolean =>
      other.field === field && !!anyOf && !!other.anyOf && anyOf.length + other.anyOf.length <= LIMITS.listLength;
    const at = joined.findIndex(fits);
    if (at < 0) joined.push(test);
    else joined[at] = { field, anyOf: distinct([...(joined[at]?.anyOf ?? []), ...(anyOf ?? [])]) };
  }
  if (joined.length > LIMITS.filterTests) throw tooIntricate();
  return joined;
}

function any(parts: Requirements[], budget: Budget): Requirements {
  if (parts.some((part) => part.length === 0)) return [];
  return parts.reduce<Requirements>(
    (sofar, part) => {
      if (sofar.length * part.length > LIMITS.blueprintClauses) throw tooIntricate();
      return sofar.flatMap((left) => part.map((right) => alternatives([...left, ...right], budget)));
    },
    [[]],
  );
}

function atLeast(count: number, parts: Requirements[], budget: Budget): Requirements {
  budget.spend(1);
  if (count <= 0) return [];
  if (count > parts.length) return [[]];
  if (count === 1) return any(parts, budget);
  if (count === parts.length) return all(parts);
  if (parts.length > LIMITS.blueprintClauses) throw tooIntricate();
  // The others must give all but one; and the last one too, unless the first part does.
  const [first = [], ...others] = parts;
  return all([atLeast(count - 1, others, budget), any([first, atLeast(count, others, budget)], budget)]);
}

function ofTerms(field: string, values: Value[], negated: boolean, budget: Budget): Requirements {
  const placeholder = values.find(isPlaceholder);
  if (negated && placeholder) throw new Unsupported(`the placeholder ${shown(placeholder)} would exclude nothing`);
  const lists = Array.from({ length: Math.ceil(values.length / LIMITS.listLength) }, (_, n) =>
    values.slice(n * LIMITS.listLength, (n + 1) * LIMITS.listLength),
  );
  if (negated) return all(lists.map((noneOf) => [[{ field, noneOf }]]));
  return any(
    lists.map((anyOf) => [[{ field, anyOf }]]),
    budget,
  );
}

/** What a document must meet to match the query or, if `negated`, not to match it. */
export function requirementsOf(query: Query, negated: boolean, budget: Budget): Requirements {
  switch (query.kind) {
    case 'unsupported':
      throw new Unsupported(query.cause);
    case 'terms':
      return ofTerms(query.field, query.values, negated, budget);
    case 'range':
      return [[{ field: query.field, [negated ? 'notInRange' : 'range']: query.range }]];
    case 'exists':
      return [[{ field: query.field, exists: !negated }]];
    case 'bool': {
      const { must, filter, mustNot, least } = query;
      const each = (queries: Query[], not: boolean): Requirements[] =>
        queries.map((q) => requirementsOf(q, not, budget));
      const should = each(least > 0 ? query.should : [], negated);
      const parts = [
        ...each([...must, ...filter], negated),
        ...each(mustNot, !negated),
        // Fewer than k of n match when at least n - k + 1 do not.
        atLeast(negated ? should.length - least + 1 : least, should, budget),
      ];
      return negated ? any(parts, budget) : all(parts);
    }
  }
}
