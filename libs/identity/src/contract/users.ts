import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  defineEvent,
  defineOperation,
  defineQuestion,
  Deleted,
  PageRequest,
  pageSchema,
  Roles,
  Timestamp,
  Title,
  type User,
} from '#kernel';

const IdentityPart = z.string().min(1).max(300);
export const Identity = z.strictObject({ issuer: IdentityPart, subject: IdentityPart });
export type Identity = z.infer<typeof Identity>;

export const Email = z.email({ pattern: z.regexes.unicodeEmail }).max(320);
const UserFields = z.object({
  code: Code,
  name: Title,
  roles: Roles,
  email: Email.nullable(),
  identity: Identity.nullable(),
});

export const UserView = UserFields.extend({
  id: z.string(),
  disabled: z.boolean(),
  version: z.int(),
  updatedAt: Timestamp,
}).meta({
  id: 'User',
});
export type UserView = z.infer<typeof UserView>;

export const putUser = defineOperation({
  name: 'putUser',
  kind: 'command',
  summary: 'Create or replace a user. The roles hold from the next request on',
  permission: 'users:write',
  http: { method: 'PUT', path: '/v1/users/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    name: Title,
    roles: Roles,
    email: Email.nullish(),
    identity: Identity.nullish(),
    disabled: z.boolean().optional().describe('Left out, it stays as it is'),
  }),
  output: UserView,
});

export const disableUser = defineOperation({
  name: 'disableUser',
  kind: 'command',
  summary: "End a user's sessions and streams, and refuse their keys and tokens",
  permission: 'users:write',
  http: { method: 'POST', path: '/v1/users/{code}/disable' },
  input: ByCode,
  output: UserView,
});

export const enableUser = defineOperation({
  name: 'enableUser',
  kind: 'command',
  summary: 'Let a disabled user in again, also with the keys that they had',
  permission: 'users:write',
  http: { method: 'POST', path: '/v1/users/{code}/enable' },
  input: ByCode,
  output: UserView,
});

export const getUser = defineOperation({
  name: 'user',
  kind: 'query',
  summary: 'Read a user',
  permission: 'users:read',
  http: { method: 'GET', path: '/v1/users/{code}', etag: 'version' },
  input: ByCode,
  output: UserView,
});

export const getSelf = defineOperation({
  name: 'me',
  kind: 'query',
  summary: 'Read the user who holds this credential',
  permission: 'self:manage',
  http: { method: 'GET', path: '/v1/me' },
  input: z.strictObject({}),
  output: UserView,
});

export const listUsers = defineOperation({
  name: 'users',
  kind: 'query',
  summary: 'List the users',
  permission: 'users:read',
  http: { method: 'GET', path: '/v1/users' },
  input: PageRequest,
  output: pageSchema(UserView),
});

export const deleteUser = defineOperation({
  name: 'deleteUser',
  kind: 'command',
  summary: 'Delete a user and their keys. A later user with the same code inherits nothing',
  permission: 'users:write',
  http: { method: 'DELETE', path: '/v1/users/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

/** The user with their roles as they are now; undefined once deleted, and while disabled. */
export const currentUser = defineQuestion<{ tenant: string; id: string }, User | undefined>('currentUser');

/** The users that have one of these codes or ids. Unknown ones are left out. */
export const findUsers = defineQuestion<{ tenant: string; codes?: string[]; ids?: string[] }, User[]>('findUsers');

/** The ids of the deleted users who had this code, or have this id. A code finds none who is forgotten. */
export const findDeletedUsers = defineQuestion<{ tenant: string; codeOrId: string }, string[]>('findDeletedUsers');

/** Drops a deleted user's code, name, address and identity from the ledger. False if the user is not deleted. */
export const forgetUser = defineQuestion<{ tenant: string; actor: string; id: string }, boolean>('forgetUser');

export type Person = Pick<UserView, 'id' | 'code' | 'name' | 'email'>;

export interface PeopleQuery {
  tenant: string;
  ids?: string[];
  roles?: string[];
  /** Codes or mail addresses. */
  names?: string[];
}

/** The users that match in any of these ways. A disabled one is found by name only, and so gets no mail. */
export const findPeople = defineQuestion<PeopleQuery, Person[]>('findPeople');

/** Whom a workflow means: the user with this code, or else the only one with this mail address. */
export function personNamed(name: string, people: readonly Person[]): Person | undefined {
  const byMail = people.filter(({ email }) => email?.toLowerCase() === name.toLowerCase());
  return people.find(({ code }) => code === name) ?? (byMail.length === 1 ? byMail[0] : undefined);
}

export const UserDefined = defineEvent({ type: 'UserDefined', data: UserFields.extend({ id: z.string() }) });
export const UserDisabled = defineEvent({ type: 'UserDisabled', data: z.object({ id: z.string() }) });
export const UserEnabled = defineEvent({ type: 'UserEnabled', data: z.object({ id: z.string() }) });
export const UserDeleted = defineEvent({ type: 'UserDeleted', data: z.object({ id: z.string() }) });
