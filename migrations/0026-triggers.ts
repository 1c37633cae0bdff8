import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

const DEFINED = `
  tenant uuid NOT NULL,
  code text COLLATE "C" NOT NULL,
  version int NOT NULL,
  updated_at timestamptz NOT NULL,
  definition text NOT NULL,
  -- Its signing secrets. Empty if it needs none, or they were lost.
  sealed text NOT NULL`;

export class Triggers1798156800026 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE execution.triggers (
      ${DEFINED},
      -- The occurrence that is to start a run next. It moves on only once that is settled.
      due_at timestamptz(3),
      claimed_until timestamptz NOT NULL DEFAULT '-infinity',
      last_run text,
      last_failure text,
      -- The runs that deliveries have started on that day (UTC).
      day date,
      runs int NOT NULL DEFAULT 0,
      -- They count against the tenant's allowance, and not one of its own.
      shares boolean NOT NULL DEFAULT true,
      PRIMARY KEY (tenant, code)
    );
    CREATE INDEX triggers_by_time ON execution.triggers (due_at) WHERE due_at IS NOT NULL;
    ${tenantTable('execution.triggers')}

    -- At most one of each tenant, so that many triggers of one hold up no other.
    ${spanningFunction(
      'execution.claim_triggers',
      '(seconds float8, busy uuid[], most int) RETURNS TABLE (tenant uuid, code text, "dueAt" timestamptz, now timestamptz)',
      `BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        busy := busy || platform.suspended_tenants();
        RETURN QUERY WITH firsts AS (
          SELECT DISTINCT ON (tenant) tenant, code FROM execution.triggers
          WHERE due_at <= now() AND claimed_until <= now() AND tenant <> ALL (busy) ORDER BY tenant, due_at
        ), taken AS MATERIALIZED (
          SELECT tenant, code FROM execution.triggers t JOIN firsts USING (tenant, code)
          WHERE due_at <= now() AND claimed_until <= now() ORDER BY random() LIMIT most FOR UPDATE OF t SKIP LOCKED
        )
        UPDATE execution.triggers t SET claimed_until = now() + seconds * interval '1 second'
        FROM taken WHERE t.tenant = taken.tenant AND t.code = taken.code
        RETURNING t.tenant, t.code::text COLLATE "default", t.due_at::timestamptz, now();
      END`,
    )}

    CREATE TABLE execution.webhooks (${DEFINED}, PRIMARY KEY (tenant, code));
    ${tenantTable('execution.webhooks')}

    -- Nothing of a run's content. No foreign key, since deleting a webhook must never fail a run's commit.
    CREATE TABLE execution.deliveries (
      tenant uuid NOT NULL,
      webhook text COLLATE "C" NOT NULL,
      run uuid NOT NULL,
      status text NOT NULL DEFAULT 'pending',
      due_at timestamptz DEFAULT now(),
      tries int NOT NULL DEFAULT 0,
      tried_at timestamptz,
      response_status int,
      error text,
      PRIMARY KEY (tenant, webhook, run)
    );
    CREATE INDEX deliveries_due ON execution.deliveries (tenant, webhook, due_at) WHERE due_at IS NOT NULL;
    CREATE INDEX deliveries_settled ON execution.deliveries (tried_at) WHERE due_at IS NULL;
    ${tenantTable('execution.deliveries')}

    -- In the commit of a run's end. For a tenant with no webhook it is one look into an index. A test has the version 0.
    ${spanningFunction(
      'execution.queue_deliveries',
      '() RETURNS trigger',
      `BEGIN
        IF NOT EXISTS (SELECT FROM execution.webhooks WHERE tenant = NEW.tenant) THEN RETURN NULL; END IF;
        INSERT INTO execution.deliveries (tenant, webhook, run)
        SELECT w.tenant, w.code, r.id FROM execution.runs r, execution.webhooks w, CAST(w.definition AS jsonb) AS wanted
        WHERE r.tenant = NEW.tenant AND r.id = NEW.run AND r.parent IS NULL AND r.version > 0 AND w.tenant = NEW.tenant
          AND wanted -> 'active' = 'true' AND wanted -> 'statuses' ? r.status
          AND (wanted -> 'agents' = 'null' OR wanted -> 'agents' ? r.workflow)
        ON CONFLICT DO NOTHING;
        RETURN NULL;
      END`,
    )}
    CREATE TRIGGER queue_deliveries AFTER INSERT ON execution.events FOR EACH ROW
    WHEN (NEW.type IN ('RunCompleted', 'RunFailed', 'RunCancelled')) EXECUTE FUNCTION execution.queue_deliveries();

    -- At most one of each webhook, so that a slow receiver holds up no other. The claim counts the try.
    ${spanningFunction(
      'execution.claim_deliveries',
      '(seconds float8, busy text[], most int) RETURNS TABLE (tenant uuid, webhook text, run uuid, tries int)',
      `DECLARE suspended CONSTANT uuid[] := platform.suspended_tenants();
      BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        RETURN QUERY WITH taken AS MATERIALIZED (
          SELECT w.tenant, w.code, first.run FROM execution.webhooks w, LATERAL (
            SELECT run FROM execution.deliveries WHERE tenant = w.tenant AND webhook = w.code AND due_at <= now()
            ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
          ) first
          WHERE w.tenant <> ALL (suspended) AND w.tenant || ' ' || w.code <> ALL (busy)
            AND w.definition::jsonb -> 'active' = 'true'
          ORDER BY random() LIMIT most
        )
        UPDATE execution.deliveries d SET due_at = now() + seconds * interval '1 second', tries = d.tries + 1, tried_at = now()
        FROM taken WHERE d.tenant = taken.tenant AND d.webhook = taken.code AND d.run = taken.run
        RETURNING d.tenant, d.webhook::text COLLATE "default", d.run, d.tries;
      END`,
    )}

    ${spanningFunction(
      'execution.forget_deliveries',
      '(days int, most int) RETURNS TABLE (more boolean)',
      `BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        DELETE FROM execution.deliveries WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM execution.deliveries WHERE due_at IS NULL AND tried_at < now() - days * interval '1 day'
            AND tenant <> ALL (platform.suspended_tenants())
          LIMIT most FOR UPDATE SKIP LOCKED
        ));
        RETURN QUERY SELECT FOUND;
      END`,
    )}`;
}
