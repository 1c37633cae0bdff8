import type { NodeType, PlanNode, PlanTransition, Variable } from '#contract/workflows';
import type { ChosenBy, Completion, Request } from '../events.js';
import type { HubRequested } from '../hub/events.js';
import type { PeopleDecision } from '../people/events.js';
import type { RunState, Step } from '../state.js';
import type { Ref } from '../text.js';

export interface StepContext<T extends NodeType = NodeType> {
  node: PlanNode<T>;
  exits: readonly PlanTransition[];
  state: RunState;
  step: Step;
}

/** A step is done. With no exit its branch ends. */
export type Leaving = Completion & ({ exit: PlanTransition | undefined; chosenBy?: ChosenBy } | { everyExit: true });

/** A step asks the world for something, records something for people or a hub, waits for them (no event), or is done. */
export type Move = { request: Request } | { event: PeopleDecision | HubRequested | undefined } | Leaving;

/** Says what a step does next, given its results so far. Retries, time-outs and cancellation are the engine's. */
export type Executor<T extends NodeType> = (context: StepContext<T>) => Move;

/** Thrown by an executor to fail its node. */
export class NodeFailure extends Error {
  constructor(
    readonly code: string,
    cause: string,
  ) {
    super(cause);
  }
}

export function defaultExit(exits: readonly PlanTransition[]): PlanTransition | undefined {
  const exit = exits.find((transition) => transition.default);
  if (!exit && exits.length > 0) throw new NodeFailure('no-transition', 'None of its transitions is the default');
  return exit;
}

/** Leaves by the default exit. Only the first output variable gets the result. */
export function finish(exits: readonly PlanTransition[], [output]: readonly Variable[], from: Ref): Move {
  return { exit: defaultExit(exits), variables: output && [{ name: output.name, from }] };
}
