import { SqlMigration } from './sql-migration.js';
import { spanningFunction } from './tenancy.js';

/** Who owns which run. All times are the database's. None of these waits for a run's lock. */
export class Leases1798156800008 extends SqlMigration {
  protected readonly sql = `
    ${spanningFunction(
      'execution.renew_lease',
      '(worker uuid, seconds float8, reap boolean, only_worker boolean) RETURNS TABLE (tenant uuid, id uuid, epoch int)',
      `BEGIN
        INSERT INTO execution.workers VALUES (worker, now() + seconds * interval '1 second')
        ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until;
        DELETE FROM execution.workers WHERE id IN (
          SELECT id FROM execution.workers 
          WHERE reap AND id <> worker AND (only_worker OR lease_until < now()) FOR UPDATE SKIP LOCKED
        );
        UPDATE execution.runs SET owner = NULL, queued_at = now(), crashes = crashes + 1
        WHERE (tenant, id) IN (
          SELECT tenant, id FROM execution.runs
          WHERE owner IS NOT NULL AND owner <> ALL (ARRAY(SELECT id FROM execution.workers))
          FOR UPDATE SKIP LOCKED
        );
        RETURN QUERY SELECT tenant, id, epoch FROM execution.runs WHERE owner = worker;
      END`,
    )}

    ${spanningFunction(
      'execution.release_run',
      '(worker uuid, of_tenant uuid, run uuid, at_epoch int, blame int) RETURNS void',
      `BEGIN
        UPDATE execution.runs SET owner = NULL, queued_at = now(), crashes = crashes + blame
        WHERE tenant = of_tenant AND id = run AND epoch = at_epoch AND owner IS NOT DISTINCT FROM worker;
      END`,
    )}

    ${spanningFunction(
      'execution.retire_worker',
      '(worker uuid) RETURNS void',
      `BEGIN
        UPDATE execution.runs SET owner = NULL, queued_at = now() WHERE owner = worker;
        DELETE FROM execution.workers WHERE id = worker;
      END`,
    )}

    -- Queues the ownerless runs for which a signal is due, and names the worker's own that have one.
    ${spanningFunction(
      'execution.deliver_signals',
      '(worker uuid) RETURNS TABLE (id uuid)',
      `DECLARE due record;
      BEGIN
        FOR due IN
          SELECT s.tenant, s.run, r.owner, r.queued_at, r.ended_at
          FROM (SELECT DISTINCT tenant, run FROM execution.signals WHERE due_at <= now()) s,
            LATERAL (SELECT * FROM execution.runs WHERE tenant = s.tenant AND id = s.run LIMIT 1) r
        LOOP
          IF due.ended_at IS NOT NULL THEN
            DELETE FROM execution.signals WHERE ctid IN (
              SELECT ctid FROM execution.signals WHERE tenant = due.tenant AND run = due.run FOR UPDATE SKIP LOCKED
            );
          ELSIF due.owner = worker THEN
            RETURN QUERY SELECT due.run;
          ELSIF due.owner IS NULL AND due.queued_at IS NULL THEN
            UPDATE execution.runs SET queued_at = now() WHERE (tenant, id) IN (
              SELECT tenant, id FROM execution.runs
              WHERE tenant = due.tenant AND id = due.run AND owner IS NULL AND ended_at IS NULL FOR UPDATE SKIP LOCKED
            );
          END IF;
        END LOOP;
      END`,
    )}

    -- Takes queued runs, each tenant's oldest in turn. Suspects, whose crash counts are given, are taken apart from the rest.
    ${spanningFunction(
      'execution.claim_runs',
      `(worker uuid, most int, known_revision int, suspect_counts int[], suspects boolean, passed_over uuid[])
       RETURNS TABLE (tenant uuid, id uuid, epoch int, crashes int)`,
      `BEGIN
        IF NOT EXISTS (SELECT FROM execution.runs WHERE queued_at IS NOT NULL) THEN RETURN; END IF;
        IF platform.is_paused() THEN RETURN; END IF;
        passed_over := passed_over || platform.suspended_tenants();
        RETURN QUERY
        WITH RECURSIVE waiting (tenant) AS (
          (SELECT tenant FROM execution.runs WHERE queued_at IS NOT NULL ORDER BY tenant, queued_at LIMIT 1)
          UNION ALL
          SELECT (
            SELECT r.tenant FROM execution.runs r WHERE r.queued_at IS NOT NULL AND r.tenant > w.tenant
            ORDER BY r.tenant, r.queued_at LIMIT 1
          ) FROM waiting w WHERE w.tenant IS NOT NULL
        ), chosen AS (
          SELECT w.tenant, q.id FROM (SELECT tenant FROM waiting WHERE tenant <> ALL (passed_over)) w, LATERAL (
            SELECT r.id, r.queued_at FROM execution.runs r
            WHERE r.tenant = w.tenant AND r.queued_at IS NOT NULL AND r.revision <= known_revision
              AND (r.crashes = ANY (suspect_counts)) = suspects
            ORDER BY r.queued_at LIMIT most
          ) q
          ORDER BY row_number() OVER (PARTITION BY w.tenant ORDER BY q.queued_at), random() LIMIT most
        ), locked AS MATERIALIZED (
          SELECT l.tenant, l.id FROM chosen c, LATERAL (
            SELECT r.tenant, r.id, r.queued_at FROM execution.runs r WHERE r.tenant = c.tenant AND r.id = c.id
            LIMIT 1 FOR UPDATE SKIP LOCKED
          ) l WHERE l.queued_at IS NOT NULL
        )
        UPDATE execution.runs r SET owner = worker, queued_at = NULL, epoch = r.epoch + 1
        FROM locked l WHERE r.tenant = l.tenant AND r.id = l.id
        RETURNING r.tenant, r.id, r.epoch, r.crashes;
      END`,
    )}
    ALTER FUNCTION execution.claim_runs SET enable_hashjoin = off SET enable_mergejoin = off;

    -- A cancellation or a time-out performs no effect, so it waits neither for a slot nor for a suspect's trial.
    -- In a pause only a run that is being cancelled is taken: for the request, and for the ends of its children.
    ${spanningFunction(
      'execution.claim_signalled',
      `(worker uuid, most int, known_revision int)
       RETURNS TABLE (tenant uuid, id uuid, epoch int, crashes int)`,
      `DECLARE paused CONSTANT boolean := platform.is_paused();
        suspended CONSTANT uuid[] := platform.suspended_tenants();
      BEGIN
        RETURN QUERY
        WITH locked AS MATERIALIZED (
          SELECT l.tenant, l.id FROM (
            SELECT DISTINCT tenant, run FROM execution.signals g
            WHERE due_at <= now() AND tenant <> ALL (suspended) AND (NOT paused OR key = 'cancel' OR (key LIKE 'child/%' AND (
              SELECT true FROM execution.events e WHERE e.tenant = g.tenant AND e.run = g.run AND type = 'CancelRequested' LIMIT 1
            )))
          ) s, LATERAL (
            SELECT r.tenant, r.id FROM execution.runs r
            WHERE r.tenant = s.tenant AND r.id = s.run AND r.owner IS NULL AND r.ended_at IS NULL
              AND r.revision <= known_revision
            LIMIT 1 FOR UPDATE SKIP LOCKED
          ) l LIMIT most
        )
        UPDATE execution.runs r SET owner = worker, queued_at = NULL, epoch = r.epoch + 1
        FROM locked l WHERE r.tenant = l.tenant AND r.id = l.id
        RETURNING r.tenant, r.id, r.epoch, r.crashes;
      END`,
    )}
    ALTER FUNCTION execution.claim_signalled SET enable_hashjoin = off SET enable_mergejoin = off;

    CREATE INDEX runs_under_suspicion ON execution.runs (crashes) WHERE crashes > 0 AND queued_at IS NOT NULL;
    ${spanningFunction(
      'execution.suspect_waits',
      '(known_revision int, suspect_counts int[]) RETURNS TABLE (waits boolean)',
      `BEGIN
        RETURN QUERY SELECT EXISTS (
          SELECT FROM execution.runs
          WHERE crashes > 0 AND queued_at IS NOT NULL AND crashes = ANY (suspect_counts) AND revision <= known_revision
            AND tenant <> ALL (platform.suspended_tenants())
        );
      END`,
    )}`;
}
