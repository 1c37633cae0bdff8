import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { actsAs, notFound, RunledgerError, type Caller } from '#kernel';
import { Database, findChainFault, Ledger, type Transaction } from '#platform';
import { RunsRead, type Run } from '../../contract/index.js';
import { fold } from '../../domain/evolve.js';
import { streamOf } from '../../infra/run-ids.js';
import { findRun, findRuns, readEvents, toEvent, type RunRow } from '../../infra/run-rows.js';
import type { Watcher } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import { runOf } from './run-views.js';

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

  /** The run now, or as it was at an event. Access is for the caller to check. */
  async view(tenant: string, id: string, at = Infinity): Promise<Run> {
    const { run, rows } = await this.db.inTenant({ tenant }, async (tx) => {
      const run = await findRun(tx, id);
      if (!run) throw notFound('run', id);
      return { run, rows: await readEvents(tx, id, 0, Math.min(at, run.headSeq)) };
    });
    const head =
      at < run.headSeq ? { seq: at, hash: rows.at(-1)?.hash ?? null } : { seq: run.headSeq, hash: run.headHash };
    const fault = findChainFault({ tenant, stream: streamOf(id) }, rows, head);
    if (fault) throw new RunledgerError('tampered', `The run's ledger cannot be trusted. ${fault.reason}`);
    return runOf(id, fold(rows.map(toEvent)), rows.at(-1)?.at ?? '');
  }

  /** The run once it has ended, or as it is when the time is up or the client has gone. */
  async awaitEnd(tenant: string, id: string, seconds: number, watcher: Watcher, gone: AbortSignal): Promise<Run> {
    const deadline = performance.now() + seconds * 1000;
    while (!watcher.ending && !gone.aborted && performance.now() < deadline) {
      if (!this.worker.holds(id) && (await this.db.inTenant({ tenant }, (tx) => findRun(tx, id)))?.endedAt) break;
      await watcher.changed(deadline - performance.now());
    }
    return watcher.ending ? runOf(id, watcher.ending.state, watcher.ending.at) : this.view(tenant, id);
  }
}
