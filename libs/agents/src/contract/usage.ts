import { z } from 'zod';
import { ByCode, Code, defineOperation } from '#kernel';

// Totals outgrow GraphQL's 32-bit Int, so they are plain numbers.
export const AgentUsage = z
  .object({
    agent: Code,
    runs: z.object({ completed: z.number(), failed: z.number(), cancelled: z.number() }),
    inputTokens: z.number(),
    outputTokens: z.number(),
  })
  .meta({ id: 'AgentUsage' });
export type AgentUsage = z.infer<typeof AgentUsage>;

export const getAgentUsage = defineOperation({
  name: 'agentUsage',
  kind: 'query',
  summary: "Count an agent's finished runs and their reported tokens. A child run counts for its own agent",
  permission: 'usage:read',
  http: { method: 'GET', path: '/v1/agents/{code}/usage' },
  input: ByCode,
  output: AgentUsage,
});
