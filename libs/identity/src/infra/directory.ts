import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { notFound, RunledgerError, type Stamp } from '#kernel';
import { Database, Ledger, type OpenStream, type Transaction } from '#platform';
import { KeyIssued, UserDefined, UserDisabled, UserEnabled, type Identity, type KeyBounds } from '../contract/index.js';
import { Keys, Users, type KeyRow, type UserRow } from './entities.js';
import { dropSessions } from './session-rows.js';

export const KEY_PREFIX = 'rl_';

/** A key is 256 random bits, so a plain hash is enough: there is nothing to guess. */
export const digestOfKey = (key: string): string => hash('sha256', key, 'hex');

export type UserFields = Pick<UserRow, 'id' | 'code' | 'name' | 'roles' | 'email' | 'identity'>;
export type UserSummary = Pick<UserRow, 'id' | 'code' | 'roles' | 'identity'>;

/** A tenant's users and their keys. */
@Injectable()
export class Directory {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
  ) {}

  /** All of a tenant's users share a stream: its name holds nobody's code, and its lock guards the last admin. */
  open(tx: Transaction): Promise<OpenStream> {
    return this.ledger.open(tx, 'users');
  }

  async require(tx: Transaction, code: string): Promise<UserRow> {
    const user = await tx.table(Users).findOneBy({ tenant: tx.tenant, code });
    if (!user) throw notFound('user', code);
    return user;
  }

  /** Undefined for a disabled user too. */
  byId(tenant: string, id: string, stamp?: Stamp): Promise<UserSummary | undefined> {
    return this.db.stampedRead({ tenant, stamp }, `user ${id}`, async (tx) => {
      const [row] = await tx.query<Omit<UserSummary, 'identity'> & { identity: string | null }>(
        'SELECT id, code, roles, identity FROM identity.users WHERE tenant = $1 AND id = $2 AND NOT disabled',
        [tenant, id],
      );
      return row && { ...row, identity: JSON.parse(row.identity ?? 'null') as Identity | null };
    });
  }

  /** A disabled user stays so. */
  async define(
    tx: Transaction,
    stream: OpenStream,
    { id, code, name, roles, email, identity }: UserFields,
  ): Promise<UserRow> {
    const user = { id, code, name, roles, email, identity };
    const appended = await stream.append(UserDefined, user, { user: user.id, roles: user.roles });
    await tx.table(Users).upsert({ ...user, ...appended, tenant: tx.tenant }, ['tenant', 'code']);
    return this.require(tx, code);
  }

  /** Sessions end for good. Keys are only refused meanwhile. */
  async setDisabled(tx: Transaction, stream: OpenStream, user: UserRow, disabled: boolean): Promise<UserRow> {
    if (user.disabled === disabled) return user;
    const { tenant, id } = user;
    const appended = await stream.append(disabled ? UserDisabled : UserEnabled, { id }, { user: id });
    await tx.table(Users).update({ tenant, id }, { disabled, ...appended });
    await dropSessions(tx, { user: id });
    return { ...user, disabled, ...appended };
  }

  /** Called after the change, so that refusing rolls it back. */
  async requireAnAdmin(tx: Transaction, before: UserRow | null, advice = 'make another first'): Promise<void> {
    if (!before?.roles.includes('admin') || before.disabled) return;
    const admins = await tx.query(
      `SELECT 1 FROM identity.users WHERE tenant = $1 AND 'admin' = ANY (roles) AND NOT disabled LIMIT 1`,
      [tx.tenant],
    );
    if (admins.length === 0)
      throw new RunledgerError('conflict', `"${before.code}" is the tenant's last admin; ${advice}`);
  }

  async issueKey(
    tx: Transaction,
    stream: OpenStream,
    user: string,
    name: string | null,
    { expiresAt, permissions }: KeyBounds = { expiresAt: null, permissions: null },
  ): Promise<KeyRow & { key: string }> {
    const key = KEY_PREFIX + randomBytes(32).toString('base64url');
    const id = uuid();
    const { updatedAt } = await stream.append(
      KeyIssued,
      { id, user, name, expiresAt, permissions },
      { user, key: id, expiresAt: expiresAt ?? undefined, permissions: permissions ?? undefined },
    );
    const bounds = { expiresAt: expiresAt ? new Date(expiresAt) : null, permissions };
    const row = {
      tenant: tx.tenant,
      id,
      user,
      name,
      digest: digestOfKey(key),
      createdAt: updatedAt,
      ...bounds,
      lastUsedAt: null,
    };
    await tx.table(Keys).insert(row);
    return { ...row, key };
  }
}
