import { z } from 'zod';
import { Codes, Roles } from '#kernel';

/** Clients name users by code. Events and tables hold their ids. */
export const Readers = z
  .union([z.literal('everyone'), z.strictObject({ roles: Roles.optional(), users: Codes.optional() })], {
    error: 'must be "everyone", or an object with lists of `roles`, `users` or both',
  })
  .describe('"everyone", or {roles, users}: whoever has one of the roles or is one of the users');
export type Readers = z.infer<typeof Readers>;
