import { distinct, RunledgerError, type Facts } from '#kernel';
import type { EventRow } from '#platform';
import type { Usage } from '../../contract/index.js';
import type { TurnEntry } from '../../domain/chats/turns.js';
import type { EndStatus, RunStarted } from '../../domain/events.js';
import { toEvent } from '../run-rows.js';

/** What the headers of an erased run still tell. */
export interface Remains {
  start: Omit<RunStarted, 'data'>;
  /** The facts of the event that ended it. */
  ending: Facts;
  status: EndStatus;
  usage: Usage;
  errorCode?: string;
  contentStatus: string | null;
  turn?: TurnEntry;
  seq: number;
  endedAt: string;
}

export function remainsOf(rows: readonly EventRow[]): Remains {
  const events = rows.map(toEvent);
  const [start] = events;
  const end = events.findLast((e) => e.type === 'RunCompleted' || e.type === 'RunFailed' || e.type === 'RunCancelled');
  if (start?.type !== 'RunStarted' || !end)
    throw new RunledgerError('tampered', "The run's ledger cannot be trusted. It was erased before it had ended");
  const { status, inputTokens, outputTokens } = end.facts;

  const chat = start.facts.chat ?? events.find((event) => event.type === 'TurnQueued')?.facts.chat;
  const number = events.find((event) => event.type === 'TurnBegan')?.facts.turn;
  // Later turns inherit these, and are still to be left out for a user who may no longer read them.
  const drewOn = {
    documents: distinct(
      events.flatMap((e) => (e.type === 'SearchCompleted' || e.type === 'ChildEnded' ? (e.facts.documents ?? []) : [])),
    ),
    recalled: distinct(events.flatMap((event) => (event.type === 'HistoryLoaded' ? event.facts.runs : []))),
  };
  return {
    start,
    ending: end.facts,
    status,
    usage: { inputTokens, outputTokens },
    errorCode: end.type === 'RunFailed' ? end.facts.code : undefined,
    contentStatus: events.findLast((event) => event.type === 'StatusChanged')?.facts.contentStatus ?? null,
    turn: chat === undefined ? undefined : { chat, number, open: false, ...(status === 'completed' && drewOn) },
    seq: rows.length,
    endedAt: rows[events.indexOf(end)]?.at ?? '',
  };
}
