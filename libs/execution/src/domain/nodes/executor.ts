import type { PlanNode, PlanTransition, RunnableType, Variable } from '#contract/workflows';
import type { ChosenBy, Completion, Decision, Request } from '../events.js';
import { NodeFailure } from '../failure.js';
import type { Graph } from '../graph.js';
import type { RunState, Step } from '../state.js';
import type { Ref } from '../text.js';
import type { Made } from '../values.js';

export { NodeFailure };

export interface StepContext<T extends RunnableType = RunnableType> {
  graph: Graph;
  node: PlanNode<T>;
  exits: readonly PlanTransition[];
  state: RunState;
  step: Step;
}

/** A step is done. With no exit its branch ends. */
export interface Leaving extends Omit<Completion, 'output'> {
  exit: PlanTransition | undefined;
  chosenBy?: ChosenBy;
  output?: Made;
}

/** A step asks the world for something, records something, waits for people, a hub or its tools (no event), or is done. */
export type Move = { request: Request } | { event: Decision | undefined } | Leaving;

/** Says what a step does next, given its results so far. Retries, time-outs and cancellation are the engine's. */
export type Executor<T extends RunnableType> = (context: StepContext<T>) => Move;

export function defaultExit(exits: readonly PlanTransition[]): PlanTransition | undefined {
  const exit = exits.find((transition) => transition.default);
  if (!exit && exits.length > 0) throw new NodeFailure('no-transition', 'None of its transitions is the default');
  return exit;
}

/** Leaves by the default exit. Only the first output variable gets the result. */
export function finish(exits: readonly PlanTransition[], [output]: readonly Variable[], from: Ref): Move {
  return { exit: defaultExit(exits), variables: output && [{ name: output.name, from }] };
}

export const giving = ({ exits }: Pick<StepContext, 'exits'>, output: Made): Move => ({
  exit: defaultExit(exits),
  output,
});
