import { z } from 'zod';
import { Codes, isObject, Roles } from '#kernel';

/** Clients name users by code. Events and tables hold their ids. */
export const Readers = z
  .union([z.literal('everyone'), z.strictObject({ roles: Roles.optional(), users: Codes.optional() })], {
    error: 'must be "everyone", or an object with lists of `roles`, `users` or both',
  })
  .describe('"everyone", or {roles, users}: whoever has one of the roles or is one of the users');
export type Readers = z.infer<typeof Readers>;

const SPELLING = 'must be everyone, nobody, or a list such as role:hr,user:ann';

function spelled(given: unknown, context: z.RefinementCtx): unknown {
  if (isObject(given)) return given;
  const text = [given]
    .flat()
    .map((part) => (typeof part === 'string' ? part : ''))
    .join(',')
    .trim();
  if (text === 'everyone') return text;
  if (text === 'nobody') return {};
  const items = text.split(',').map((item) => /^(role|user):(.*)$/s.exec(item.trim()));
  const named = (kind: string): string[] => items.flatMap((item) => (item?.[1] === kind ? (item[2] ?? '').trim() : []));
  if (!items.includes(null)) return { roles: named('role'), users: named('user') };
  try {
    if (text.startsWith('{')) return JSON.parse(text);
  } catch {
    // Refused below.
  }
  context.addIssue({ code: 'custom', message: given === undefined ? `are required, and ${SPELLING}` : SPELLING });
  return z.NEVER;
}

/** Readers as they are written in a URL or a command. */
export const SpelledReaders = z
  .preprocess(spelled, Readers)
  .describe('everyone, nobody, a list such as role:hr,user:ann, or {roles, users} as JSON');
