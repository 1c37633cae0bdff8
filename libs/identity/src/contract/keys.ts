import { z } from 'zod';
import {
  ByCode,
  Code,
  defineEvent,
  defineOperation,
  Deleted,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';

export const Key = z.object({ id: z.string(), name: Title.nullable(), createdAt: Timestamp }).meta({ id: 'Key' });
export type Key = z.infer<typeof Key>;

export const issueKey = defineOperation({
  name: 'issueKey',
  kind: 'command',
  summary: 'Make a key for a user. It is shown this once',
  permission: 'users:write',
  http: { method: 'POST', path: '/v1/users/{code}/keys' },
  input: ByCode.extend({ name: Title.optional() }),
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

const KeyOfUser = z.object({ id: z.string(), user: z.string() });
export const KeyIssued = defineEvent({ type: 'KeyIssued', data: KeyOfUser.extend({ name: Title.nullable() }) });
export const KeyRevoked = defineEvent({ type: 'KeyRevoked', data: KeyOfUser });
