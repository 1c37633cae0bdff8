import { z } from 'zod';
import { SITE_URL_VARIABLE, WorkflowRelease } from '#contract/workflows';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  Codes,
  defineEvent,
  defineOperation,
  Deleted,
  distinct,
  isObject,
  LIMITS,
  PageRequest,
  pageSchema,
  Roles,
  Timestamp,
  Title,
} from '#kernel';

const DESCRIPTION_LENGTH = 10_000;

const VariableName = z
  .string()
  .min(1)
  .max(LIMITS.nameLength)
  .refine(
    (name) => !/[{}]/.test(name) && name === name.trim(),
    'must be a name with no braces and no space at its ends',
  )
  .refine((name) => name !== SITE_URL_VARIABLE, `${SITE_URL_VARIABLE} is reserved for the connected site's address`);

/** Liferay serves `{name, type}`. The type is passed over, since each node says how it reads a variable. */
const InputVariable = z.preprocess((entry) => (isObject(entry) ? entry.name : entry), VariableName);

const AgentFields = z.object({
  code: Code,
  title: Title,
  description: z.string().nullable(),
  inputVariables: z.array(z.string()),
  outputVariable: z.string(),
  dataSources: Codes,
  roles: Roles.nullable(),
  active: z.boolean(),
});

export const Agent = AgentFields.extend({
  builtIn: z.boolean().describe('It comes with Runledger, and can be copied but not changed'),
  version: z.int(),
  updatedAt: Timestamp,
}).meta({ id: 'Agent' });
export type Agent = z.infer<typeof Agent>;

export const putAgent = defineOperation({
  name: 'putAgent',
  kind: 'command',
  summary: 'Create or replace an agent. Unless a workflow has its code already, it gets Start → End',
  permission: 'agents:write',
  http: { method: 'PUT', path: '/v1/agents/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    title: Title,
    description: z.string().max(DESCRIPTION_LENGTH).nullish(),
    inputVariables: z.array(InputVariable).max(LIMITS.listLength).overwrite(distinct),
    outputVariable: VariableName,
    dataSources: Codes.nullish(),
    roles: Roles.nullish().describe('Who may run it. Left out: every user. An empty list: nobody'),
    active: z.boolean().default(true),
  }),
  output: Agent,
});

export const getAgent = defineOperation({
  name: 'agent',
  kind: 'query',
  summary: 'Read an agent',
  permission: 'agents:read',
  http: { method: 'GET', path: '/v1/agents/{code}', etag: 'version' },
  input: ByCode,
  output: Agent,
});

export const listAgents = defineOperation({
  name: 'agents',
  kind: 'query',
  summary: 'List the agents that are open to the caller. Builders and auditors see all',
  permission: 'agents:read',
  http: { method: 'GET', path: '/v1/agents' },
  input: PageRequest,
  output: pageSchema(Agent),
});

export const copyAgent = defineOperation({
  name: 'copyAgent',
  kind: 'command',
  summary: "Copy an agent, built in or not, with its workflow's version in force",
  permission: 'agents:write',
  http: { method: 'POST', path: '/v1/agents/{source}/copy', etag: 'version' },
  input: z.strictObject({
    source: Code,
    code: Code.describe('Of the copy. No agent or published workflow may have it'),
    title: Title.nullish().describe("By default the original's"),
  }),
  output: Agent,
});

export const deleteAgent = defineOperation({
  name: 'deleteAgent',
  kind: 'command',
  summary: 'Delete an agent. Its workflow stays, as a workflow without an agent',
  permission: 'agents:write',
  http: { method: 'DELETE', path: '/v1/agents/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

/** The agent's version is the event's sequence number. */
export const AgentDefined = defineEvent({
  type: 'AgentDefined',
  topic: 'agents',
  data: AgentFields.extend({ copiedWorkflow: WorkflowRelease.optional() }),
});
export const AgentDeleted = defineEvent({ type: 'AgentDeleted', topic: 'agents', data: ByCode });
