import { converse } from '../agents/loop.js';
import { resultOf } from '../state.js';
import { consult } from './consultation.js';
import { finish, type Executor } from './executor.js';

export const llm: Executor<'llm'> = (context) => {
  const { tools, outputVariables } = context.node.settings;
  const turn = tools.length > 0 ? converse(context, (offered) => consult(context, offered)) : undefined;
  if (turn && !('reply' in turn)) return turn;
  const reply = resultOf(context.step, 'ModelReplied');
  if (!reply) return { request: consult(context) };
  return finish(context.exits, outputVariables, { seq: reply.seq, path: ['text'] });
};
