import { MAX, NIL, validate as isUuid } from 'uuid';
import { invalid } from '#kernel';
import { EVENT_COLUMNS, payloadFault, type EventRow, type Transaction } from '#platform';
import type { NotificationIssued } from '../../domain/people/events.js';
import { toEvent } from '../run-rows.js';

/** A task is named by its run and step, a notification by its run and sequence number. */
export interface Place {
  run: string;
  n: number;
}

export const idOf = ({ run, n }: Place): string => `${run}.${n}`;

export function placeOf(id: string): Place | undefined {
  const [, run = '', n] = /^(.{36})\.([1-9]\d{0,8})$/.exec(id.toLowerCase()) ?? [];
  return isUuid(run) ? { run, n: Number(n) } : undefined;
}

export interface InboxQuery {
  keys: string[];
  /** Entries that exclude this user are left out. */
  user: string | undefined;
  after: string | undefined;
  limit: number;
}

const badCursor = (): Error =>
  invalid([{ code: 'invalid-field', field: 'after', message: 'after: must be the `next` of a page' }]);

/** One more than the limit. Each key is read in the order of the index, so a long inbox costs no more than a short one. */
export function openTasks(tx: Transaction, { keys, user, after, limit }: InboxQuery, run?: string): Promise<Place[]> {
  const from = after === undefined ? { run: run ?? NIL, n: 0 } : placeOf(after);
  if (!from) throw badCursor();
  return tx.query(
    `SELECT DISTINCT t.run, t.step AS n FROM unnest($2::text[]) AS own (key), LATERAL (
       SELECT run, step FROM execution.tasks
       WHERE tenant = $1 AND key = own.key AND (run, step) > ($3, $4) AND run BETWEEN $5 AND $6 AND (excluded = $7) IS NOT TRUE
       ORDER BY run, step LIMIT $8
     ) t ORDER BY t.run, t.step LIMIT $8`,
    [tx.tenant, keys, from.run, from.n, run ?? NIL, run ?? MAX, user, limit + 1],
  );
}

export interface NoticeRow extends Place {
  cursor: string;
  at: string;
  /** Undefined when it is not the one that was hashed. */
  event: NotificationIssued | undefined;
}

export function noticeOf(row: EventRow | undefined): NotificationIssued | undefined {
  const event = row && !payloadFault(row) ? toEvent(row) : undefined;
  return event?.type === 'NotificationIssued' ? event : undefined;
}

export async function newestNotices(tx: Transaction, { keys, user, after, limit }: InboxQuery): Promise<NoticeRow[]> {
  const [, ms, id = ''] = /^(\d{1,14})\.(.*)$/.exec(after ?? `${'9'.repeat(14)}.${MAX}.1`) ?? [];
  const from = placeOf(id);
  if (!from) throw badCursor();
  const rows = await tx.query<EventRow & { run: string }>(
    `SELECT e.* FROM (
       SELECT DISTINCT n.at, n.run, n.seq FROM unnest($2::text[]) AS own (key), LATERAL (
         SELECT at, run, seq FROM execution.notifications
         WHERE tenant = $1 AND key = own.key AND (at, run, seq) < ($3, $4, $5) AND (excluded = $6) IS NOT TRUE
         ORDER BY at DESC, run DESC, seq DESC LIMIT $7
       ) n ORDER BY n.at DESC, n.run DESC, n.seq DESC LIMIT $7
     ) newest, LATERAL (
       SELECT run, ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = newest.run AND seq = newest.seq LIMIT 1
     ) e ORDER BY newest.at DESC, newest.run DESC, newest.seq DESC`,
    [tx.tenant, keys, new Date(Number(ms)), from.run, from.n, user, limit + 1],
  );
  return rows.map((row) => {
    const place = { run: row.run, n: row.seq };
    return { ...place, cursor: `${Date.parse(row.at)}.${idOf(place)}`, at: row.at, event: noticeOf(row) };
  });
}
