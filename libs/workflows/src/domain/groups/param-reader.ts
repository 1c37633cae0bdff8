// From params as they are written, with `{{ @node.field }}`, to params as a plan holds them.
import { isObject, LIMITS, type Json } from '#kernel';
import type { Param, Reference } from '../../contract/index.js';
import { clip } from '../findings.js';

const WRAPPER_FIELDS = new Set(['value', 'isExpression', 'isAttachedToInputNode']);
const NAME = String.raw`[\p{L}\p{N}_$-]+`;
const STEP = new RegExp(String.raw`\.(${NAME})|\[(\d{1,9})\]|\["([^"]*)"\]|\['([^']*)'\]`, 'gu');
const REFERENCE = new RegExp(String.raw`^@(${NAME}(?:/${NAME})*)((?:${STEP.source})*)$`, 'u');
/** What the node-graph format has besides references, and we lack. */
const FOREIGN = /^(\$(input|context|meta|global)\b|now\(\))/;

/** The node-graph format's wrapper says whether a value is read for references. Any text without one is. */
export function unwrapped(written: unknown): { value: unknown; isExpression: boolean } {
  const isWrapped =
    isObject(written) &&
    typeof written.isExpression === 'boolean' &&
    Object.keys(written).every((key) => WRAPPER_FIELDS.has(key));
  return isWrapped
    ? { value: written.value ?? null, isExpression: written.isExpression === true }
    : { value: written, isExpression: true };
}

export interface ParamReading {
  /** The id in the plan of the node that a reference names. */
  resolve(name: string): string;
  refuse(predicate: string): void;
}

function referenceIn(text: string, reading: ParamReading): Reference | undefined {
  // The pattern would run out of stack on a very long one.
  if (text.length > LIMITS.referenceLength) return undefined;
  const [, name, steps = ''] = REFERENCE.exec(text) ?? [];
  if (name === undefined) return undefined;
  const path = [...steps.matchAll(STEP)].map(
    ([, field, index, double, single]) => field ?? double ?? single ?? Number(index),
  );
  return { node: reading.resolve(name), path };
}

const faultOf = (text: string, example: string): string =>
  text.trim().length > LIMITS.referenceLength
    ? `which is longer than the ${LIMITS.referenceLength} characters of a reference`
    : `a form that is not supported; write it like ${example}`;

/** In what is marked as an expression, anything that looks like a template must be one that we know. */
function readText(text: string, isMarked: boolean, reading: ParamReading): Param {
  const bare = referenceIn(text.trim(), reading);
  if (bare) return { at: bare };
  const pieces = text.split(/\{\{([^{}]*)\}\}/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const reference = referenceIn(piece.trim(), reading);
    if (!reference && (isMarked || piece.trim().startsWith('@') || FOREIGN.test(piece.trim())))
      reading.refuse(`has {{${clip(piece)}}}, ${faultOf(piece, '{{ @node.field[0] }}')}`);
    return reference ?? `{{${piece}}}`;
  });
  if (FOREIGN.test(text.trim()) ? isMarked || !/\s/.test(text.trim()) : isMarked && text.trim().startsWith('@'))
    reading.refuse(`has ${clip(text)}, ${faultOf(text, '@node.field[0]')}`);
  const telling = pieces.filter((piece) => typeof piece !== 'string' || piece.trim());
  const [only] = telling;
  if (telling.length === 1 && typeof only === 'object') return { at: only };
  return pieces.some((piece) => typeof piece === 'object')
    ? { text: pieces.filter((piece) => piece !== '') }
    : { is: text };
}

function readValue(value: Json, isMarked: boolean, reading: ParamReading): Param {
  if (typeof value === 'string') return readText(value, isMarked, reading);
  if (typeof value !== 'object' || value === null) return { is: value };
  const fields = Object.entries(value).map(([name, item]): [string, Param] => [
    name,
    readValue(item, isMarked, reading),
  ]);
  if (fields.every(([, param]) => 'is' in param)) return { is: value };
  return Array.isArray(value) ? { list: fields.map(([, param]) => param) } : { fields };
}

export function readParam(written: unknown, reading: ParamReading): Param {
  const { value, isExpression } = unwrapped(written);
  return isExpression ? readValue(value as Json, value !== written, reading) : { is: value as Json };
}
