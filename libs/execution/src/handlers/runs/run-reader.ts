import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { actsAs, notFound, RunledgerError, type Caller } from '#kernel';
import { Database, findChainFault, isErased, Ledger, type EventRow, type Transaction } from '#platform';
import { RunsRead, type Run, type RunStatus } from '../../contract/index.js';
import { remainsOf } from '../../infra/erasure/remains.js';
import { fold } from '../../domain/evolve.js';
import { statusOf } from '../../domain/state.js';
import { streamOf } from '../../infra/run-ids.js';
import { findRun, findRuns, readEvents, toEvent, type RunRow } from '../../infra/run-rows.js';
import type { Watcher } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import { erasedRunOf, runOf } from './run-views.js';

export interface Patience {
  seconds: number;
  /** Goes on waiting while the run waits for a person. */
  untilEnd?: boolean;
}

export const readsAllRuns = (caller: Caller): boolean => actsAs(caller.user, 'auditor');

export const erasedError = (id: string): RunledgerError =>
  new RunledgerError('erased', `The run ${id} has been erased; only the headers of its events are left`);

export const isErasedError = (error: unknown): boolean => error instanceof RunledgerError && error.code === 'erased';

/** Who may read which run, and the run as its events tell it. */
@Injectable()
export class RunReader {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly worker: Worker,
  ) {}

  /** Those of the runs that the caller may read. Looking into other people's is recorded, in the caller's transaction. */
  async readable(tx: Transaction, caller: Caller, ids: readonly string[], through: string): Promise<RunRow[]> {
    const rows = await findRuns(
      tx,
      ids.filter((id) => isUuid(id)),
    );
    if (!readsAllRuns(caller)) return rows.filter((row) => row.userId === caller.user.id);
    const runs = rows.filter((row) => row.userId !== caller.user.id).map((row) => row.id);
    if (runs.length > 0)
      await (await this.ledger.open(tx, `reads/${caller.user.id}`)).append(RunsRead, { through }, { runs });
    return rows;
  }

  async require(caller: Caller, id: string, through: string): Promise<RunRow> {
    const [row] = await this.db.inTenant(caller, (tx) => this.readable(tx, caller, [id], through));
    if (!row) throw notFound('run', id);
    return row;
  }

  /** Its events up to one of them, checked against its head; refuses an erased run. Access is for the caller to check. */
  async checkedEvents(tenant: string, id: string, at = Infinity): Promise<EventRow[] | undefined> {
    const rows = await this.checkedRows(tenant, id, at);
    if (rows && isErased(rows)) throw erasedError(id);
    return rows;
  }

  /** Like `checkedEvents`, but of an erased run it gives all the headers, whatever `at` is. */
  async checkedRows(tenant: string, id: string, at = Infinity): Promise<EventRow[] | undefined> {
    const { run, rows } = await this.db.inTenant({ tenant }, async (tx) => {
      const run = await findRun(tx, id);
      const upTo = run?.erased ? Infinity : at;
      return { run, rows: run ? await readEvents(tx, id, 0, Math.min(upTo, run.headSeq)) : [] };
    });
    if (!run) return undefined;
    const whole = run.erased || at >= run.headSeq;
    const head = whole ? { seq: run.headSeq, hash: run.headHash } : { seq: at, hash: rows.at(-1)?.hash ?? null };
    const fault = findChainFault({ tenant, stream: streamOf(id) }, rows, head);
    if (!fault) return rows;
    // It may have been erased between the two reads.
    if (!run.erased && (await this.db.inTenant({ tenant }, (tx) => findRun(tx, id)))?.erased)
      return this.checkedRows(tenant, id);
    throw new RunledgerError('tampered', `The run's ledger cannot be trusted. ${fault.reason}`);
  }

  /** The run now, or as it was at an event. */
  async view(tenant: string, id: string, at?: number): Promise<Run> {
    const rows = await this.checkedRows(tenant, id, at);
    if (!rows) throw notFound('run', id);
    if (!isErased(rows)) return runOf(id, fold(rows.map(toEvent)), rows.at(-1)?.at ?? '');
    if (at !== undefined && at < rows.length) throw erasedError(id);
    return erasedRunOf(id, remainsOf(rows));
  }

  /** The run once it has ended or waits for a person, or as it is when the time is up or the client has gone. */
  async awaitRest(
    tenant: string,
    id: string,
    { seconds, untilEnd }: Patience,
    watcher: Watcher,
    gone: AbortSignal,
  ): Promise<Run> {
    const deadline = performance.now() + seconds * 1000;
    const suffices = (status: RunStatus): boolean =>
      status !== 'queued' && status !== 'running' && !(untilEnd && status === 'waiting');
    for (;;) {
      const { rest } = watcher;
      if (rest && suffices(statusOf(rest.state))) return runOf(id, rest.state, rest.at);
      if (gone.aborted || performance.now() >= deadline) break;
      const row = this.worker.holds(id) ? undefined : await this.db.inTenant({ tenant }, (tx) => findRun(tx, id));
      if (row && suffices(row.status)) {
        // One that waited may have gone on since.
        const run = await this.view(tenant, id);
        if (suffices(run.status)) return run;
      }
      await watcher.changed(deadline - performance.now());
    }
    return this.view(tenant, id);
  }
}
