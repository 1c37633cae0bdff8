import type { Cause } from './cause.js';
import type { Stamp } from './stamp.js';

export interface User {
  id: string;
  code: string;
  roles: readonly string[];
}

/** Who does something, in which tenant. Events name its actor. */
export interface Scope {
  tenant: string;
  /** A user's id, or `operator`. Absent when the system acts. */
  actor?: string;
  /** The request that waits for whatever follows from a write. */
  request?: string;
}

export interface Caller extends Scope {
  kind: 'user';
  user: User;
  /**
   * A `token` is what an HTTP node sends. It is good for search alone, and an issuer's for the hub routes alone.
   * An `access-token` comes from the tenant's sign-in provider.
   */
  credential: 'key' | 'session' | 'access-token' | 'token' | 'issuer-token';
  /** The key that was sent, or that the session was opened with. Null permissions are all of the user's. */
  key?: { id: string; permissions: readonly string[] | null; expiresAt: Date | null };
  session?: { id: string; csrfToken: string; expiresAt: Date };
  /** Set when a run made the request. */
  cause?: Cause;
  /** As the request found it. It is gone once the request has carried out a command. */
  stamp?: Stamp | undefined;
}

export interface Operator {
  kind: 'operator';
  request: string;
}

export type Principal = Caller | Operator;

/** What a request shows of who sent it. */
export interface Presented {
  method: string;
  ip: string;
  headers: Readonly<Record<string, string | string[] | undefined>>;
}

export type BuiltInRole = 'admin' | 'builder' | 'auditor';

/** An administrator can do all that the other built-in roles can. */
export function actsAs(user: Pick<User, 'roles'>, role: BuiltInRole): boolean {
  return user.roles.includes(role) || user.roles.includes('admin');
}

/** Whether something limited to `roles` is open to a user. Null is everyone; an empty list is nobody. */
export function isOpenTo(user: Pick<User, 'roles'>, roles: readonly string[] | null): boolean {
  return roles === null || roles.some((role) => user.roles.includes(role));
}
