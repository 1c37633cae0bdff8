import { z } from 'zod';
import { Code, defineOperation, JsonObject, PageRequest, pageSchema, TextFile, Timestamp } from '#kernel';
import { Moment } from './runs.js';

export const AuditEntry = z
  .object({
    at: Timestamp,
    type: z.string(),
    actor: z.string().nullable().describe("A user's code, also once deleted, or `operator`. Null for the system"),
    actorId: z.string().nullable(),
    kind: z.string().describe('Of the thing that was changed or read, such as `agent`, `document`, `user` or `run`'),
    code: z.string().nullable().describe("The thing's code or id. Null for a read of several runs"),
    details: JsonObject,
    stream: z.string().describe('With `seq`, where the ledger has the event'),
    seq: z.int(),
    hash: z.string(),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof AuditEntry>;

const AuditFilter = z.strictObject({
  actor: Code.optional().describe("A user's code or id, or `operator`. A code finds all who have ever had it"),
  type: Code.optional(),
  kind: Code.optional(),
  code: Code.optional().describe('Needs `kind`'),
  run: z.uuid().optional().describe('What people did to this run, and who read it'),
  from: z.string().pipe(Moment).optional().describe('At or after this time, or on or after this day (UTC)'),
  to: z.string().pipe(Moment).optional().describe('At or before this time, or on or before this day (UTC)'),
});
export type AuditFilter = z.infer<typeof AuditFilter>;

export const listAuditLog = defineOperation({
  name: 'auditLog',
  kind: 'query',
  summary: "List every change, and every read of another person's run, newest first",
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/audit-log' },
  input: PageRequest.extend({
    after: z
      .string()
      .regex(/^\d{1,14}\.\d{1,9}\.[\w-]{1,2000}$/, 'must be the `next` of the page before')
      .optional(),
    ...AuditFilter.shape,
  }),
  output: pageSchema(AuditEntry),
});

export const AUDIT_FORMATS = { jsonl: 'application/x-ndjson', csv: 'text/csv' } as const;

export const exportAuditLog = defineOperation({
  name: 'auditLogExport',
  kind: 'query',
  summary: 'Download the audit log, oldest first, as JSON Lines or as CSV that is safe to open in a spreadsheet',
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/audit-log/export', download: Object.values(AUDIT_FORMATS) },
  input: AuditFilter.extend({ format: z.enum(['jsonl', 'csv']).default('jsonl') }),
  output: TextFile,
});
