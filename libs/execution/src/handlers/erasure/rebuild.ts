import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { isEvent, Rebuilds, type PastEvent, type Rebuild, type Transaction } from '#platform';
import {
  ERASURE_STREAM,
  ErasureEnded,
  ErasureOrdered,
  HOLD_STREAM,
  HoldPlaced,
  HoldReleased,
  LabelsChosen,
  RETENTION_STREAM,
  RetentionSet,
  type Hold,
} from '../../contract/index.js';
import { writeHold } from '../../infra/erasure/hold-rows.js';
import { newJob, writeJob, type Job } from '../../infra/erasure/job-rows.js';
import { labelled, placed, released } from './holds.js';
import { writeRetention } from './retention.js';

function evolveHold(id: string, hold: Hold | undefined, event: PastEvent): Hold | undefined {
  const { actor, appended } = event;
  if (isEvent(event, HoldPlaced)) return placed(id, event.data, actor ?? '', appended.updatedAt);
  if (hold && isEvent(event, LabelsChosen)) return labelled(hold, event.data.label);
  return hold && isEvent(event, HoldReleased) ? released(hold, appended.updatedAt) : hold;
}

function evolveJob(id: string, job: Job | undefined, event: PastEvent): Job | undefined {
  const { actor, appended } = event;
  if (isEvent(event, ErasureOrdered)) return newJob(id, event.data, actor ?? '', appended.updatedAt);
  if (job && isEvent(event, LabelsChosen)) return { ...job, label: event.data.label };
  if (!job || !isEvent(event, ErasureEnded)) return job;
  return { ...job, erasure: { ...job.erasure, ...event.data, endedAt: appended.updatedAt.toISOString() } };
}

/** An unfinished one begins a new pass. What it has erased so far is counted from the runs' own events. */
async function restoreJob(tx: Transaction, job: Job): Promise<void> {
  if (job.erasure.endedAt) return writeJob(tx, job);
  await tx.query('SELECT FROM execution.erasures WHERE tenant = $1 AND id = $2 FOR UPDATE', [
    tx.tenant,
    job.erasure.id,
  ]);
  const [count] = await tx.query<{ erased: number }>(
    `SELECT count(*)::int AS erased FROM execution.events WHERE tenant = $1 AND type = 'RunErased' AND strpos(facts, $2) > 0`,
    [tx.tenant, job.erasure.id],
  );
  await writeJob(tx, { ...job, erasure: { ...job.erasure, ...count } });
}

/** For a table with one row for each stream under the prefix. */
async function restoreEach<T>(
  rebuild: Rebuild,
  prefix: `${string}/`,
  table: string,
  evolve: (id: string, state: T | undefined, event: PastEvent) => T | undefined,
  write: (tx: Transaction, state: T) => Promise<void>,
): Promise<void> {
  for await (const id of rebuild.codes(prefix)) {
    let state: T | undefined;
    if (!isUuid(id)) continue;
    await rebuild.replay(
      prefix + id,
      (event) => (state = evolve(id, state, event)),
      async (tx) => state && write(tx, state),
    );
  }
  const sql = `DELETE FROM ${table} WHERE tenant = $1 AND id = $2
    AND NOT EXISTS (SELECT FROM platform.streams WHERE tenant = $1 AND stream = $3)`;
  for await (const id of rebuild.keys(NIL, [table, 'id']))
    await rebuild.transaction((tx) => tx.query(sql, [tx.tenant, id, prefix + id]));
}

@Injectable()
export class ErasureRebuild {
  @Rebuilds({ readModel: 'holds', after: ['users'] })
  holds(rebuild: Rebuild): Promise<void> {
    return restoreEach(rebuild, HOLD_STREAM, 'execution.holds', evolveHold, writeHold);
  }

  /** A restored erasure or retention goes on at once, so the holds and the runs' rows must be right. */
  @Rebuilds({ readModel: 'erasures', after: ['holds', 'runs'] })
  async erasures(rebuild: Rebuild): Promise<void> {
    await restoreEach(rebuild, ERASURE_STREAM, 'execution.erasures', evolveJob, restoreJob);
    const sql = `SELECT FROM execution.retention WHERE tenant = $1
      UNION ALL SELECT FROM platform.streams WHERE tenant = $1 AND stream = $2`;
    if ((await rebuild.transaction((tx) => tx.query(sql, [tx.tenant, RETENTION_STREAM]))).length === 0) return;
    await rebuild.fromLastEvent(RETENTION_STREAM, async (tx, last) => {
      if (isEvent(last, RetentionSet)) await writeRetention(tx, last.data.days, last.appended);
      else await tx.query('DELETE FROM execution.retention WHERE tenant = $1', [tx.tenant]);
    });
  }
}
