import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

const OWN = `own CONSTANT uuid := current_setting('runledger.tenant')::uuid;`;

/** The planner would keep samples of these, which outlive their rows. */
const unsampled = (table: string, ...columns: string[]): string =>
  `ALTER TABLE ${table} ${columns.map((column) => `ALTER ${column} SET STATISTICS 0`).join(', ')};`;

/** The only functions that alter events. Each drops payloads, and only those that an event of their stream explains. */
export class Erasure1798156800020 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE execution.erasures (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      -- Null once it has ended.
      due_at timestamptz,
      job text NOT NULL,
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX erasures_by_time ON execution.erasures (due_at) WHERE due_at IS NOT NULL;
    ${tenantTable('execution.erasures')}

    CREATE TABLE execution.holds (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      active boolean NOT NULL,
      hold text NOT NULL,
      PRIMARY KEY (tenant, id)
    );
    ${tenantTable('execution.holds')}

    CREATE TABLE execution.retention (
      tenant uuid PRIMARY KEY,
      days float8,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      -- How far the sweep that is under way has come.
      after uuid,
      due_at timestamptz NOT NULL DEFAULT now()
    );
    CREATE INDEX retention_by_time ON execution.retention (due_at) WHERE days IS NOT NULL;
    ${tenantTable('execution.retention')}
    CREATE INDEX runs_retained ON execution.runs (tenant, id) WHERE parent IS NULL AND NOT erased;

    ${unsampled('execution.events', 'salt', 'payload')}
    ${unsampled('platform.events', 'salt', 'payload')}
    ${unsampled('execution.runs', 'labels', 'user_code', 'start_key')}
    ${unsampled('execution.signals', 'input')}
    ${unsampled('execution.images', 'content', 'sha256')}
    ${unsampled('execution.site_tokens', 'sealed')}
    ${unsampled('execution.cancelled_keys', 'start_key')}
    ${unsampled('execution.hub_calls', 'call')}
    ${unsampled('execution.mail', 'done')}
    ${unsampled('execution.erasures', 'job')}
    ${unsampled('execution.holds', 'hold')}
    ${unsampled('identity.users', 'code', 'name', 'email', 'identity')}
    ${unsampled('identity.keys', 'name')}

    -- The tables whose files still hold what was erased. It has no key, so that tenants never wait for each other here.
    CREATE TABLE platform.scrubs_owed (name text NOT NULL);
    ${spanningFunction(
      'platform.owe_scrub',
      '(tables regclass[]) RETURNS void',
      `BEGIN
        INSERT INTO platform.scrubs_owed SELECT unnest(tables)::text EXCEPT SELECT name FROM platform.scrubs_owed;
      END`,
    )}

    ${spanningFunction(
      'platform.drop_payloads',
      '(of_stream text, explained_at int) RETURNS void',
      `DECLARE ${OWN}
      BEGIN
        UPDATE platform.events SET payload = NULL, salt = NULL
        WHERE tenant = own AND stream = of_stream AND seq < explained_at AND seq = ANY (ARRAY(
          SELECT json_array_elements_text(facts::json -> 'events')::int FROM platform.events
          WHERE tenant = own AND stream = of_stream AND seq = explained_at AND type = 'PayloadsErased'
        ));
        PERFORM platform.owe_scrub('{platform.events}');
      END`,
    )}

    -- Makes a run's rows agree with its last event: if that is RunErased, all that holds content goes.
    ${spanningFunction(
      'execution.settle_erasure',
      '(of_run uuid) RETURNS void',
      `DECLARE ${OWN}
      BEGIN
        IF (SELECT type FROM execution.events WHERE tenant = own AND run = of_run ORDER BY seq DESC LIMIT 1)
          IS DISTINCT FROM 'RunErased' THEN
          UPDATE execution.runs SET erased = false WHERE tenant = own AND id = of_run AND erased;
          RETURN;
        END IF;
        UPDATE execution.events SET payload = NULL, salt = NULL
        WHERE tenant = own AND run = of_run AND (payload IS NOT NULL OR salt IS NOT NULL);
        DELETE FROM execution.cancelled_keys WHERE tenant = own
          AND (user_id, start_key) = (SELECT user_id, start_key FROM execution.runs WHERE tenant = own AND id = of_run);
        UPDATE execution.runs SET erased = true, labels = NULL, start_key = NULL, user_code = user_id::text
        WHERE tenant = own AND id = of_run;
        DELETE FROM execution.signals WHERE tenant = own AND run = of_run;
        DELETE FROM execution.images WHERE tenant = own AND run = of_run;
        DELETE FROM execution.site_tokens WHERE tenant = own AND run = of_run;
        DELETE FROM execution.mail WHERE tenant = own AND run = of_run;
        DELETE FROM execution.tasks WHERE run = of_run AND tenant IS NOT DISTINCT FROM own;
        DELETE FROM execution.notifications WHERE run = of_run AND tenant IS NOT DISTINCT FROM own;
        -- A cancellation that a hub is still owed stays until it is delivered, or the hub's run would go on.
      END`,
    )}

    -- Appends the sealed RunErased. Children and forks go first, so a crash leaves no copy of an erased run behind.
    ${spanningFunction(
      'execution.erase_run',
      '(of_run uuid, seq_before int, sealed json, label_keys text[], message text) RETURNS TABLE (done boolean)',
      `DECLARE ${OWN} e record;
      BEGIN
        -- A new fork shares this lock, so it is either seen by the next statement or refused.
        PERFORM FROM execution.runs
        WHERE tenant = own AND id = of_run AND head_seq = seq_before AND ended_at IS NOT NULL AND NOT erased FOR UPDATE;
        done := FOUND AND NOT EXISTS (
          SELECT FROM execution.runs
          WHERE (parent = of_run OR origin = of_run) AND tenant IS NOT DISTINCT FROM own AND NOT erased
        );
        IF done THEN
          SELECT * INTO e FROM json_to_record(sealed)
            AS x (format smallint, seq int, at timestamptz, actor text, facts text, hash text);
          INSERT INTO execution.events (tenant, run, at, seq, format, type, actor, facts, hash)
          VALUES (own, of_run, e.at, e.seq, e.format, 'RunErased', e.actor, e.facts, decode(e.hash, 'hex'));
          UPDATE execution.runs SET head_seq = e.seq, head_hash = decode(e.hash, 'hex') WHERE tenant = own AND id = of_run;
          DELETE FROM execution.run_labels WHERE tenant = own AND label = ANY (label_keys) AND run = of_run;
          PERFORM execution.settle_erasure(of_run);
          IF message IS NOT NULL THEN PERFORM platform.enqueue(message); END IF;
        END IF;
        RETURN NEXT;
      END`,
    )}

    -- With no id, it is the tenant's retention that is due.
    ${spanningFunction(
      'execution.erasures_due',
      '() RETURNS TABLE (tenant uuid, id uuid)',
      `BEGIN
        RETURN QUERY SELECT tenant, id FROM execution.erasures WHERE due_at <= now() ORDER BY due_at LIMIT 20;
        RETURN QUERY SELECT tenant, NULL::uuid FROM execution.retention
        WHERE days IS NOT NULL AND due_at <= now() AND NOT platform.is_paused()
          AND tenant <> ALL (platform.suspended_tenants()) ORDER BY due_at LIMIT 20;
      END`,
    )}`;
}
