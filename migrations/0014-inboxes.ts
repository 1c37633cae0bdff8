import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

/** Who finds which task and notification, by `role:NAME` or `user:ID`. The content stays in the run's events. */
export class Inboxes1798156800014 extends SqlMigration {
  protected readonly sql = `
    -- Open tasks only.
    CREATE TABLE execution.tasks (
      tenant uuid NOT NULL,
      key text COLLATE "C" NOT NULL,
      run uuid NOT NULL,
      step int NOT NULL,
      excluded uuid,
      PRIMARY KEY (tenant, key, run, step)
    );
    CREATE INDEX tasks_by_run ON execution.tasks (run, step);
    ${tenantTable('execution.tasks', 'SELECT')}

    CREATE TABLE execution.notifications (
      tenant uuid NOT NULL,
      key text COLLATE "C" NOT NULL,
      at timestamptz(3) NOT NULL,
      run uuid NOT NULL,
      seq int NOT NULL,
      excluded uuid,
      PRIMARY KEY (tenant, key, at, run, seq)
    );
    CREATE INDEX notifications_by_run ON execution.notifications (run);
    ${tenantTable('execution.notifications', 'SELECT')}

    -- Notifications that are yet to be mailed.
    CREATE TABLE execution.mail (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      seq int NOT NULL,
      due_at timestamptz NOT NULL DEFAULT now(),
      tries int NOT NULL DEFAULT 0,
      done text[] NOT NULL DEFAULT '{}',
      PRIMARY KEY (tenant, run, seq)
    );
    CREATE INDEX mail_by_time ON execution.mail (due_at);
    ${tenantTable('execution.mail', 'SELECT, UPDATE, DELETE')}

    -- Called by the functions that append to a run and restore one, while they hold its row.
    CREATE FUNCTION execution.write_inboxes(own uuid, of_run uuid, tasks json, notices json) RETURNS void
    LANGUAGE plpgsql AS $body$
    DECLARE task record;
    BEGIN
      FOR task IN SELECT * FROM json_to_recordset(tasks) AS x (step int, keys text[], excluded uuid) LOOP
        DELETE FROM execution.tasks WHERE run = of_run AND step = task.step AND tenant IS NOT DISTINCT FROM own;
        INSERT INTO execution.tasks SELECT own, unnest(task.keys), of_run, task.step, task.excluded;
      END LOOP;
      INSERT INTO execution.notifications
      SELECT own, unnest(x.keys), x.at, of_run, x.seq, x.excluded
      FROM json_to_recordset(notices) AS x (seq int, at timestamptz, keys text[], excluded uuid);
    END $body$;
    REVOKE ALL ON FUNCTION execution.write_inboxes FROM PUBLIC;

    -- False, with nothing changed, if the run has moved on from the event at which these were worked out.
    ${spanningFunction(
      'execution.restore_inboxes',
      '(of_run uuid, at_seq int, tasks json, notices json) RETURNS TABLE (restored boolean)',
      `DECLARE own CONSTANT uuid := current_setting('runledger.tenant')::uuid;
      BEGIN
        PERFORM FROM execution.runs WHERE tenant = own AND id = of_run AND head_seq = at_seq FOR UPDATE;
        restored := FOUND;
        IF restored THEN
          DELETE FROM execution.tasks WHERE run = of_run AND tenant IS NOT DISTINCT FROM own;
          DELETE FROM execution.notifications WHERE run = of_run AND tenant IS NOT DISTINCT FROM own;
          PERFORM execution.write_inboxes(own, of_run, tasks, notices);
        END IF;
        RETURN NEXT;
      END`,
    )}

    ${spanningFunction(
      'execution.claim_mail',
      '(seconds float8) RETURNS TABLE (tenant uuid, run uuid, seq int, tries int, done text[])',
      `BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        RETURN QUERY UPDATE execution.mail SET due_at = now() + seconds * interval '1 second'
        WHERE ctid = (
          SELECT ctid FROM execution.mail WHERE due_at <= now() AND tenant <> ALL (platform.suspended_tenants())
          ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        RETURNING tenant, run, seq, tries, done;
      END`,
    )}`;
}
