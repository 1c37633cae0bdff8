import { resultOf } from '../state.js';
import { NodeFailure, type Executor } from './executor.js';

export const condition: Executor<'condition'> = ({ node, exits, step }) => {
  const result = resultOf(step, 'ExpressionEvaluated')?.data.result;
  if (result === undefined)
    return { request: { type: 'ExpressionRequested', data: { expression: node.settings.expression } } };
  const exit = exits.find(({ name }) => name === result);
  if (!exit)
    throw new NodeFailure(
      'no-transition',
      `Its expression gave ${JSON.stringify(result)}, which names none of its transitions`,
    );
  return { exit };
};
