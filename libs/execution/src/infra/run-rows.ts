import { hash } from 'node:crypto';
import { EVENT_COLUMNS, type EventRow, type Transaction } from '#platform';
import type { RunStatus } from '../contract/index.js';
import type { Input } from '../domain/events.js';

export { toEvent } from '../proof/stored-forms.js';

export interface RunRow {
  id: string;
  headSeq: number;
  headHash: string;
  epoch: number;
  owner: string | null;
  revision: number;
  status: RunStatus;
  agent: string | null;
  workflow: string;
  version: number;
  userId: string;
  userCode: string;
  parent: string | null;
  /** The run of which it is a fork or a retry. */
  origin: string | null;
  erased: boolean;
  labels: string | null;
  inputTokens: number | null;
  outputTokens: number | null;
  endedAt: Date | null;
}

export const RUN_COLUMNS = `id, head_seq AS "headSeq", encode(head_hash, 'hex') AS "headHash", epoch, owner, revision,
  status, agent, workflow, version, user_id AS "userId", user_code AS "userCode", parent, origin, erased, labels,
  input_tokens AS "inputTokens", output_tokens AS "outputTokens", ended_at AS "endedAt"`;

/** Labels and idempotency keys are indexed by digest: they can hold any text, and be longer than an index entry. */
export const indexKey = (...texts: string[]): string => hash('sha256', JSON.stringify(texts), 'base64url').slice(0, 22);

export function findRuns(tx: Transaction, ids: readonly string[]): Promise<RunRow[]> {
  return tx.query(`SELECT ${RUN_COLUMNS} FROM execution.runs WHERE tenant = $1 AND id = ANY ($2)`, [tx.tenant, ids]);
}

export async function findRun(tx: Transaction, id: string): Promise<RunRow | undefined> {
  return (await findRuns(tx, [id]))[0];
}

export async function findRunByStartKey(tx: Transaction, user: string, key: string): Promise<RunRow | undefined> {
  const sql = `SELECT ${RUN_COLUMNS} FROM execution.runs WHERE tenant = $1 AND user_id = $2 AND start_key = $3`;
  return (await tx.query<RunRow>(sql, [tx.tenant, user, indexKey(key)]))[0];
}

export function readEvents(tx: Transaction, run: string, after: number, upTo: number): Promise<EventRow[]> {
  return tx.query(
    `SELECT ${EVENT_COLUMNS} FROM execution.events WHERE tenant = $1 AND run = $2 AND seq > $3 AND seq <= $4 ORDER BY seq`,
    [tx.tenant, run, after, upTo],
  );
}

export const sizeOf = ({ facts, payload }: EventRow): number => (facts?.length ?? 0) + (payload?.length ?? 0);

export interface Signal {
  key: string;
  input: Input;
}

export async function readDueSignals(tx: Transaction, run: string): Promise<Signal[]> {
  const rows = await tx.query<{ key: string; input: string }>(
    'SELECT key, input FROM execution.signals WHERE tenant = $1 AND run = $2 AND due_at <= now() ORDER BY due_at',
    [tx.tenant, run],
  );
  return rows.map(({ key, input }) => ({ key, input: JSON.parse(input) as Input }));
}

/** Under this key, or one that goes on from it. */
export async function hasDueSignal(tx: Transaction, run: string, key: string): Promise<boolean> {
  const sql =
    'SELECT FROM execution.signals WHERE tenant = $1 AND run = $2 AND starts_with(key, $3) AND due_at <= now()';
  return (await tx.query(sql, [tx.tenant, run, key])).length > 0;
}

/** False if the key is taken. */
export async function storeSignal(tx: Transaction, run: string, { key, input }: Signal): Promise<boolean> {
  const sql = 'INSERT INTO execution.signals VALUES ($1, $2, $3, now(), $4) ON CONFLICT DO NOTHING RETURNING key';
  return (await tx.query(sql, [tx.tenant, run, key, JSON.stringify(input)])).length > 0;
}
