import { z } from 'zod';
import { ByCodeIfMatch, Code, defineOperation, PageRequest, pageSchema, Timestamp } from '#kernel';
import { Publication } from './workflows.js';

const VersionText = z.string().regex(/^\d{1,9}$/, 'must be a version number');

export const WorkflowVersion = z
  .object({
    version: z.int(),
    publishedAt: Timestamp,
    actor: z.string().nullable().describe('The id of the user who published it'),
    actorCode: z.string().nullable().describe("That user's code; null once they are deleted"),
    restoredFrom: z.int().nullable(),
  })
  .meta({ id: 'WorkflowVersion' });
export type WorkflowVersion = z.infer<typeof WorkflowVersion>;

export const listVersions = defineOperation({
  name: 'workflowVersions',
  kind: 'query',
  summary: "List a workflow's versions, newest first",
  permission: 'workflows:read',
  http: { method: 'GET', path: '/v1/workflows/{code}/versions' },
  input: PageRequest.extend({ code: Code, after: VersionText.optional().describe('The `next` of the page before') }),
  output: pageSchema(WorkflowVersion),
});

export const restoreVersion = defineOperation({
  name: 'restoreWorkflowVersion',
  kind: 'command',
  summary: 'Go back to an earlier version, by publishing its definition as the next one',
  permission: 'workflows:write',
  http: { method: 'POST', path: '/v1/workflows/{code}/versions/{version}/restore', etag: 'version' },
  input: ByCodeIfMatch.extend({ version: z.int32().min(1) }),
  output: Publication,
});
