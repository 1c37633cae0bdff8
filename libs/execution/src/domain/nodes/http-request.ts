import { resultOf } from '../state.js';
import { finish, type Executor } from './executor.js';
import { substitute } from './substitution.js';
import { buildUrl } from './url.js';

export const httpRequest: Executor<'http-request'> = ({ node, exits, state, step }) => {
  const { method, payload, inputVariables, outputVariables, timeout, credential, retry } = node.settings;
  const response = resultOf(step, 'HttpResponded');
  if (response) return finish(exits, outputVariables, { seq: response.seq, path: ['body'] });
  const url = buildUrl(node.settings.url, inputVariables, state);
  const body = substitute(payload, inputVariables, state).parts;
  return { request: { type: 'HttpRequested', data: { method, url, body, timeout, credential, retry } } };
};
