import { NIL, validate as isUuid } from 'uuid';
import type { Transaction } from '#platform';
import type { Erasure, ErasureOrder } from '../../contract/index.js';

/** An erasure and its place. It goes over the chosen runs in passes, until one leaves none unfinished. */
export interface Job {
  erasure: Erasure;
  /** Only until it has ended. */
  label?: string[];
  upTo: string;
  /** The last run that this pass has dealt with. */
  after: string;
  /** This pass has left something for the next. */
  again: boolean;
}

export function newJob(
  id: string,
  { upTo, ...order }: ErasureOrder & { upTo: string },
  orderedBy: string,
  createdAt: Date,
): Job {
  const outcome = { erased: 0, held: 0, holds: [], othersRunCount: 0, othersRuns: [], accountErased: false };
  const times = { createdAt: createdAt.toISOString(), endedAt: null };
  return {
    erasure: { id, ...order, status: 'running', ...outcome, orderedBy, ...times },
    upTo,
    after: NIL,
    again: false,
  };
}

const parsed = (rows: { job: string }[]): Job[] => rows.map(({ job }) => JSON.parse(job) as Job);

export async function findJob(tx: Transaction, id: string, lock: '' | 'FOR UPDATE' = ''): Promise<Job | undefined> {
  const sql = `SELECT job FROM execution.erasures WHERE tenant = $1 AND id = $2 ${lock}`;
  return isUuid(id) ? parsed(await tx.query(sql, [tx.tenant, id]))[0] : undefined;
}

/** Newest first, and one more than the limit. */
export async function listJobs(tx: Transaction, after: string | undefined, limit: number): Promise<Job[]> {
  const sql = `SELECT job FROM execution.erasures WHERE tenant = $1 AND ($2::uuid IS NULL OR id < $2) ORDER BY id DESC LIMIT $3`;
  return parsed(await tx.query(sql, [tx.tenant, after, limit + 1]));
}

export async function writeJob(tx: Transaction, job: Job, pauseMs = 0): Promise<void> {
  await tx.query(
    `INSERT INTO execution.erasures VALUES ($1, $2, now() + $3::float8 * interval '1 millisecond', $4)
     ON CONFLICT (tenant, id) DO UPDATE SET due_at = excluded.due_at, job = $4`,
    [tx.tenant, job.erasure.id, job.erasure.endedAt ? null : pauseMs, JSON.stringify(job)],
  );
}
