import type { Rebuild, Transaction } from '#platform';
import { effectsOf } from '../../domain/effects.js';
import { noticeEntries, taskEntries } from '../../domain/people/inboxes.js';
import { statusOf } from '../../domain/state.js';
import { creation } from '../../infra/commit.js';
import { restoreHubCalls } from '../../infra/hub/hub-calls.js';
import { streamOf } from '../../infra/run-ids.js';
import { marksOf } from '../../infra/run-marks.js';
import { findRunByStartKey, toEvent } from '../../infra/run-rows.js';
import { removeTurn, restoreTurn, writeTurn } from './restore-chats.js';
import { readHistory, type ErasedRun, type IntactRun } from './run-history.js';

interface OwedSignal {
  key: string;
  input: string;
  /** Absent for now. */
  dueAt?: Date;
}

/** The signals that the events ask for: the run's timers, its children's ends, its parent's cancellation. */
async function owedSignals(tx: Transaction, { id, state, events }: IntactRun): Promise<OwedSignal[]> {
  const owed = effectsOf(id, state).flatMap((effect): OwedSignal[] => {
    if (effect.kind !== 'signal' || effect.input.type !== 'TimerFired') return [];
    const set = events[effect.input.facts.timer - 1];
    const dueAt = set && new Date(Date.parse(set.at) + effect.delayMs);
    return [{ key: effect.key, input: JSON.stringify(effect.input), dueAt }];
  });
  const { parent } = state.start.facts;
  for (const relative of [...state.children.keys(), ...(parent ? [parent] : [])]) {
    const history = await readHistory(tx, relative);
    if (history.is !== 'intact') continue;
    for (const effect of effectsOf(relative, history.state)) {
      if (effect.kind === 'signal' && effect.run === id)
        owed.push({ key: effect.key, input: JSON.stringify(effect.input) });
    }
  }
  return owed;
}

/** What to do when another row has the run's idempotency key: take it, unless that run was started with it too. */
async function settleKey(rebuild: Rebuild, tx: Transaction, { id, state }: IntactRun): Promise<object> {
  const { actor, data } = state.start;
  const key = data.idempotency?.key;
  const holder = key === undefined ? undefined : await findRunByStartKey(tx, actor, key);
  if (!holder || holder.id === id) return {};
  const other = await readHistory(tx, holder.id);
  const start = other.is === 'intact' ? other.state.start : undefined;
  const keepsIt = other.is === 'tampered' || (start?.actor === actor && start.data.idempotency?.key === key);
  if (!keepsIt) return { keyHeldBy: holder.id };
  rebuild.report('note', streamOf(id), `Its Idempotency-Key stays with the run ${holder.id}`);
  return { startKey: null };
}

/** False if the run moved on meanwhile. An append writes only what changes, so it has put nothing right. */
async function restoreInboxes(tx: Transaction, { id, state, events }: IntactRun): Promise<boolean> {
  if (!state.start.data.people) return true;
  const notices = noticeEntries(events.map(toEvent), state.seq).map((notice) => ({
    ...notice,
    at: events[notice.seq - 1]?.at,
  }));
  const entries = [taskEntries(state), notices].map((list) => JSON.stringify(list));
  const [answer] = await tx.query<{ restored: boolean }>('SELECT * FROM execution.restore_inboxes($1, $2, $3, $4)', [
    id,
    state.seq,
    ...entries,
  ]);
  return answer?.restored ?? false;
}

async function restoreErased(tx: Transaction, run: ErasedRun): Promise<void> {
  const { start, status, usage, endedAt } = run.remains;
  const entry = {
    run: run.id,
    seq: run.last.seq,
    hash: run.last.hash,
    status,
    ...usage,
    endedAt,
    ...creation({ ...start, data: { user: start.actor, input: {}, outputVariable: '' } }),
    marks: marksOf(run.events.map(toEvent)),
  };
  await tx.query('SELECT execution.restore_run($1)', [JSON.stringify(entry)]);
  await tx.query('SELECT execution.settle_erasure($1)', [run.id]);
  await writeTurn(tx, run, (other) => other < run.id);
}

export async function restoreRun(rebuild: Rebuild, id: string): Promise<void> {
  for (let done = false; !done;) done = await tryRestoring(rebuild, id);
}

function tryRestoring(rebuild: Rebuild, id: string): Promise<boolean> {
  return rebuild.transaction(async (tx) => {
    const run = await readHistory(tx, id);
    if (run.is === 'tampered') {
      rebuild.report('tampered', streamOf(id), run.reason);
      return true;
    }
    if (run.is === 'erased') {
      await restoreErased(tx, run);
      return true;
    }
    if (run.is === 'eventless' || (run.state.ended && run.state.start.data.hasSiteToken))
      await tx.query('DELETE FROM execution.site_tokens WHERE tenant = $1 AND run = $2', [tx.tenant, id]);
    if (run.is === 'eventless') {
      await removeTurn(tx, id);
      await tx.query('SELECT execution.remove_eventless_run($1)', [id]);
      rebuild.report('note', streamOf(id), 'It has no events, so its row was removed');
      return true;
    }
    const { state, last } = run;
    const entry = {
      run: id,
      seq: last.seq,
      hash: last.hash,
      status: statusOf(state),
      ...state.usage,
      endedAt: state.ended && last.at,
      ...creation(state.start),
      marks: marksOf(run.events.map(toEvent)),
      ...(await settleKey(rebuild, tx, run)),
      signals: state.ended || run.listedAsOpen ? undefined : await owedSignals(tx, run),
    };
    await tx.query('SELECT execution.restore_run($1)', [JSON.stringify(entry)]);
    if (run.listedAsErased) await tx.query('SELECT execution.settle_erasure($1)', [id]);
    await restoreHubCalls(tx, id, state);
    return (await restoreTurn(tx, run)) && restoreInboxes(tx, run);
  });
}
