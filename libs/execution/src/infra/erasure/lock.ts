// One lock for each tenant. A batch of erasure holds it from its look at the legal holds to its commit.
import type { Transaction } from '#platform';

const KEY = `hashtextextended('erasure ' || $1, 0)`;

export async function lockErasure(tx: Transaction): Promise<void> {
  await tx.query(`SELECT pg_advisory_xact_lock(${KEY})`, [tx.tenant]);
}

/** Waits for a batch that is under way, and lets none begin until the transaction ends. */
export async function keepErasureOut(tx: Transaction): Promise<void> {
  await tx.query(`SELECT pg_advisory_xact_lock_shared(${KEY})`, [tx.tenant]);
}
