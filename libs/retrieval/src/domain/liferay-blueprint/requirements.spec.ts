import fc from 'fast-check';
import type { FieldTest } from '../../contract/index.js';
import { Budget } from './budget.js';
import { queryOf } from './query.js';
import { Unsupported } from './refusals.js';
import { requirementsOf } from './requirements.js';

type Fields = Record<string, number[]>;

/** Elasticsearch's meaning, taken directly. */
function matches(query: any, fields: Fields): boolean {
  if (query.match_all) return true;
  if (query.exists) return fields[query.exists.field].length > 0;
  if (query.terms) return Object.entries<any>(query.terms).every(([f, v]) => fields[f].some((n) => v.includes(`${n}`)));
  if (query.range) return Object.entries<any>(query.range).every(([f, r]) => fields[f].some((n) => n > r.gt));
  const { must, must_not, should, minimum_should_match: written = 0 } = query.bool;
  const count = (queries: unknown[]) => queries.filter((q) => matches(q, fields)).length;
  const least = Math.max(written < 0 ? should.length + written : written, should.length && !must.length ? 1 : 0);
  return count(must) === must.length && count(must_not) === 0 && count(should) >= least;
}

function passes({ field, anyOf, noneOf, range, notInRange, exists }: FieldTest, fields: Fields): boolean {
  const has = (wanted: unknown[]) => fields[field].some((n) => wanted.includes(n));
  const above = (bound: unknown) => fields[field].some((n) => n > Number(bound));
  if (anyOf || noneOf) return anyOf ? has(anyOf) : !has(noneOf!);
  if (range || notInRange) return range ? above(range.gt) : !above(notInRange!.gt);
  return fields[field].length > 0 === exists;
}

it('selects exactly what a bool query does, or the opposite, or refuses it', () => {
  const field = fc.constantFrom('a', 'b', 'c');
  const leaf = fc.oneof(
    fc.constant({ match_all: {} }),
    field.map((name) => ({ exists: { field: name } })),
    fc.tuple(field, fc.subarray(['1', '2', '3'])).map(([name, values]) => ({ terms: { [name]: values } })),
    fc.tuple(field, fc.nat(3)).map(([name, gt]) => ({ range: { [name]: { gt } } })),
  );
  const bool = (part: fc.Arbitrary<object>) => {
    const parts = (maxLength: number) => fc.array(part, { maxLength });
    const minimum = fc.constantFrom(undefined, undefined, 0, 1, 2, -1);
    return fc.record({
      bool: fc.record({ must: parts(1), must_not: parts(1), should: parts(4), minimum_should_match: minimum }),
    });
  };
  const values = fc.subarray([1, 2, 3]);
  const documents = fc.array(fc.record({ a: values, b: values, c: values }), { minLength: 10 });
  const outcomes = { kept: 0, dropped: 0 };
  fc.assert(
    fc.property(bool(fc.oneof(leaf, leaf, bool(leaf))), fc.boolean(), documents, (query, negated, all) => {
      let requirements;
      try {
        const budget = new Budget();
        requirements = requirementsOf(queryOf(JSON.stringify(query), budget), negated, budget);
      } catch (error) {
        return void expect(error).toBeInstanceOf(Unsupported);
      }
      for (const fields of all) {
        const kept = requirements.every((tests) => tests.some((test) => passes(test, fields)));
        expect(kept).toBe(matches(query, fields) !== negated);
        outcomes[kept ? 'kept' : 'dropped']++;
      }
    }),
    { seed: 4, numRuns: 600 },
  );
  expect(Math.min(outcomes.kept, outcomes.dropped)).toBeGreaterThan(1500);
});
