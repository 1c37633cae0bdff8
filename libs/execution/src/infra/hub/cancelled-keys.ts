import type { Transaction } from '#platform';
import { indexKey } from '../run-rows.js';

/** A key is remembered for a day, which is far longer than a request is on its way. */
export async function cancelKey(tx: Transaction, user: string, key: string): Promise<void> {
  await tx.query(`DELETE FROM execution.cancelled_keys WHERE tenant = $1 AND at < now() - interval '1 day'`, [
    tx.tenant,
  ]);
  const row = [tx.tenant, user, indexKey(key)];
  await tx.query('INSERT INTO execution.cancelled_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', row);
}

export async function isKeyCancelled(tx: Transaction, user: string, key: string): Promise<boolean> {
  const sql = 'SELECT FROM execution.cancelled_keys WHERE tenant = $1 AND user_id = $2 AND start_key = $3';
  return (await tx.query(sql, [tx.tenant, user, indexKey(key)])).length > 0;
}
