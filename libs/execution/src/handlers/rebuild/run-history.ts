import { RunledgerError } from '#kernel';
import { findChainFault, isErased, type EventRow, type Transaction } from '#platform';
import { ENGINE_REVISION } from '../../domain/decide.js';
import { fold } from '../../domain/evolve.js';
import type { RunState } from '../../domain/state.js';
import { keepErasureOut } from '../../infra/erasure/lock.js';
import { remainsOf, type Remains } from '../../infra/erasure/remains.js';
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
  listedAsErased: boolean;
}

export interface ErasedRun extends Pick<IntactRun, 'id' | 'events' | 'last'> {
  is: 'erased';
  remains: Remains;
}

export type RunHistory =
  IntactRun | ErasedRun | { is: 'eventless' } | { is: 'tampered'; reason: string; agent: string | null };

/** A run by its events, checked against its row's head if it has a row. It blocks no writer but erasure. */
export async function readHistory(tx: Transaction, id: string): Promise<RunHistory> {
  // Or what is read here could be written back after it was erased.
  await keepErasureOut(tx);
  // One statement, so that the head and the last event are of the same moment.
  const [found] = await tx.query<{
    last: number;
    seq: number | null;
    hash: string;
    agent: string | null;
    open: boolean;
    erased: boolean | null;
  }>(
    `SELECT e.seq AS last, head_seq AS seq, encode(head_hash, 'hex') AS hash, agent, ended_at IS NULL AS open, erased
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
  if (isErased(events)) return { is: 'erased', id, events, last, remains: remainsOf(events) };
  const read = events.map(toEvent);
  if (read[0]?.type === 'RunStarted' && read[0].facts.revision > ENGINE_REVISION)
    throw new RunledgerError('conflict', `A newer release of Runledger started the run ${id}; rebuild with that one`);
  const state = fold(read);
  return {
    is: 'intact',
    id,
    state,
    events,
    last,
    listedAsOpen: found.seq !== null && found.open,
    listedAsErased: found.erased === true,
  };
}
