import type { Transaction } from './transaction.js';

async function segments(session: Transaction): Promise<string[]> {
  const rows = await session.query<{ name: string }>(`SELECT name FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'`);
  return rows.map(({ name }) => name);
}

/** A spent segment is kept for reuse with its old bytes, so the log is moved on until none of today's is left. */
async function renewLog(session: Transaction): Promise<void> {
  await session.query('SET wal_recycle = off');
  const old = new Set(await segments(session));
  for (let round = 0; round < old.size + 2; round++) {
    await session.query('SELECT pg_switch_wal()');
    await session.query('CHECKPOINT');
    if (!(await segments(session)).some((name) => old.has(name))) return;
  }
  throw new Error('The write-ahead log still has segments from before the erasure');
}

/**
 * Erased values stay in dead rows, indexes, the planner's samples and the write-ahead log. This writes them all anew.
 * It needs a superuser's session with no other beside it, which only the embedded database gives.
 */
export async function scrub(session: Transaction): Promise<boolean> {
  const owed = await session.query<{ name: string }>('SELECT DISTINCT name FROM platform.scrubs_owed');
  if (owed.length === 0) return false;
  await session.query('SET statement_timeout = 0');
  try {
    await session.query(`VACUUM (FULL, ANALYZE) ${owed.map(({ name }) => name).join(', ')}`);
    await session.query('VACUUM FULL pg_statistic');
    await renewLog(session);
  } finally {
    await session.query('RESET statement_timeout');
  }
  await session.query('DELETE FROM platform.scrubs_owed');
  return true;
}
