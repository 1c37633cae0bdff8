import type { People } from '#contract/workflows';
import { distinct, type User } from '#kernel';
import type { RunStarted } from '../events.js';
import type { Audience } from './events.js';

export type Member = Pick<User, 'id' | 'roles'>;

export function includes({ roles, users, excluded }: Audience, user: Member): boolean {
  return user.id !== excluded && (users.includes(user.id) || roles.some((role) => user.roles.includes(role)));
}

/** What the inbox tables are searched by. */
export function keysOf({ roles, users }: { roles: readonly string[]; users: readonly string[] }): string[] {
  return [...roles.map((role) => `role:${role}`), ...users.map((id) => `user:${id}`)];
}

export function idOf({ data }: RunStarted, written: string): string | undefined {
  return data.people?.users.find(({ as }) => as === written)?.id;
}

export function audienceOf({ roles, users, initiator }: People, start: RunStarted, excluded?: string): Audience {
  const ids = users.flatMap((written) => idOf(start, written) ?? []);
  return { roles, users: distinct(initiator ? [start.actor, ...ids] : ids), excluded };
}
