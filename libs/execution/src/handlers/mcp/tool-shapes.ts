// Agents, search and runs as MCP has tools and their results.
import { hash } from 'node:crypto';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { Agent } from '#contract/agents';
import { search } from '#contract/retrieval';
import type { Problem } from '#kernel';
import { answerText, type Run } from '../../contract/index.js';

export const SearchArguments = search.input.pick({ query: true, blueprint: true, dataSources: true, limit: true });
export const RunArguments = z.strictObject({ run: z.string().describe("The run's id") });

function reading(name: string, description: string, input: z.ZodType): Tool {
  const inputSchema = z.toJSONSchema(input, { io: 'input' }) as Tool['inputSchema'];
  return { name, description, inputSchema, annotations: { readOnlyHint: true } };
}

export const SEARCH_TOOL = reading('search', search.summary, SearchArguments);
export const RUN_TOOL = reading('get_run', "Wait for the answer of an agent's run that had not ended", RunArguments);

/** Its code, if models take that as a name. Otherwise a digest keeps it apart from codes that look alike. */
export function toolNameOf({ code }: Pick<Agent, 'code'>): string {
  if (/^[\w-]{1,64}$/.test(code) && code !== SEARCH_TOOL.name && code !== RUN_TOOL.name) return code;
  return `${code.replace(/[^\w-]/g, '_').slice(0, 51)}_${hash('sha256', code, 'hex').slice(0, 12)}`;
}

export function toolOf(agent: Agent): Tool {
  const { title, description, inputVariables } = agent;
  const properties = Object.fromEntries(inputVariables.map((name) => [name, { type: 'string' }]));
  return {
    name: toolNameOf(agent),
    title,
    description: description ?? title,
    inputSchema: { type: 'object', properties, required: inputVariables, additionalProperties: false },
  };
}

const saying = (text: string): CallToolResult['content'] => [{ type: 'text', text }];

export const resultOfSearch = (found: Record<string, unknown>): CallToolResult => ({
  content: saying(JSON.stringify(found)),
  structuredContent: found,
});

export const resultOfProblem = ({ code, detail }: Problem): CallToolResult => ({
  content: saying(detail),
  structuredContent: { error: { code, message: detail } },
  isError: true,
});

function accountOf({ id, status, output, error }: Run): string {
  if (status === 'completed') return answerText(output);
  if (status === 'failed') return `The run ${id} failed: ${error?.message ?? ''}`;
  if (status === 'cancelled') return `The run ${id} was cancelled`;
  const state = status === 'waiting' ? 'waits for a person' : 'has not ended yet';
  return `The run ${id} ${state}. Do not start it again: call ${RUN_TOOL.name} with {"run": "${id}"} for its answer.`;
}

/** A run that goes on is no error, or a model would start it again. */
export function resultOfRun(run: Run): CallToolResult {
  const { id, status, output, sources, images, error } = run;
  const pictures = images.flatMap(({ mediaType, url }) => saying(`[image: ${mediaType}, at ${url}]`));
  return {
    content: [...saying(accountOf(run)), ...pictures],
    structuredContent: { run: id, status, output, sources, images, error },
    isError: status === 'failed' || status === 'cancelled',
  };
}
