import { createContext, Script } from 'node:vm';
import { EvaluationError, type ASTNode } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { CEL, celValue, SITE_URL_VARIABLE } from '#contract/workflows';
import { isObject, LIMITS, messageOf } from '#kernel';
import { failed } from './effects.js';
import type { Outcome } from './events.js';
import type { RunState } from './state.js';

/** The map of all variables, for `has(vars.note)` and `vars["first name"]`. */
const ALL_VARIABLES = 'vars';
const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);
const MAKERS = new Set(['+', 'call', 'rcall', 'list']);
const ITEM_BYTES = 16;
const FEW_NODES = 20;
/** About what a parsed node takes. */
const NODE_BYTES = 512;
const CACHED_BYTES = 8 * 1024 * 1024;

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

/**
 * The library has no bound on memory and no hook for one, so what each node makes is weighed as it is handed up.
 * A node's first result passes here twice. What this gives makes the node new again, so that every run counts alike.
 */
function weighResults(node: ASTNode, spend: (bytes: number) => void): () => void {
  const first = Reflect.get(node, 'evaluate') as Evaluate;
  let inner = first;
  const weighed: Evaluate = (...args) => {
    const value = inner.apply(node, args);
    spend(sizeOf(value));
    return value;
  };
  Object.defineProperty(node, 'evaluate', { get: () => weighed, set: (next: Evaluate) => void (inner = next) });
  return () => void (inner = first);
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

/** An expression, parsed and made to count what it makes. */
class Program {
  /** What the last run has made. */
  bytes = 0;
  readonly size: number;
  /** The library leaves the variables of its last run in the tree of a loop or a binding, and those may have to be erased. */
  readonly holdsVariables: boolean;
  private readonly parsed: ReturnType<typeof CEL.parse>;
  private readonly resets: (() => void)[];
  private readonly named: Set<string>;
  /** The watchdog costs a thread, so what is short, with no loop or regular expression, goes without. */
  private readonly isBrief: boolean;

  constructor(expression: string) {
    this.parsed = CEL.parse(expression);
    const nodes = [...nodesOf(this.parsed.ast)];
    const spend = (more: number): void => {
      if ((this.bytes += more) > LIMITS.expressionBytes) throw new RangeError();
    };
    this.resets = nodes.filter(({ op }) => MAKERS.has(op)).map((node) => weighResults(node, spend));
    const methods = nodes.flatMap((node) => (node.op === 'rcall' ? [node.args[0]] : []));
    this.size = expression.length + nodes.length * NODE_BYTES;
    this.holdsVariables = methods.some((name) => LOOPS.has(name) || name === 'bind');
    this.named = new Set(nodes.flatMap((node) => (node.op === 'id' ? [node.args] : [])));
    this.isBrief = nodes.length <= FEW_NODES && !methods.some((name) => LOOPS.has(name) || name === 'matches');
  }

  run(state: RunState): unknown {
    this.bytes = 0;
    for (const reset of this.resets) reset();
    const variables = this.variablesIn(state);
    return this.isBrief ? this.parsed(variables) : withinTime(() => this.parsed(variables));
  }

  private variablesIn({ variables, start }: RunState): Map<string, unknown> {
    const wanted = [...variables].filter(([name]) => this.named.has(name) || this.named.has(ALL_VARIABLES));
    const values = new Map(wanted.map(([name, { value }]) => [name, celValue(value)]));
    if (start.data.site !== undefined) values.set(SITE_URL_VARIABLE, start.data.site);
    // Last, or an input of that name would stand in for every variable and choose the route.
    return new Map([...values, [ALL_VARIABLES, values]]);
  }
}

const programs = new LRUCache<string, Program>({ maxSize: CACHED_BYTES, sizeCalculation: ({ size }) => size });

const tooCostly = (limit: string): Outcome =>
  failed('expression-too-costly', `Its expression takes more than ${limit}`);

/** Evaluates a Condition's CEL, within bounds of time and memory. */
export function evaluate(expression: string, state: RunState): Outcome {
  let program = programs.get(expression);
  try {
    program ??= new Program(expression);
    const result = program.run(state);
    // Only after a whole run: the first also checks the types, and may be cut off halfway.
    if (!program.holdsVariables) programs.set(expression, program);
    if (typeof result !== 'string' && typeof result !== 'boolean')
      return failed('no-transition', 'Its expression gave no text, so it names no transition');
    return { type: 'ExpressionEvaluated', data: { result: String(result).slice(0, LIMITS.nameLength + 1) } };
  } catch (error) {
    if (program && program.bytes > LIMITS.expressionBytes) return tooCostly(`${LIMITS.expressionBytes} bytes`);
    if (isObject(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return tooCostly(`${LIMITS.expressionMs} ms`);
    const cause = error instanceof EvaluationError ? error.summary : messageOf(error);
    return failed('expression-failed', cause.slice(0, LIMITS.titleLength));
  }
}
