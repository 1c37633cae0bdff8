// The checks of one run that replay, export, `verify` and `audit` share.
import type { Plan } from '#contract/workflows';
import { RunledgerError } from '#kernel';
import { isErased, type EventRow } from '#platform/chain';
import type { Divergence, ExportedTurn, StreamHead, Verdict } from '../contract/index.js';
import { ENGINE_REVISION } from '../domain/decide.js';
import type { RunStarted, TurnRef } from '../domain/events.js';
import { Graph } from '../domain/graph.js';
import { findDivergence } from '../domain/replay.js';
import { parsed, planDigestOf, toEvent, turnDigestOf } from './stored-forms.js';

export type Judgement = Pick<Verdict, 'outcome' | 'divergence'>;

export const startFactsOf = (rows: readonly EventRow[]): RunStarted['facts'] =>
  (parsed(rows[0]?.facts ?? null) ?? {}) as RunStarted['facts'];

/** The runs that it started itself. A fork or a retry also names children of the run that it came from. */
export function childrenOf(rows: readonly EventRow[]): string[] {
  return rows.flatMap(({ type, facts }) => {
    if (type !== 'ChildStarted') return [];
    const named = parsed(facts) as { child: string };
    return 'reused' in named || 'copied' in named ? [] : named.child;
  });
}

/** Each earlier turn that its models were shown, with the event that says so. */
export function turnsOf(rows: readonly EventRow[]): (TurnRef & Omit<Divergence, 'reason'>)[] {
  return rows.flatMap((row) => {
    const event = row.type === 'HistoryLoaded' && row.payload !== null ? toEvent(row) : undefined;
    if (event?.type !== 'HistoryLoaded') return [];
    return event.data.turns.map((turn) => ({ ...turn, seq: row.seq, node: row.node }));
  });
}

/** Where an intact chain is not the one whose heads the log holds. */
export function findLeafFault(rows: readonly EventRow[], leaves: readonly StreamHead[]): Divergence | undefined {
  let agreed = 0;
  for (const { seq, hash } of leaves.toSorted((a, b) => a.seq - b.seq)) {
    const row = rows[seq - 1];
    if (!row) {
      const reason = `Its tail was cut off: a checkpoint covers ${seq} events, and ${rows.length} are left`;
      return { seq: rows.length + 1, node: null, reason };
    }
    if (row.hash !== hash) {
      const from = Math.min(agreed + 1, seq);
      const reason = `Its chain was rewritten between events ${from} and ${seq}: a checkpoint holds another hash`;
      return { seq: from, node: null, reason };
    }
    agreed = seq;
  }
  return undefined;
}

/** The texts of turns by their runs: null for one that is erased, and absent for one that is lost without that. */
type Turns = ReadonlyMap<string, ExportedTurn['texts']>;

/** Checks what a run pins by digest and does not hold itself: its plan, and the turns that it was shown. */
export function findChangedSource(
  rows: readonly EventRow[],
  plan: string | undefined,
  turns: Turns,
): Divergence | undefined {
  if (isErased(rows)) return undefined;
  if (plan === undefined || planDigestOf(plan) !== startFactsOf(rows).planDigest)
    return { seq: 1, node: null, reason: 'The plan that the run started with is changed or missing' };
  for (const { run, digest, seq, node } of turnsOf(rows)) {
    const texts = turns.get(run);
    if (texts === undefined || (texts && turnDigestOf(texts) !== digest))
      return { seq, node, reason: `The run ${run}, a turn of the chat's history, is changed or missing` };
  }
  return undefined;
}

/** Judges a run whose chain is intact. */
export function judgeRun(rows: readonly EventRow[], plan: string | undefined, turns: Turns): Judgement {
  if (isErased(rows)) return { outcome: 'erased' };
  if (startFactsOf(rows).revision > ENGINE_REVISION)
    throw new RunledgerError('conflict', 'A later release of Runledger made this run');
  const changed = findChangedSource(rows, plan, turns);
  if (changed || plan === undefined) return { outcome: 'tampered', divergence: changed };
  const divergence = findDivergence(new Graph(JSON.parse(plan) as Plan), rows.map(toEvent));
  if (divergence) return { outcome: 'diverged', divergence };
  return { outcome: turnsOf(rows).some(({ run }) => turns.get(run) === null) ? 'erased' : 'verified' };
}
