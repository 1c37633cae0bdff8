import { LIMITS, type Json, type JsonObject } from '#kernel';
import type { Range } from '../../contract/index.js';
import { goesByEnd, instantOf, instantRange } from '../instants.js';
import { refuseOthers, shown, Unsupported } from './refusals.js';
import { requireFilled } from './template.js';

export type Value = string | number | boolean;

const TAGS = /^assetTagNames(_[a-z]{2}_[A-Z]{2})?(\.raw)?$/;
const FULL_TEXT = /^(title|localized_title|content|description)(_[a-z]{2}_[A-Z]{2})?(_sortable|\.\w+)?$/;
const NUMERAL = /^-?\d+(\.\d+)?$/;
const DATE_FORMAT = /^(yyyyMMddHHmmss|yyyy-MM-dd|(strict_)?date(_optional_time|_time)?)$/;

export const isDateField = (field: string): boolean => field === 'modified' || field.endsWith('Date');

/** Our name for a field of Liferay's index. */
export function fieldOf(name: Json | undefined): string {
  requireFilled(name);
  if (typeof name !== 'string' || !name || name.length > LIMITS.nameLength || /^_|[*^]/.test(name)) {
    throw new Unsupported(`${shown(name)} does not name one field of a document`);
  }
  if (TAGS.test(name)) return 'tags';
  if (name === 'entryClassName') return 'type';
  // Either would be looked for in the wrong place, and an exclusion would then exclude nothing.
  if (FULL_TEXT.test(name)) throw new Unsupported(`${shown(name)} is searched text, which a blueprint cannot test`);
  if (name === 'type' || name === 'tags') {
    throw new Unsupported(
      `the field "${name}" is taken: here it stands for ${name === 'type' ? 'entryClassName' : 'assetTagNames'}`,
    );
  }
  return name;
}

function scalarOf(value: Json | undefined): Value {
  requireFilled(value);
  if (value === undefined || typeof value === 'object') throw new Unsupported(`${shown(value)} is not a single value`);
  if (String(value).length > LIMITS.titleLength) throw new Unsupported(`${shown(value)} is too long`);
  return value;
}

/** Elasticsearch takes "123" for 123 and "true" for true. We compare exactly, so we list both. */
export function spellingsOf(field: string, term: Json | undefined): Value[] {
  const text = String(scalarOf(term));
  if (field === 'type' || field === 'tags') return [text];
  if (text === 'true' || text === 'false') return [text, text === 'true'];
  const isExact = NUMERAL.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  return isExact || typeof term === 'number' ? [text, Number(text)] : [text];
}

/** A bound as ISO text, if it is a date. Liferay's dates have no fractions, so one names a whole second. */
function dateOf(operator: string, bound: Value, format: Json | undefined): string | undefined {
  const text = String(bound);
  if (format === 'yyyyMMdd') return dateOf(operator, text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3'), undefined);
  const unit = format === 'epoch_millis' ? 1 : 1000;
  const isEpoch = format === 'epoch_millis' || format === 'epoch_second';
  if (!isEpoch && format && !(typeof format === 'string' && DATE_FORMAT.test(format))) {
    throw new Unsupported(`the date format ${shown(format)} is not supported`);
  }
  const instant = isEpoch ? (NUMERAL.test(text) ? Number(text) * unit : undefined) : instantOf(text);
  if (instant === undefined) return undefined;
  if (!NUMERAL.test(text)) return text;
  const date = new Date(instant + (goesByEnd(operator) ? unit - 1 : 0));
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

/** The native form of a `range` query's options. It is empty when no bound is set. */
export function rangeOf(field: string, options: JsonObject): Range {
  const { gt, gte, lt, lte, from, to, include_lower, include_upper, format, time_zone: zone, ...others } = options;
  refuseOthers(others, 'a range');
  if (zone && !(typeof zone === 'string' && /^(UTC|GMT|Z|[+-]00:00)$/.test(zone))) {
    throw new Unsupported(`the time zone ${shown(zone)} is not supported; give the bounds in UTC`);
  }
  const excludes = (flag: Json | undefined): boolean => flag === false || flag === 'false';
  const written: [string, Json | undefined][] = [
    ...Object.entries({ gt, gte, lt, lte }),
    [excludes(include_lower) ? 'gt' : 'gte', from],
    [excludes(include_upper) ? 'lt' : 'lte', to],
  ];
  const bounds = written.flatMap(([name, bound]) =>
    bound === undefined || bound === null ? [] : [{ name, value: scalarOf(bound) }],
  );
  const as = (convert: (value: Value, name: string) => string | number | undefined): Range =>
    Object.fromEntries(bounds.map(({ name, value }) => [name, convert(value, name)]));
  const dates = as((value, name) => dateOf(name, value, format));
  if (Object.keys(dates).length < bounds.length) throw new Unsupported('a range gives one bound twice');
  if (instantRange(dates)) return dates;

  const texts = bounds.map(({ value }) => String(value));
  const meansDates =
    format ||
    isDateField(field) ||
    Object.values(dates).some(Boolean) ||
    texts.some((t) => /^now\b|\|\||^\d{4}-\d/.test(t));
  const quoted = shown(bounds.map(({ value }) => value));
  if (meansDates) throw new Unsupported(`the bounds ${quoted} are not all fixed dates, such as 20250131235959`);
  const numbers = bounds.filter(({ value }) => typeof value === 'number' || NUMERAL.test(String(value)));
  if (numbers.length === bounds.length && texts.every((text) => Number.isFinite(Number(text)))) return as(Number);
  if (numbers.length === 0 && !texts.includes('')) return as(String);
  throw new Unsupported(`the bounds ${quoted} are not all numbers, all dates or all text`);
}
