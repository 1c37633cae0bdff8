import { RunledgerError } from '#kernel';
import { findChainFault, type EventRow, type Transaction } from '#platform';
import { ENGINE_REVISION } from '../../domain/decide.js';
import { fold } from '../../domain/evolve.js';
import type { RunState } from '../../domain/state.js';
import { streamOf } from '../../infra/run-ids.js';
import { readEvents, toEvent } from '../../infra/run-rows.js';

export interface IntactRun {
  is: 'intact';
  id: string;
  state: RunState;
  events: EventRow[];
  last: EventRow;
  /** Whether a row shows it as unfinished. Signals reach no other run. */
  listedAsOpen: boolean;
}

export type RunHistory = IntactRun | { is: 'eventless' } | { is: 'tampered'; reason: string; agent: string | null };

/** A run by its events, checked against its row's head if it has a row. It takes no lock. */
export async function readHistory(tx: Transaction, id: string): Promise<RunHistory> {
  // One statement, so that the head and the last event are of the same moment.
  const [found] = await tx.query<{
    last: number;
    seq: number | null;
    hash: string;
    agent: string | null;
    open: boolean;
  }>(
    `SELECT e.seq AS last, head_seq AS seq, encode(head_hash, 'hex') AS hash, agent, ended_at IS NULL AS open
     FROM (SELECT seq FROM execution.events WHERE tenant = $1 AND run = $2 ORDER BY seq DESC LIMIT 1) e
     LEFT JOIN execution.runs r ON r.tenant = $1 AND r.id = $2`,
    [tx.tenant, id],
  );
  const events = found ? await readEvents(tx, id, 0, found.last) : [];
  const last = events.at(-1);
  if (!found || !last) return { is: 'eventless' };
  const head = found.seq === null ? last : { seq: found.seq, hash: found.hash };
  const fault = findChainFault({ tenant: tx.tenant, stream: streamOf(id) }, events, head);
  if (fault) return { is: 'tampered', reason: fault.reason, agent: found.agent };
  const read = events.map(toEvent);
  if (read[0]?.type === 'RunStarted' && read[0].facts.revision > ENGINE_REVISION)
    throw new RunledgerError('conflict', `A newer release of Runledger started the run ${id}; rebuild with that one`);
  const state = fold(read);
  return { is: 'intact', id, state, events, last, listedAsOpen: found.seq !== null && found.open };
}
