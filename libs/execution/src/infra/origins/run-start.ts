import type { Database } from '#platform';
import { changedNames } from '../../domain/origins/changes.js';
import type { RunStarted } from '../../domain/events.js';
import { readEvents, toEvent } from '../run-rows.js';

/** Undefined for a run that is gone or erased. */
export async function readStart(db: Database, tenant: string, run: string): Promise<RunStarted | undefined> {
  const [row] = await db.inTenant({ tenant }, (tx) => readEvents(tx, run, 0, 1));
  return row?.payload ? (toEvent(row) as RunStarted) : undefined;
}

/** What the user changed in forking this run, or the one at the top of its parents: a child is never a fork. */
export async function changedAbove(db: Database, tenant: string, start: RunStarted): Promise<string[]> {
  let top: RunStarted | undefined = start;
  while (top?.facts.parent) top = await readStart(db, tenant, top.facts.parent);
  return changedNames(top?.data.fork ?? {});
}
