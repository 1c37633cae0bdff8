import { LIMITS } from '#kernel';
import type { Transaction } from '#platform';

export interface SessionOwner {
  id: string;
  user: string;
  /** Null where the user signed in at the provider. */
  key: string | null;
}

/** Also clears away the tenant's sessions that have ended. */
export async function insertSession(
  tx: Transaction,
  { id, user, key }: SessionOwner,
  digest: string,
  expiresAt: Date,
): Promise<void> {
  await tx.query('DELETE FROM identity.sessions WHERE tenant = $1 AND expires_at < now()', [tx.tenant]);
  await tx.query(
    `DELETE FROM identity.sessions WHERE tenant = $1 AND id IN (
       SELECT id FROM identity.sessions WHERE tenant = $1 AND user_id = $2 ORDER BY last_used_at DESC OFFSET $3
     )`,
    [tx.tenant, user, LIMITS.userSessions - 1],
  );
  await tx.query(
    'INSERT INTO identity.sessions (tenant, id, user_id, key_id, digest, expires_at) VALUES ($1, $2, $3, $4, $5, $6)',
    [tx.tenant, id, user, key, digest, expiresAt],
  );
}

/** Ends the sessions that match in all that is given, and says whether there was one. */
export async function dropSessions(tx: Transaction, { id, user, key }: Partial<SessionOwner>): Promise<boolean> {
  const dropped = await tx.query(
    `DELETE FROM identity.sessions WHERE tenant = $1 AND ($2::uuid IS NULL OR id = $2) AND ($3::uuid IS NULL OR user_id = $3)
       AND ($4 OR key_id IS NOT DISTINCT FROM $5::uuid) RETURNING id`,
    [tx.tenant, id ?? null, user ?? null, key === undefined, key ?? null],
  );
  return dropped.length > 0;
}

/** Ends every session that is not one of these. */
export async function keepSessions(tx: Transaction, known: SessionOwner[]): Promise<void> {
  const nameOf = ({ id, user, key }: SessionOwner): string => [id, user, key].join();
  const names = new Set(known.map(nameOf));
  const stored = await tx.query<SessionOwner>(
    'SELECT id, user_id AS "user", key_id AS key FROM identity.sessions WHERE tenant = $1',
    [tx.tenant],
  );
  const unknown = stored.filter((session) => !names.has(nameOf(session))).map(({ id }) => id);
  await tx.query('DELETE FROM identity.sessions WHERE tenant = $1 AND id = ANY ($2)', [tx.tenant, unknown]);
}
