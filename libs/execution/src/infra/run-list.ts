import type { Transaction } from '#platform';
import { endOfMoment, TEST_VERSION, type RunSelection } from '../contract/index.js';
import { idBoundAt } from './run-ids.js';
import { markOf } from './run-marks.js';
import { indexKey, RUN_COLUMNS, type RunRow } from './run-rows.js';

/** A selection with its users as ids. */
export type RunFilter = Omit<RunSelection, 'user' | 'approver'> & {
  userId?: string;
  approverId?: string;
  withoutTests?: boolean;
};
export interface RunRange {
  after?: string;
  limit: number;
}

/** A condition on `execution.runs`. The tenant must be the first of the parameters, to which it adds its own. */
export function conditionOf(filter: RunFilter & { after?: string }, parameters: unknown[]): string {
  const { after, userId, approverId, document, agent, workflow, version, status, label = [], from, to } = filter;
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
  where('version <> ?', filter.withoutTests ? TEST_VERSION : undefined);
  where('status = ?', status);
  where('id >= ?', from && idBoundAt(Date.parse(from)));
  where('id < ?', to && idBoundAt(endOfMoment(to)));
  for (const pair of label) {
    const colon = pair.indexOf(':');
    const key = indexKey(pair.slice(0, colon), pair.slice(colon + 1));
    where('id IN (SELECT run FROM execution.run_labels WHERE tenant = $1 AND label = ?)', key);
  }
  for (const mark of [approverId && markOf('approver', approverId), document && markOf('document', document)])
    where('id IN (SELECT run FROM execution.run_marks WHERE tenant = $1 AND mark = ?)', mark);
  return conditions.join(' AND ');
}

/** Newest first. Gives one row more than the limit, for `toPage`. */
export function listRunRows(tx: Transaction, filter: RunFilter & RunRange): Promise<RunRow[]> {
  const parameters: unknown[] = [tx.tenant];
  const sql = `SELECT ${RUN_COLUMNS} FROM execution.runs WHERE ${conditionOf(filter, parameters)} ORDER BY id DESC`;
  return tx.query(`${sql} LIMIT $${parameters.push(filter.limit + 1)}`, parameters);
}

export function listRunRowsOfWorkflows(
  tx: Transaction,
  workflows: string[],
  filter: Pick<RunFilter, 'userId'> & RunRange,
): Promise<RunRow[]> {
  return tx.query(
    `SELECT newest.* FROM unnest($2::text[]) AS wanted (code), LATERAL (
       SELECT ${RUN_COLUMNS} FROM execution.runs
       WHERE tenant = $1 AND workflow = wanted.code AND ($3::uuid IS NULL OR user_id = $3) AND ($4::uuid IS NULL OR id < $4)
       ORDER BY id DESC LIMIT $5
     ) newest ORDER BY id DESC`,
    [tx.tenant, workflows, filter.userId, filter.after, filter.limit + 1],
  );
}
