import { LIMITS, type RunledgerError } from '#kernel';
import type { Transaction } from '#platform';
import { TriggerDeleted, type Trigger, type TriggerDefinition } from '../../contract/index.js';
import { startTimeOf } from '../run-ids.js';
import { SignedThings, type Signed } from './signed-things.js';

type State = Pick<Trigger, 'lastRun' | 'lastFailure'> & { dueAt: Date | null };
export type TriggerRow = Signed<TriggerDefinition> & State;

export const triggers = new SignedThings<TriggerDefinition, State>('trigger', TriggerDeleted, [
  'due_at AS "dueAt"',
  'last_run::json AS "lastRun"',
  'last_failure::json AS "lastFailure"',
]);

const TODAY = `(now() AT TIME ZONE 'UTC')::date`;

async function change(tx: Transaction, code: string, set: string, values: unknown[], only = 'true'): Promise<void> {
  const sql = `UPDATE execution.triggers SET ${set} WHERE tenant = $1 AND code = $2 AND ${only}`;
  await tx.query(sql, [tx.tenant, code, ...values]);
}

export const schedule = (tx: Transaction, code: string, dueAt: Date | null): Promise<void> =>
  change(tx, code, `due_at = $3, claimed_until = '-infinity'`, [dueAt]);

/** These two do nothing if another process has settled the occurrence, or an admin has changed the schedule. */
export const moveOn = (tx: Transaction, code: string, from: Date, to: Date | null): Promise<void> =>
  change(tx, code, `due_at = $4, claimed_until = '-infinity'`, [from, to], 'due_at = $3');

export const postpone = (tx: Transaction, code: string, dueAt: Date, seconds: number): Promise<void> =>
  change(tx, code, `claimed_until = now() + $4 * interval '1 second'`, [dueAt, seconds], 'due_at = $3');

export const noteRun = (tx: Transaction, code: string, id: string): Promise<void> =>
  change(tx, code, 'last_run = $3', [JSON.stringify({ id, at: startTimeOf(id) })]);

export function noteFailure(tx: Transaction, code: string, error: RunledgerError, now: number): Promise<void> {
  const failure = { at: new Date(now).toISOString(), code: error.code, message: error.message, limit: error.limit };
  return change(tx, code, 'last_failure = $3', [JSON.stringify(failure)]);
}

export function countRun(tx: Transaction, { code, definition }: TriggerRow): Promise<void> {
  const set = `runs = CASE WHEN day = ${TODAY} THEN runs + 1 ELSE 1 END, day = ${TODAY}, shares = $3`;
  return change(tx, code, set, [definition.runsPerDay === null]);
}

export const resetCount = (tx: Transaction, code: string): Promise<void> => change(tx, code, 'runs = 0', []);

export interface Overrun {
  code: string;
  limit: 'runsPerDay' | 'triggeredRunsPerDay';
  most: number;
}

/** The trigger that must stop, now that this one has started a run. Of those that share an allowance it is the busiest. */
export async function findOverrun(tx: Transaction, { code, definition }: TriggerRow): Promise<Overrun | undefined> {
  const own = definition.runsPerDay;
  const counts = await tx.query<{ code: string; runs: number }>(
    `SELECT code, runs FROM execution.triggers WHERE tenant = $1 AND day = ${TODAY}
       AND CASE WHEN $3 THEN code = $2 ELSE shares END ORDER BY runs DESC`,
    [tx.tenant, code, own !== null],
  );
  const most = own ?? LIMITS.triggeredRunsPerDay;
  if (!counts[0] || counts.reduce((sum, { runs }) => sum + runs, 0) < most) return undefined;
  return { code: counts[0].code, limit: own === null ? 'triggeredRunsPerDay' : 'runsPerDay', most };
}
