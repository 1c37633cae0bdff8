import { z } from 'zod';
import { ByCode, ByCodeIfMatch, Code, defineEvent, defineOperation, Deleted, Finding, JsonObject } from '#kernel';
import { WorkflowFile } from './workflows.js';

export const SavedDraft = z
  .object({ code: Code, revision: z.int(), errors: z.array(Finding), warnings: z.array(Finding) })
  .meta({ id: 'SavedDraft' });
export type SavedDraft = z.infer<typeof SavedDraft>;

export const putDraft = defineOperation({
  name: 'putWorkflowDraft',
  kind: 'command',
  summary: "Save a draft, valid or not. If-Match takes the draft's revision, or 0 for the first",
  permission: 'workflows:write',
  http: { method: 'PUT', path: '/v1/workflows/{code}/draft', file: 'definition', xml: true, etag: 'revision' },
  input: ByCodeIfMatch.extend({ definition: WorkflowFile }),
  output: SavedDraft,
});

export const WorkflowCheck = z
  .object({
    errors: z.array(Finding),
    warnings: z.array(Finding),
    definition: JsonObject.nullable().describe(
      'The native form, with any inline token. Null if the file cannot be read',
    ),
  })
  .meta({ id: 'WorkflowCheck' });
export type WorkflowCheck = z.infer<typeof WorkflowCheck>;

export const checkWorkflow = defineOperation({
  name: 'checkWorkflow',
  kind: 'query',
  summary: 'Validate a file as publishing would, and give its native form. Nothing is stored',
  permission: 'workflows:read',
  http: { method: 'POST', path: '/v1/workflows/{code}/check', file: 'definition', xml: true },
  input: ByCode.extend({ definition: WorkflowFile }),
  output: WorkflowCheck,
});

export const deleteDraft = defineOperation({
  name: 'deleteWorkflowDraft',
  kind: 'command',
  summary: 'Discard a draft',
  permission: 'workflows:write',
  http: { method: 'DELETE', path: '/v1/workflows/{code}/draft' },
  input: ByCodeIfMatch,
  output: Deleted,
});

/** The draft's revision is the event's sequence number. */
export const WorkflowDraftSaved = defineEvent({
  type: 'WorkflowDraftSaved',
  data: z.object({ code: Code, definition: JsonObject }),
});
export const WorkflowDraftDiscarded = defineEvent({ type: 'WorkflowDraftDiscarded', data: ByCode });
