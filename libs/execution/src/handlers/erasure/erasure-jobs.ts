import { Injectable } from '@nestjs/common';
import { NIL } from 'uuid';
import { forgetUser } from '#contract/identity';
import { LIMITS, distinct, type Scope } from '#kernel';
import { Database, Ledger, Questions, type Transaction } from '#platform';
import { CHAT_STREAM, ChatDeleted, ERASURE_STREAM, ErasureEnded } from '../../contract/index.js';
import { CANCEL_KEY } from '../../domain/effects.js';
import { listChatRows, removeChat } from '../../infra/chats/chat-rows.js';
import { familiesOf, rootsOf, tiesOf, type Ties } from '../../infra/erasure/families.js';
import { activeHolds } from '../../infra/erasure/hold-rows.js';
import { findJob, writeJob, type Job } from '../../infra/erasure/job-rows.js';
import { lockErasure } from '../../infra/erasure/lock.js';
import { oweScrub, RunEraser, RUNS_AT_ONCE } from '../../infra/erasure/run-eraser.js';
import { idBoundAt } from '../../infra/run-ids.js';
import { conditionOf } from '../../infra/run-list.js';
import { markOf } from '../../infra/run-marks.js';
import { storeSignal, type RunRow } from '../../infra/run-rows.js';
import { Worker } from '../worker/worker.js';
import { forgetLabels } from './chosen-labels.js';

/** While cancelled runs come to their end. */
const PAUSE_MS = 500;

export type Progress = 'more' | 'waits' | 'ended';

async function nextChosen(tx: Transaction, { erasure, label, upTo, after }: Job): Promise<string[]> {
  const { run, userId, includeOthersRuns } = erasure;
  if (run) return run > after ? [run] : [];
  if (!userId && !label?.length) throw new Error(`The erasure ${erasure.id} chooses no runs; rebuild its tenant`);
  const parameters: unknown[] = [tx.tenant, after, upTo];
  const conditions = [conditionOf({ userId: userId ?? undefined, label }, parameters)];
  if (userId && includeOthersRuns) {
    const mark = parameters.push(markOf('person', userId));
    conditions.push(
      `tenant = $1 AND id IN (SELECT run FROM execution.run_marks WHERE tenant = $1 AND mark = $${mark})`,
    );
  }
  const first = `ORDER BY id LIMIT ${RUNS_AT_ONCE}`;
  const each = conditions.map(
    (condition) =>
      `(SELECT id FROM execution.runs WHERE ${condition} AND id > $2 AND id <= $3 AND NOT erased ${first})`,
  );
  const rows = await tx.query<{ id: string }>(`SELECT id FROM (${each.join(' UNION ')}) chosen ${first}`, parameters);
  return rows.map(({ id }) => id);
}

async function othersRunsOf(tx: Transaction, user: string): Promise<{ othersRuns: string[]; othersRunCount: number }> {
  const rows = await tx.query<{ id: string; total: number }>(
    `SELECT id, (count(*) OVER ())::int AS total FROM execution.runs
     WHERE tenant = $1 AND user_id <> $2 AND NOT erased
       AND id IN (SELECT run FROM execution.run_marks WHERE tenant = $1 AND mark = $3) ORDER BY id LIMIT $4`,
    [tx.tenant, user, markOf('person', user), LIMITS.othersRunsListed],
  );
  return { othersRuns: rows.map(({ id }) => id), othersRunCount: rows[0]?.total ?? 0 };
}

