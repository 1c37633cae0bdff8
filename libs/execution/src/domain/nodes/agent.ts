import { OUTPUT_VARIABLE } from '#contract/workflows';
import { distinct, LIMITS } from '#kernel';
import { resultOf, type Result } from '../state.js';
import type { Ref } from '../text.js';
import { defaultExit, NodeFailure, type Executor, type Move, type StepContext } from './executor.js';

/** Where a child's answer is. A child that did not complete fails the node. */
export function answerOf(code: string, child: Extract<Result, { type: 'ChildEnded' | 'HubAnswered' }>): Ref {
  const { error } = child.data;
  const named = `agent "${code}"${child.type === 'HubAnswered' ? ' on the hub' : ''}`;
  if (error) throw new NodeFailure('child-failed', `The ${named} failed: ${error.message}`);
  if (child.facts.status === 'cancelled')
    throw new NodeFailure('child-cancelled', `The run of the ${named} was cancelled`);
  return { seq: child.seq, path: ['output'] };
}

function askHub({ node, state, step }: StepContext<'agent'>): Move {
  if (step.hub?.failure) throw new NodeFailure(step.hub.failure.code, step.hub.failure.message);
  if (step.hub) return { event: undefined };
  // The depth travels with the call, so it also bounds installations that are each other's hub.
  if ((state.start.facts.depth ?? 0) >= LIMITS.agentDepth)
    throw new NodeFailure('depth-limit', `Agents may call agents only ${LIMITS.agentDepth} deep`);
  const { agent: code, timeout } = node.settings;
  return { event: { type: 'HubRequested', node: step.node, step: step.id, data: { agent: code, timeout } } };
}

export const agent: Executor<'agent'> = (context) => {
  const { node, exits, state, step } = context;
  const { agent: code, timeout } = node.settings;
  const { hub } = state.start.data;
  const child = resultOf(step, hub ? 'HubAnswered' : 'ChildEnded');
  if (!child) return hub ? askHub(context) : { request: { type: 'ChildRequested', data: { agent: code, timeout } } };

  const from = answerOf(code, child);
  return {
    exit: defaultExit(exits),
    variables: distinct([child.data.outputVariable, OUTPUT_VARIABLE]).map((name) => ({ name, from })),
  };
};
