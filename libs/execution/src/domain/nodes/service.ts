import { resultOf } from '../state.js';
import { Composition } from '../text.js';
import { defaultExit, NodeFailure, type Executor } from './executor.js';
import { valueOf } from './substitution.js';

export const service: Executor<'service'> = ({ node, exits, state, step }) => {
  const { delegate, inputVariables, outputVariables } = node.settings;
  const result = resultOf(step, 'DelegateReturned');
  if (!result) {
    const inputs = inputVariables.map(({ name, type }) => {
      const value = valueOf(state, name);
      return { name, type, text: value ? new Composition().quote(value).parts : [] };
    });
    return { request: { type: 'DelegateCalled', data: { delegate, inputs } } };
  }

  const { transition } = result.facts;
  const exit = transition === undefined ? defaultExit(exits) : exits.find(({ name }) => name === transition);
  if (!exit)
    throw new NodeFailure('no-transition', `It has no transition "${transition ?? ''}", which its delegate chose`);
  return {
    exit,
    variables: outputVariables.slice(0, 1).map(({ name }) => ({ name, from: { seq: result.seq, path: ['value'] } })),
  };
};
