import type { NodeType } from '#contract/workflows';
import { agent } from './agent.js';
import { aiDecision } from './ai-decision.js';
import { defaultExit, type Executor, type Move, type StepContext } from './executor.js';
import { httpRequest } from './http-request.js';
import { llm } from './llm.js';
import { service } from './service.js';

const passOn = ({ exits }: Pick<StepContext, 'exits'>): Move => ({ exit: defaultExit(exits) });

/** Typed by the workflow language's node types: one without an executor does not compile. */
const EXECUTORS: { [T in NodeType]: Executor<T> } = {
  start: passOn,
  end: passOn,
  state: passOn,
  llm,
  'ai-decision': aiDecision,
  'http-request': httpRequest,
  service,
  agent,
};

export function nextMove<T extends NodeType>(context: StepContext<T>): Move {
  const executor: Executor<T> = EXECUTORS[context.node.type];
  return executor(context);
}
