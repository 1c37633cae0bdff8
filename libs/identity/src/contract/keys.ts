import { z } from 'zod';
import {
  ByCode,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  distinct,
  LIMITS,
  PageRequest,
  pageSchema,
  TENANT_PERMISSIONS,
  Timestamp,
  Title,
} from '#kernel';

/** Whoever chooses the provider can sign in as any admin, so a key with that permission would not be narrow. */
export const KeyPermission = z.enum(TENANT_PERMISSIONS.filter((name) => name !== 'sign-in:write'));
export type KeyPermission = z.infer<typeof KeyPermission>;

const KeyBounds = z.object({
  expiresAt: Timestamp.nullable(),
  permissions: z.array(z.string()).nullable().describe("Null is all of the user's"),
});
export type KeyBounds = z.infer<typeof KeyBounds>;

export const Key = z
  .object({
    id: z.string(),
    name: Title.nullable(),
    createdAt: Timestamp,
    ...KeyBounds.shape,
    lastUsedAt: Timestamp.nullable().describe('Up to a minute behind'),
  })
  .meta({ id: 'Key' });
export type Key = z.infer<typeof Key>;

export const issueKey = defineOperation({
  name: 'issueKey',
  kind: 'command',
  summary: 'Make a key for a user. It is shown this once',
  permission: 'users:write',
  http: { method: 'POST', path: '/v1/users/{code}/keys' },
  input: ByCode.extend({
    name: Title.optional(),
    expiresAt: z.iso
      .datetime({ offset: true, error: 'must be a time such as 2030-01-31T00:00:00Z' })
      .nullish()
      .describe('By default when the key that asks expires, if it does'),
    permissions: z
      .array(KeyPermission)
      .min(1)
      .max(LIMITS.listLength)
      .overwrite(distinct)
      .nullish()
      .describe("Narrows the user's permissions to these. By default those of the key that asks"),
  }),
  output: Key.extend({ key: z.string() }).meta({ id: 'NewKey' }),
});

export const listKeys = defineOperation({
  name: 'keys',
  kind: 'query',
  summary: "List a user's keys",
  permission: 'users:read',
  http: { method: 'GET', path: '/v1/users/{code}/keys' },
  input: PageRequest.extend({ code: Code, after: z.uuid().optional() }),
  output: pageSchema(Key),
});

export const revokeKey = defineOperation({
  name: 'revokeKey',
  kind: 'command',
  summary: 'Revoke a key, from the next request on',
  permission: 'users:write',
  http: { method: 'DELETE', path: '/v1/users/{code}/keys/{id}' },
  input: ByCode.extend({ id: z.string() }),
  output: Deleted,
});

export const listOwnKeys = defineOperation({
  name: 'ownKeys',
  kind: 'query',
  summary: "List the caller's own keys",
  permission: 'self:manage',
  http: { method: 'GET', path: '/v1/me/keys' },
  input: listKeys.input.omit({ code: true }),
  output: listKeys.output,
});

export const revokeOwnKey = defineOperation({
  name: 'revokeOwnKey',
  kind: 'command',
  summary: "Revoke one of the caller's own keys, from the next request on",
  permission: 'self:manage',
  http: { method: 'DELETE', path: '/v1/me/keys/{id}' },
  input: revokeKey.input.omit({ code: true }),
  output: Deleted,
});

const KeyOfUser = z.object({ id: z.string(), user: z.string() });
export const KeyIssued = defineEvent({
  type: 'KeyIssued',
  data: KeyOfUser.extend({ name: Title.nullable(), ...KeyBounds.shape }),
});
export const KeyRevoked = defineEvent({ type: 'KeyRevoked', data: KeyOfUser });
