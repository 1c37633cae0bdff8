import type { Transaction } from '#platform';
import { findChainFault, type ChainFault, type EventRow } from '#platform/chain';
import { streamOf } from '../run-ids.js';
import { findRun, readEvents, type RunRow } from '../run-rows.js';

/** A run's events, checked against the head in its row. */
export interface Chain {
  run: RunRow;
  rows: EventRow[];
  fault: ChainFault | undefined;
}

export function chainOf(tenant: string, run: RunRow, rows: EventRow[]): Chain {
  const head = { seq: run.headSeq, hash: run.headHash };
  return { run, rows, fault: findChainFault({ tenant, stream: streamOf(run.id) }, rows, head) };
}

/** It reads again if the head moved meanwhile: an erasure between two statements would look like tampering. */
export async function readChain(tx: Transaction, id: string): Promise<Chain | undefined> {
  for (let run = await findRun(tx, id); run;) {
    const chain = chainOf(tx.tenant, run, await readEvents(tx, id, 0, run.headSeq));
    if (!chain.fault) return chain;
    run = await findRun(tx, id);
    if (run?.headSeq === chain.run.headSeq) return chain;
  }
  return undefined;
}
