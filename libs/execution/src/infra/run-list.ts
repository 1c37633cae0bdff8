import type { InputOf } from '#kernel';
import type { Transaction } from '#platform';
import type { listRuns } from '../contract/index.js';
import { idBoundAt } from './run-ids.js';
import { indexKey, RUN_COLUMNS, type RunRow } from './run-rows.js';

const DAY_MS = 24 * 60 * 60 * 1000;

export type RunFilter = Omit<InputOf<typeof listRuns>, 'user'> & { userId?: string | undefined };

/** Gives one row more than the limit, for `toPage`. */
export function listRunRows(tx: Transaction, filter: RunFilter): Promise<RunRow[]> {
  const { after, userId, agent, workflow, version, status, label = [], from, to, limit } = filter;
  const parameters: unknown[] = [tx.tenant];
  const conditions = ['tenant = $1'];
  const where = (condition: string, value: unknown): void => {
    if (value !== undefined) conditions.push(condition.replaceAll('?', `$${parameters.push(value)}`));
  };
  where('id < ?', after);
  where('user_id = ?', userId);
  // An agent's workflow has its code, and that column has the index.
  where('agent = ? AND workflow = ?', agent);
  where('workflow = ?', workflow);
  where('version = ?', version);
  where('status = ?', status);
  where('id >= ?', from && idBoundAt(Date.parse(from)));
  where('id < ?', to && idBoundAt(Date.parse(to) + (to.includes('T') ? 1 : DAY_MS)));
  for (const pair of label) {
    const colon = pair.indexOf(':');
    const key = indexKey(pair.slice(0, colon), pair.slice(colon + 1));
    where('id IN (SELECT run FROM execution.run_labels WHERE tenant = $1 AND label = ?)', key);
  }
  const sql = `SELECT ${RUN_COLUMNS} FROM execution.runs WHERE ${conditions.join(' AND ')} ORDER BY id DESC`;
  return tx.query(`${sql} LIMIT $${parameters.push(limit + 1)}`, parameters);
}

export function listRunRowsOfWorkflows(tx: Transaction, workflows: string[], filter: RunFilter): Promise<RunRow[]> {
  return tx.query(
    `SELECT newest.* FROM unnest($2::text[]) AS wanted (code), LATERAL (
       SELECT ${RUN_COLUMNS} FROM execution.runs
       WHERE tenant = $1 AND workflow = wanted.code AND ($3::uuid IS NULL OR user_id = $3) AND ($4::uuid IS NULL OR id < $4)
       ORDER BY id DESC LIMIT $5
     ) newest ORDER BY id DESC`,
    [tx.tenant, workflows, filter.userId, filter.after, filter.limit + 1],
  );
}
