import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { LIMITS } from '#kernel';
import {
  Answers,
  Database,
  findChainFault,
  isEvent,
  pastEvent,
  readStream,
  Rebuilds,
  type PastEvent,
  type Rebuild,
  type Transaction,
} from '#platform';
import {
  KeyIssued,
  KeyRevoked,
  nextTenant,
  SecretStored,
  SignedIn,
  SignedOut,
  TenantCreated,
  UserDefined,
  UserDeleted,
  UserDisabled,
  UserEnabled,
  type KnownTenant,
} from '../contract/index.js';
import { Keys, Secrets, Users, type KeyRow, type UserRow } from '../infra/entities.js';
import { keepSessions, type SessionOwner } from '../infra/session-rows.js';
import { Vault } from '../infra/vault.js';
import { placeOf } from './secrets.js';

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
class Roll {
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

async function codeOfTenant(tx: Transaction): Promise<string | null> {
  // An import under another code adds an event.
  const rows = await readStream(tx, 'tenant', 0, LIMITS.pageSize);
  const last = rows.at(-1);
  if (last && !findChainFault({ tenant: tx.tenant, stream: 'tenant' }, rows, last)) {
    const event = pastEvent(last);
    if (isEvent(event, TenantCreated)) return event.data.code;
  }
  const [row] = await tx.query<{ code: string }>('SELECT code FROM identity.tenants WHERE tenant = $1', [tx.tenant]);
  return row?.code ?? null;
}

@Injectable()
export class IdentityRebuild {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
  ) {}

  @Answers(nextTenant)
  async next({ after }: { after: string | null }): Promise<KnownTenant | undefined> {
    const [row] = await this.db.call<{ id: string | null }>('identity.next_tenant', [after]);
    if (!row?.id) return undefined;
    // A transaction takes only a well-formed UUID, so no request can act in a tenant with another id either.
    if (!isUuid(row.id)) return this.next({ after: row.id });
    const doomed = await this.db.call<{ id: string }>('identity.deletions_under_way');
    if (doomed.some(({ id }) => id === row.id)) return this.next({ after: row.id });
    return { id: row.id, code: await this.db.inTenant({ tenant: row.id }, codeOfTenant) };
  }

  @Rebuilds({ readModel: 'tenant', after: [] })
  async tenant(rebuild: Rebuild): Promise<void> {
    await rebuild.fromLastEvent('tenant', async (tx, last) => {
      const row = isEvent(last, TenantCreated)
        ? [last.data.code, JSON.stringify(last.data.name), last.appended.updatedAt]
        : [null, null, null];
      const [result] = await tx.query<{ done: boolean }>('SELECT identity.restore_tenant($1, $2, $3) AS done', row);
      if (!result?.done)
        rebuild.report('lost', 'tenant', "Another tenant's row has its code; rebuild all tenants again");
    });
    rebuild.advanced(1);
  }

  @Rebuilds({ readModel: 'users', after: ['tenant'] })
  async users(rebuild: Rebuild): Promise<void> {
    const roll = new Roll(rebuild.tenant);
    const lost = await rebuild.replay(
      'users',
      (event) => roll.take(event),
      (tx) => roll.store(tx),
    );
    for (const { id, user } of lost ?? []) {
      const code = roll.users.get(user)?.code ?? user;
      rebuild.report('lost', 'users', `The key ${id} of "${code}" has lost its digest; revoke it and issue another`);
    }
    rebuild.advanced(1);
  }

  @Rebuilds({ readModel: 'secrets', after: ['users'] })
  async secrets(rebuild: Rebuild): Promise<void> {
    const { tenant } = rebuild;
    for await (const code of rebuild.codes('secret/', ['identity.secrets', 'code'])) {
      const row = await rebuild.fromLastEvent(`secret/${code}`, async (tx, last) => {
        if (!isEvent(last, SecretStored)) {
          await tx.table(Secrets).delete({ tenant, code });
          return undefined;
        }
        const sealed = (await tx.table(Secrets).findOneBy({ tenant, code }))?.sealed ?? '';
        const restored = { ...last.data, ...last.appended, tenant, sealed };
        await tx.table(Secrets).upsert(restored, ['tenant', 'code']);
        return restored;
      });
      if (!row) continue;
      await this.vault
        .open(placeOf(tenant, code, row.origin), row.sealed)
        .catch(() => rebuild.report('lost', `secret/${code}`, 'Its value is missing or does not open; put it again'));
    }
  }
}
