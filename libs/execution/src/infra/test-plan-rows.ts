import type { Ledger, Transaction } from '#platform';
import { TEST_PLAN_STREAM, TEST_VERSION, TestPlanKept } from '../contract/index.js';
import { planDigestOf } from '../proof/stored-forms.js';

type Kept = Record<'plan' | 'positions', string>;

export async function readTestPlan(tx: Transaction, digest: string): Promise<(Kept & { version: number }) | undefined> {
  const sql = 'SELECT plan, positions FROM execution.test_plans WHERE tenant = $1 AND digest = $2';
  const [row] = await tx.query<Kept>(sql, [tx.tenant, digest]);
  return row && { ...row, version: TEST_VERSION };
}

export async function writeTestPlan(tx: Transaction, digest: string, kept: Kept | undefined): Promise<void> {
  if (!kept) {
    await tx.query('DELETE FROM execution.test_plans WHERE tenant = $1 AND digest = $2', [tx.tenant, digest]);
    return;
  }
  await tx.query(
    `INSERT INTO execution.test_plans VALUES ($1, $2, $3, $4)
     ON CONFLICT (tenant, digest) DO UPDATE SET plan = $3, positions = $4`,
    [tx.tenant, digest, kept.plan, kept.positions],
  );
}

/** Testing the same draft again stores nothing more. */
export async function keepTestPlan(
  ledger: Ledger,
  tx: Transaction,
  workflow: string,
  { plan, positions }: Kept,
): Promise<void> {
  const digest = planDigestOf(plan);
  const stream = await ledger.open(tx, TEST_PLAN_STREAM + digest);
  const before = await readTestPlan(tx, digest);
  if (before?.plan === plan && before.positions === positions) return;
  await stream.append(TestPlanKept, { plan, positions }, { workflow });
  await writeTestPlan(tx, digest, { plan, positions });
}
