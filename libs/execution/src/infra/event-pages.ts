import type { Page } from '#kernel';
import { EVENT_COLUMNS, payloadFault, type EventRow, type Transaction } from '#platform';
import type { RunEventView } from '../contract/index.js';
import { viewOf } from '../domain/event-view.js';
import { asText, valueAt, type Resolve } from '../domain/text.js';
import { toEvent, type RunRow } from './run-rows.js';

/** Pages end early at about this size, since references can make a small event read as a large one. */
const PAGE_CHARACTERS = 16 * 1024 * 1024;

const UNREADABLE = { data: { unreadable: true } };

type Row = EventRow & { run: string };

function readRanges(tx: Transaction, runs: RunRow[], after: number, limit: number, size: number): Promise<Row[]> {
  return tx.query(
    `SELECT run, ${EVENT_COLUMNS} FROM (
       SELECT e.*, sum(coalesce(octet_length(payload), 0)) OVER (PARTITION BY run ORDER BY seq)
         - coalesce(octet_length(payload), 0) AS bytes_before
       FROM unnest($2::uuid[], $3::int[]) AS wanted (id, head), LATERAL (
         SELECT * FROM execution.events WHERE tenant = $1 AND run = wanted.id AND seq > $4 AND seq <= wanted.head
         ORDER BY seq LIMIT $5
       ) e
     ) sized WHERE bytes_before < $6 ORDER BY run, seq`,
    [tx.tenant, runs.map((run) => run.id), runs.map((run) => run.headSeq), after, limit, size],
  );
}

/** A payload that is not the one that was hashed is not shown as if it were. Replay says what is wrong. */
function readableView(row: Row, resolve: Resolve): ReturnType<typeof viewOf> {
  try {
    return payloadFault(row) ? UNREADABLE : viewOf(toEvent(row), resolve);
  } catch {
    return UNREADABLE;
  }
}

/** The payloads that these events refer to, by run and sequence number. */
async function readReferred(tx: Transaction, rows: Row[]): Promise<Map<string, () => unknown>> {
  const wanted = new Map<string, [string, number]>();
  for (const row of rows) {
    readableView(row, ({ seq }) => {
      wanted.set(`${row.run} ${seq}`, [row.run, seq]);
      return '';
    });
  }
  if (wanted.size === 0) return new Map();
  const found = await tx.query<Row>(
    `SELECT e.* FROM unnest($2::uuid[], $3::int[]) AS wanted (id, n), LATERAL (
       SELECT run, ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = wanted.id AND seq = wanted.n LIMIT 1
     ) e`,
    [tx.tenant, [...wanted.values()].map(([run]) => run), [...wanted.values()].map(([, seq]) => seq)],
  );
  return new Map(
    found
      .filter((row) => !payloadFault(row))
      .map(({ run, seq, payload }) => {
        let parsed: unknown;
        return [`${run} ${seq}`, (): unknown => (parsed ??= JSON.parse(payload ?? 'null'))];
      }),
  );
}

/** A page of events for each run, in two statements however many runs there are. */
export async function readEventPages(
  tx: Transaction,
  runs: RunRow[],
  after: number,
  limit: number,
): Promise<Map<string, Page<RunEventView>>> {
  const size = Math.ceil(PAGE_CHARACTERS / Math.max(runs.length, 1));
  const rows = await readRanges(tx, runs, after, limit, size);
  const referred = await readReferred(tx, rows);
  const pages = new Map(runs.map((run) => [run.id, { items: [] as RunEventView[], size: 0, head: run.headSeq }]));
  for (const row of rows) {
    const page = pages.get(row.run);
    if (!page || page.size >= size) continue;
    const view = readableView(row, ({ seq, path }) => {
      const value = valueAt(referred.get(`${row.run} ${seq}`)?.(), path);
      page.size += asText(value).length;
      return value;
    });
    const { seq, type, at, hash } = row;
    page.items.push({
      seq,
      type,
      at,
      actor: row.actor ?? undefined,
      node: row.node ?? undefined,
      step: row.step ?? undefined,
      ...view,
      hash,
    });
  }
  return new Map(
    [...pages].map(([id, { items, head }]) => {
      const last = items.at(-1)?.seq ?? head;
      return [id, { items, next: last < head ? String(last) : null }];
    }),
  );
}
