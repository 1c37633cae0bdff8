// Usage is counted again beside the totals in force. The rebuild adds the applied runs of a range of streams, which
// shrinks to nothing; the consumer adds those that it applies outside that range. One lock keeps the two apart.
import type { RunEnding } from '#contract/execution';
import type { EventHeader } from '#kernel';
import { lastStreamApplied, streamsApplied, type Transaction } from '#platform';
import { addUsage, USAGE_CONSUMER } from './usage-totals.js';

const RUNS_AT_ONCE = 100;

/** Takes the lock first, in a statement of its own, so that the range is read as the last holder left it. */
async function lockedRange(tx: Transaction, mode: 'lock' | 'lock_shared') {
  await tx.query(`SELECT pg_advisory_xact_${mode}(hashtextextended($1, 0))`, [`agents.recounts ${tx.tenant}`]);
  const [range] = await tx.query<{ after: string; upTo: string }>(
    'SELECT after, up_to AS "upTo" FROM agents.recounts WHERE tenant = $1',
    [tx.tenant],
  );
  return range;
}

/** The consumer's part, in the transaction that moves its position. */
export async function keepRecountCurrent(tx: Transaction, endings: readonly EventHeader[]): Promise<void> {
  const range = await lockedRange(tx, 'lock_shared');
  if (!range) return;
  const outside = endings.filter(({ stream }) => stream <= range.after || stream > range.upTo);
  await addUsage(tx, 'agents.recounted', outside);
}

/** Starts from nothing, whatever a rebuild that was cut off has left. One that still runs goes on with the new range. */
export async function beginRecount(tx: Transaction): Promise<void> {
  await lockedRange(tx, 'lock');
  await tx.query('DELETE FROM agents.recounted WHERE tenant = $1', [tx.tenant]);
  await tx.query(
    `INSERT INTO agents.recounts VALUES ($1, '', $2) ON CONFLICT (tenant) DO UPDATE SET after = '', up_to = $2`,
    [tx.tenant, await lastStreamApplied(tx, USAGE_CONSUMER)],
  );
}

/**
 * Counts the range's next runs, as far as their endings are known: the consumer may have applied another since they
 * were asked for. Gives the streams to ask for next. With none left, the new totals are in force.
 */
export async function continueRecount(
  tx: Transaction,
  known: readonly RunEnding[],
): Promise<{ counted: number; wanted: string[] }> {
  const range = await lockedRange(tx, 'lock');
  if (!range) return { counted: 0, wanted: [] };
  const byStream = new Map(known.map((ending) => [ending.stream, ending]));
  const endings: RunEnding[] = [];
  for (const stream of await streamsApplied(tx, USAGE_CONSUMER, range, RUNS_AT_ONCE)) {
    const ending = byStream.get(stream);
    if (!ending) break;
    endings.push(ending);
  }
  await addUsage(tx, 'agents.recounted', endings);
  for (const { doubtfulAgent } of endings.filter((ending) => ending.doubtfulAgent)) {
    await tx.query(
      `INSERT INTO agents.recounted VALUES ($1, $2, 0, 0, 0, 0, 0, true)
       ON CONFLICT (tenant, agent) DO UPDATE SET doubtful = true`,
      [tx.tenant, doubtfulAgent],
    );
  }
  const after = endings.at(-1)?.stream ?? range.after;
  const wanted = await streamsApplied(tx, USAGE_CONSUMER, { ...range, after }, RUNS_AT_ONCE);
  if (wanted.length === 0) await tx.query('SELECT agents.adopt_recount()');
  else await tx.query('UPDATE agents.recounts SET after = $2 WHERE tenant = $1', [tx.tenant, after]);
  return { counted: endings.length, wanted };
}
