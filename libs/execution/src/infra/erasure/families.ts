// A run's family is the run, its child runs, its forks and retries, and theirs. They hold copies of its content.
import type { Transaction } from '#platform';
import type { Hold } from '../../contract/index.js';
import { copiesFirst } from '../../domain/copies-first.js';
import { conditionOf } from '../run-list.js';
import { RUN_COLUMNS, type RunRow } from '../run-rows.js';

// In these, IS NOT DISTINCT and OFFSET 0 keep the planner on the index that is meant, with or without statistics.
const below = (run: string): string => `LATERAL (
  SELECT id FROM execution.runs WHERE parent = ${run} AND tenant IS NOT DISTINCT FROM $1
  UNION ALL SELECT id FROM execution.runs WHERE origin = ${run} AND tenant IS NOT DISTINCT FROM $1 OFFSET 0
)`;
const rowOf = (run: string): string =>
  `LATERAL (SELECT * FROM execution.runs WHERE tenant = $1 AND id = ${run} LIMIT 1)`;

const FAMILY = `family (root, id) AS (
  SELECT id, id FROM unnest($2::uuid[]) AS roots (id) UNION SELECT f.root, b.id FROM family f, ${below('f.id')} b
)`;

/** The planner takes a recursive query for a huge one, and would spend far longer compiling it than it runs. */
async function walk<Row>(tx: Transaction, sql: string, parameters: unknown[]): Promise<Row[]> {
  await tx.query('SET LOCAL jit = off');
  return tx.query(sql, parameters);
}

/** For each run, the one at the top of its parents. */
export async function rootsOf(tx: Transaction, ids: readonly string[]): Promise<Map<string, string>> {
  const rows = await walk<{ id: string; root: string }>(
    tx,
    `WITH RECURSIVE line (id, root, parent) AS (
       SELECT r.id, r.id, r.parent FROM unnest($2::uuid[]) AS given (id), ${rowOf('given.id')} r
       UNION SELECT l.id, r.id, r.parent FROM line l, ${rowOf('l.parent')} r
     ) SELECT id, root FROM line WHERE parent IS NULL`,
    [tx.tenant, ids],
  );
  return new Map(rows.map(({ id, root }) => [id, root]));
}

/** The members that are not erased, each before the run that it came from. */
export async function familiesOf(tx: Transaction, roots: readonly string[]): Promise<Map<string, RunRow[]>> {
  const rows = await walk<RunRow & { root: string }>(
    tx,
    `WITH RECURSIVE ${FAMILY}
     SELECT root, ${RUN_COLUMNS} FROM (SELECT f.root, r.* FROM family f, ${rowOf('f.id')} r) members`,
    [tx.tenant, roots],
  );
  const families = new Map<string, RunRow[]>(roots.map((root) => [root, []]));
  for (const row of rows) if (!row.erased) families.get(row.root)?.push(row);
  return new Map([...families].map(([root, members]) => [root, copiesFirst(members)]));
}

export interface Ties {
  /** The holds that match a run which needs the family. */
  holds: string[];
  /** A run that needs it has not ended. */
  inUse: boolean;
}

/** A family is needed by its members, by the later turns of their chats with their families, and by all that those came from. */
export async function tiesOf(tx: Transaction, roots: readonly string[], holds: Hold[]): Promise<Map<string, Ties>> {
  const parameters: unknown[] = [tx.tenant, roots];
  const matches = holds.map(({ id, selection: { run, user, approver, ...filter } }) => {
    const condition = conditionOf({ ...filter, userId: user, approverId: approver }, parameters);
    const only = run === undefined ? '' : ` AND id = $${parameters.push(run)}`;
    return `CASE WHEN bool_or(${condition}${only}) THEN $${parameters.push(id)}::text END`;
  });
  const rows = await walk<Ties & { root: string }>(
    tx,
    `WITH RECURSIVE ${FAMILY}, users (root, id) AS (
       SELECT root, id FROM family
       UNION SELECT f.root, later.run FROM family f, LATERAL (
         SELECT chat, turn FROM execution.chat_turns WHERE tenant = $1 AND run = f.id LIMIT 1
       ) own, LATERAL (
         SELECT run FROM execution.chat_turns WHERE tenant = $1 AND chat = own.chat AND turn > own.turn
         UNION SELECT run FROM execution.chat_turns WHERE tenant = $1 AND chat = own.chat AND queued_at IS NOT NULL
           AND turn IS NULL
       ) later
       UNION SELECT u.root, b.id FROM users u, ${below('u.id')} b
     ), tied (root, id) AS (
       SELECT root, id FROM users
       UNION SELECT t.root, above FROM tied t, ${rowOf('t.id')} r, unnest(ARRAY[r.parent, r.origin]) AS above
     )
     SELECT root, array_remove(ARRAY[${matches.join(', ')}]::text[], NULL) AS holds, bool_or(ended_at IS NULL) AS "inUse"
     FROM (SELECT t.root, r.* FROM tied t, ${rowOf('t.id')} r) runs WHERE NOT erased GROUP BY root`,
    parameters,
  );
  return new Map(rows.map(({ root, ...ties }) => [root, ties]));
}
