import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

/** Notes the newest of the events that a statement adds to each stream, in that statement's own transaction. */
function noteMovedHeads(table: string, name: string, key: string, stream: string, condition = 'true'): string {
  const headsOf = (events: string): string => `
    INSERT INTO execution.moved_heads (tenant, stream, seq, hash)
    SELECT DISTINCT ON (tenant, ${key}) tenant, ${stream}, seq, hash FROM ${events} WHERE ${condition}
    ORDER BY tenant, ${key}, seq DESC
    -- An update, never nothing: a checkpoint clears only the head that it saw, so a later commit is not missed.
    ON CONFLICT (tenant, stream) DO UPDATE SET seq = excluded.seq, hash = excluded.hash;`;
  return `
    ${spanningFunction(name, '() RETURNS trigger', `BEGIN ${headsOf('added')} RETURN NULL; END`)}
    CREATE TRIGGER note_moved_heads AFTER INSERT ON ${table} REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION ${name}();
    ${headsOf(table)}`;
}

export class Proof1798156800019 extends SqlMigration {
  protected readonly sql = `
    -- The public keys are sealed with the private one, so that whoever can write here cannot add a key of their own.
    CREATE TABLE identity.checkpoint_keys (tenant uuid PRIMARY KEY, sealed text NOT NULL);
    ${tenantTable('identity.checkpoint_keys', 'SELECT, INSERT, UPDATE')}

    -- The heads that the next checkpoint takes in.
    CREATE TABLE execution.moved_heads (
      tenant uuid NOT NULL,
      seq int NOT NULL,
      stream text COLLATE "C" NOT NULL,
      hash bytea NOT NULL,
      PRIMARY KEY (tenant, stream)
    ) WITH (fillfactor = 80);
    -- Locking a row takes the right to update it.
    ${tenantTable('execution.moved_heads', 'SELECT, UPDATE (seq), DELETE')}

    ${noteMovedHeads('execution.events', 'execution.note_moved_runs', 'run', `'run/' || run`)}
    -- A checkpoint is itself an event, and must not call for the next.
    ${noteMovedHeads('platform.events', 'execution.note_moved_streams', 'stream', 'stream', `stream <> 'checkpoints'`)}

    -- The Merkle log. "nodes" holds the hashes of the full subtrees that end with this leaf, 32 bytes each, lowest first.
    CREATE TABLE execution.log_leaves (
      tenant uuid NOT NULL,
      position bigint NOT NULL,
      seq int NOT NULL,
      stream text COLLATE "C" NOT NULL,
      hash bytea NOT NULL,
      nodes bytea NOT NULL,
      PRIMARY KEY (tenant, position)
    );
    CREATE INDEX log_leaves_by_stream ON execution.log_leaves (tenant, stream) WHERE stream IS NOT NULL;
    ${tenantTable('execution.log_leaves', 'SELECT, INSERT')}

    ${spanningFunction(
      'execution.next_moved_tenant',
      '(after uuid) RETURNS TABLE (id uuid)',
      'BEGIN RETURN QUERY SELECT tenant FROM execution.moved_heads WHERE tenant > after ORDER BY tenant LIMIT 1; END',
    )}`;
}
