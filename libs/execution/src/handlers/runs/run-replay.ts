import { Injectable } from '@nestjs/common';
import { RunledgerError, type Caller } from '#kernel';
import { Handles } from '#platform';
import { replayRun, type ByRunId, type Verdict } from '../../contract/index.js';
import { judgeRun } from '../../proof/run-verdict.js';
import { RunEvidence } from '../proof/run-evidence.js';
import { RunReader } from './run-reader.js';

/** Has no way to perform an effect: all that it can reach is the database and the pure engine. */
@Injectable()
export class RunReplay {
  constructor(
    private readonly reader: RunReader,
    private readonly evidence: RunEvidence,
  ) {}

  @Handles(replayRun)
  async replay(caller: Caller, { id }: ByRunId): Promise<Verdict> {
    const run = await this.reader.require(caller, id, replayRun.name);
    const found = await this.judge(caller.tenant, run.id).catch((error: unknown): Omit<Verdict, 'verified'> => {
      if (!(error instanceof RunledgerError && error.code === 'tampered')) throw error;
      // The log is at fault, so nothing vouches for any event.
      const divergence = { seq: 1, node: null, reason: error.message };
      return { outcome: 'tampered', chainIntact: false, events: run.headSeq, divergence };
    });
    return { verified: found.outcome === 'verified', ...found };
  }

  private async judge(tenant: string, id: string): Promise<Omit<Verdict, 'verified'>> {
    const { evidence } = this;
    const { rows, fault } = await evidence.of(tenant, id, await evidence.anchor(tenant));
    if (fault) return { outcome: 'tampered', chainIntact: false, events: rows.length, divergence: fault };
    const judgement = judgeRun(rows, await evidence.planOf(tenant, rows), await evidence.turnsOf(tenant, rows));
    return { ...judgement, chainIntact: true, events: rows.length };
  }
}
