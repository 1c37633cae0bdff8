// Values that are made of earlier ones. An event stores how, not the result, so that none repeats a long value.
import { snakeCase } from '#contract/workflows';
import { isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import { NodeFailure } from './failure.js';
import { Composition, join, LONGEST_COPY, type Part, type Ref, type Resolve, type Sourced } from './text.js';

export type Stored =
  { is: Json } | { from: Ref } | { text: Part[] } | { list: Stored[] } | { fields: [string, Stored][] };

export function build(stored: Stored, resolve: Resolve): Json {
  if ('is' in stored) return stored.is;
  if ('from' in stored) return resolve(stored.from);
  if ('text' in stored) return join(stored.text, resolve);
  if ('list' in stored) return stored.list.map((item) => build(item, resolve));
  return Object.fromEntries(stored.fields.map(([name, item]) => [name, build(item, resolve)]));
}

/** A value, with how to store it. */
export interface Made {
  value: Json;
  stored: Stored;
}

export const literal = (value: Json): Made => ({ value, stored: { is: value } });

export function referenced({ value, ref }: Sourced): Made {
  const isShort =
    typeof value === 'string' ? value.length <= LONGEST_COPY : typeof value !== 'object' || value === null;
  return isShort ? literal(value) : { value, stored: { from: ref } };
}

export function listOf(items: readonly Made[]): Made {
  return { value: items.map(({ value }) => value), stored: { list: items.map(({ stored }) => stored) } };
}

/** A field with no value is left out. */
export function objectOf(entries: readonly (readonly [string, Made | undefined])[]): Made {
  const given = entries.flatMap(([name, made]) => (made ? [[name, made] as const] : []));
  const value = Object.fromEntries(given.map(([name, made]) => [name, made.value]));
  if (given.every(([, { stored }]) => 'is' in stored)) return literal(value);
  return { value, stored: { fields: given.map(([name, { stored }]) => [name, stored]) } };
}

const within = ({ seq, path }: Ref, key: string | number): Ref => ({ seq, path: [...path, key] });

export function fieldsOf(whole: Sourced | undefined): [string, Sourced][] {
  if (!whole || !isObject(whole.value)) return [];
  return Object.entries(whole.value).map(([name, value]) => [name, { value, ref: within(whole.ref, name) }]);
}

export function itemsOf({ value, ref }: Sourced): Sourced[] {
  return Array.isArray(value) ? value.map((item, index) => ({ value: item, ref: within(ref, index) })) : [];
}

/** An item of a list, or a field under either spelling. */
export function partOf(whole: Sourced | undefined, key: string | number): Sourced | undefined {
  if (!whole) return undefined;
  const { value, ref } = whole;
  const own = Array.isArray(value)
    ? typeof key === 'number'
      ? key
      : undefined
    : isObject(value)
      ? nameIn(value, String(key))
      : undefined;
  const part = own === undefined ? undefined : (value as JsonObject)[own];
  return own === undefined || part === undefined ? undefined : { value: part, ref: within(ref, own) };
}

// Kept, so that each reference to a missing field does not read all the names of a large input again.
const spellings = new WeakMap<object, Map<string, string>>();

function nameIn(object: object, name: string): string | undefined {
  if (Object.hasOwn(object, name)) return name;
  let known = spellings.get(object);
  if (!known) {
    known = new Map(
      Object.keys(object)
        .reverse()
        .map((own) => [snakeCase(own), own]),
    );
    spellings.set(object, known);
  }
  return known.get(snakeCase(name));
}

export const partsOf = (text: Sourced): Part[] => new Composition().quote(text).parts;

interface Measure {
  length: number;
  depth: number;
}

// Values share their parts, so a few nodes can name one that is far too large to write out.
const measures = new WeakMap<object, Measure>();

function measure(value: Json): Measure {
  if (typeof value !== 'object' || value === null)
    return { length: typeof value === 'string' ? value.length + 2 : 4, depth: 0 };
  let known = measures.get(value);
  if (!known) {
    known = { length: 2, depth: 1 };
    for (const [name, item] of Object.entries(value)) {
      const { length, depth } = measure(item);
      known.length += length + (Array.isArray(value) ? 1 : name.length + 4);
      known.depth = Math.max(known.depth, depth + 1);
    }
    measures.set(value, known);
  }
  return known;
}

export function requireOutputLength(length: number): void {
  if (length > LIMITS.outputLength)
    throw new NodeFailure('value-too-large', `Its value would be longer than ${LIMITS.outputLength} characters`);
}

export function withinLimits(made: Made): Made {
  const { length, depth } = measure(made.value);
  requireOutputLength(length);
  if (depth > 2 * LIMITS.jsonDepth)
    throw new NodeFailure('value-too-large', `Its value would be nested more than ${2 * LIMITS.jsonDepth} deep`);
  return made;
}
