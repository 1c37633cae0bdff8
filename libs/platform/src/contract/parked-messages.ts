import { z } from 'zod';
import { defineOperation, Deleted, PageRequest, pageSchema, Timestamp } from '#kernel';

export const ParkedMessage = z
  .object({
    id: z.string(),
    tenant: z.string().nullable().describe('Null for a record that is no message'),
    consumer: z.string(),
    stream: z.string().describe('For a record that is no message: its topic, partition and offset'),
    seq: z.int(),
    type: z.string().nullable(),
    cause: z.string(),
    attempts: z.int(),
    parkedAt: Timestamp,
  })
  .meta({ id: 'ParkedMessage' });
export type ParkedMessage = z.infer<typeof ParkedMessage>;

export const ById = z.strictObject({ id: z.string() });
export type ById = z.infer<typeof ById>;

export const listParked = defineOperation({
  name: 'parkedMessages',
  kind: 'query',
  summary: 'List the messages that consumers could not apply, oldest first',
  permission: 'messages:manage',
  http: { method: 'GET', path: '/v1/parked-messages' },
  input: PageRequest.extend({ after: z.uuid().optional() }),
  output: pageSchema(ParkedMessage),
});

export const retryParked = defineOperation({
  name: 'retryParkedMessage',
  kind: 'command',
  summary: "Apply the parked messages of this one's stream, in order, as far as they go",
  permission: 'messages:manage',
  http: { method: 'POST', path: '/v1/parked-messages/{id}/retry' },
  input: ById,
  output: z
    .object({ applied: z.int(), cause: z.string().nullable().describe('Why the stream is still held back') })
    .meta({ id: 'ParkedRetry' }),
});

export const discardParked = defineOperation({
  name: 'discardParkedMessage',
  kind: 'command',
  summary: 'Give a parked message up, and let its stream go on',
  permission: 'messages:manage',
  http: { method: 'DELETE', path: '/v1/parked-messages/{id}' },
  input: ById,
  output: Deleted,
});
