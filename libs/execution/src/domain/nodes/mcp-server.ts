import { isEmpty, spellingIn } from '#contract/workflows';
import type { Json } from '#kernel';
import { badParam, evaluateParam } from '../params.js';
import { resultOf } from '../state.js';
import { partsOf, referenced } from '../values.js';
import { giving, type Executor, type StepContext } from './executor.js';

function setting({ node: { params = [] }, state, step }: StepContext<'mcp-server'>, name: string): Json | undefined {
  const own = spellingIn(
    params.map(([each]) => each),
    name,
  );
  const param = params.find(([each]) => each === own)?.[1];
  const value = param && evaluateParam({ state, fork: step.fork }, param)?.value;
  return isEmpty(value) ? undefined : value;
}

function namesIn(filter: Json | undefined): string[] | undefined {
  const names = typeof filter === 'string' ? filter.split(',') : filter;
  if (names === undefined) return undefined;
  if (!Array.isArray(names) || !names.every((name) => typeof name === 'string'))
    throw badParam('tool_filter', 'a list of tool names');
  return names.map((name) => name.trim());
}

/** A step with no tool lists the server's tools for its agent. One with a tool calls it. */
export const mcpServer: Executor<'mcp-server'> = (context) => {
  const { step } = context;
  const listed = resultOf(step, 'McpToolsListed');
  if (listed)
    return giving(context, referenced({ value: listed.data.tools, ref: { seq: listed.seq, path: ['tools'] } }));
  const answer = resultOf(step, 'McpToolReturned');
  if (answer) return giving(context, referenced({ value: answer.data.text, ref: { seq: answer.seq, path: ['text'] } }));

  const [url, credential] = [setting(context, 'server_url'), setting(context, 'credential')];
  if (typeof url !== 'string') throw badParam('server_url', 'an address');
  if (credential !== undefined && typeof credential !== 'string') throw badParam('credential', "a secret's code");
  const server = { url: url.trim(), credential };
  if (step.tool === undefined || !step.input)
    return {
      request: { type: 'McpToolsRequested', data: { ...server, only: namesIn(setting(context, 'tool_filter')) } },
    };
  return { request: { type: 'McpToolCalled', data: { ...server, tool: step.tool, arguments: partsOf(step.input) } } };
};
