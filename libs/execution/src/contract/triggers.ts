import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  Codes,
  defineEvent,
  defineOperation,
  Deleted,
  distinct,
  JsonObject,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
} from '#kernel';

const DAY_SECONDS = 24 * 60 * 60;
const ENDINGS = ['completed', 'failed', 'cancelled'] as const;

const stored = {
  code: Code,
  hasSecret: z.boolean(),
  secret: z.string().optional().describe('Only in the reply that makes it'),
  version: z.int(),
  updatedAt: Timestamp,
};

const Rotation = ByCodeIfMatch.extend({
  secret: z
    .string()
    .max(200)
    .regex(
      /^whsec_(?:[A-Za-z\d+/]{4}){8,}(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/,
      'must be whsec_ and at least 24 bytes in base64',
    )
    .optional()
    .describe('One that the other side has chosen. By default one is made'),
  keepOldSeconds: z
    .int()
    .min(0)
    .max(7 * DAY_SECONDS)
    .default(0)
    .describe('How long the secret before it goes on working too'),
});
export type Rotation = z.infer<typeof Rotation>;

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
    ...stored,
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

const webhookTerms = {
  agents: Codes.nullable().default(null).describe('The codes of agents or workflows. Null for all'),
  statuses: z
    .array(z.enum(ENDINGS))
    .min(1)
    .max(LIMITS.listLength)
    .overwrite(distinct)
    .default([...ENDINGS]),
  includeOutput: z.boolean().default(false).describe("Also send the run's output, labels and error message"),
  active: z.boolean().default(true),
};

const WebhookDefinition = z.object({ id: z.string(), url: z.string(), ...webhookTerms });
export type WebhookDefinition = z.infer<typeof WebhookDefinition>;

export const Webhook = z.object({ ...stored, url: z.string(), ...webhookTerms }).meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof Webhook>;

const ReceiverUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'must be an address such as https://example.com/hook' })
  .overwrite((text) => URL.parse(text)?.href ?? text)
  .max(LIMITS.titleLength)
  .refine((text) => !new URL(text).username && !new URL(text).password, 'must not hold a login');

export const putWebhook = defineOperation({
  name: 'putWebhook',
  kind: 'command',
  summary: 'Have the ends of runs sent to an address, signed',
  permission: 'triggers:write',
  http: { method: 'PUT', path: '/v1/webhooks/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({ url: ReceiverUrl, ...webhookTerms }),
  output: Webhook,
});

export const getWebhook = defineOperation({
  name: 'webhook',
  kind: 'query',
  summary: 'Read an outgoing webhook',
  permission: 'triggers:read',
  http: { method: 'GET', path: '/v1/webhooks/{code}', etag: 'version' },
  input: ByCode,
  output: Webhook,
});

export const listWebhooks = defineOperation({
  name: 'webhooks',
  kind: 'query',
  summary: 'List the outgoing webhooks',
  permission: 'triggers:read',
  http: { method: 'GET', path: '/v1/webhooks' },
  input: PageRequest,
  output: pageSchema(Webhook),
});

export const deleteWebhook = defineOperation({
  name: 'deleteWebhook',
  kind: 'command',
  summary: 'Delete an outgoing webhook, and its deliveries',
  permission: 'triggers:write',
  http: { method: 'DELETE', path: '/v1/webhooks/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

export const rotateWebhookSecret = defineOperation({
  name: 'rotateWebhookSecret',
  kind: 'command',
  summary: 'Give an outgoing webhook a new secret',
  permission: 'triggers:write',
  http: { method: 'POST', path: '/v1/webhooks/{code}/secret', etag: 'version' },
  input: Rotation,
  output: Webhook,
});

const DeliveryStatus = z.enum(['pending', 'delivered', 'failed']);

export const Delivery = z
  .object({
    id: z.string().describe('Sent as webhook-id, the same at each try'),
    run: z.string(),
    status: DeliveryStatus,
    tries: z.int(),
    triedAt: Timestamp.nullable(),
    nextAt: Timestamp.nullable(),
    responseStatus: z.int().nullable(),
    error: z.string().nullable().describe('Why the last try failed'),
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof Delivery>;

export const listDeliveries = defineOperation({
  name: 'webhookDeliveries',
  kind: 'query',
  summary: "List a webhook's deliveries, those of the newest runs first",
  permission: 'triggers:read',
  http: { method: 'GET', path: '/v1/webhooks/{code}/deliveries' },
  input: PageRequest.extend({ code: Code, after: z.uuid().optional(), status: DeliveryStatus.optional() }),
  output: pageSchema(Delivery),
});

export const redeliverWebhook = defineOperation({
  name: 'redeliverWebhook',
  kind: 'command',
  summary: "Send a webhook's failed deliveries again, or that of one run",
  permission: 'triggers:write',
  http: { method: 'POST', path: '/v1/webhooks/{code}/redeliver' },
  input: ByCode.extend({ run: z.uuid().optional() }),
  output: z.object({ queued: z.int() }).meta({ id: 'Redelivery' }),
});

export const TriggerDefined = defineEvent({ type: 'TriggerDefined', data: TriggerDefinition });
/** By a limit. It carries the definition, which is no longer active. */
export const TriggerStopped = defineEvent({ type: 'TriggerStopped', data: TriggerDefinition });
export const TriggerDeleted = defineEvent({ type: 'TriggerDeleted', data: z.undefined() });
export const WebhookDefined = defineEvent({ type: 'WebhookDefined', data: WebhookDefinition });
export const WebhookDeleted = defineEvent({ type: 'WebhookDeleted', data: z.undefined() });
export const SigningSecretRotated = defineEvent({ type: 'SigningSecretRotated', data: z.undefined() });
export const RedeliveryRequested = defineEvent({ type: 'RedeliveryRequested', data: z.undefined() });
