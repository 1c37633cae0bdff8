import type { JsonObject, Page } from '#kernel';
import { EVENT_COLUMNS, payloadFault, type EventRow, type Transaction } from '#platform';
import type { RunEventView } from '../contract/index.js';
import { referredBy, resolverOf, viewOf } from '../domain/event-view.js';
import { asText, type Resolve } from '../domain/text.js';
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

function headerView({ facts }: Row): ReturnType<typeof viewOf> {
  try {
    const { attempt, parentStep, ...rest } = JSON.parse(facts ?? '{}') as { attempt?: number; parentStep?: number };
    return { attempt, parentStep, data: { ...(rest as JsonObject), erased: true } };
  } catch {
    return UNREADABLE;
  }
}

function referredTo(row: Row): number[] {
  try {
    return payloadFault(row) ? [] : referredBy(toEvent(row));
  } catch {
    return [];
  }
}

/** For each run, what follows references from these events, and on from the events that they lead to. */
export async function resolversFor(tx: Transaction, rows: Row[]): Promise<(run: string) => Resolve> {
  const known = new Map<string, Row | undefined>(rows.map((row) => [`${row.run} ${row.seq}`, row]));
  for (let newest = rows; newest.length > 0;) {
    const wanted: [string, number][] = [];
    for (const row of newest) {
      for (const seq of referredTo(row)) {
        if (!known.has(`${row.run} ${seq}`)) wanted.push([row.run, seq]);
        known.set(`${row.run} ${seq}`, known.get(`${row.run} ${seq}`));
      }
    }
    if (wanted.length === 0) break;
    newest = await tx.query<Row>(
      `SELECT e.* FROM unnest($2::uuid[], $3::int[]) AS wanted (id, n), LATERAL (
         SELECT run, ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = wanted.id AND seq = wanted.n LIMIT 1
       ) e`,
      [tx.tenant, wanted.map(([run]) => run), wanted.map(([, seq]) => seq)],
    );
    for (const row of newest) known.set(`${row.run} ${row.seq}`, row);
  }
  const resolvers = new Map<string, Resolve>();
  return (run) => {
    const resolve =
      resolvers.get(run) ??
      resolverOf((seq) => {
        const row = known.get(`${run} ${seq}`);
        if (!row || payloadFault(row)) throw new Error(`Event ${seq} cannot be read`);
        return toEvent(row);
      });
    resolvers.set(run, resolve);
    return resolve;
  };
}

/** A page of events for each run, in a few statements however many runs there are. */
export async function readEventPages(
  tx: Transaction,
  runs: RunRow[],
  after: number,
  limit: number,
): Promise<Map<string, Page<RunEventView>>> {
  const size = Math.ceil(PAGE_CHARACTERS / Math.max(runs.length, 1));
  const rows = await readRanges(tx, runs, after, limit, size);
  const resolverFor = await resolversFor(tx, rows);
  const pages = new Map(runs.map((run) => [run.id, { items: [] as RunEventView[], size: 0, head: run.headSeq }]));
  const erased = new Set(runs.filter((run) => run.erased).map((run) => run.id));
  for (const row of rows) {
    const page = pages.get(row.run);
    if (!page || page.size >= size) continue;
    const view =
      erased.has(row.run) && row.payload === null
        ? headerView(row)
        : readableView(row, (ref) => {
            const value = resolverFor(row.run)(ref);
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
