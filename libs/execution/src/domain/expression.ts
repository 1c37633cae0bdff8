import { createContext, Script } from 'node:vm';
import { EvaluationError, type ASTNode } from '@marcbachmann/cel-js';
import { CEL, celValue, SITE_URL_VARIABLE } from '#contract/workflows';
import { isObject, LIMITS, messageOf } from '#kernel';
import { failed } from './effects.js';
import type { Outcome } from './events.js';
import type { RunState } from './state.js';

/** The map of all variables, for `has(vars.note)` and `vars["first name"]`. */
const ALL_VARIABLES = 'vars';
/** The calls whose time need not be linear in their input. */
const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'matches']);
const MAKERS = new Set(['+', 'call', 'rcall', 'list']);
const ITEM_BYTES = 16;
const FEW_NODES = 20;

type Evaluate = (...args: unknown[]) => unknown;

function* nodesOf(value: unknown): Generator<ASTNode> {
  if (Array.isArray(value)) {
    for (const item of value) yield* nodesOf(item);
  } else if (isObject(value) && 'op' in value) {
    yield value as unknown as ASTNode;
    yield* nodesOf(value.args);
  }
}

function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return ITEM_BYTES * (value.length + 1);
  return typeof value === 'string' || ArrayBuffer.isView(value) ? (value as string).length : 0;
}

/** The library has no bound on memory and no hook for one, so what each node makes is weighed as it is handed up. */
function weighResults(node: ASTNode, spend: (bytes: number) => void): void {
  let inner = Reflect.get(node, 'evaluate') as Evaluate;
  const weighed: Evaluate = (...args) => {
    const value = inner.apply(node, args);
    spend(sizeOf(value));
    return value;
  };
  Object.defineProperty(node, 'evaluate', { get: () => weighed, set: (next: Evaluate) => void (inner = next) });
}

const TIMED = new Script('work()');
const timedScope = createContext();

/** Only V8 can stop a regular expression that is under way. */
export function withinTime(work: () => unknown): unknown {
  timedScope.work = work;
  try {
    return TIMED.runInContext(timedScope, { timeout: LIMITS.expressionMs });
  } finally {
    timedScope.work = undefined;
  }
}

function variablesFor(nodes: ASTNode[], { variables, start }: RunState): Map<string, unknown> {
  const named = new Set(nodes.flatMap((node) => (node.op === 'id' ? [node.args] : [])));
  const wanted = [...variables].filter(([name]) => named.has(name) || named.has(ALL_VARIABLES));
  const values = new Map(wanted.map(([name, { value }]) => [name, celValue(value)]));
  if (start.data.site !== undefined) values.set(SITE_URL_VARIABLE, start.data.site);
  // Last, or an input of that name would stand in for every variable and choose the route.
  return new Map([...values, [ALL_VARIABLES, values]]);
}

/** Evaluates a Condition's CEL, within bounds of time and memory. */
export function evaluate(expression: string, state: RunState): Outcome {
  let bytes = 0;
  const tooCostly = (limit: string): Outcome =>
    failed('expression-too-costly', `Its expression takes more than ${limit}`);
  try {
    const program = CEL.parse(expression);
    const nodes = [...nodesOf(program.ast)];
    for (const node of nodes.filter(({ op }) => MAKERS.has(op))) {
      weighResults(node, (more) => {
        if ((bytes += more) > LIMITS.expressionBytes) throw new RangeError();
      });
    }
    const variables = variablesFor(nodes, state);
    const work = (): unknown => program(variables);
    // The watchdog costs a thread, so what is short and has no loop goes without.
    const isBrief = nodes.length <= FEW_NODES && !nodes.some((node) => node.op === 'rcall' && LOOPS.has(node.args[0]));
    const result = isBrief ? work() : withinTime(work);
    if (typeof result !== 'string' && typeof result !== 'boolean')
      return failed('no-transition', 'Its expression gave no text, so it names no transition');
    return { type: 'ExpressionEvaluated', data: { result: String(result).slice(0, LIMITS.nameLength + 1) } };
  } catch (error) {
    if (bytes > LIMITS.expressionBytes) return tooCostly(`${LIMITS.expressionBytes} bytes`);
    if (isObject(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return tooCostly(`${LIMITS.expressionMs} ms`);
    const cause = error instanceof EvaluationError ? error.summary : messageOf(error);
    return failed('expression-failed', cause.slice(0, LIMITS.titleLength));
  }
}
