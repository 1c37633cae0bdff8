import { resultOf } from '../state.js';
import { consult } from './consultation.js';
import { finish, type Executor } from './executor.js';

export const llm: Executor<'llm'> = (context) => {
  const reply = resultOf(context.step, 'ModelReplied');
  if (!reply) return { request: consult(context) };
  return finish(context.exits, context.node.settings.outputVariables, { seq: reply.seq, path: ['text'] });
};
