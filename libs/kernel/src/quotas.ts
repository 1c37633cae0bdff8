import { z } from 'zod';
import { RunledgerError } from './errors.js';

const bound = (most: z.ZodNumber, what: string): z.ZodDefault<z.ZodNullable<z.ZodNumber>> =>
  most.min(0).nullable().default(null).describe(`${what}. Null for no bound`);

export const Quotas = z.strictObject({
  tokens: bound(z.number(), 'Input and output tokens in each period'),
  tokenPeriod: z.enum(['day', 'month']).default('month').describe('By the calendar, in UTC'),
  concurrentRuns: bound(z.int32(), 'Runs that are queued or running, without their child runs'),
  requestsPerMinute: bound(z.int32().min(1), 'Also the largest burst'),
  storageBytes: bound(z.number(), "Events' payloads, documents' texts and pictures"),
});
export type Quotas = z.infer<typeof Quotas>;

/** A 429. `limit` is the name of a quota or of an entry in LIMITS. */
export function overLimit(limit: string, message: string, retryAfterSeconds: number): RunledgerError {
  const error = new RunledgerError('over-limit', message);
  return Object.assign(error, { limit, retryAfter: Math.max(1, Math.ceil(retryAfterSeconds)) });
}
