// A param is wrapped in the node-graph format. Natively it is bare, wherever that means the same.
import { isObject, type Json, type JsonObject } from '#kernel';
import { readParam, unwrapped } from '../../groups/param-reader.js';
import { defined } from './vocabulary.js';

function examine(written: Json): { refers: boolean; isRefused: boolean } {
  let isRefused = false;
  const param = readParam(written, { resolve: (name) => name, refuse: () => void (isRefused = true) });
  return { refers: !('is' in param), isRefused };
}

const looksWrapped = (value: Json): boolean => unwrapped(value).value !== value;

/** The native param, and what else its wrapper said. */
export function importParam(written: Json): { param: Json; rest: JsonObject } {
  const isWrapper =
    isObject(written) &&
    ('isExpression' in written ||
      'isAttachedToInputNode' in written ||
      ('value' in written && Object.keys(written).length === 1));
  const { value = null, isExpression, isAttachedToInputNode, ...others } = isWrapper ? written : { value: written };
  const wrapped = { value, isExpression: isExpression === true };
  const { refers, isRefused } = examine(wrapped.isExpression ? wrapped : value);
  const needsWrapper = looksWrapped(value) || isRefused || (refers && !wrapped.isExpression);
  const rest = defined({
    ...others,
    isAttachedToInputNode: isAttachedToInputNode || undefined,
    isExpression: typeof isExpression === 'boolean' ? undefined : (isExpression ?? undefined),
  });
  return { param: needsWrapper ? wrapped : value, rest };
}

/** Undefined for text that has references beside what only the native format takes as plain text. */
export function exportParam(param: Json): JsonObject | undefined {
  const { value, isExpression } = unwrapped(param);
  const wrapped = { value: value as Json, isExpression, isAttachedToInputNode: false };
  if (looksWrapped(param)) return wrapped;
  const { refers, isRefused } = examine(param);
  if (refers && !isRefused && examine(wrapped).isRefused) return undefined;
  return { ...wrapped, isExpression: refers || isRefused };
}
