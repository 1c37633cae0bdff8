import { distinct, isObject, Json, LIMITS, messageOf, parseSentJson, type JsonObject } from '#kernel';
import type { Range } from '../../contract/index.js';
import type { Budget } from './budget.js';
import { fieldOf, isDateField, rangeOf, spellingsOf, type Value } from './field-values.js';
import { listOf, objectOf, refuseOthers, shown, Unsupported } from './refusals.js';
import { requireFilled } from './template.js';

export interface Bool {
  kind: 'bool';
  must: Query[];
  filter: Query[];
  mustNot: Query[];
  should: Query[];
  /** How many of `should` have to match. */
  least: number;
}

type Match =
  | Bool
  | { kind: 'terms'; field: string; values: Value[] }
  | { kind: 'range'; field: string; range: Range }
  | { kind: 'exists'; field: string }
  // Kept in the tree, because it does no harm where it only affects the order.
  | { kind: 'unsupported'; cause: string };

/** An Elasticsearch query, with our field names and values. */
export type Query = Match & { boost?: Json | undefined };

const KEYWORDS_HINT = '; remove it if it is enough that every search looks for its words in titles and text';

const EVERYTHING: Bool = { kind: 'bool', must: [], filter: [], mustNot: [], should: [], least: 0 };
export const oneOf = (should: Query[]): Bool => ({ ...EVERYTHING, should, least: 1 });

function onlyEntry(object: JsonObject, what: string): [string, Json] {
  const [entry, another] = Object.entries(object);
  if (!entry || another) throw new Unsupported(`${what} must have exactly one key, not ${shown(Object.keys(object))}`);
  return entry;
}

function termsOf(name: string, terms: Json[]): Match {
  const field = fieldOf(name);
  const values = distinct(terms.flatMap((term) => spellingsOf(field, term)));
  if (!isDateField(field)) return { kind: 'terms', field, values };
  return oneOf(terms.map((term) => ({ kind: 'range', field, range: rangeOf(field, { gte: term, lte: term }) })));
}

function leastOf(written: Json | undefined, count: number): number {
  if (written === undefined || written === null) return 0;
  const parts = typeof written === 'object' ? null : /^(-?)(\d+)(%?)$/.exec(String(written).trim());
  if (!parts) throw new Unsupported(`minimum_should_match ${shown(written)} is not supported`);
  const [, minus, digits, percent] = parts;
  const size = percent ? Math.floor((count * Number(digits)) / 100) : Number(digits);
  if (!minus && size > count) throw new Unsupported(`minimum_should_match asks for ${size} of ${count} clauses`);
  return minus ? Math.max(count - size, 0) : size;
}

function boolOf(options: JsonObject, read: (query: Json) => Query): Bool {
  const { must, filter, must_not, should, minimum_should_match, adjust_pure_negative, ...others } = options;
  refuseOthers(others, 'a bool query');
  if (adjust_pure_negative === false) throw new Unsupported('adjust_pure_negative cannot be switched off');
  const all = (queries: Json | undefined): Query[] => [queries ?? []].flat().map(read);
  const parts = { must: all(must), filter: all(filter), mustNot: all(must_not), should: all(should) };
  // With nothing else to select documents, one `should` has to match, whatever the minimum says.
  const standsAlone = parts.should.length > 0 && parts.must.length + parts.filter.length === 0;
  const least = Math.max(leastOf(minimum_should_match, parts.should.length), standsAlone ? 1 : 0);
  return { kind: 'bool', ...parts, least };
}

/** Splits off the options that any query may have. */
function optionsOf(body: Json, kind: string): { boost: Json | undefined; options: JsonObject } {
  const { boost, _name, ...options } = objectOf(body, `a ${kind} query`);
  return { boost, options };
}

function parsed(text: string, budget: Budget): Json {
  let value: unknown;
  try {
    value = parseSentJson(text, 'its query');
  } catch (error) {
    requireFilled(text);
    throw new Unsupported(messageOf(error));
  }
  const checked = Json.safeParse(value);
  if (!checked.success) throw new Unsupported(`its query ${checked.error.issues.map((i) => i.message).join()}`);
  budget.spendOn(checked.data);
  return checked.data;
}

function strictly(source: Json | undefined, budget: Budget, depth: number): Query {
  if (depth > LIMITS.jsonDepth) throw new Unsupported(`its query is nested more than ${LIMITS.jsonDepth} levels deep`);
  const read = (inner: Json | undefined): Query => queryOf(inner, budget, depth + 1);
  if (typeof source === 'string') return read(parsed(source, budget));
  const [kind, body] = onlyEntry(objectOf(source, 'a query'), 'a query');
  switch (kind) {
    case 'query':
      return read(body);
    case 'wrapper': {
      const { query } = objectOf(body, 'a wrapper');
      const isBase64 = typeof query === 'string' && /^[\w+/=\s-]+$/.test(query);
      return read(isBase64 ? Buffer.from(query, 'base64').toString() : query);
    }
    case 'match_all':
      return { ...EVERYTHING, boost: optionsOf(body, kind).boost };
    case 'match_none':
      return oneOf([]);
    case 'constant_score': {
      const { boost, options } = optionsOf(body, kind);
      return { ...EVERYTHING, filter: [read(options.filter)], boost };
    }
    case 'function_score': {
      const { boost, options } = optionsOf(body, kind);
      // Without a minimum, its functions only score what its query selects.
      if (options.min_score !== undefined) throw new Unsupported('"min_score" in a function_score is not supported');
      const functions: Query = { kind: 'unsupported', cause: 'the functions of a function_score are not supported' };
      return { ...EVERYTHING, must: options.query ? [read(options.query)] : [], should: [functions], boost };
    }
    case 'bool': {
      const { boost, options } = optionsOf(body, kind);
      return { ...boolOf(options, read), boost };
    }
    case 'exists': {
      const { boost, options } = optionsOf(body, kind);
      return { kind, field: fieldOf(options.field), boost };
    }
    case 'terms': {
      const { boost, options } = optionsOf(body, kind);
      const [name, terms] = onlyEntry(options, 'a terms query');
      requireFilled(terms);
      return { ...termsOf(name, listOf(terms ?? 'null', 'the values of a terms query')), boost };
    }
    case 'term': {
      const outer = optionsOf(body, kind);
      const [name, term] = onlyEntry(outer.options, 'a term query');
      const { boost = outer.boost, options } = optionsOf(isObject(term) ? term : { value: term }, kind);
      const { value, ...others } = options;
      refuseOthers(others, 'a term query');
      return { ...termsOf(name, [value ?? null]), boost };
    }
    case 'range': {
      const [name, bounds] = onlyEntry(objectOf(body, 'a range query'), 'a range query');
      const { boost, options } = optionsOf(bounds, kind);
      const field = fieldOf(name);
      const range = rangeOf(field, options);
      return Object.keys(range).length > 0 ? { kind, field, range, boost } : { kind: 'exists', field, boost };
    }
    default: {
      const hint = isObject(body) && body.query === '${keywords}' ? KEYWORDS_HINT : '';
      throw new Unsupported(`a ${shown(kind)} query is not supported${hint}`);
    }
  }
}

/** Reads a query given as an object, as JSON text or in a `wrapper`. */
export function queryOf(source: Json | undefined, budget: Budget, depth = 0): Query {
  try {
    return strictly(source, budget, depth);
  } catch (error) {
    if (error instanceof Unsupported) return { kind: 'unsupported', cause: error.message };
    throw error;
  }
}
