import { isEvent, type PastEvent, type Transaction } from '#platform';
import {
  KeyIssued,
  KeyRevoked,
  SignedIn,
  SignedOut,
  UserDefined,
  UserDeleted,
  UserDisabled,
  UserEnabled,
} from '../contract/index.js';
import { Keys, Users, type KeyRow, type UserRow } from './entities.js';
import { keepSessions, type SessionOwner } from './session-rows.js';

const ROWS_AT_ONCE = 1000;

/** No key hashes to this. The row lets the key be listed and revoked as before. */
const lostDigest = (id: string): string => `lost ${id}`;

/** While a user's row was missing, another may have been given the identity. The later one keeps it. */
function withoutClashes(users: UserRow[]): UserRow[] {
  const current = users.toSorted((a, b) => a.version - b.version);
  const byIdentity = new Map(current.map((user) => [JSON.stringify(user.identity), user]));
  return current.map((user) =>
    byIdentity.get(JSON.stringify(user.identity)) === user ? user : { ...user, identity: null },
  );
}

/** The users, keys and sessions that a tenant's events leave, by id. */
export class Roll {
  readonly users = new Map<string, UserRow>();
  private readonly idOfCode = new Map<string, string>();
  private readonly keys = new Map<string, Omit<KeyRow, 'digest' | 'lastUsedAt'>>();
  private readonly sessions = new Map<string, SessionOwner>();

  constructor(private readonly tenant: string) {}

  take(event: PastEvent): void {
    const { tenant } = this;
    const { appended } = event;
    if (isEvent(event, UserDefined)) {
      const { id, code } = event.data;
      const disabled = this.users.get(id)?.disabled ?? false;
      // A user put while the code's row was missing has a new id, and takes the place of the one before.
      this.users.delete(this.idOfCode.get(code) ?? id);
      this.idOfCode.set(code, id);
      this.users.set(id, {
        ...event.data,
        ...appended,
        tenant,
        disabled,
        claimsAt: Math.floor(appended.updatedAt.getTime() / 1000),
      });
    }
    if (isEvent(event, UserDisabled) || isEvent(event, UserEnabled)) {
      const user = this.users.get(event.data.id);
      if (user) Object.assign(user, appended, { disabled: event.type === UserDisabled.type });
    }
    if (isEvent(event, SignedIn)) this.sessions.set(event.data.id, event.data);
    if (isEvent(event, SignedOut)) this.sessions.delete(event.data.id);
    if (isEvent(event, UserDeleted)) this.users.delete(event.data.id);
    if (isEvent(event, KeyIssued)) {
      const expiresAt = event.data.expiresAt ? new Date(event.data.expiresAt) : null;
      this.keys.set(event.data.id, { ...event.data, tenant, expiresAt, createdAt: appended.updatedAt });
    }
    if (isEvent(event, KeyRevoked)) this.keys.delete(event.data.id);
  }

  /** All at once, as rows may have swapped what must be unique. Readers see the old ones or the new. Gives the lost keys. */
  async store(tx: Transaction): Promise<KeyRow[]> {
    const stored = await tx.query<Pick<KeyRow, 'id' | 'digest' | 'lastUsedAt'>>(
      'DELETE FROM identity.keys WHERE tenant = $1 RETURNING id, digest, last_used_at AS "lastUsedAt"',
      [tx.tenant],
    );
    const storedKeys = new Map(stored.map((key) => [key.id, key]));
    // A token that changes nothing is no event. Where the row is lost, none from before the last change counts as newer.
    const seen = await tx.query<Pick<UserRow, 'id' | 'claimsAt'>>(
      'DELETE FROM identity.users WHERE tenant = $1 RETURNING id, claims_at AS "claimsAt"',
      [tx.tenant],
    );
    const storedUsers = new Map(seen.map((user) => [user.id, user]));
    const users = withoutClashes([...this.users.values()]).map((user) => ({ ...user, ...storedUsers.get(user.id) }));
    const keys = [...this.keys.values()]
      .filter(({ user }) => this.users.has(user))
      .map((key) => ({ ...key, digest: lostDigest(key.id), lastUsedAt: null, ...storedKeys.get(key.id) }));
    await keepSessions(tx, [...this.sessions.values()]);
    for (let first = 0; first < users.length; first += ROWS_AT_ONCE)
      await tx.table(Users).insert(users.slice(first, first + ROWS_AT_ONCE));
    for (let first = 0; first < keys.length; first += ROWS_AT_ONCE)
      await tx.table(Keys).insert(keys.slice(first, first + ROWS_AT_ONCE));
    return keys.filter(({ id, digest }) => digest === lostDigest(id));
  }
}
