import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineOperation,
  Deleted,
  Finding,
  isObject,
  JsonObject,
  PageRequest,
  pageSchema,
  Timestamp,
} from '#kernel';

export const WorkflowFile = z
  .custom<string | JsonObject>((file) => typeof file === 'string' || isObject(file), 'must be an object, or its text')
  .meta({
    type: 'object',
    additionalProperties: true,
    description: "A workflow: native, a node graph, Liferay's JSON, or Liferay's XML as text",
  });
export type WorkflowFile = z.infer<typeof WorkflowFile>;

export const FileFormat = z.enum(['native', 'liferay', 'liferay-json', 'node-graph']);
export type FileFormat = z.infer<typeof FileFormat>;

export const ByVersion = ByCode.extend({
  version: z
    .string()
    .regex(/^(draft|\d{1,9})$/, 'must be a version number or "draft"')
    .optional()
    .describe('A number, or `draft`. By default the version in force'),
});
export type ByVersion = z.infer<typeof ByVersion>;

export const WorkflowSummary = z
  .object({
    code: Code,
    version: z.int().nullable().describe('Null for a draft'),
    hasDraft: z.boolean(),
    builtIn: z.boolean().describe('It belongs to a built-in agent, and is read-only'),
    updatedAt: Timestamp,
  })
  .meta({ id: 'WorkflowSummary' });
export type WorkflowSummary = z.infer<typeof WorkflowSummary>;

export const Workflow = WorkflowSummary.extend({
  revision: z.int().describe("What If-Match takes: the version, or the draft's own revision"),
  basedOn: z.int().nullable().describe('Of a draft: the version that was in force, if any, when it was first saved'),
  definition: JsonObject,
}).meta({ id: 'Workflow' });
export type Workflow = z.infer<typeof Workflow>;

export const Publication = z
  .object({ code: Code, version: z.int(), warnings: z.array(Finding) })
  .meta({ id: 'Publication' });
export type Publication = z.infer<typeof Publication>;

export const PlanOutline = z
  .object({
    nodes: z.array(z.object({ id: z.string(), type: z.string() })),
    transitions: z.array(
      z.object({
        from: z.string(),
        to: z.string(),
        kind: z.string().optional().describe('`tool` or `subagent`, where it attaches'),
      }),
    ),
  })
  .meta({ id: 'Plan' });
export type PlanOutline = z.infer<typeof PlanOutline>;

export const putWorkflow = defineOperation({
  name: 'putWorkflow',
  kind: 'command',
  summary: 'Validate a workflow and publish it as the next version',
  permission: 'workflows:write',
  http: { method: 'PUT', path: '/v1/workflows/{code}', file: 'definition', xml: true, etag: 'version' },
  input: ByCodeIfMatch.extend({ definition: WorkflowFile }),
  output: Publication,
});

export const getWorkflow = defineOperation({
  name: 'workflow',
  kind: 'query',
  summary: 'Read a workflow, an earlier version of it or its draft',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/workflows/{code}', etag: 'revision' },
  input: ByVersion,
  output: Workflow,
});

export const exportWorkflow = defineOperation({
  name: 'workflowExport',
  kind: 'query',
  summary: 'Read a workflow as a file',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/workflows/{code}/export', xml: true },
  input: ByVersion.extend({
    format: FileFormat.default('native').describe('`liferay` is XML, and `liferay-json` its JSON image'),
  }),
  output: WorkflowFile,
});

export const getPlan = defineOperation({
  name: 'workflowPlan',
  kind: 'query',
  summary: 'Read the nodes and transitions that a run follows',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/workflows/{code}/plan' },
  input: ByVersion,
  output: PlanOutline,
});

export const listWorkflows = defineOperation({
  name: 'workflows',
  kind: 'query',
  summary: 'List the workflows, also those that have only a draft',
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/workflows' },
  input: PageRequest,
  output: pageSchema(WorkflowSummary),
});

export const deleteWorkflow = defineOperation({
  name: 'deleteWorkflow',
  kind: 'command',
  summary: 'Delete a workflow that has no agent, with its versions and its draft. Its runs stay',
  permission: 'workflows:write',
  http: { method: 'DELETE', path: '/v1/workflows/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const workflowOfAgent = defineOperation({
  name: 'workflowOfAgent',
  kind: 'relation',
  summary: "The version in force of the agent's workflow",
  permission: 'workflows:read',
  field: 'workflow',
  parents: { Agent: 'code' },
  input: z.strictObject({ keys: z.array(Code) }),
  output: Workflow.nullable(),
});
