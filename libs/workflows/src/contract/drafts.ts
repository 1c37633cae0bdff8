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
  summary: "Save a draft, valid or not. If-Match takes the draft's revision",
  permission: 'workflows:write',
  http: { method: 'PUT', path: '/v1/workflows/{code}/draft', file: 'definition', xml: true, etag: 'revision' },
  input: ByCodeIfMatch.extend({ definition: WorkflowFile }),
  output: SavedDraft,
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
