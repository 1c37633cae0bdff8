import { printParseErrorCode, visit, type JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { defineDelegate } from './delegate.js';

/** `a.b[0]["c.d"]`, with or without a leading `$`. */
function keysOf(path: string): string[] {
  const steps = path.trim().replace(/^\$(?=[.[]|$)/, '');
  return Array.from(steps.matchAll(/\["([^"]*)"\]|\['([^']*)'\]|[^.[\]]+/g), (step) => step[1] ?? step[2] ?? step[0]);
}

/** The text of the value at `keys`. Branches off the path are only scanned, so a large input builds nothing large. */
function cutOut(text: string, keys: string[], variable: string): string | undefined {
  let found: string | undefined;
  let from: number | undefined;
  /** Whether the walk has to look inside what begins here. */
  const begin = (offset: number, _length: number, _line: number, _column: number, pathOf: () => JSONPath): boolean => {
    const path = pathOf();
    if (!path.every((key, index) => String(key) === keys[index])) return false;
    if (path.length === keys.length) from = offset;
    return path.length < keys.length;
  };
  const end = (offset: number, length: number): void => {
    if (from !== undefined) found = text.slice(from, offset + length);
    from = undefined;
  };
  visit(
    text,
    {
      onObjectBegin: begin,
      onArrayBegin: begin,
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue: (_value, offset, length, line, column, pathOf) => {
        begin(offset, length, line, column, pathOf);
        end(offset, length);
      },
      onError: (fault, offset) => {
        const where = `${printParseErrorCode(fault)} at character ${offset + 1}`;
        throw new Error(`The variable "${variable}" does not hold JSON (${where})`);
      },
    },
    { disallowComments: true },
  );
  return found;
}

export const pickJson = defineDelegate({
  key: 'javaDelegate#pickJson',
  description: "Gives what a JSON text has at a path: a string's text, else the JSON as it is written",
  inputs: [{ name: null, required: true, description: "The node's first input variable holds the JSON" }],
  outputs: [],
  params: z.object({
    path: z.string().describe("Such as items[0].title, in the JSON of the node's first input variable"),
    default: z.string().optional().describe('The result when nothing is at the path; without it the node fails'),
  }),
  // Cuts the value out of the text instead of parsing and writing it, so that 9007199254740993 keeps its digits.
  run({ declared: [input] }, params) {
    if (!input) throw new Error('pickJson needs an input variable that holds the JSON');
    // Trimming also takes off a byte order mark.
    const found = cutOut(input.text.trim(), keysOf(params.path), input.name);
    const value = found?.startsWith('"') ? (JSON.parse(found) as string) : (found ?? params.default);
    if (value !== undefined) return { value };
    throw new Error(`The variable "${input.name}" has nothing at ${params.path}`);
  },
});
