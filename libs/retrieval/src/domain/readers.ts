import { actsAs, type User } from '#kernel';
import type { Readers } from '../contract/index.js';

/** Readers, whose users are ids, as keys. A user may read a document when one of their own keys is among them. */
export function audienceOf(readers: Readers): string[] {
  if (readers === 'everyone') return ['everyone'];
  const { roles = [], users = [] } = readers;
  return [...roles.map((role) => `role:${role}`), ...users.map((id) => `user:${id}`)];
}

export function keysOf({ id, roles }: User): string[] {
  return ['everyone', ...audienceOf({ roles: [...roles], users: [id] })];
}

/** Whether a user may address a document by its code. A search makes no such exception for an admin. */
export function mayOpen(user: User, audience: readonly string[]): boolean {
  return actsAs(user, 'admin') || keysOf(user).some((key) => audience.includes(key));
}
