import type { RunnableType } from '#contract/workflows';
import { agent } from './agent.js';
import { aiDecision } from './ai-decision.js';
import { condition } from './condition.js';
import { deepAgent } from './deep-agent.js';
import { defaultExit, type Executor, type Move, type StepContext } from './executor.js';
import { httpRequest } from './http-request.js';
import { llm } from './llm.js';
import { mcpServer } from './mcp-server.js';
import { agentInput, exitNode, trigger } from './passing.js';
import { search } from './search.js';
import { service } from './service.js';
import { task } from './task.js';
import { tool } from './tool.js';

const passOn = ({ exits }: Pick<StepContext, 'exits'>): Move => ({ exit: defaultExit(exits) });

/** Typed by the workflow language's node types: one without an executor does not compile. */
const EXECUTORS: { [T in RunnableType]: Executor<T> } = {
  start: passOn,
  end: passOn,
  state: passOn,
  fork: () => ({ exit: undefined }),
  // A join's step starts only when it is to go on.
  join: passOn,
  'join-xor': passOn,
  condition,
  task,
  llm,
  'ai-decision': aiDecision,
  'http-request': httpRequest,
  service,
  agent,
  trigger,
  response: exitNode,
  'agent-input': agentInput,
  'agent-output': exitNode,
  'deep-agent': deepAgent,
  subagent: deepAgent,
  search,
  'mcp-server': mcpServer,
  tool,
};

export function nextMove<T extends RunnableType>(context: StepContext<T>): Move {
  const executor: Executor<T> = EXECUTORS[context.node.type];
  return executor(context);
}
