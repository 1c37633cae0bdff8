import { SqlMigration } from './sql-migration.js';
import { spanningFunction } from './tenancy.js';

const lockOf = (tenant: string): string => `hashtextextended('tenant ' || ${tenant}, 0)`;
const digestOf = (tenant: string): string => `sha256(uuid_send(${tenant}))`;
/** A consumer's position beyond every message. */
const PAST_ALL = 2 ** 31 - 1;

/** The lock makes the order to delete wait for the writes that are under way, so that none commits behind the sweep. */
function fence(table: string, ifDeleted: string): string {
  return `
    ${spanningFunction(
      `${table}_fence`,
      '() RETURNS trigger',
      `BEGIN
        PERFORM pg_advisory_xact_lock_shared(${lockOf('NEW.tenant')});
        IF EXISTS (SELECT FROM identity.deletions WHERE digest = ${digestOf('NEW.tenant')}) THEN ${ifDeleted} END IF;
        RETURN NEW;
      END`,
    )}
    CREATE TRIGGER fence BEFORE INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION ${table}_fence();`;
}

export class TenantLife1798156800025 extends SqlMigration {
  protected readonly sql = `
    -- "id" is there while rows are left. The digest stays, to turn away what was on its way.
    CREATE TABLE identity.deletions (digest bytea PRIMARY KEY, id uuid, ordered_at timestamptz NOT NULL DEFAULT now());
    CREATE INDEX deletions_under_way ON identity.deletions (ordered_at) WHERE id IS NOT NULL;

    -- Every write begins with one of these three: a stream's lock, a new run, or a consumer's position.
    ${fence('platform.streams', `RAISE integrity_constraint_violation USING MESSAGE = 'The tenant is deleted';`)}
    ${fence('execution.runs', 'RETURN NULL;')}
    -- A refusal would hold up the topic. So the consumer is told that it has seen the message, and the row goes again.
    ${fence('platform.inbox', `NEW.before := ${PAST_ALL};`)}
    ${spanningFunction(
      'platform.forget_position',
      '() RETURNS trigger',
      `BEGIN
        DELETE FROM platform.inbox WHERE tenant = NEW.tenant AND consumer = NEW.consumer AND stream = NEW.stream;
        RETURN NULL;
      END`,
    )}
    CREATE TRIGGER forget_position AFTER INSERT ON platform.inbox
    FOR EACH ROW WHEN (NEW.before = ${PAST_ALL}) EXECUTE FUNCTION platform.forget_position();

    -- Gives the reason for a refusal, or null.
    ${spanningFunction(
      'identity.order_deletion',
      '(doomed uuid) RETURNS TABLE (refusal text)',
      `BEGIN
        PERFORM pg_advisory_xact_lock(${lockOf('doomed')});
        IF EXISTS (SELECT FROM identity.deletions WHERE digest = ${digestOf('doomed')}) THEN refusal := NULL;
        ELSIF NOT EXISTS (SELECT FROM platform.standings WHERE tenant = doomed AND suspended) THEN refusal := 'active';
        ELSIF EXISTS (SELECT FROM execution.holds WHERE tenant = doomed AND active) THEN refusal := 'held';
        ELSE INSERT INTO identity.deletions VALUES (${digestOf('doomed')}, doomed);
        END IF;
        RETURN NEXT;
      END`,
    )}

    ${spanningFunction(
      'identity.deletions_under_way',
      '() RETURNS TABLE (id uuid)',
      'BEGIN RETURN QUERY SELECT id FROM identity.deletions WHERE id IS NOT NULL ORDER BY ordered_at; END',
    )}

    -- Deletes for about half a second. The tenant's own row and its suspension go once nothing else is found.
    ${spanningFunction(
      'identity.delete_some',
      '(doomed uuid) RETURNS TABLE (finished boolean)',
      `DECLARE
        until CONSTANT timestamptz := clock_timestamp() + interval '0.5 seconds';
        tables regclass[]; one regclass; places tid[]; most int; clean boolean := true;
      BEGIN
        PERFORM FROM identity.deletions WHERE digest = ${digestOf('doomed')} AND id IS NOT NULL FOR UPDATE SKIP LOCKED;
        IF NOT FOUND THEN RETURN; END IF;
        -- First those from which consumers and workers would write more.
        tables := ARRAY(
          SELECT c.oid::regclass FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attname = 'tenant'
          WHERE relkind = 'r' AND relforcerowsecurity
            AND c.oid NOT IN ('identity.tenants'::regclass, 'platform.standings'::regclass)
            AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND 'runledger_app'::regrole = ANY (polroles))
          ORDER BY array_position(
            '{platform.inbox, platform.parked, platform.streams, execution.runs, execution.moved_heads}'::regclass[], c.oid::regclass
          ), c.oid
        );
        FOREACH one IN ARRAY tables LOOP
          -- Rows differ in size a millionfold, so the batches begin small.
          most := 16;
          LOOP
            EXECUTE format('SELECT ARRAY(SELECT ctid FROM %s WHERE tenant = $1 LIMIT $2)', one) INTO places USING doomed, most;
            EXIT WHEN cardinality(places) = 0;
            clean := false;
            EXECUTE format('DELETE FROM %s WHERE ctid = ANY ($2) AND tenant IS NOT DISTINCT FROM $1', one) USING doomed, places;
            IF clock_timestamp() > until THEN RETURN QUERY SELECT false; RETURN; END IF;
            most := least(most * 2, 16384);
          END LOOP;
        END LOOP;

        IF clean THEN
          -- A row of the outbox holds messages of several tenants. In each line the header comes before any data.
          UPDATE platform.outbox SET lines = array_to_string(ARRAY(
            SELECT line FROM string_to_table(lines, chr(10)) WITH ORDINALITY AS l (line, n)
            WHERE substring(line FROM '"tenant":"([^"]+)","type":"[^"]+"},"hash"') IS DISTINCT FROM doomed::text ORDER BY n
          ), chr(10)) WHERE strpos(lines, doomed::text) > 0;
          DELETE FROM platform.outbox WHERE lines = '';
          DELETE FROM platform.standings WHERE tenant = doomed;
          DELETE FROM identity.tenants WHERE tenant = doomed;
          UPDATE identity.deletions SET id = NULL WHERE digest = ${digestOf('doomed')};
          PERFORM platform.owe_scrub(tables || '{identity.tenants, platform.outbox}'::regclass[]);
        END IF;
        RETURN QUERY SELECT clean;
      END`,
    )}

    -- These two are for the owner's login, around the loading of a tenant's rows.
    CREATE FUNCTION identity.begin_import(arriving uuid) RETURNS void LANGUAGE sql AS $body$
      DELETE FROM identity.deletions WHERE digest = ${digestOf('arriving')} AND id IS NULL
    $body$;
    -- The requests and processes that the rows name are the other installation's.
    CREATE FUNCTION identity.end_import(arrived uuid) RETURNS void LANGUAGE sql AS $body$
      DELETE FROM platform.awaited WHERE tenant = arrived;
      UPDATE execution.runs SET owner = NULL, queued_at = now() WHERE tenant = arrived AND owner IS NOT NULL;
      UPDATE execution.hub_calls SET owner = NULL, due_at = now() WHERE tenant = arrived AND owner IS NOT NULL;
      UPDATE retrieval.crawls SET claim = NULL, due_at = now() WHERE tenant = arrived AND claim IS NOT NULL;
      INSERT INTO platform.standings (tenant, suspended) VALUES (arrived, true) ON CONFLICT (tenant) DO UPDATE SET suspended = true;
    $body$;
    REVOKE ALL ON FUNCTION identity.begin_import, identity.end_import FROM PUBLIC;

    -- "key_check" lists every secret key that values may be sealed with: two, while one is rotated.
    -- False, with nothing changed, unless the caller holds them all. The first that it holds is the one that it seals with.
    DROP FUNCTION platform.keep_key_check;
    ${spanningFunction(
      'platform.admit_keys',
      '(held text[]) RETURNS TABLE (admitted boolean)',
      `DECLARE used text[];
      BEGIN
        SELECT coalesce(string_to_array(key_check, ' '), '{}') INTO used FROM platform.installation WHERE one FOR UPDATE;
        admitted := used <@ held;
        IF admitted AND held[1] <> ALL (used) THEN
          UPDATE platform.installation SET key_check = array_to_string(used || held[1], ' ') WHERE one;
        END IF;
        RETURN NEXT;
      END`,
    )}`;
}
