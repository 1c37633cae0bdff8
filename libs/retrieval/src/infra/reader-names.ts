import { Injectable } from '@nestjs/common';
import { findUsers } from '#contract/identity';
import { distinct, invalid } from '#kernel';
import { Questions } from '#platform';
import type { Readers } from '../contract/index.js';

const usersIn = (readers: Readers | null): string[] => (readers === 'everyone' ? [] : (readers?.users ?? []));

function renamed(readers: Readers, names: ReadonlyMap<string, string>): Readers {
  if (readers === 'everyone' || !readers.users) return readers;
  return { ...readers, users: readers.users.flatMap((user) => names.get(user) ?? []) };
}

/** Turns the users among readers from codes into ids and back. It asks identity, so call it outside a transaction. */
@Injectable()
export class ReaderNames {
  constructor(private readonly questions: Questions) {}

  async withIds(tenant: string, readers: Readers): Promise<Readers> {
    const codes = usersIn(readers);
    const users = await this.questions.ask(findUsers, { tenant, codes });
    const ids = new Map(users.map(({ code, id }) => [code, id]));
    const findings = codes
      .filter((code) => !ids.has(code))
      .map((code) => ({ code: 'unknown-user', message: `There is no user "${code}"`, field: 'readers.users' }));
    if (findings.length > 0) throw invalid(findings);
    return renamed(readers, ids);
  }

  /** Gives the function that shows the readers of these rows. It leaves out users who were deleted. */
  async withCodes(
    tenant: string,
    rows: readonly { readers: Readers | null }[],
  ): Promise<(readers: Readers) => Readers> {
    const ids = distinct(rows.flatMap(({ readers }) => usersIn(readers)));
    const users = await this.questions.ask(findUsers, { tenant, ids });
    const codes = new Map(users.map(({ code, id }) => [id, code]));
    return (readers) => renamed(readers, codes);
  }
}
