import { Injectable } from '@nestjs/common';
import { RunledgerError, type Caller } from '#kernel';
import { Database, findChainFault, Handles } from '#platform';
import { replayRun, type ByRunId, type Divergence, type Verdict } from '../../contract/index.js';
import { ENGINE_REVISION } from '../../domain/decide.js';
import type { RunStarted } from '../../domain/events.js';
import { findDivergence } from '../../domain/replay.js';
import { digestOf, graphOf, Plans } from '../../infra/plans.js';
import { streamOf } from '../../infra/run-ids.js';
import { readEvents, toEvent } from '../../infra/run-rows.js';
import { RunReader } from './run-reader.js';

/** Has no way to perform an effect: all that it can reach is the database and the pure engine. */
@Injectable()
export class RunReplay {
  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly plans: Plans,
  ) {}

  @Handles(replayRun)
  async replay(caller: Caller, { id }: ByRunId): Promise<Verdict> {
    const { tenant } = caller;
    const run = await this.reader.require(caller, id, replayRun.name);
    const rows = await this.db.inTenant(caller, (tx) => readEvents(tx, run.id, 0, run.headSeq));
    const verdict = (outcome: Verdict['outcome'], chainIntact: boolean, divergence?: Divergence): Verdict => ({
      verified: outcome === 'verified',
      outcome,
      chainIntact,
      events: rows.length,
      divergence,
    });

    const fault = findChainFault({ tenant, stream: streamOf(run.id) }, rows, { seq: run.headSeq, hash: run.headHash });
    if (fault) return verdict('tampered', false, fault);
    const events = rows.map(toEvent);
    const { workflow, version, planDigest, revision } = (events[0] as RunStarted).facts;
    if (revision > ENGINE_REVISION) throw new RunledgerError('conflict', 'A later release of Runledger made this run');
    const plan = await this.plans.pinnedRow(tenant, { workflow, version, planDigest });
    if (!plan || digestOf(plan) !== planDigest) {
      return verdict('tampered', true, {
        seq: 1,
        node: null,
        reason: 'The plan that the run started with is changed or missing',
      });
    }
    const divergence = findDivergence(graphOf(plan), events);
    return verdict(divergence ? 'diverged' : 'verified', true, divergence);
  }
}
