import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { ArrayOverlap, In, Raw } from 'typeorm';
import {
  requireMatch,
  RunledgerError,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
  type User,
} from '#kernel';
import { Answers, Database, Handles, pageByCode, type Transaction } from '#platform';
import {
  currentUser,
  deleteUser,
  disableUser,
  enableUser,
  findDeletedUsers,
  findPeople,
  findUsers,
  forgetUser,
  getSelf,
  getUser,
  listUsers,
  KeyIssued,
  putUser,
  UserDefined,
  UserDeleted,
  type Identity,
  type PeopleQuery,
  type Person,
  type UserView,
} from '../contract/index.js';
import { Directory } from '../infra/directory.js';
import { Keys, Users, type UserRow } from '../infra/entities.js';
import { dropSessions } from '../infra/session-rows.js';

function view({ tenant: _own, claimsAt: _internal, updatedAt, ...user }: UserRow): UserView {
  return { ...user, updatedAt: updatedAt.toISOString() };
}

async function requireIdentityFree(tx: Transaction, code: string, identity: Identity): Promise<void> {
  const [other] = await tx.query<ByCode>(
    'SELECT code FROM identity.users WHERE tenant = $1 AND identity = $2 AND code <> $3',
    [tx.tenant, JSON.stringify(identity), code],
  );
  if (other) throw new RunledgerError('conflict', `The user "${other.code}" has this identity already`);
}

const USER_EVENTS = `(
  SELECT seq, type, payload, facts::json ->> 'user' AS id FROM platform.events WHERE tenant = $1 AND stream = 'users'
)`;

/** The payloads are searched as text, since they may hold a NUL, which the database's JSON refuses. */
async function deletedUsers(tx: Transaction, codeOrId: string): Promise<string[]> {
  const rows = await tx.query<{ id: string }>(
    `SELECT id FROM ${USER_EVENTS} e WHERE type = $2 AND (id = lower($3) OR strpos(payload, $4) > 0)
     INTERSECT SELECT id FROM ${USER_EVENTS} e WHERE type = $5`,
    [tx.tenant, UserDefined.type, codeOrId, `"code":${JSON.stringify(codeOrId)},`, UserDeleted.type],
  );
  return rows.map(({ id }) => id);
}

@Injectable()
export class UserHandlers {
  constructor(
    private readonly db: Database,
    private readonly directory: Directory,
  ) {}

  @Handles(putUser)
  put(caller: Caller, input: InputOf<typeof putUser>): Promise<UserView> {
    const { code, name, roles, email = null, identity = null } = input;
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const before = await tx.table(Users).findOneBy({ tenant: tx.tenant, code });
      requireMatch(input.ifMatch, before?.version);
      if (identity) await requireIdentityFree(tx, code, identity);
      const user = { id: before?.id ?? randomUUID(), code, name, roles, email, identity };
      const defined = await this.directory.define(tx, stream, user);
      const row = await this.directory.setDisabled(tx, stream, defined, input.disabled ?? defined.disabled);
      if (before && !isDeepStrictEqual(before.identity, identity)) await dropSessions(tx, { user: user.id, key: null });
      await this.directory.requireAnAdmin(tx, before);
      return view(row);
    });
  }

  @Handles(disableUser)
  disable(caller: Caller, { code }: ByCode): Promise<UserView> {
    return this.setDisabled(caller, code, true);
  }

  @Handles(enableUser)
  enable(caller: Caller, { code }: ByCode): Promise<UserView> {
    return this.setDisabled(caller, code, false);
  }

  private setDisabled(caller: Caller, code: string, disabled: boolean): Promise<UserView> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const before = await this.directory.require(tx, code);
      const row = await this.directory.setDisabled(tx, stream, before, disabled);
      await this.directory.requireAnAdmin(tx, before);
      return view(row);
    });
  }

  @Handles(deleteUser)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.directory.open(tx);
      const user = await this.directory.require(tx, code);
      requireMatch(ifMatch, user.version);
      await stream.append(UserDeleted, { id: user.id }, { user: user.id });
      await tx.table(Keys).delete({ tenant: tx.tenant, user: user.id });
      await tx.table(Users).delete({ tenant: tx.tenant, code });
      await dropSessions(tx, { user: user.id });
      await this.directory.requireAnAdmin(tx, user);
      return { deleted: true };
    });
  }

  @Handles(getUser)
  async get(caller: Caller, { code }: ByCode): Promise<UserView> {
    return view(await this.db.inTenant(caller, (tx) => this.directory.require(tx, code)));
  }

  @Handles(getSelf)
  self(caller: Caller): Promise<UserView> {
    return this.get(caller, caller.user);
  }

  @Handles(listUsers)
  list(caller: Caller, page: PageRequest): Promise<Page<UserView>> {
    return this.db.inTenant(caller, (tx) => pageByCode(tx, Users, page, view));
  }

  @Answers(currentUser)
  current({ tenant, id }: { tenant: string; id: string }): Promise<User | undefined> {
    return this.directory.byId(tenant, id);
  }

  @Answers(findUsers)
  find({ tenant, codes = [], ids = [] }: { tenant: string; codes?: string[]; ids?: string[] }): Promise<User[]> {
    if (codes.length + ids.length === 0) return Promise.resolve([]);
    return this.db.inTenant({ tenant }, (tx) =>
      tx.query<User>(
        'SELECT id, code, roles FROM identity.users WHERE tenant = $1 AND (code = ANY ($2) OR id = ANY ($3))',
        [tenant, codes, ids],
      ),
    );
  }

  @Answers(findDeletedUsers)
  deleted({ tenant, codeOrId }: { tenant: string; codeOrId: string }): Promise<string[]> {
    return this.db.inTenant({ tenant }, (tx) => deletedUsers(tx, codeOrId));
  }

  @Answers(forgetUser)
  forget({ id, ...scope }: { tenant: string; actor: string; id: string }): Promise<boolean> {
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.directory.open(tx);
      if (!(await deletedUsers(tx, id)).includes(id)) return false;
      const events = await tx.query<{ seq: number }>(
        `SELECT seq FROM ${USER_EVENTS} e WHERE id = $2 AND type = ANY ($3) AND payload IS NOT NULL ORDER BY seq`,
        [tx.tenant, id, [UserDefined.type, KeyIssued.type]],
      );
      await stream.erasePayloads(
        events.map(({ seq }) => seq),
        { user: id },
      );
      await tx.query(`SELECT platform.owe_scrub('{identity.users, identity.keys}')`);
      return true;
    });
  }

  @Answers(findPeople)
  async people({ tenant, ids = [], roles = [], names = [] }: PeopleQuery): Promise<Person[]> {
    const addresses = names.filter((name) => name.includes('@')).map((name) => JSON.stringify(name));
    const byMail = Raw((column) => `lower(${column}) IN (SELECT lower(unnest(CAST(:addresses AS text[]))))`, {
      addresses,
    });
    const where = [
      { tenant, id: In(ids), disabled: false },
      ...(names.length > 0 ? [{ tenant, code: In(names) }] : []),
      ...(roles.length > 0 ? [{ tenant, roles: ArrayOverlap(roles), disabled: false }] : []),
      ...(addresses.length > 0 ? [{ tenant, email: byMail }] : []),
    ];
    const rows = await this.db.inTenant({ tenant }, (tx) => tx.table(Users).findBy(where));
    return rows.map(({ id, code, name, email }) => ({ id, code, name, email }));
  }
}
