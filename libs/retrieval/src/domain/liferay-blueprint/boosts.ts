import type { Json } from '#kernel';
import type { Boost } from '../../contract/index.js';
import type { Budget } from './budget.js';
import type { Query } from './query.js';
import { shown, Unsupported } from './refusals.js';
import { requirementsOf } from './requirements.js';

/** A boost as Elasticsearch means it: an amount that a match adds to the score. */
export type Addition = Omit<Boost, 'weight'> & { amount: number };

/** The product of a query's boost and those around it, or why there is none. */
export type Amount = number | { cause: string };

/** A query that adds to the score. */
export interface Preference {
  query: Query;
  amount: Amount;
}

/** The amount that earns half of the greatest lift. Liferay's scores are typically below it. */
const HALF_LIFT = 10;
/** All boosts together multiply by no more, so nothing under half the cut-off is lifted over it. */
const GREATEST_PRODUCT = 2;

export function boosted(amount: Amount, boost: Json | undefined): Amount {
  if (typeof amount !== 'number' || boost === undefined || boost === null) return amount;
  const factor = typeof boost === 'string' || typeof boost === 'number' ? Number(boost) : NaN;
  return factor > 0 && Number.isFinite(factor)
    ? amount * factor
    : { cause: `its boost ${shown(boost)} is not a number above 0` };
}

/** A `should` clause, split into the parts that each add their own amount. */
export function preferencesOf(query: Query, around: Amount): Preference[] {
  const amount = boosted(around, query.boost);
  if (query.kind !== 'bool' || query.filter.length + query.mustNot.length > 0) return [{ query, amount }];
  const { must, should, least } = query;
  const splits = must.length === 0 ? least === 1 && should.length > 0 : must.length === 1 && should.length === 0;
  return splits ? [...must, ...should].flatMap((part) => preferencesOf(part, amount)) : [{ query, amount }];
}

/** The `should` parts of a `must` clause, which score as well, unless they only spell out a choice among equals. */
export function preferencesWithin(query: Query, around: Amount): Preference[] {
  if (query.kind !== 'bool') return [];
  const amount = boosted(around, query.boost);
  const ranks = query.least === 0 || query.should.some((part) => part.boost !== undefined);
  return [
    ...query.must.flatMap((part) => preferencesWithin(part, amount)),
    ...(ranks ? query.should.flatMap((part) => preferencesOf(part, amount)) : []),
  ];
}

export function additionOf({ query, amount }: Preference, budget: Budget): Addition {
  const obstacle = query.kind === 'bool' && query.should.find((part) => part.kind === 'unsupported');
  if (obstacle) throw new Unsupported(obstacle.cause);
  const [[test, ...or] = [], ...and] = requirementsOf(query, false, budget);
  if (!test?.anyOf || or.length + and.length > 0) {
    throw new Unsupported('a boost can only look for some values in one field');
  }
  if (query.kind === 'bool' && query.least === 0 && query.should.length > 0) {
    throw new Unsupported('a boost cannot depend on another');
  }
  if (typeof amount !== 'number') throw new Unsupported(amount.cause);
  return { field: test.field, anyOf: test.anyOf, amount };
}

/** Amounts as factors: a greater amount gives a greater one. */
export function weighted(additions: Addition[]): Boost[] {
  const factorOf = (amount: number): number => GREATEST_PRODUCT - HALF_LIFT / (amount + HALF_LIFT);
  const product = additions.reduce((sofar, { amount }) => sofar * factorOf(amount), 1);
  const power = product > GREATEST_PRODUCT ? Math.log(GREATEST_PRODUCT) / Math.log(product) : 1;
  return additions.map(({ amount, ...test }) => ({
    ...test,
    weight: Math.floor(factorOf(amount) ** power * 1e6) / 1e6,
  }));
}
