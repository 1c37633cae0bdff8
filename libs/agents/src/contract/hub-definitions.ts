import { z } from 'zod';
import { defineOperation, LIMITS } from '#kernel';

const Variable = z.object({ name: z.string(), type: z.string() }).meta({ id: 'AgentDefinitionVariable' });

/** An agent in Liferay's shape. */
export const HubDefinition = z
  .object({
    externalReferenceCode: z.string(),
    title: z.string(),
    description: z.string(),
    active: z.boolean(),
    system: z.boolean().describe('Whether it is built in'),
    inputVariables: z.array(Variable),
    outputVariable: Variable,
    workflowDefinitionName: z.string(),
    version: z.int(),
  })
  .meta({ id: 'AgentDefinition' });
export type HubDefinition = z.infer<typeof HubDefinition>;

export const listHubDefinitions = defineOperation({
  name: 'agentDefinitions',
  kind: 'query',
  summary: "List the agents that the caller sees, as Liferay's AI Hub does",
  permission: 'hub:call',
  http: { method: 'GET', path: '/o/ai-hub/v1.0/agent-definitions' },
  input: z.strictObject({
    page: z.int32().min(1).default(1),
    pageSize: z.int().min(1).max(LIMITS.pageSize).default(20),
    search: z.string().max(LIMITS.titleLength).default('').describe('Words in the code, title or description'),
  }),
  output: z
    .object({
      items: z.array(HubDefinition),
      page: z.int(),
      pageSize: z.int(),
      lastPage: z.int(),
      totalCount: z.int(),
    })
    .meta({ id: 'AgentDefinitionPage' }),
});
