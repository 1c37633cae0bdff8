import { OUTPUT_VARIABLE } from '#contract/workflows';
import { distinct } from '#kernel';
import { resultOf, type Result } from '../state.js';
import type { Ref } from '../text.js';
import { defaultExit, NodeFailure, type Executor } from './executor.js';

/** Where a child's answer is. A child that did not complete fails the node. */
export function answerOf(code: string, child: Extract<Result, { type: 'ChildEnded' }>): Ref {
  const { error } = child.data;
  if (error) throw new NodeFailure('child-failed', `The agent "${code}" failed: ${error.message}`);
  if (child.facts.status === 'cancelled')
    throw new NodeFailure('child-cancelled', `The run of the agent "${code}" was cancelled`);
  return { seq: child.seq, path: ['output'] };
}

export const agent: Executor<'agent'> = ({ node, exits, step }) => {
  const { agent: code, timeout } = node.settings;
  const child = resultOf(step, 'ChildEnded');
  if (!child) return { request: { type: 'ChildRequested', data: { agent: code, timeout } } };

  const from = answerOf(code, child);
  return {
    exit: defaultExit(exits),
    variables: distinct([child.data.outputVariable, OUTPUT_VARIABLE]).map((name) => ({ name, from })),
  };
};
