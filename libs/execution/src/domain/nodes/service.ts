import { distinct } from '#kernel';
import type { ChildRequest, Request } from '../events.js';
import { resultOf } from '../state.js';
import { partsOf } from '../values.js';
import { answerOf } from './agent.js';
import { defaultExit, NodeFailure, type Executor } from './executor.js';
import { valueOf } from './substitution.js';

/** Asks for the child run that the delegate named in the event `seq`. */
function childRequest(call: ChildRequest<string>, seq: number): Request {
  const inputs = call.inputs?.map(({ name, text }, index) => {
    const ref = { seq, path: ['call', 'inputs', index, 'text'] };
    return { name, text: partsOf({ value: text, ref }) };
  });
  return { type: 'ChildRequested', data: { ...call, inputs } };
}

export const service: Executor<'service'> = ({ node, exits, state, step }) => {
  const { delegate, inputVariables, outputVariables } = node.settings;
  const result = resultOf(step, 'DelegateReturned');
  if (!result) {
    const inputs = inputVariables.map(({ name, type }) => {
      const value = valueOf(state, name);
      return { name, type, text: value ? partsOf(value) : [] };
    });
    return { request: { type: 'DelegateCalled', data: { delegate, inputs } } };
  }

  const { transition } = result.facts;
  const exit = transition === undefined ? defaultExit(exits) : exits.find(({ name }) => name === transition);
  if (!exit)
    throw new NodeFailure('no-transition', `It has no transition "${transition ?? ''}", which its delegate chose`);

  const { call, writes = [] } = result.data;
  const child = resultOf(step, 'ChildEnded');
  if (call && !child) return { request: childRequest(call, result.seq) };
  const from = call && child ? answerOf(call.agent, child) : { seq: result.seq, path: ['value'] };
  const names = distinct([...outputVariables.slice(0, 1).map(({ name }) => name), ...writes]);
  return { exit, variables: names.map((name) => ({ name, from })) };
};
