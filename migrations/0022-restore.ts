import { SqlMigration } from './sql-migration.js';
import { spanningFunction } from './tenancy.js';

export class Restore1798156800022 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE platform.installation (
      one boolean PRIMARY KEY DEFAULT true CHECK (one),
      -- What platform.home() gave when the row was made or last restored.
      home text NOT NULL,
      -- The time of the last restore in milliseconds. A count would come out the same for two restores of one backup.
      generation bigint NOT NULL DEFAULT 0,
      restored_at timestamptz,
      backup_at timestamptz,
      -- False until the restore is in each tenant's ledger, and the consumers have caught up.
      settled boolean NOT NULL DEFAULT true,
      paused boolean NOT NULL DEFAULT false,
      -- Derived from the secret key, so that a restore can refuse a wrong one before it loads anything.
      key_check text
    );

    -- Differs in any copy made through SQL, as by pg_restore. A replica has its primary's, so a failover changes nothing.
    CREATE FUNCTION platform.home() RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $body$
    BEGIN
      RETURN concat_ws('/',
        (SELECT system_identifier FROM pg_control_system()),
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        'platform.installation'::regclass::oid
      );
    END $body$;
    INSERT INTO platform.installation (home) VALUES (platform.home());

    -- From a restore until the operator resumes. Whatever acts by itself asks this first.
    ${spanningFunction(
      'platform.is_paused',
      '() RETURNS boolean',
      'BEGIN RETURN (SELECT paused OR home <> platform.home() FROM platform.installation WHERE one); END',
    )}

    -- What messages carry. Null while none may flow, since a new one would hide those that a consumer has yet to catch up on.
    ${spanningFunction(
      'platform.generation',
      '() RETURNS float8',
      'BEGIN RETURN (SELECT generation FROM platform.installation WHERE one AND settled AND home = platform.home()); END',
    )}

    ${spanningFunction(
      'platform.mark_restored',
      '(taken_at timestamptz, only_if_moved boolean) RETURNS void',
      `BEGIN
        UPDATE platform.installation SET
          home = platform.home(), generation = greatest(generation + 1, (extract(epoch FROM now()) * 1000)::bigint),
          restored_at = now(), backup_at = taken_at, settled = false, paused = true
        WHERE one AND (home <> platform.home() OR NOT only_if_moved);
        IF FOUND THEN DELETE FROM platform.awaited; END IF;
      END`,
    )}

    -- Also notices a restore of which nobody has told us.
    ${spanningFunction(
      'platform.installation_state',
      '() RETURNS TABLE (generation float8, "restoredAt" timestamptz, "backupAt" timestamptz, settled boolean, paused boolean)',
      `BEGIN
        IF (SELECT home <> platform.home() FROM platform.installation WHERE one) THEN
          PERFORM platform.mark_restored(NULL, true);
        END IF;
        RETURN QUERY SELECT generation::float8, restored_at, backup_at, settled, paused FROM platform.installation WHERE one;
      END`,
    )}

    ${spanningFunction(
      'platform.settle_restore',
      '(of_generation bigint) RETURNS void',
      'BEGIN UPDATE platform.installation SET settled = true WHERE one AND generation = of_generation; END',
    )}

    ${spanningFunction(
      'platform.resume',
      '(of_generation bigint) RETURNS void',
      'BEGIN UPDATE platform.installation SET paused = false WHERE one AND generation = of_generation; END',
    )}

    ${spanningFunction(
      'platform.keep_key_check',
      '(derived text) RETURNS void',
      'BEGIN UPDATE platform.installation SET key_check = derived WHERE one AND key_check IS DISTINCT FROM derived; END',
    )}

    ${spanningFunction(
      'platform.tenant_after',
      '(after uuid) RETURNS TABLE (id uuid)',
      'BEGIN RETURN QUERY SELECT tenant FROM platform.streams WHERE tenant > after ORDER BY tenant LIMIT 1; END',
    )}`;
}
