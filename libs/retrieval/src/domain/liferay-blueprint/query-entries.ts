import type { Json, JsonObject } from '#kernel';
import { boosted, preferencesOf, preferencesWithin } from './boosts.js';
import { verdictOf } from './conditions.js';
import { inside, type Draft, type Place } from './draft.js';
import { oneOf, queryOf, type Query } from './query.js';
import { isBlank, listOf, objectOf, refuseOthers, shown, Unsupported } from './refusals.js';
import { requireFilled } from './template.js';

const OCCURS = ['filter', 'must', 'must_not', 'should'] as const;

function occurOf(written: Json | undefined): (typeof OCCURS)[number] {
  requireFilled(written);
  const name = typeof written === 'string' ? written.toLowerCase() || 'filter' : (written ?? 'filter');
  const occur = OCCURS.find((known) => known === name);
  if (!occur) throw new Unsupported(`occur must be filter, must, must_not or should, not ${shown(written)}`);
  return occur;
}

/** A clause has a query, or spells a simple one as `type`, `field` and `value`. */
function sourceOf({ query, type, field, value = null }: JsonObject): Json | undefined {
  if (query || typeof type !== 'string' || typeof field !== 'string') return query;
  return { [type]: type === 'exists' ? { field } : { [field]: value } };
}

function addClause(draft: Draft, place: Place, clause: JsonObject, isPostFilter: boolean, obstacle?: string): void {
  const {
    occur: written,
    disabled,
    boost,
    additive,
    context,
    name,
    query: source,
    type,
    field,
    value,
    ...others
  } = clause;
  if (disabled === true) {
    draft.warn(place, 'not-applied', 'a disabled clause is left out');
    return;
  }
  refuseOthers(others, 'a clause');
  const occur = occurOf(written);
  const query: Query = obstacle ? { kind: 'unsupported', cause: obstacle } : queryOf(sourceOf(clause), draft.budget);
  if (additive === true) draft.warn(place, 'ignored-setting', '"additive" is ignored, so the clause adds no results');

  if (occur === 'should') {
    if (isPostFilter) draft.postFilter.should.push({ place, query });
    else draft.prefer(place, preferencesOf(query, boosted(1, boost)));
    return;
  }
  draft.require(place, query, occur === 'must_not');
  if (isPostFilter) draft.postFilter.selects ||= occur !== 'must_not';
  else if (occur === 'must') draft.prefer(place, preferencesWithin(query, boosted(1, boost)));
}

export function addQueryEntry(draft: Draft, place: Place, entry: Json): void {
  const { enabled, condition, clauses, postFilterClauses, rescores, ...others } = objectOf(entry, 'a query entry');
  if (enabled === false || enabled === 'false') {
    draft.warn(place, 'not-applied', 'it is disabled, and left out');
    return;
  }
  const verdict = verdictOf(condition);
  if (verdict === false) {
    draft.warn(place, 'not-applied', 'it is left out: its condition never holds, as every caller is signed in');
    return;
  }
  refuseOthers(others, 'a query entry');
  if (!isBlank(rescores)) draft.warn(inside(place, 'rescores'), 'ignored-setting', '"rescores" is ignored');
  const obstacle = verdict === true ? undefined : verdict.unknown;
  for (const [key, list] of Object.entries({ clauses, postFilterClauses })) {
    for (const [n, clause] of listOf(list, key).entries()) {
      const at = inside(place, `${key}[${n}]`);
      draft.narrowing(at, () => addClause(draft, at, objectOf(clause, 'a clause'), key !== 'clauses', obstacle));
    }
  }
}

/** Call it once all entries are added. */
export function closePostFilter(draft: Draft): void {
  const { selects, should } = draft.postFilter;
  for (const { place, query } of should) {
    if (selects) draft.warn(place, 'not-applied', 'a should beside a required post-filter has no effect');
    else if (query.kind === 'unsupported') draft.narrowing(place, () => draft.require(place, query));
  }
  const usable = should.filter(({ query }) => query.kind !== 'unsupported');
  const place = usable[0]?.place;
  if (place && !selects) draft.narrowing(place, () => draft.require(place, oneOf(usable.map(({ query }) => query))));
}
