// What triggers and outgoing webhooks share: each has a secret that signs its deliveries.
import { z } from 'zod';
import { ByCodeIfMatch, Code, defineEvent, Timestamp } from '#kernel';

const DAY_SECONDS = 24 * 60 * 60;

export const signedFields = {
  code: Code,
  hasSecret: z.boolean(),
  secret: z.string().optional().describe('Only in the reply that makes it'),
  version: z.int(),
  updatedAt: Timestamp,
};

export const Rotation = ByCodeIfMatch.extend({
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

export const SigningSecretRotated = defineEvent({ type: 'SigningSecretRotated', data: z.undefined() });
