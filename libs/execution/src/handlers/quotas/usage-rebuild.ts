import { Injectable } from '@nestjs/common';
import { NIL } from 'uuid';
import { Clock, pastEvent, readStream, Rebuilds, type Rebuild } from '#platform';
import { SPENDING_STREAM } from '../../contract/index.js';
import { dayOf, spendingOf, sumOf } from '../../domain/spending.js';
import { addUsage, type UsageEntry } from '../../infra/quotas/usage-rows.js';

const EVENTS_AT_ONCE = 5000;
/** Longer than any commit takes. */
const SETTLED_MS = 60_000;

interface Header {
  run: string;
  seq: number;
  at: Date;
  facts: string | null;
  agent: string | null;
  userId: string | null;
}

/** Counts the days that are over again, from the headers. Today's rows are still being added to, and stay. */
@Injectable()
export class UsageRebuild {
  constructor(private readonly clock: Clock) {}

  @Rebuilds({ readModel: 'model-usage', after: ['runs'] })
  async rebuild(rebuild: Rebuild): Promise<void> {
    const today = dayOf(this.clock.now() - SETTLED_MS);
    const totals = new Map<string, UsageEntry>();
    for await (const { at, facts, agent, userId } of this.headers(rebuild)) {
      const [spent, day] = [spendingOf(JSON.parse(facts ?? '{}') as object), dayOf(at.getTime())];
      if (!spent || agent === null || userId === null || day >= today) continue;
      const key = JSON.stringify([day, agent, userId, spent.model]);
      totals.set(key, { ...sumOf(spent, totals.get(key)), tenant: rebuild.tenant, day, agent, userId });
    }
    await rebuild.transaction(async (tx) => {
      await tx.query('DELETE FROM execution.usage WHERE tenant = $1 AND day < $2', [tx.tenant, today]);
      await addUsage(tx, [...totals.values()]);
    });
    rebuild.advanced(totals.size);
  }

  private async *headers(rebuild: Rebuild): AsyncGenerator<Omit<Header, 'run' | 'seq'>> {
    for (let last: Pick<Header, 'run' | 'seq'> | undefined = { run: NIL, seq: 0 }; last;) {
      const after = [last.run, last.seq];
      const page: Header[] = await rebuild.inKeyOrder((tx) =>
        tx.query<Header>(
          `SELECT run, seq, at, facts, r.* FROM (
             SELECT run, seq, at, facts FROM execution.events WHERE tenant = $1 AND (run, seq) > ($2, $3)
             ORDER BY run, seq LIMIT ${EVENTS_AT_ONCE}
           ) e LEFT JOIN LATERAL (
             SELECT workflow AS agent, user_id AS "userId" FROM execution.runs
             WHERE tenant = $1 AND id = e.run AND e.facts LIKE '%"model":%' LIMIT 1
           ) r ON true ORDER BY run, seq`,
          [tx.tenant, ...after],
        ),
      );
      yield* page.filter(({ agent }) => agent !== null);
      last = page[EVENTS_AT_ONCE - 1];
    }
    for await (const agent of rebuild.codes(SPENDING_STREAM)) {
      for (let after: number | undefined = 0; after !== undefined;) {
        const from: number = after;
        const page = await rebuild.transaction((tx) => readStream(tx, SPENDING_STREAM + agent, from, EVENTS_AT_ONCE));
        for (const row of page)
          yield { at: pastEvent(row).appended.updatedAt, facts: row.facts, agent, userId: row.actor };
        after = page[EVENTS_AT_ONCE - 1]?.seq;
      }
    }
  }
}
