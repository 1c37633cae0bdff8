import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { notFound } from '#kernel';
import { Database, Ledger, type OpenStream, type Transaction } from '#platform';
import { KeyIssued, UserDefined, type Identity } from '../contract/index.js';
import { Keys, Users, type KeyRow, type UserRow } from './entities.js';

export const KEY_PREFIX = 'rl_';

/** A key is 256 random bits, so a plain hash is enough: there is nothing to guess. */
export const digestOfKey = (key: string): string => hash('sha256', key, 'hex');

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

  byId(tenant: string, id: string): Promise<UserSummary | undefined> {
    return this.db.sharedRead(tenant, `user ${id}`, async (tx) => {
      const [row] = await tx.query<Omit<UserSummary, 'identity'> & { identity: string | null }>(
        'SELECT id, code, roles, identity FROM identity.users WHERE tenant = $1 AND id = $2',
        [tenant, id],
      );
      return row && { ...row, identity: JSON.parse(row.identity ?? 'null') as Identity | null };
    });
  }

  async define(
    tx: Transaction,
    stream: OpenStream,
    user: Omit<UserRow, 'tenant' | 'version' | 'updatedAt'>,
  ): Promise<UserRow> {
    const appended = await stream.append(UserDefined, user, { user: user.id, roles: user.roles });
    const row = { ...user, ...appended, tenant: tx.tenant };
    await tx.table(Users).upsert(row, ['tenant', 'code']);
    return row;
  }

  async issueKey(
    tx: Transaction,
    stream: OpenStream,
    user: string,
    name: string | null,
  ): Promise<KeyRow & { key: string }> {
    const key = KEY_PREFIX + randomBytes(32).toString('base64url');
    const id = uuid();
    const { updatedAt } = await stream.append(KeyIssued, { id, user, name }, { user, key: id });
    const row = { tenant: tx.tenant, id, user, name, digest: digestOfKey(key), createdAt: updatedAt };
    await tx.table(Keys).insert(row);
    return { ...row, key };
  }
}
