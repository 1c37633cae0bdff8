import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** The events with fresh digests and hashes, as docs/architecture.md describes them and without the product's code. */
export function rehashed(tenant: string, stream: string, rows: any[]) {
  let previous: string | null = null;
  return rows.map((row) => {
    const { salt, payload, facts, hash: _stored, ...fields } = row;
    const digest = payload === null ? (fields.digest ?? null) : sha256(salt + payload);
    previous = sha256(stringify({ ...fields, tenant, stream, facts: JSON.parse(facts ?? '{}'), digest, previous })!);
    return { ...row, digest, hash: previous };
  });
}

const literal = (value: unknown) => (value === null ? 'NULL' : `'${String(value).replaceAll("'", "''")}'`);

/** What a superuser runs to put these events in the place of a run's, with its head to match. */
export function rewriteSql(tenant: string, run: string, rows: any[]) {
  const chain = rehashed(tenant, `run/${run}`, rows);
  const values = chain.map(({ at, seq, step, format, type, actor, node, facts, hash, digest, salt, payload }) => {
    const fields = [tenant, run, at, seq, step, format, type, actor, node, facts];
    return `(${[...fields, `\\x${hash}`, digest && `\\x${digest}`, salt, payload].map(literal).join()})`;
  });
  return `DELETE FROM execution.events WHERE run = '${run}';
    INSERT INTO execution.events VALUES ${values.join()};
    UPDATE execution.runs SET head_seq = ${chain.length}, head_hash = '\\x${chain.at(-1).hash}' WHERE id = '${run}';`;
}
