import type { Transaction } from '#platform';
import type { Spending } from '../../domain/spending.js';

export type UsageEntry = Spending & Record<'tenant' | 'day' | 'agent' | 'userId', string>;

export async function addUsage(tx: Transaction, entries: readonly UsageEntry[]): Promise<void> {
  await tx.query('SELECT execution.add_usage(ARRAY[$1::json])', [JSON.stringify(entries)]);
}
