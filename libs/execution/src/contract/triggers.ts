import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  JsonObject,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
} from '#kernel';
import { Rotation, signedFields } from './signing.js';

const triggerTerms = {
  type: z.enum(['cron', 'webhook']),
  agent: Code.nullable().default(null),
  workflow: Code.nullable().default(null),
  input: JsonObject.default({}).describe('Given to every run. A delivery cannot replace these variables'),
  cron: z.string().max(LIMITS.titleLength).nullable().default(null).describe('Five fields, or a name such as @daily'),
  timeZone: z.string().max(LIMITS.nameLength).nullable().default(null).describe('Such as Europe/Berlin; UTC if null'),
  bodyVariable: Code.nullable()
    .default(null)
    .describe("Takes a delivery's whole body as text. If null, the fields of a JSON body are the variables"),
  runsPerDay: z
    .int32()
    .min(1)
    .nullable()
    .default(null)
    .describe("An allowance of its own, in place of a share in the tenant's"),
  active: z.boolean().default(true),
};

/** `id` tells it from an earlier trigger with its code. */
const TriggerDefinition = z.object({ id: z.string(), userId: z.string(), ...triggerTerms });
export type TriggerDefinition = z.infer<typeof TriggerDefinition>;

export const Trigger = z
  .object({
    ...signedFields,
    ...triggerTerms,
    user: z.string().describe("The user's code; their id once they are deleted"),
    userId: z.string(),
    url: z.string().nullable().describe('Where a webhook trigger takes its deliveries'),
    nextAt: Timestamp.nullable().describe('In the past while that occurrence waits to start'),
    lastRun: z.object({ id: z.string(), at: Timestamp }).nullable(),
    lastFailure: z
      .object({ at: Timestamp, code: z.string(), message: z.string(), limit: z.string().optional() })
      .nullable()
      .describe('Why it last started no run'),
  })
  .meta({ id: 'Trigger' });
export type Trigger = z.infer<typeof Trigger>;

export const putTrigger = defineOperation({
  name: 'putTrigger',
  kind: 'command',
  summary: 'Run an agent or a workflow as a user, on a schedule or for each signed delivery',
  permission: 'triggers:write',
  http: { method: 'PUT', path: '/v1/triggers/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({ user: Code.describe("A user's code"), ...triggerTerms }).superRefine(
    (terms, context) => {
      const refuse = (field: string, message: string): void =>
        context.addIssue({ code: 'custom', path: [field], message });
      if ((terms.agent === null) === (terms.workflow === null)) refuse('agent', 'give either agent or workflow');
      if (terms.type === 'cron' && terms.cron === null) refuse('cron', 'a cron trigger needs it');
      const foreign =
        terms.type === 'cron' ? (['bodyVariable', 'runsPerDay'] as const) : (['cron', 'timeZone'] as const);
      for (const field of foreign) if (terms[field] !== null) refuse(field, `a ${terms.type} trigger has none`);
      if (terms.bodyVariable !== null && Object.hasOwn(terms.input, terms.bodyVariable))
        refuse('bodyVariable', 'input sets that variable already');
    },
  ),
  output: Trigger,
});

export const getTrigger = defineOperation({
  name: 'trigger',
  kind: 'query',
  summary: 'Read a trigger, with its next time, last run and last failure',
  permission: 'triggers:read',
  http: { method: 'GET', path: '/v1/triggers/{code}', etag: 'version' },
  input: ByCode,
  output: Trigger,
});

export const listTriggers = defineOperation({
  name: 'triggers',
  kind: 'query',
  summary: 'List the triggers',
  permission: 'triggers:read',
  http: { method: 'GET', path: '/v1/triggers' },
  input: PageRequest,
  output: pageSchema(Trigger),
});

export const deleteTrigger = defineOperation({
  name: 'deleteTrigger',
  kind: 'command',
  summary: 'Delete a trigger. Its runs stay',
  permission: 'triggers:write',
  http: { method: 'DELETE', path: '/v1/triggers/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const rotateTriggerSecret = defineOperation({
  name: 'rotateTriggerSecret',
  kind: 'command',
  summary: 'Give a webhook trigger a new secret',
  permission: 'triggers:write',
  http: { method: 'POST', path: '/v1/triggers/{code}/secret', etag: 'version' },
  input: Rotation,
  output: Trigger,
});

export const TriggerDefined = defineEvent({ type: 'TriggerDefined', data: TriggerDefinition });
/** By a limit. It carries the definition, which is no longer active. */
export const TriggerStopped = defineEvent({ type: 'TriggerStopped', data: TriggerDefinition });
export const TriggerDeleted = defineEvent({ type: 'TriggerDeleted', data: z.undefined() });
