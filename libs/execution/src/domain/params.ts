import { isEmpty, type Param, type Params, type Reference } from '#contract/workflows';
import { Code, LIMITS } from '#kernel';
import { requireWithinLimit } from './nodes/substitution.js';
import { NodeFailure } from './failure.js';
import type { RunState, Step } from './state.js';
import { asText, Composition, type Sourced } from './text.js';
import { listOf, literal, objectOf, partOf, referenced, requireOutputLength, type Made } from './values.js';

/** Where a param is read: in a run, and within one activation of a fork or a group. */
export interface Scope {
  state: RunState;
  fork: number | undefined;
}

/** A group can be under way twice at once, and each time sees its own nodes. */
export function outputOfNode({ state, fork }: Scope, node: string): Sourced | undefined {
  return ((fork === undefined ? undefined : state.forks.get(fork)?.outputs.get(node)) ?? state.outputs.get(node))
    ?.output;
}

const lookUp = (scope: Scope, { node, path }: Reference): Sourced | undefined =>
  path.reduce(partOf, outputOfNode(scope, node));

/** The characters that a node's texts have so far. They are counted as they are written, or many long ones would fill the memory. */
interface Written {
  length: number;
}

/** Undefined where a reference finds nothing. What it finds is never evaluated in turn. */
export function evaluateParam(scope: Scope, param: Param, written: Written = { length: 0 }): Made | undefined {
  if ('is' in param) return literal(param.is);
  if ('fields' in param) return objectOf(evaluateParams(scope, param.fields, written));
  if ('list' in param) return listOf(param.list.flatMap((item) => evaluateParam(scope, item, written) ?? []));
  if ('at' in param) {
    const found = lookUp(scope, param.at);
    return found && referenced(found);
  }
  const text = new Composition();
  let value = '';
  for (const piece of param.text) {
    const found = typeof piece === 'string' ? undefined : lookUp(scope, piece);
    if (typeof piece === 'string') text.literal(piece);
    else if (found && found.value !== null) text.quote(found);
    else continue;
    requireWithinLimit(text.length);
    value += typeof piece === 'string' ? piece : asText(found?.value ?? '');
  }
  requireOutputLength((written.length += text.length));
  return { value, stored: { text: text.parts } };
}

export function evaluateParams(
  scope: Scope,
  params: Params = [],
  written: Written = { length: 0 },
): [string, Made | undefined][] {
  return params.map(([name, param]) => [name, evaluateParam(scope, param, written)]);
}

/** What a step was started with under the first of these names that is set. An empty one counts as unset. */
export function argumentOf(step: Step, ...names: string[]): Sourced | undefined {
  return names.map((name) => partOf(step.input, name)).find((found) => found && !isEmpty(found.value));
}

export const badParam = (name: string, wanted: string): NodeFailure =>
  new NodeFailure('invalid-param', `Its "${name}" must be ${wanted}`);

export function textArgument(step: Step, ...names: [string, ...string[]]): string | undefined {
  const value = argumentOf(step, ...names)?.value;
  if (value !== undefined && typeof value !== 'string') throw badParam(names[0], 'text');
  return value?.trim() ? value.trim() : undefined;
}

export function countOf(given: Sourced | undefined, name: string, least: number, most: number): number | undefined {
  if (!given) return undefined;
  const count = typeof given.value === 'string' ? Number(given.value) : given.value;
  if (typeof count !== 'number' || !Number.isInteger(count) || count < least || count > most)
    throw badParam(name, `a whole number from ${least} to ${most}`);
  return count;
}

/** Data source codes. A number stands for its digits. */
export function codesOf(given: Sourced | undefined, name: string): string[] | undefined {
  const codes = given && [given.value].flat();
  if (codes && codes.length > LIMITS.listLength) throw badParam(name, `at most ${LIMITS.listLength} data source codes`);
  return codes?.map((code) => {
    const { data } = Code.safeParse(typeof code === 'number' ? String(code) : code);
    if (data === undefined) throw badParam(name, 'a list of data source codes');
    return data;
  });
}
