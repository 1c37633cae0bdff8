// The params that a form offers, as they are when written out. Any of them may be a reference instead.
import { z } from 'zod';
import { BUILT_IN_TOOLS, type NodeType } from '../../contract/index.js';

const text = (title: string, description?: string): z.ZodString => z.string().meta({ title, description });
const sources = (description: string): z.ZodType => z.array(z.string()).meta({ title: 'Data sources', description });
const form = (fields: z.ZodRawShape): z.ZodType => z.strictObject(fields).partial().optional();

const OF_AGENTS = {
  model: text('Model'),
  dataset_ids: sources("For its search tool. By default the agent's"),
  max_turns: z.int().min(1).meta({ title: 'Most turns' }),
  response_format: z
    .record(z.string(), z.unknown())
    .meta({ title: 'Response format', description: 'A JSON Schema for its answer' }),
};

export const PARAM_FORMS: Partial<Record<NodeType, z.ZodType>> = {
  'deep-agent': form({
    system_prompt: text('System prompt'),
    user_prompt: text('User prompt', 'It may refer to what earlier nodes gave: {{ @node.field }}'),
    ...OF_AGENTS,
    max_sub_agents: z.int().min(0).meta({ title: 'Most subagents' }),
    messages: text('Messages', 'A reference to the conversation so far'),
    session_id: text('Chat', "By default the run's"),
    streaming: z.boolean().default(true).meta({ title: 'Stream its tokens' }),
  }),
  subagent: form({
    description: text('Description', 'The deep agent chooses its subagents by this'),
    system_prompt: text('System prompt'),
    ...OF_AGENTS,
  }),
  search: form({
    query: text('Query', 'As a tool, the model gives it'),
    dataset_ids: sources('In place of the library'),
    blueprint: text('Blueprint'),
    limit: z.int().min(1).meta({ title: 'Most results' }),
  }),
  'mcp-server': z
    .looseObject({
      server_url: text('Server URL'),
      credential: text('Secret'),
      tool_filter: z.array(z.string()).meta({ title: 'Only these tools', description: 'By default all' }),
    })
    .partial()
    .describe('Any other param is pinned on its tools')
    .optional(),
  tool: form({ name: z.enum(BUILT_IN_TOOLS).meta({ title: 'Built-in tool' }) }),
};
