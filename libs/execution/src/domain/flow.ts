// The flow of node graphs and groups: a node starts when all its predecessors are done, and all its successors start.
import { CHOOSING_TYPES, snakeCase, spellingIn, type PlanNode, type PlanTransition } from '#contract/workflows';
import { isObject } from '#kernel';
import type { Decision } from './events.js';
import type { Graph } from './graph.js';
import type { StepContext } from './nodes/executor.js';
import type { Arrival, RunState } from './state.js';
import type { Sourced } from './text.js';
import { fieldsOf, literal, objectOf, referenced, type Made } from './values.js';

/** A trigger, or the way into a group from a workflow whose nodes start on each arrival. Like a fork, it begins an activation. */
export const opensFlow = ({ type, starts }: PlanNode): boolean =>
  type === 'trigger' || (type === 'agent-input' && starts === 'on-arrival');

export const isInFlow = (node: PlanNode): boolean => opensFlow(node) || (node.starts === 'after-all' && !node.closes);

export const takesEveryExit = (node: PlanNode): boolean => isInFlow(node) && !CHOOSING_TYPES.has(node.type);

/** For the executor of a node whose exits are not its to choose. */
export const ANY_EXIT: readonly PlanTransition[] = [{ from: '', to: '', name: 'done', default: true }];

/** Undefined when the node is to start. The way out of a group is never skipped, or the workflow around it would stop. */
export function holdBack(graph: Graph, state: RunState, arrival: Arrival, fork: number): Decision | undefined {
  const { node } = arrival;
  const all = [...(state.forks.get(fork)?.arrived.get(node) ?? []), arrival];
  if (all.length < graph.predecessorsOf(node).length) return { type: 'BranchArrived', node, step: fork };
  if (graph.node(node).closes || all.some(({ skipped }) => !skipped)) return undefined;
  return { type: 'NodeSkipped', node, step: fork, facts: { skips: graph.successorsOf(node) } };
}

/** Each layer over those before it, also where it spells a name the other way. */
export function overlaid(...layers: (readonly (readonly [string, Made | undefined])[])[]): Made {
  let fields: (readonly [string, Made | undefined])[] = [];
  for (const layer of layers.map((each) => each.filter(([, made]) => made))) {
    const names = new Set(layer.map(([name]) => snakeCase(name)));
    fields = [...fields.filter(([name]) => !names.has(snakeCase(name))), ...layer];
  }
  return objectOf(fields);
}

export const layerOf = (whole: Sourced | undefined): [string, Made][] =>
  fieldsOf(whole).map(([name, field]) => [name, referenced(field)]);

/** What a step's predecessors gave. The fields of several are laid over each other in the order of the transitions. */
export function givenTo({ graph, step }: Pick<StepContext, 'graph' | 'step'>): Sourced[] {
  const order = graph.predecessorsOf(step.node);
  return (step.arrivals ?? [])
    .toSorted((a, b) => order.indexOf(a.from) - order.indexOf(b.from))
    .flatMap(({ output }) => output ?? []);
}

export function passedOn(context: Pick<StepContext, 'graph' | 'step'>): Made {
  const given = givenTo(context);
  if (given.length === 1 && given[0]) return referenced(given[0]);
  return given.length > 0 ? overlaid(...given.map(layerOf)) : literal({});
}

/** The name under which an output has this field. */
export function fieldIn({ value }: Made, name: string): string | undefined {
  return isObject(value) ? spellingIn(Object.keys(value), name) : undefined;
}
