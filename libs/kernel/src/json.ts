import { z } from 'zod';
import { messageOf, RunledgerError } from './errors.js';
import { LIMITS } from './limits.js';

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [name: string]: Json;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a field that users name, so that `constructor` finds nothing inherited. */
export function ownField<T>(object: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the fault, and that may be a secret.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*is not valid JSON$/s, '');
    throw new RunledgerError('malformed', `${what} is not valid JSON: ${cause}`);
  }
}

const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = ['"', '\\', ',', '{', '['].map((mark) => mark.charCodeAt(0));

function hasTooManyValues(text: string): boolean {
  if (text.length <= LIMITS.jsonValues) return false;
  let [values, quoted] = [0, false];
  for (let at = 0; at < text.length && values <= LIMITS.jsonValues; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) quoted = !quoted;
    else if (quoted) at += Number(code === BACKSLASH);
    else values += Number(code === COMMA || code === BRACE || code === BRACKET);
  }
  return values > LIMITS.jsonValues;
}

/** For what a client sends. Parsed, tiny values take twenty times the room of their text, so they are counted first. */
export function parseSentJson(text: string, what: string): unknown {
  if (hasTooManyValues(text))
    throw new RunledgerError('too-large', `${what} has more than ${LIMITS.jsonValues} JSON values`);
  return parseJson(text, what);
}

function faultIn(value: unknown, depth: number): string | undefined {
  if (typeof value === 'number') {
    const size = Math.abs(value);
    // From 1e21 on a number is written with an exponent: a measure, not an id whose digits matter.
    const rounded = !Number.isFinite(value) || (size > Number.MAX_SAFE_INTEGER && size < 1e21);
    return rounded ? `holds a number near ${value}, too large to keep exactly: send it as a string` : undefined;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= LIMITS.jsonDepth) return `is nested more than ${LIMITS.jsonDepth} levels deep`;
  for (const item of Object.values(value)) {
    const fault = faultIn(item, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}

function refuseLoss(value: unknown, context: z.RefinementCtx): void {
  const message = faultIn(value, 0);
  if (message) context.addIssue({ code: 'custom', message });
}

// z.json() and z.record() copy their input and drop a key named `__proto__`. These hand the value on as it is.
export const Json = z.custom<Json>((value) => value !== undefined, 'is required').superRefine(refuseLoss);
export const JsonObject = z
  .custom<JsonObject>(isObject, 'must be an object')
  .superRefine(refuseLoss)
  .meta({ type: 'object', additionalProperties: true });