/** Carries ordered erasures out. Each step commits with the job's place, so any process may take the next, at any time. */
@Injectable()
export class ErasureJobs {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly eraser: RunEraser,
    private readonly worker: Worker,
  ) {}

  async step(tenant: string, id: string): Promise<Progress> {
    const ordered = await this.db.inTenant({ tenant }, (tx) => findJob(tx, id));
    if (!ordered || ordered.erasure.endedAt) return 'ended';
    const scope = { tenant, actor: ordered.erasure.orderedBy };
    const next = await this.db.inTenant(scope, async (tx): Promise<Progress | Job> => {
      await lockErasure(tx);
      const job = await findJob(tx, id, 'FOR UPDATE');
      if (!job || job.erasure.endedAt) return 'ended';
      const chosen = await nextChosen(tx, job);
      if (chosen.length > 0) return this.eraseBatch(tx, job, chosen);
      if (!job.again) return this.eraseChats(tx, job);
      const erasure = { ...job.erasure, held: 0, holds: [] };
      await writeJob(tx, { ...job, erasure, after: NIL, again: false }, PAUSE_MS);
      return 'waits';
    });
    return typeof next === 'string' ? next : this.end(scope, next);
  }

  private async eraseBatch(tx: Transaction, job: Job, chosen: string[]): Promise<Progress> {
    const { erasure } = job;
    const rootOf = await rootsOf(tx, chosen);
    const roots = chosen.map((id) => rootOf.get(id) ?? id);
    const families = await familiesOf(tx, distinct(roots));
    // After the families, so that a fork which comes between the two is not erased unchecked.
    const holds = await activeHolds(tx);
    const ties = holds.length > 0 ? await tiesOf(tx, distinct(roots), holds) : new Map<string, Ties>();
    const holdsOf = (root: string): string[] => (families.get(root)?.length ? (ties.get(root)?.holds ?? []) : []);

    const ready: RunRow[][] = [];
    for (const [root, members] of families) {
      if (holdsOf(root).length > 0) continue;
      const unfinished = members.filter(({ endedAt }) => !endedAt);
      if (unfinished.length === 0) ready.push(members);
      else await this.cancel(tx, unfinished);
      job.again ||= unfinished.length > 0;
    }
    const erased = await this.eraser.erase(tx, ready.flat(), { cause: 'order', erasure: erasure.id });
    erasure.erased += erased.size;
    const cutShort = ready.flat().some(({ id }) => !erased.has(id));
    if (!cutShort || erased.size === 0) {
      job.again ||= cutShort;
      job.after = chosen.at(-1) ?? job.after;
      erasure.held += roots.filter((root) => holdsOf(root).length > 0).length;
      erasure.holds = distinct([...erasure.holds, ...roots.flatMap(holdsOf)]);
    }
    await writeJob(tx, job);
    return 'more';
  }

  private async cancel(tx: Transaction, runs: RunRow[]): Promise<void> {
    const ids = new Set(runs.map(({ id }) => id));
    const input = { type: 'CancelRequested', actor: tx.scope.actor } as const;
    // A parent cancels its own children.
    for (const { id, parent } of runs)
      if (!parent || !ids.has(parent)) await storeSignal(tx, id, { key: CANCEL_KEY, input });
    tx.afterCommit(() => this.worker.signalled());
  }

  /** Gives the job once no chat is left to delete. A hold on the user keeps their chats and their account. */
  private async eraseChats(tx: Transaction, job: Job): Promise<Progress | Job> {
    const { userId, createdAt } = job.erasure;
    if (!userId) return job;
    const naming = (await activeHolds(tx)).filter(({ selection }) =>
      [selection.user, selection.approver].includes(userId),
    );
    const holds = distinct([...job.erasure.holds, ...naming.map(({ id }) => id)]);
    if (holds.length > 0) return { ...job, erasure: { ...job.erasure, holds } };
    const after = idBoundAt(Date.parse(createdAt) + 1);
    const chats = await listChatRows(tx, userId, { after, limit: RUNS_AT_ONCE });
    for (const { id } of chats) {
      await (await this.ledger.open(tx, CHAT_STREAM + id)).append(ChatDeleted, {});
      await removeChat(tx, id);
    }
    if (chats.length > 0) return 'more';
    await tx.query('DELETE FROM execution.cancelled_keys WHERE tenant = $1 AND user_id = $2', [tx.tenant, userId]);
    await oweScrub(tx, 'cancelled_keys');
    return job;
  }

  private async end(scope: Scope & { actor: string }, { label, ...job }: Job): Promise<Progress> {
    const { id, userId, erased, held, holds } = job.erasure;
    const status = holds.length > 0 ? 'held' : 'completed';
    const accountErased =
      userId !== null && status === 'completed' && (await this.questions.ask(forgetUser, { ...scope, id: userId }));
    await this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, ERASURE_STREAM + id);
      if ((await findJob(tx, id, 'FOR UPDATE'))?.erasure.endedAt) return;
      const others = userId ? await othersRunsOf(tx, userId) : { othersRuns: [], othersRunCount: 0 };
      const outcome = { status, erased, held, holds, ...others, accountErased } as const;
      await forgetLabels(stream, label);
      const { updatedAt } = await stream.append(ErasureEnded, outcome, { erasure: id, status, erased, held });
      await writeJob(tx, { ...job, erasure: { ...job.erasure, ...outcome, endedAt: updatedAt.toISOString() } });
      if (label) await oweScrub(tx, 'erasures');
    });
    return 'ended';
  }
}
