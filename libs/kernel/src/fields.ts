import { z } from 'zod';
import { RunledgerError } from './errors.js';
import { LIMITS } from './limits.js';

/** What people call a thing. It stands in URLs, headers and SQL text columns, so it is printable and well formed. */
export const Code = z
  .string()
  .min(1)
  .max(LIMITS.nameLength)
  .refine(
    (code) => code.isWellFormed() && !/\p{Cc}/u.test(code) && code === code.trim() && code !== '.' && code !== '..',
    'must be printable text with no space at either end, and not "." or ".."',
  );

export const Role = Code.refine(
  (role) => !/^runledger:/i.test(role),
  'names that begin with "runledger:" are reserved',
);

export const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)];

export const Roles = z.array(Role).max(LIMITS.listLength).overwrite(distinct);
export const Codes = z.array(Code).max(LIMITS.listLength).overwrite(distinct);
export const Title = z.string().min(1).max(LIMITS.titleLength);
export const Timestamp = z.iso.datetime();

export const ByCode = z.strictObject({ code: Code });
export type ByCode = z.infer<typeof ByCode>;

export const ifMatch = z
  .string()
  .optional()
  .describe('Go on only if the thing has this version (its ETag), or with 0 if it does not exist');
export const ByCodeIfMatch = ByCode.extend({ ifMatch });
export type ByCodeIfMatch = z.infer<typeof ByCodeIfMatch>;

export const Deleted = z.object({ deleted: z.boolean() }).meta({ id: 'Deleted' });
export type Deleted = z.infer<typeof Deleted>;

/**
 * Applies an `If-Match` condition to the current version, which is undefined when the thing does not exist.
 * Versions begin at 1, so 0 asks for that.
 */
export function requireMatch(condition: string | undefined, version: number | undefined): void {
  if (condition === undefined) return;
  const tags = condition.split(',').map((tag) => tag.trim().replace(/^(?:W\/)?"(.*)"$/, '$1'));
  if (tags.includes(String(version ?? 0)) || (version !== undefined && tags.includes('*'))) return;
  const now = version === undefined ? 'it does not exist' : `it is at "${version}"`;
  throw new RunledgerError('version-mismatch', `If-Match asks for ${condition}, but ${now}`);
}
