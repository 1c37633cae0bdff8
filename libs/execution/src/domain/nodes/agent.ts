import { OUTPUT_VARIABLE } from '#contract/workflows';
import { distinct } from '#kernel';
import { resultOf } from '../state.js';
import { defaultExit, NodeFailure, type Executor } from './executor.js';

export const agent: Executor<'agent'> = ({ node, exits, step }) => {
  const { agent: code, timeout } = node.settings;
  const child = resultOf(step, 'ChildEnded');
  if (!child) return { request: { type: 'ChildRequested', data: { agent: code, timeout } } };

  const { error, outputVariable } = child.data;
  if (error) throw new NodeFailure('child-failed', `The agent "${code}" failed: ${error.message}`);
  if (child.facts.status === 'cancelled')
    throw new NodeFailure('child-cancelled', `The run of the agent "${code}" was cancelled`);
  const from = { seq: child.seq, path: ['output'] };
  return {
    exit: defaultExit(exits),
    variables: distinct([outputVariable, OUTPUT_VARIABLE]).map((name) => ({ name, from })),
  };
};
