import { validate as isUuid } from 'uuid';
import { LIMITS, notFound } from '#kernel';
import type { Transaction } from '#platform';
import type { Chat, RunStatus } from '../../contract/index.js';

export type ChatRow = Omit<Chat, 'title' | 'createdAt'>;

/** Someone else's chat looks like none. */
export async function requireChat(tx: Transaction, user: string, id: string): Promise<ChatRow> {
  const sql = 'SELECT id, agent, workflow FROM execution.chats WHERE tenant = $1 AND id = $2 AND user_id = $3';
  const [row] = isUuid(id) ? await tx.query<ChatRow>(sql, [tx.tenant, id, user]) : [];
  if (!row) throw notFound('chat', id.slice(0, LIMITS.nameLength));
  return row;
}

export function listChatRows(
  tx: Transaction,
  user: string,
  { after, agent, limit }: { after?: string; agent?: string; limit: number },
): Promise<ChatRow[]> {
  return tx.query(
    `SELECT id, agent, workflow FROM execution.chats
     WHERE tenant = $1 AND user_id = $2 AND ($3::uuid IS NULL OR id < $3) AND ($4::text IS NULL OR agent = $4)
     ORDER BY id DESC LIMIT $5`,
    [tx.tenant, user, after ?? null, agent ?? null, limit + 1],
  );
}

export async function writeChat(tx: Transaction, user: string, { id, agent, workflow }: ChatRow): Promise<void> {
  await tx.query(
    `INSERT INTO execution.chats VALUES ($1, $2, $3, $4, $5)
     ON CONFLICT (tenant, id) DO UPDATE SET user_id = $3, agent = $4, workflow = $5`,
    [tx.tenant, id, user, agent, workflow],
  );
}

export async function removeChat(tx: Transaction, id: string): Promise<void> {
  await tx.query('DELETE FROM execution.chats WHERE tenant = $1 AND id = $2', [tx.tenant, id]);
}

/** Those that wait come last, under the numbers that they are to get. */
export function listTurnRows(
  tx: Transaction,
  chat: string,
  after: number,
  limit: number,
): Promise<{ run: string; turn: number; status: RunStatus }[]> {
  const own = 'FROM execution.chat_turns WHERE tenant = $1 AND chat = $2';
  return tx.query(
    `SELECT run, turn, status FROM (
       (SELECT run, turn ${own} AND turn > $3 ORDER BY turn LIMIT $4)
       UNION ALL
       SELECT run, (row_number() OVER (ORDER BY queued_at) + (SELECT coalesce(max(turn), 0) ${own} AND turn IS NOT NULL))::int
       ${own} AND queued_at IS NOT NULL AND turn IS NULL
     ) t, LATERAL (SELECT status FROM execution.runs WHERE tenant = $1 AND id = t.run LIMIT 1) r
     WHERE turn > $3 ORDER BY turn LIMIT $4`,
    [tx.tenant, chat, after, limit + 1],
  );
}

/** Newest first. */
export async function lastCompletedTurns(
  tx: Transaction,
  chat: string,
): Promise<{ run: string; documents: string[] }[]> {
  // With no statistics the planner would read and sort all of a long chat's turns.
  await tx.query('SET LOCAL enable_sort = off');
  return tx.query(
    `SELECT run, documents FROM execution.chat_turns WHERE tenant = $1 AND chat = $2 AND documents IS NOT NULL
     ORDER BY turn DESC LIMIT ${LIMITS.historyTurns}`,
    [tx.tenant, chat],
  );
}

/** Whether this run, or one above it, is a turn of the chat that has not ended. */
export async function isWithinTurn(tx: Transaction, run: string, chat: string): Promise<boolean> {
  const rows = await tx.query(
    `WITH RECURSIVE line (id) AS (
       SELECT $2::uuid
       UNION SELECT (SELECT parent FROM execution.runs WHERE tenant = $1 AND id = line.id) FROM line WHERE id IS NOT NULL
     ) SELECT FROM execution.chat_turns WHERE tenant = $1 AND chat = $3 AND queued_at IS NOT NULL AND run IN (SELECT id FROM line)`,
    [tx.tenant, run, chat],
  );
  return rows.length > 0;
}
