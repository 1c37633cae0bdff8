import { SqlMigration } from './sql-migration.js';
import { plannedOnce, spanningFunction } from './tenancy.js';

const lines = (text: string): string => `unnest(string_to_array(${text}, chr(10), ''))`;

/** Appends to many runs in one commit. Each entry is taken or refused whole, and the answer says which. */
export class GroupCommit1798156800007 extends SqlMigration {
  protected readonly sql =
    spanningFunction(
      'execution.append',
      `(entries text, header_format smallint, entry_of int[], seqs int[], steps int[], actors text[], nodes text[], types text,
      facts_of text, digests text, salts text, payloads text, hashes text, entry_of_message int[], messages text)
     RETURNS TABLE (refused json, stamps json)`,
      `DECLARE
      e record;
      accepted boolean[] := '{}';
      tenants uuid[] := '{}';
      runs uuid[] := '{}';
      times timestamptz[] := '{}';
      turns json[] := '{}';
      spendings json[] := '{}';
      ok boolean;
    BEGIN
      -- Tenants with a quota of runs at once start them one commit at a time. In order, so that no two commits deadlock.
      IF strpos(entries, '"mostRuns"') > 0 THEN
        PERFORM pg_advisory_xact_lock(hashtextextended('runs ' || tenant, 0)) FROM (
          SELECT DISTINCT tenant FROM json_to_recordset(entries::json) AS x (tenant uuid, "mostRuns" int)
          WHERE "mostRuns" IS NOT NULL ORDER BY tenant
        ) bounded;
      END IF;
      FOR e IN SELECT * FROM json_to_recordset(entries::json) AS x (
        tenant uuid, run uuid, worker uuid, epoch int, "seqBefore" int, seq int, hash text, status text, next text,
        progressed boolean, "inputTokens" float8, "outputTokens" float8, at timestamptz, ended boolean, "parentOffset" int,
        revision int, agent text, workflow text, version int, "userId" uuid, "userCode" text, parent uuid, labels text,
        "labelKeys" text[], "startKey" text, "sealedToken" text, consumed text[], signals json,
        tasks json, notices json, mails int[], "hubCalls" json, turn json, origin uuid, retries boolean, marks text[],
        "mostRuns" int, spendings json, trace text
      ) LOOP
        IF e."seqBefore" > 0 THEN
          -- The fence: head, epoch and owner. IS NOT DISTINCT keeps the planner off the index of owners.
          UPDATE execution.runs SET
            head_seq = e.seq, head_hash = decode(e.hash, 'hex'), status = e.status, ended_at = CASE WHEN e.ended THEN e.at END,
            input_tokens = e."inputTokens", output_tokens = e."outputTokens",
            owner = CASE WHEN e.next = 'drive' THEN e.worker END, queued_at = CASE WHEN e.next = 'queue' THEN now() END,
            crashes = CASE WHEN e.progressed THEN 0 ELSE crashes END
          WHERE tenant = e.tenant AND id = e.run
            AND head_seq = e."seqBefore" AND epoch = e.epoch AND owner IS NOT DISTINCT FROM e.worker;
          ok := FOUND;
          IF ok AND e.ended THEN
            DELETE FROM execution.site_tokens WHERE tenant = e.tenant AND run = e.run;
          END IF;
        ELSIF e."mostRuns" IS NOT NULL AND e."mostRuns" <= (SELECT count(*) FROM (
          SELECT FROM execution.runs WHERE tenant = e.tenant AND status IN ('queued', 'running') AND parent IS NULL LIMIT e."mostRuns"
        ) open) THEN
          ok := false;
        -- The lock makes an erasure of the origin wait, and then find this copy of its content.
        ELSIF e.origin IS NOT NULL AND e."parentOffset" IS NULL AND NOT EXISTS (
          SELECT FROM execution.runs WHERE tenant = e.tenant AND id = e.origin AND NOT erased FOR SHARE
        ) THEN
          ok := false;
        ELSIF e."parentOffset" IS NULL OR accepted[cardinality(accepted) + 1 - e."parentOffset"] THEN
          -- A child run comes to be with its parent's ChildStarted, or not at all.
          INSERT INTO execution.runs (
            tenant, id, head_seq, head_hash, owner, queued_at, revision, status, agent, workflow, version,
            user_id, user_code, parent, labels, input_tokens, output_tokens, ended_at, start_key, origin, retries, trace
          ) VALUES (
            e.tenant, e.run, e.seq, decode(e.hash, 'hex'), CASE WHEN e.next = 'drive' THEN e.worker END,
            CASE WHEN e.next = 'queue' THEN now() END, e.revision, e.status, e.agent, e.workflow, e.version,
            e."userId", e."userCode", e.parent, e.labels, e."inputTokens", e."outputTokens", CASE WHEN e.ended THEN e.at END,
            e."startKey", e.origin, e.retries IS TRUE, e.trace
          ) ON CONFLICT DO NOTHING;
          ok := FOUND;
          IF ok AND e."labelKeys" IS NOT NULL THEN
            INSERT INTO execution.run_labels SELECT e.tenant, unnest(e."labelKeys"), e.run;
          END IF;
          IF ok AND e."sealedToken" IS NOT NULL AND e.ended IS NULL THEN
            INSERT INTO execution.site_tokens VALUES (e.tenant, e.run, e."sealedToken");
          END IF;
        ELSE
          ok := false;
        END IF;

        accepted := accepted || ok;
        tenants := tenants || e.tenant;
        runs := runs || e.run;
        times := times || e.at;
        CONTINUE WHEN NOT ok;
        IF e.consumed IS NOT NULL THEN
          DELETE FROM execution.signals WHERE tenant = e.tenant AND run = e.run AND key = ANY (e.consumed);
        END IF;
        IF e.marks IS NOT NULL THEN
          INSERT INTO execution.run_marks SELECT e.tenant, unnest(e.marks), e.run ON CONFLICT DO NOTHING;
        END IF;
        IF e.signals IS NOT NULL THEN
          INSERT INTO execution.signals
          SELECT e.tenant, s.run, s.key, now() + s."delayMs" * interval '1 millisecond', s.input
          FROM json_to_recordset(e.signals) AS s (run uuid, key text, "delayMs" float8, input text)
          ON CONFLICT DO NOTHING;
        END IF;
        IF e.tasks IS NOT NULL OR e.notices IS NOT NULL THEN
          PERFORM execution.write_inboxes(e.tenant, e.run, e.tasks, e.notices);
          INSERT INTO execution.mail (tenant, run, seq) SELECT e.tenant, e.run, unnest(e.mails);
        END IF;
        IF e."hubCalls" IS NOT NULL THEN PERFORM execution.write_hub_calls(e.tenant, e.run, e."hubCalls"); END IF;
        -- A run that fails as tampered with may no longer know its chat.
        IF e.turn IS NOT NULL OR e.status = 'failed' THEN
          turns := turns || json_build_object('tenant', e.tenant, 'run', e.run, 'turn', e.turn);
        END IF;
        IF e.spendings IS NOT NULL THEN spendings := spendings || e.spendings; END IF;
      END LOOP;

      INSERT INTO execution.events (tenant, run, at, seq, step, format, type, actor, node, facts, hash, digest, salt, payload)
      SELECT tenants[n], runs[n], times[n], seq, step, header_format, type, actor, node,
        facts, decode(hash, 'hex'), decode(digest, 'hex'), salt::uuid, payload
      -- In the select list they go in step, with no table in between for each.
      FROM (
        SELECT unnest(entry_of) AS n, unnest(seqs) AS seq, unnest(steps) AS step, unnest(actors) AS actor, unnest(nodes) AS node,
          ${lines('types')} AS type, ${lines('facts_of')} AS facts, ${lines('digests')} AS digest,
          ${lines('salts')} AS salt, ${lines('payloads')} AS payload, ${lines('hashes')} AS hash
      ) sent WHERE accepted[n];

      IF cardinality(turns) > 0 THEN PERFORM execution.move_turns(turns); END IF;
      IF messages <> '' AND false = ANY (accepted) THEN
        messages := array_to_string(ARRAY(
          SELECT line FROM (SELECT unnest(entry_of_message) AS n, ${lines('messages')} AS line) sent WHERE accepted[n]
        ), chr(10));
      END IF;
      IF messages <> '' THEN PERFORM platform.enqueue(messages); END IF;
      IF cardinality(spendings) > 0 THEN PERFORM execution.add_usage(spendings); END IF;
      refused := to_json(array_positions(accepted, false));
      stamps := (SELECT json_object_agg(tenant, stamp) FROM platform.stamps WHERE tenant = ANY (tenants));
      RETURN NEXT;
    END`,
    ) + plannedOnce('execution.append');
}
