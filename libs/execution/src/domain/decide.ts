import { LIMITS } from '#kernel';
import { approval } from './agents/approval.js';
import { shortening } from './agents/shortening.js';
import { decideArrival } from './branches.js';
import { completion } from './completion.js';
import type { Decision } from './events.js';
import { STEP_LIMIT } from './evolve-steps.js';
import { ANY_EXIT, takesEveryExit } from './flow.js';
import type { Graph } from './graph.js';
import { NodeFailure } from './nodes/executor.js';
import { nextMove } from './nodes/registry.js';
import { nextAction } from './people/actions.js';
import { pauseBeforeRetry } from './retries.js';
import { awaitsTurn, seenBy, type Call, type RunState, type Step } from './state.js';

/**
 * Runs pin the revision that they started under. Any change to what `decide` gives for the same events,
 * be it a limit or a message, needs a new one, with the old behaviour kept for the old number.
 */
export const ENGINE_REVISION = 1;

function failure(graph: Graph, { id, node }: Step, code: string, cause: string): Decision {
  const message = `The ${graph.node(node).label ?? node} node failed: ${cause}`;
  return { type: 'NodeFailed', node, step: id, facts: { code }, data: { message } };
}

function decideMove(graph: Graph, state: RunState, step: Step): Decision | undefined {
  if (step.id > LIMITS.steps) return failure(graph, step, STEP_LIMIT, `The run has taken its ${LIMITS.steps} steps`);
  if (step.fault) return failure(graph, step, step.fault.code, step.fault.message);
  const node = graph.node(step.node);
  const exits = step.parent !== undefined || takesEveryExit(node) ? ANY_EXIT : graph.exitsOf(step.node);
  const context = { graph, node, exits, state: seenBy(state, step.id), step };
  // A task opens first, so that its actions know its assignees.
  const onEntry = context.node.type === 'task' ? undefined : nextAction(context, 'entry');
  if (onEntry) return onEntry;
  try {
    const move = approval(context) ?? nextMove(context);
    if ('request' in move) return { node: step.node, step: step.id, facts: { attempt: 1 }, ...move.request };
    return 'event' in move ? move.event : (nextAction(context, 'exit') ?? completion(move, context));
  } catch (error) {
    if (error instanceof NodeFailure) return failure(graph, step, error.code, error.message);
    throw error;
  }
}

function decideCall(graph: Graph, step: Step, call: Call): Decision | undefined {
  const { phase } = call;
  const where = { node: step.node, step: step.id };
  const attempt = call.attempt + 1;
  switch (phase.is) {
    case 'running':
    case 'pausing':
    case 'awaiting-child':
      return undefined;
    case 'due':
      return { type: 'AttemptStarted', ...where, facts: { attempt } };
    case 'failed': {
      const delayMs = pauseBeforeRetry(call, phase.failure);
      if (delayMs !== undefined) return { type: 'RetryScheduled', ...where, facts: { attempt, delayMs } };
      const shortened = ['deep-agent', 'subagent'].includes(graph.node(step.node).type)
        ? shortening(step, call, phase.failure)
        : undefined;
      if (shortened) return shortened;
      const tries = call.failures > 1 ? ` (after ${call.failures} attempts)` : '';
      return failure(graph, step, phase.failure.code, phase.failure.message + tries);
    }
  }
}

function ending({ start, stopping, ownUsage, variables }: RunState): Decision {
  const { agent, workflow, version } = start.facts;
  const facts = { agent, workflow, version, ...ownUsage };
  if (stopping?.status === 'cancelled') return { type: 'RunCancelled', facts: { ...facts, status: 'cancelled' } };
  if (stopping)
    return {
      type: 'RunFailed',
      facts: { ...facts, status: 'failed', code: stopping.error.code },
      data: stopping.error,
    };
  const output = variables.get(start.data.outputVariable)?.ref;
  return { type: 'RunCompleted', facts: { ...facts, status: 'completed' }, data: output && { output } };
}

/** The next event that follows from the state alone; undefined when the run has ended or waits for an effect. */
export function decide(graph: Graph, state: RunState): Decision | undefined {
  if (state.ended || (awaitsTurn(state) && !state.stopping)) return undefined;
  for (const step of state.steps.values()) {
    if (state.stopping) return { type: 'NodeCancelled', node: step.node, step: step.id };
    const decision = step.call ? decideCall(graph, step, step.call) : decideMove(graph, state, step);
    if (decision) return decision;
  }
  for (const [child, { node, step, cancelling }] of state.children) {
    if (!cancelling && !state.steps.has(step)) return { type: 'ChildCancelRequested', node, step, facts: { child } };
  }
  const { entry } = graph;
  const arrival = state.stepsStarted === 0 && entry !== undefined ? { node: entry, from: entry } : state.arrivals[0];
  if (arrival && !state.stopping) return decideArrival(graph, state, arrival);
  return state.steps.size === 0 && state.children.size === 0 ? ending(state) : undefined;
}
