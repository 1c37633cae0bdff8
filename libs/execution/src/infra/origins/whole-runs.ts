import { EVENT_COLUMNS, type EventRow, type Transaction } from '#platform';
import type { RunRow } from '../run-rows.js';

const BYTES_AT_ONCE = 8 * 1024 * 1024;
const HEADER_BYTES = 300;

/** The events of the first of these runs, and of as many more as fit in a few megabytes. */
export async function readWholeRuns(tx: Transaction, runs: RunRow[]): Promise<[RunRow, EventRow[]][]> {
  const rows = await tx.query<EventRow & { run: string }>(
    `WITH sized AS MATERIALIZED (
       SELECT id, head, n, (
         SELECT coalesce(sum(coalesce(octet_length(payload), 0) + ${HEADER_BYTES}), 0) FROM execution.events WHERE tenant = $1 AND run = id
       ) AS bytes FROM unnest($2::uuid[], $3::int[]) WITH ORDINALITY AS wanted (id, head, n)
     ), fitting AS MATERIALIZED (
       SELECT * FROM (SELECT id, head, n, sum(bytes) OVER (ORDER BY n) - bytes AS before FROM sized) s WHERE before < ${BYTES_AT_ONCE}
     )
     SELECT id AS run, e.* FROM fitting LEFT JOIN LATERAL (
       SELECT ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = id AND seq <= head OFFSET 0
     ) e ON true ORDER BY n, seq`,
    [tx.tenant, runs.map(({ id }) => id), runs.map(({ headSeq }) => headSeq)],
  );
  const byRun = new Map<string, EventRow[]>();
  for (const row of rows) {
    const events = byRun.get(row.run) ?? [];
    byRun.set(row.run, events);
    if (row.seq) events.push(row);
  }
  return runs.slice(0, byRun.size).map((run) => [run, byRun.get(run.id) ?? []]);
}
