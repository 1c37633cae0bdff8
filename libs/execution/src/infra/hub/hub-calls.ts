import { randomUUID } from 'node:crypto';
import type { Database, Transaction } from '#platform';
import type { HubInput, HubStatus } from '../../domain/hub/events.js';
import { hubErrands, type HubErrand } from '../../domain/hub/hub-call.js';
import type { RunState } from '../../domain/state.js';
import { storeSignal } from '../run-rows.js';

/** Longer than any one request to a hub. */
const CLAIM_SECONDS = 60;

export interface ClaimedCall extends HubErrand {
  tenant: string;
  run: string;
  step: number;
  /** The hub's run, once it has named it. */
  instance: string | null;
  status: HubStatus | 'new' | 'withdrawn';
  /** Since it was asked for, or last moved on. An outage does not count as a move. */
  ageMs: number;
  turn: number;
}

/** What came of a turn: what the run is told, and the call's next turn, if it has one. */
export interface Settlement {
  signal?: HubInput;
  next?: { status: ClaimedCall['status']; instance?: string; afterMs: number; moved?: boolean };
}

export async function claimHubCalls(
  db: Database,
  worker: string,
  most: number,
  busy: string[],
): Promise<ClaimedCall[]> {
  type Row = Omit<ClaimedCall, keyof HubErrand> & { call: string };
  const rows = await db.call<Row>('execution.claim_hub_calls', [worker, most, CLAIM_SECONDS, busy]);
  return rows.map(({ call, ...row }) => ({ ...row, ...(JSON.parse(call) as HubErrand) }));
}

/** Does nothing if the call was withdrawn or claimed again meanwhile. */
export async function settleHubCall(tx: Transaction, call: ClaimedCall, { signal, next }: Settlement): Promise<void> {
  const where = 'WHERE tenant = $1 AND run = $2 AND step = $3 AND turn = $4 RETURNING step';
  const key = [call.tenant, call.run, call.step, call.turn];
  const rows = await (next
    ? tx.query(
        `UPDATE execution.hub_calls SET owner = NULL, due_at = now() + $5::float8 * interval '1 millisecond',
           status = $6, since = CASE WHEN $8 THEN now() ELSE since END, instance = coalesce($7, instance)
         ${where}`,
        [...key, next.afterMs, next.status, next.instance ?? null, next.moved ?? false],
      )
    : tx.query(`DELETE FROM execution.hub_calls ${where}`, key));
  if (signal && rows.length > 0) await storeSignal(tx, call.run, { key: `hub/${randomUUID()}`, input: signal });
}

/** A call whose row was lost starts again under its key, and so finds the same run on the hub. */
export async function restoreHubCalls(tx: Transaction, run: string, state: RunState): Promise<void> {
  for (const { step, call } of hubErrands(state)) {
    await tx.query(
      `INSERT INTO execution.hub_calls (tenant, run, step, call) VALUES ($1, $2, $3, $4)
       ON CONFLICT (tenant, run, step) DO UPDATE SET call = excluded.call`,
      [tx.tenant, run, step, call],
    );
  }
}
