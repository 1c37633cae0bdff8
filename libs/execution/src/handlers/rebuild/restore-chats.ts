import { NIL, validate as isUuid } from 'uuid';
import { isEvent, type Rebuild, type Transaction } from '#platform';
import { CHAT_STREAM, ChatCreated } from '../../contract/index.js';
import { turnEntry } from '../../domain/chats/turns.js';
import { removeChat, writeChat } from '../../infra/chats/chat-rows.js';
import { findRun } from '../../infra/run-rows.js';
import { readHistory, type ErasedRun, type IntactRun } from './run-history.js';

export async function restoreChats(rebuild: Rebuild): Promise<void> {
  const restore = (id: string): Promise<void> =>
    rebuild.fromLastEvent(CHAT_STREAM + id, (tx, last) =>
      isEvent(last, ChatCreated) && last.actor ? writeChat(tx, last.actor, { id, ...last.data }) : removeChat(tx, id),
    );
  for await (const id of rebuild.codes(CHAT_STREAM)) if (isUuid(id)) await restore(id);
  for await (const id of rebuild.keys(NIL, ['execution.chats', 'id'])) {
    const sql = 'SELECT FROM platform.events WHERE tenant = $1 AND stream = $2 LIMIT 1';
    const events = await rebuild.transaction((tx) => tx.query(sql, [tx.tenant, CHAT_STREAM + id]));
    if (events.length === 0) await restore(id);
  }
}

export async function removeTurn(tx: Transaction, run: string): Promise<void> {
  await tx.query('DELETE FROM execution.chat_turns WHERE tenant = $1 AND run = $2', [tx.tenant, run]);
}

export async function writeTurn(
  tx: Transaction,
  run: IntactRun | ErasedRun,
  done: (run: string) => boolean,
  met = new Set<string>(),
): Promise<void> {
  const { id, events } = run;
  const entry = run.is === 'erased' ? run.remains.turn : turnEntry(run.state);
  if (!entry) return removeTurn(tx, id);
  // It inherits the documents of the turns that it saw, and some of those may have started after it.
  for (const seen of entry.recalled ?? []) {
    if (done(seen) || met.has(seen)) continue;
    met.add(seen);
    const earlier = await readHistory(tx, seen);
    if (earlier.is === 'intact' || earlier.is === 'erased') await writeTurn(tx, earlier, done, met);
  }
  const since = (events.find(({ type }) => type === 'TurnQueued') ?? events[0])?.at;
  await tx.query('SELECT execution.write_turn($1, $2, $3, $4)', [tx.tenant, id, JSON.stringify(entry), since]);
}

/** Runs are restored in the order of their ids. False if this one moved on meanwhile. */
export async function restoreTurn(tx: Transaction, run: IntactRun): Promise<boolean> {
  const { id, state } = run;
  if (!state.turn) {
    // Not if it has become a turn since it was read.
    await tx.query(
      `DELETE FROM execution.chat_turns WHERE tenant = $1 AND run = $2
         AND (SELECT head_seq FROM execution.runs WHERE tenant = $1 AND id = $2) = $3`,
      [tx.tenant, id, state.seq],
    );
    return true;
  }
  await tx.query('SELECT execution.lock_chat($1)', [state.turn.chat]);
  if ((await findRun(tx, id))?.headSeq !== state.seq) return false;
  await writeTurn(tx, run, (other) => other < id);
  return true;
}

/** Only once every turn is back is it known which is next. */
export async function resumeChats(rebuild: Rebuild): Promise<void> {
  const sql = 'SELECT DISTINCT chat FROM execution.chat_turns WHERE tenant = $1 AND queued_at IS NOT NULL';
  for (const { chat } of await rebuild.transaction((tx) => tx.query<{ chat: string }>(sql, [tx.tenant]))) {
    await rebuild.transaction(async (tx) => {
      await tx.query('SELECT execution.lock_chat($1)', [chat]);
      await tx.query('SELECT execution.call_next_turn($1, $2, true)', [tx.tenant, chat]);
    });
  }
}
