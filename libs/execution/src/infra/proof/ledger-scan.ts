// A tenant's two tables of events, read as one sequence: by stream, with the runs last.
import { NIL } from 'uuid';
import { EVENT_COLUMNS, type Transaction } from '#platform';
import type { LedgerEvent, StreamHead } from '../../contract/index.js';

const PAGE_BYTES = 8 * 1024 * 1024;

export const runIdOf = (stream: string): string | undefined => /^run\/(.*)/.exec(stream)?.[1];

export async function scanHeads(tx: Transaction, after: string, limit: number): Promise<StreamHead[]> {
  const run = runIdOf(after);
  const others = run
    ? []
    : await tx.query<StreamHead>(
        `SELECT stream, seq, coalesce(encode(hash, 'hex'), '') AS hash FROM platform.streams
         WHERE tenant = $1 AND stream > $2 AND seq > 0 ORDER BY stream LIMIT $3`,
        [tx.tenant, after, limit],
      );
  const runs = await tx.query<StreamHead>(
    `SELECT 'run/' || id AS stream, head_seq AS seq, encode(head_hash, 'hex') AS hash FROM execution.runs
     WHERE tenant = $1 AND id > $2 ORDER BY id LIMIT $3`,
    [tx.tenant, run ?? NIL, limit - others.length],
  );
  return [...others, ...runs];
}

const pageOf = (table: string, key: string, stream: string): string => `
  SELECT ${stream} AS stream, ${EVENT_COLUMNS} FROM (
    SELECT *, sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY ${key}, seq) - coalesce(octet_length(payload), 0) AS before
    FROM (SELECT * FROM ${table} WHERE tenant = $1 AND (${key}, seq) > ($2, $3::bigint) ORDER BY ${key}, seq LIMIT $4) page
  ) sized WHERE before < ${PAGE_BYTES} ORDER BY sized.${key}, seq`;

const OTHER_EVENTS = pageOf('platform.events', 'stream', 'stream');
const RUN_EVENTS = pageOf('execution.events', 'run', `'run/' || run`);

/** Ends early when it is large, and where the runs begin. Only an empty answer says that there are no more. */
export async function scanEvents(tx: Transaction, stream: string, seq: string, limit: number): Promise<LedgerEvent[]> {
  const run = runIdOf(stream);
  if (run) return tx.query(RUN_EVENTS, [tx.tenant, run, seq, limit]);
  const others = await tx.query<LedgerEvent>(OTHER_EVENTS, [tx.tenant, stream, seq, limit]);
  return others.length > 0 ? others : tx.query(RUN_EVENTS, [tx.tenant, NIL, 0, limit]);
}
