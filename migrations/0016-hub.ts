import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

export class Hub1798156800016 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE identity.issuers (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      issuer text COLLATE "C" NOT NULL,
      jwks_url text,
      keys text,
      algorithms text[] NOT NULL,
      speaks_for text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    CREATE INDEX issuers_by_name ON identity.issuers (tenant, issuer);
    ${tenantTable('identity.issuers')}

    -- A tenant has at most one, with the code "hub".
    CREATE TABLE identity.hubs (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      url text NOT NULL,
      hub_tenant uuid NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('identity.hubs')}

    -- Idempotency keys that were cancelled, so that a start which is still on its way finds out.
    CREATE TABLE execution.cancelled_keys (
      tenant uuid NOT NULL,
      user_id uuid NOT NULL,
      start_key text COLLATE "C" NOT NULL,
      at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (tenant, user_id, start_key)
    );
    CREATE INDEX cancelled_keys_by_time ON execution.cancelled_keys (tenant, at);
    ${tenantTable('execution.cancelled_keys', 'SELECT, INSERT, DELETE')}

    -- What Agent nodes wait for from a hub, and the cancellations that are owed to it. A row may outlive its run.
    CREATE TABLE execution.hub_calls (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      step int NOT NULL,
      -- Whom to call, as whom. It holds no content.
      call text NOT NULL,
      instance text,
      -- What the run was last told, or "withdrawn" once it waits no longer.
      status text NOT NULL DEFAULT 'new',
      since timestamptz NOT NULL DEFAULT now(),
      due_at timestamptz NOT NULL DEFAULT now(),
      owner uuid,
      -- Each claim and the withdrawal raise it, so that a late result changes nothing.
      turn int NOT NULL DEFAULT 0,
      PRIMARY KEY (tenant, run, step)
    );
    CREATE INDEX hub_calls_by_time ON execution.hub_calls (due_at);
    CREATE INDEX hub_calls_by_owner ON execution.hub_calls (owner) WHERE owner IS NOT NULL;
    ${tenantTable('execution.hub_calls')}

    -- Part of execution.append. A change without a call is a withdrawal.
    CREATE FUNCTION execution.write_hub_calls(of_tenant uuid, of_run uuid, changes json) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $body$
      INSERT INTO execution.hub_calls (tenant, run, step, call)
      SELECT of_tenant, of_run, c.step, c.call FROM json_to_recordset(changes) AS c (step int, call text)
      WHERE c.call IS NOT NULL ON CONFLICT DO NOTHING;
      UPDATE execution.hub_calls SET status = 'withdrawn', since = now(), due_at = now(), owner = NULL, turn = turn + 1
      WHERE tenant = of_tenant AND run = of_run AND status <> 'withdrawn' AND step = ANY (ARRAY(
        SELECT c.step FROM json_to_recordset(changes) AS c (step int, call text) WHERE c.call IS NULL
      ));
    $body$;

    -- A claim ends with its worker's lease, or after the given time.
    ${spanningFunction(
      'execution.claim_hub_calls',
      `(worker uuid, most int, seconds float8, busy_tenants uuid[])
       RETURNS TABLE (tenant uuid, run uuid, step int, call text, instance text, status text, turn int, "ageMs" float8)`,
      `BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        UPDATE execution.hub_calls SET owner = NULL, due_at = now() WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM execution.hub_calls
          WHERE owner IS NOT NULL AND owner <> ALL (ARRAY(SELECT id FROM execution.workers) || worker)
          FOR UPDATE SKIP LOCKED
        ));
        RETURN QUERY
        UPDATE execution.hub_calls SET owner = worker, due_at = now() + seconds * interval '1 second', turn = turn + 1
        WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM execution.hub_calls WHERE due_at <= now() AND tenant <> ALL (busy_tenants || platform.suspended_tenants())
          ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED
        ))
        RETURNING tenant, run, step, call, instance, status, turn, (extract(epoch FROM now() - since) * 1000)::float8;
      END`,
    )}`;
}
