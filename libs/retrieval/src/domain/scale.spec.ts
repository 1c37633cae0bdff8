import fc from 'fast-check';
import { LIMITS } from '#kernel';
import { CUT_OFF } from '../contract/index.js';
import { BM25, weighTerms } from './scale.js';

const query = (...frequencies: number[]) => frequencies.map((passages, n) => ({ term: `t${n}`, passages }));
const sum = (terms: { weight: number }[]) => terms.reduce((total, { weight }) => total + weight, 0);
const SMALL = { passages: 3, length: 60 };
const LARGE = { passages: 5000, length: 750_000 };

describe('weighTerms', () => {
  it('lets a passage with every word of the query pass, in any library', () => {
    const library = fc.integer({ min: 1, max: 1_000_000 }).chain((passages) =>
      fc.record({
        totals: fc.record({ passages: fc.constant(passages), length: fc.integer({ min: 1, max: passages * 400 }) }),
        frequencies: fc.array(fc.integer({ min: 1, max: passages }), { minLength: 1 }),
      }),
    );
    fc.assert(
      fc.property(library, ({ totals, frequencies }) => {
        expect(sum(weighTerms(totals, query(...frequencies))) * BM25.floor).toBeGreaterThan(CUT_OFF - 1e-9);
      }),
      { seed: 5 },
    );
  });

  it('holds unknown words against a match more in a large library than in a small one', () => {
    expect(sum(weighTerms(SMALL, query(1, 0, 0)))).toBeGreaterThan(CUT_OFF);
    expect(sum(weighTerms(LARGE, query(1, 0, 0)))).toBeLessThan(CUT_OFF);
  });

  it('does not let an everyday word alone answer a question', () => {
    expect(sum(weighTerms(SMALL, [{ term: 'day', passages: 1 }, ...query(0, 0)]))).toBeLessThan(CUT_OFF);
  });

  it('keeps the rarest terms of a long query, and none that occurs nowhere', () => {
    const terms = weighTerms(LARGE, query(...Array.from({ length: 1000 }, (_, n) => 999 - n)));
    expect(terms).toHaveLength(LIMITS.queryTerms);
    expect(terms[0]?.term).toBe('t998');
    expect(weighTerms(LARGE, query(0, 0))).toEqual([]);
  });
});
