import { parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { NodeFailure } from '../nodes/executor.js';
import type { Delegate } from './delegate.js';

/** `a.b[0]["c.d"]`, with or without a leading `$`. */
function keysOf(path: string): string[] {
  const steps = path.trim().replace(/^\$(?=[.[]|$)/, '');
  return Array.from(steps.matchAll(/\["([^"]*)"\]|\['([^']*)'\]|[^.[\]]+/g), (step) => step[1] ?? step[2] ?? step[0]);
}

function childOf(node: Node | undefined, key: string): Node | undefined {
  if (node?.type === 'array') return /^\d+$/.test(key) ? node.children?.[Number(key)] : undefined;
  return node?.type === 'object'
    ? node.children?.findLast((pair) => pair.children?.[0]?.value === key)?.children?.[1]
    : undefined;
}

/** Cuts the value out of the text instead of parsing and writing it, so that 9007199254740993 keeps its digits. */
export const pickJson: Delegate<'javaDelegate#pickJson'> = ([input], params) => {
  if (!input) throw new NodeFailure('delegate-failed', 'pickJson needs an input variable that holds the JSON');
  const faults: ParseError[] = [];
  const root = parseTree(input.text, faults, { disallowComments: true });
  if (faults[0]) {
    const fault = `${printParseErrorCode(faults[0].error)} at character ${faults[0].offset + 1}`;
    throw new NodeFailure('delegate-failed', `The variable "${input.name}" does not hold JSON (${fault})`);
  }
  const found = keysOf(params.path).reduce(childOf, root);
  if (found?.type === 'string') return { value: found.value as string };
  if (found) return { value: input.text.slice(found.offset, found.offset + found.length) };
  if (params.default !== undefined) return { value: params.default };
  throw new NodeFailure('delegate-failed', `The variable "${input.name}" has nothing at ${params.path}`);
};
