import { Injectable } from '@nestjs/common';
import { NIL } from 'uuid';
import { requireMatch, type Caller, type InputOf } from '#kernel';
import { Clock, Database, Handles, Ledger, type Appended, type Transaction } from '#platform';
import { getRetention, putRetention, RETENTION_STREAM, RetentionSet, type Retention } from '../../contract/index.js';
import { familiesOf, tiesOf } from '../../infra/erasure/families.js';
import { activeHolds } from '../../infra/erasure/hold-rows.js';
import { lockErasure } from '../../infra/erasure/lock.js';
import { RunEraser, RUNS_AT_ONCE } from '../../infra/erasure/run-eraser.js';
import { idBoundAt } from '../../infra/run-ids.js';

const DAY_MS = 24 * 60 * 60 * 1000;
const LONGEST_PAUSE_MS = 60 * 60 * 1000;

/** It waits for a batch that is under way, which holds the row, and begins a new sweep. */
export async function writeRetention(
  tx: Transaction,
  days: number | null,
  { version, updatedAt }: Appended,
): Promise<void> {
  await tx.query(
    `INSERT INTO execution.retention (tenant, days, version, updated_at) VALUES ($1, $2, $3, $4)
     ON CONFLICT (tenant) DO UPDATE SET days = $2, version = $3, updated_at = $4, after = NULL, due_at = now()`,
    [tx.tenant, days, version, updatedAt],
  );
}

@Injectable()
export class RetentionPolicy {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly eraser: RunEraser,
  ) {}

  @Handles(putRetention)
  put(caller: Caller, { days, ifMatch }: InputOf<typeof putRetention>): Promise<Retention> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, RETENTION_STREAM);
      requireMatch(ifMatch, stream.head.seq);
      const appended = await stream.append(RetentionSet, { days });
      await writeRetention(tx, days, appended);
      return { days, version: appended.version, updatedAt: appended.updatedAt.toISOString() };
    });
  }

  @Handles(getRetention)
  async get(caller: Caller): Promise<Retention> {
    const sql = 'SELECT days, version, updated_at AS "updatedAt" FROM execution.retention WHERE tenant = $1';
    const [row] = await this.db.inTenant(caller, (tx) =>
      tx.query<Appended & Pick<Retention, 'days'>>(sql, [tx.tenant]),
    );
    return row ? { ...row, updatedAt: row.updatedAt.toISOString() } : { days: null, version: 0, updatedAt: null };
  }

  /** One batch of the tenant's sweep. True if the sweep has more to do. */
  step(tenant: string): Promise<boolean> {
    return this.db.inTenant({ tenant }, async (tx) => {
      await lockErasure(tx);
      const [policy] = await tx.query<{ days: number; after: string | null }>(
        'SELECT days, after FROM execution.retention WHERE tenant = $1 AND days IS NOT NULL AND due_at <= now() FOR UPDATE',
        [tenant],
      );
      if (!policy) return false;
      const period = policy.days * DAY_MS;
      const after = await this.eraseExpired(tx, policy.after ?? NIL, Math.floor(this.clock.now() - period));
      await tx.query(
        `UPDATE execution.retention SET after = $2, due_at = now() + $3::float8 * interval '1 millisecond' WHERE tenant = $1`,
        [tenant, after, after ? 0 : Math.min(period / 10, LONGEST_PAUSE_MS)],
      );
      return after !== null;
    });
  }

  /** Gives the place from which to go on, or null at the sweep's end. A family goes when its last member has expired. */
  private async eraseExpired(tx: Transaction, after: string, cutoff: number): Promise<string | null> {
    const rows = await tx.query<{ id: string }>(
      `SELECT id FROM execution.runs WHERE tenant = $1 AND parent IS NULL AND NOT erased AND id > $2 AND id < $3
       ORDER BY id LIMIT ${RUNS_AT_ONCE}`,
      [tx.tenant, after, idBoundAt(cutoff)],
    );
    const roots = rows.map(({ id }) => id);
    if (roots.length === 0) return null;
    const families = await familiesOf(tx, roots);
    const ties = await tiesOf(tx, roots, await activeHolds(tx));
    const expired = [...families].flatMap(([root, members]) => {
      const { holds = [], inUse = false } = ties.get(root) ?? {};
      const old = members.every(({ endedAt }) => endedAt !== null && endedAt.getTime() <= cutoff);
      return old && !inUse && holds.length === 0 ? members : [];
    });
    const erased = await this.eraser.erase(tx, expired, { cause: 'retention' });
    const cutShort = erased.size > 0 && expired.some(({ id }) => !erased.has(id));
    return cutShort ? after : (roots.at(-1) ?? null);
  }
}
