import { RunledgerError } from '#kernel';
import type { Transaction } from '#platform';
import { CHECKPOINT_STREAM, PublishedCheckpoint, type Leaf, type StreamHead } from '../../contract/index.js';
import { joined, subtreesOf, type Span, type Subtree } from '../../proof/merkle.js';

const HASH_DIGITS = 64;
const LEAF_COLUMNS = `position::float8 AS position, stream, seq, encode(hash, 'hex') AS hash`;

export const damagedLog = (reason: string): RunledgerError =>
  new RunledgerError('tampered', `The tenant's log cannot be trusted: ${reason}`);

/** Newest first. Their signatures are for the caller to check. */
export async function readCheckpoints(tx: Transaction, limit: number, before?: string): Promise<PublishedCheckpoint[]> {
  const rows = await tx.query<{ seq: number; payload: string | null }>(
    `SELECT seq, payload FROM platform.events WHERE tenant = $1 AND stream = $2 AND ($3::bigint IS NULL OR seq < $3)
     ORDER BY seq DESC LIMIT $4`,
    [tx.tenant, CHECKPOINT_STREAM, before, limit],
  );
  return rows.map(({ seq, payload }) => {
    try {
      return PublishedCheckpoint.parse(JSON.parse(payload ?? ''));
    } catch {
      throw damagedLog(`checkpoint ${seq} cannot be read`);
    }
  });
}

export const newestCheckpoint = async (tx: Transaction): Promise<PublishedCheckpoint | undefined> =>
  (await readCheckpoints(tx, 1))[0];

/** Reads these subtrees in one statement. What it gives throws for one whose leaf is gone. */
export async function readSubtrees(tx: Transaction, wanted: readonly Subtree[]): Promise<(subtree: Subtree) => string> {
  const rows = await tx.query<{ last: number; nodes: string }>(
    `SELECT last::float8, nodes FROM unnest($2::bigint[]) AS wanted (last), LATERAL (
       SELECT encode(nodes, 'hex') AS nodes FROM execution.log_leaves WHERE tenant = $1 AND position = last LIMIT 1
     ) leaf`,
    [tx.tenant, [...new Set(wanted.map(({ last }) => last))]],
  );
  const stored = new Map(rows.map(({ last, nodes }) => [last, nodes]));
  return ({ last, level }) => {
    const hash = stored.get(last)?.slice(level * HASH_DIGITS, (level + 1) * HASH_DIGITS);
    if (hash?.length !== HASH_DIGITS) throw damagedLog(`leaf ${last} is missing or changed`);
    return hash;
  };
}

/** The hashes of each proof's nodes. A proof takes O(log n) rows. */
export async function readProofs(tx: Transaction, proofs: readonly Span[][]): Promise<string[][]> {
  const hashOf = await readSubtrees(tx, proofs.flat().flatMap(subtreesOf));
  return proofs.map((spans) => spans.map((span) => joined(subtreesOf(span).map(hashOf))));
}

export function readLeaves(tx: Transaction, after: number, limit: number): Promise<Leaf[]> {
  return tx.query(
    `SELECT ${LEAF_COLUMNS} FROM execution.log_leaves l WHERE tenant = $1 AND l.position > $2 ORDER BY l.position LIMIT $3`,
    [tx.tenant, after, limit],
  );
}

/** Oldest first. */
export async function leavesOfStream(tx: Transaction, stream: string): Promise<Leaf[]> {
  const sql = `SELECT ${LEAF_COLUMNS} FROM execution.log_leaves WHERE tenant = $1 AND stream = $2`;
  // Sorted here: asked for the order, a planner with no statistics walks the tenant's whole log.
  const leaves = await tx.query<Leaf>(sql, [tx.tenant, stream]);
  return leaves.sort((a, b) => a.position - b.position);
}

export async function storeLeaves(tx: Transaction, leaves: readonly (Leaf & { nodes: string })[]): Promise<void> {
  await tx.query(
    `INSERT INTO execution.log_leaves (tenant, position, seq, stream, hash, nodes)
     SELECT $1, position, seq, stream, decode(hash, 'hex'), decode(nodes, 'hex')
     FROM json_to_recordset($2) AS leaf (position bigint, seq int, stream text, hash text, nodes text)`,
    [tx.tenant, JSON.stringify(leaves)],
  );
}

export function readMovedHeads(tx: Transaction, after: string, limit: number): Promise<StreamHead[]> {
  return tx.query(
    `SELECT stream, seq, encode(hash, 'hex') AS hash FROM execution.moved_heads WHERE tenant = $1 AND stream > $2
     ORDER BY stream LIMIT $3`,
    [tx.tenant, after, limit],
  );
}

export async function hasMoved(tx: Transaction, stream: string): Promise<boolean> {
  const sql = 'SELECT FROM execution.moved_heads WHERE tenant = $1 AND stream = $2';
  return (await tx.query(sql, [tx.tenant, stream])).length > 0;
}

/** A head that has moved again stays, and so does one that is moving now: this never waits for an append. */
export async function clearMovedHeads(tx: Transaction, heads: readonly StreamHead[]): Promise<void> {
  await tx.query(
    `DELETE FROM execution.moved_heads WHERE ctid = ANY (ARRAY(
       SELECT unmoved.place FROM unnest($2::text[], $3::int[]) AS seen (name, n), LATERAL (
         SELECT ctid AS place FROM execution.moved_heads WHERE tenant = $1 AND stream = name AND seq = n FOR UPDATE SKIP LOCKED
       ) unmoved))`,
    [tx.tenant, heads.map(({ stream }) => stream), heads.map(({ seq }) => seq)],
  );
}
