import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { NIL, validate as isUuid } from 'uuid';
import {
  invalidField,
  notFound,
  RunledgerError,
  toPage,
  type Caller,
  type Deleted,
  type InputOf,
  type OutputOf,
  type Page,
} from '#kernel';
import { Clock, Database, Handles } from '#platform';
import {
  issueKey,
  KeyRevoked,
  listKeys,
  listOwnKeys,
  revokeKey,
  revokeOwnKey,
  type Key,
  type KeyBounds,
} from '../contract/index.js';
import { Directory } from '../infra/directory.js';
import { Keys, type KeyRow } from '../infra/entities.js';
import { dropSessions } from '../infra/session-rows.js';

const view = ({ id, name, createdAt, expiresAt, permissions, lastUsedAt }: KeyRow): Key => ({
  id,
  name,
  createdAt: createdAt.toISOString(),
  expiresAt: expiresAt?.toISOString() ?? null,
  permissions,
  lastUsedAt: lastUsedAt?.toISOString() ?? null,
});

const AFTER_YEAR_9999 = Date.UTC(10_000, 0);

/** A key makes none that may do more, or lasts longer, than itself. */
function boundsOf({ key: own }: Caller, asked: InputOf<typeof issueKey>, now: number): KeyBounds {
  const permissions = asked.permissions ?? own?.permissions ?? null;
  const beyond = permissions?.filter((name) => own?.permissions?.includes(name) === false) ?? [];
  if (beyond.length > 0)
    throw new RunledgerError('forbidden', `This key cannot give what it lacks: ${beyond.join(', ')}`);

  const expiry = asked.expiresAt ? new Date(asked.expiresAt) : own?.expiresAt;
  if (expiry && (expiry.getTime() <= now || expiry.getTime() >= AFTER_YEAR_9999))
    throw invalidField('expiresAt', 'must lie between now and the year 9999');
  if (expiry && own?.expiresAt && expiry > own.expiresAt)
    throw new RunledgerError(
      'forbidden',
      `This key expires at ${own.expiresAt.toISOString()}, and cannot make one that lasts longer`,
    );
  return { expiresAt: expiry?.toISOString() ?? null, permissions: permissions && [...permissions] };
}

@Injectable()
export class KeyHandlers {
  constructor(
    private readonly db: Database,
    private readonly directory: Directory,
    private readonly clock: Clock,
  ) {}

  @Handles(issueKey)
  issue(caller: Caller, input: InputOf<typeof issueKey>): Promise<OutputOf<typeof issueKey>> {
    const { code, name } = input;
    const bounds = boundsOf(caller, input, this.clock.now());
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const user = await this.directory.require(tx, code);
      const row = await this.directory.issueKey(tx, stream, user.id, name ?? null, bounds);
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

  @Handles(listOwnKeys)
  listOwn(caller: Caller, page: InputOf<typeof listOwnKeys>): Promise<Page<Key>> {
    return this.list(caller, { ...page, code: caller.user.code });
  }

  @Handles(revokeOwnKey)
  revokeOwn(caller: Caller, { id }: InputOf<typeof revokeOwnKey>): Promise<Deleted> {
    return this.revoke(caller, { code: caller.user.code, id });
  }

  @Handles(revokeKey)
  revoke(caller: Caller, { code, id: given }: InputOf<typeof revokeKey>): Promise<Deleted> {
    // The database takes a UUID in either case. The event must spell it as the one that issued the key does.
    const id = given.toLowerCase();
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const user = (await this.directory.require(tx, code)).id;
      const found = isUuid(id) && (await tx.table(Keys).delete({ tenant: tx.tenant, user, id })).affected;
      if (!found) throw notFound('key', given);
      await stream.append(KeyRevoked, { id, user }, { user, key: id });
      await dropSessions(tx, { key: id });
      return { deleted: true };
    });
  }
}
