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
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
} from '#kernel';
import { Rotation, signedFields } from './signing.js';

const ENDINGS = ['completed', 'failed', 'cancelled'] as const;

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

export const Webhook = z.object({ ...signedFields, url: z.string(), ...webhookTerms }).meta({ id: 'Webhook' });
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

export const WebhookDefined = defineEvent({ type: 'WebhookDefined', data: WebhookDefinition });
export const WebhookDeleted = defineEvent({ type: 'WebhookDeleted', data: z.undefined() });
export const RedeliveryRequested = defineEvent({ type: 'RedeliveryRequested', data: z.undefined() });
