import { validate as isUuid } from 'uuid';
import { LIMITS, notFound } from '#kernel';
import type { Transaction } from '#platform';
import type { Hold } from '../../contract/index.js';

const parsed = (rows: { hold: string }[]): Hold[] => rows.map(({ hold }) => JSON.parse(hold) as Hold);

export async function requireHold(tx: Transaction, id: string): Promise<Hold> {
  const sql = 'SELECT hold FROM execution.holds WHERE tenant = $1 AND id = $2';
  const [hold] = isUuid(id) ? parsed(await tx.query(sql, [tx.tenant, id])) : [];
  if (!hold) throw notFound('hold', id.slice(0, LIMITS.nameLength));
  return hold;
}

/** Newest first, and one more than the limit. */
export async function listHoldRows(
  tx: Transaction,
  { active, after, limit }: { active?: boolean; after?: string; limit: number },
): Promise<Hold[]> {
  return parsed(
    await tx.query(
      `SELECT hold FROM execution.holds WHERE tenant = $1 AND ($2::boolean IS NULL OR active = $2)
         AND ($3::uuid IS NULL OR id < $3) ORDER BY id DESC LIMIT $4`,
      [tx.tenant, active, after, limit + 1],
    ),
  );
}

export async function activeHolds(tx: Transaction): Promise<Hold[]> {
  return parsed(await tx.query('SELECT hold FROM execution.holds WHERE tenant = $1 AND active', [tx.tenant]));
}

export async function writeHold(tx: Transaction, hold: Hold): Promise<void> {
  await tx.query(
    'INSERT INTO execution.holds VALUES ($1, $2, $3, $4) ON CONFLICT (tenant, id) DO UPDATE SET active = $3, hold = $4',
    [tx.tenant, hold.id, hold.active, JSON.stringify(hold)],
  );
}
