import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { findUsers, UserDefined } from '#contract/identity';
import { distinct } from '#kernel';
import { Database, EVENT_COLUMNS, payloadFault, Questions, type EventRow } from '#platform';
import { USERS_STREAM } from './log-rows.js';

const OPERATOR = 'operator';

/** The codes of users, those of the deleted too, which only the ledger still has. */
@Injectable()
export class UserCodes {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
  ) {}

  /** Adds to `known` the codes of these ids: null where not even the ledger has one. */
  async learn(tenant: string, actors: string[], known: Map<string, string | null>): Promise<void> {
    known.set(OPERATOR, OPERATOR);
    const ids = distinct(actors).filter((id) => isUuid(id) && !known.has(id));
    for (const { id, code } of await this.questions.ask(findUsers, { tenant, ids })) known.set(id, code);
    const deleted = ids.filter((id) => !known.has(id));
    if (deleted.length === 0) return;
    for (const id of deleted) known.set(id, null);
    const past = await this.defined(tenant, `substring(facts FROM '"user":"([^"]*)"') = ANY ($4)`, deleted);
    for (const { id, code } of past) known.set(id, code);
  }

  /** The ids of all who have had this code, or the id that it is. */
  async idsOf(tenant: string, name: string): Promise<string[]> {
    const past = await this.defined(tenant, 'strpos(payload, $4) > 0', `"code":${JSON.stringify(name)}`);
    const ids = past.filter(({ code }) => code === name).map(({ id }) => id);
    return distinct(isUuid(name) || name === OPERATOR ? [name.toLowerCase(), ...ids] : ids);
  }

  private async defined(tenant: string, condition: string, value: unknown): Promise<{ id: string; code: string }[]> {
    const rows = await this.db.inTenant({ tenant }, (tx) =>
      tx.query<EventRow>(
        `SELECT ${EVENT_COLUMNS} FROM platform.events WHERE tenant = $1 AND stream = $2 AND type = $3 AND ${condition}`,
        [tenant, USERS_STREAM, UserDefined.type, value],
      ),
    );
    return rows.flatMap((row) =>
      row.payload === null || payloadFault(row) ? [] : (JSON.parse(row.payload) as { id: string; code: string }),
    );
  }
}
