import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { actsAs, notFound, RunledgerError, type Caller } from '#kernel';
import { Database, findChainFault, Ledger, type EventRow, type Transaction } from '#platform';
import { RunsRead, type Run, type RunStatus } from '../../contract/index.js';
import { fold } from '../../domain/evolve.js';
import { statusOf } from '../../domain/state.js';
import { streamOf } from '../../infra/run-ids.js';
import { findRun, findRuns, readEvents, toEvent, type RunRow } from '../../infra/run-rows.js';
import type { Watcher } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import { runOf } from './run-views.js';

export interface Patience {
  seconds: number;
  /** Goes on waiting while the run waits for a person. */
  untilEnd?: boolean;
}

export const readsAllRuns = (caller: Caller): boolean => actsAs(caller.user, 'auditor');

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

  /** Its events up to one of them, checked against its head. Access is for the caller to check. */
  async checkedEvents(tenant: string, id: string, at = Infinity): Promise<EventRow[] | undefined> {
    const { run, rows } = await this.db.inTenant({ tenant }, async (tx) => {
      const run = await findRun(tx, id);
      return { run, rows: run ? await readEvents(tx, id, 0, Math.min(at, run.headSeq)) : [] };
    });
    if (!run) return undefined;
    const head =
      at < run.headSeq ? { seq: at, hash: rows.at(-1)?.hash ?? null } : { seq: run.headSeq, hash: run.headHash };
    const fault = findChainFault({ tenant, stream: streamOf(id) }, rows, head);
    if (fault) throw new RunledgerError('tampered', `The run's ledger cannot be trusted. ${fault.reason}`);
    return rows;
  }

  /** The run now, or as it was at an event. */
  async view(tenant: string, id: string, at?: number): Promise<Run> {
    const rows = await this.checkedEvents(tenant, id, at);
    if (!rows) throw notFound('run', id);
    return runOf(id, fold(rows.map(toEvent)), rows.at(-1)?.at ?? '');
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
