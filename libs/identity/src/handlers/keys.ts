import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { NIL, validate as isUuid } from 'uuid';
import { notFound, toPage, type Caller, type Deleted, type InputOf, type OutputOf, type Page } from '#kernel';
import { Database, Handles } from '#platform';
import { issueKey, KeyRevoked, listKeys, revokeKey, type Key } from '../contract/index.js';
import { Directory } from '../infra/directory.js';
import { Keys, type KeyRow } from '../infra/entities.js';

const view = ({ id, name, createdAt }: KeyRow): Key => ({ id, name, createdAt: createdAt.toISOString() });

@Injectable()
export class KeyHandlers {
  constructor(
    private readonly db: Database,
    private readonly directory: Directory,
  ) {}

  @Handles(issueKey)
  issue(caller: Caller, { code, name }: InputOf<typeof issueKey>): Promise<OutputOf<typeof issueKey>> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const user = await this.directory.require(tx, code);
      const row = await this.directory.issueKey(tx, stream, user.id, name ?? null);
      return { ...view(row), key: row.key };
    });
  }

  @Handles(listKeys)
  list(caller: Caller, { code, limit, after }: InputOf<typeof listKeys>): Promise<Page<Key>> {
    return this.db.inTenant(caller, async (tx) => {
      const user = await this.directory.require(tx, code);
      const where = { tenant: tx.tenant, user: user.id, id: MoreThan(after ?? NIL) };
      const rows = await tx.table(Keys).find({ where, order: { id: 'ASC' }, take: limit + 1 });
      return toPage(rows, limit, (row) => row.id, view);
    });
  }

  @Handles(revokeKey)
  revoke(caller: Caller, { code, id }: InputOf<typeof revokeKey>): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const user = (await this.directory.require(tx, code)).id;
      const found = isUuid(id) && (await tx.table(Keys).delete({ tenant: tx.tenant, user, id })).affected;
      if (!found) throw notFound('key', id);
      await stream.append(KeyRevoked, { id, user }, { user, key: id });
      return { deleted: true };
    });
  }
}
