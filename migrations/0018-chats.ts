import { SqlMigration } from './sql-migration.js';
import { tenantTable } from './tenancy.js';

/** Chats, and the queue of their turns. These functions have their caller's rights, and no more. */
export class Chats1798156800018 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE execution.chats (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      user_id uuid NOT NULL,
      agent text COLLATE "C",
      workflow text COLLATE "C" NOT NULL,
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX chats_by_user ON execution.chats (tenant, user_id, id);
    ${tenantTable('execution.chats')}

    -- Made from the runs' events. It holds no text, so erasing a run leaves nothing here.
    CREATE TABLE execution.chat_turns (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      chat uuid NOT NULL,
      -- Null once it has ended.
      queued_at timestamptz,
      -- Null until it may begin.
      turn int,
      -- Of one that completed: what it drew on, by itself or through the turns that it saw.
      documents text[],
      PRIMARY KEY (tenant, run)
    );
    CREATE INDEX turns_in_order ON execution.chat_turns (tenant, chat, turn) WHERE turn IS NOT NULL;
    CREATE INDEX turns_completed ON execution.chat_turns (tenant, chat, turn) WHERE documents IS NOT NULL;
    CREATE INDEX turns_open ON execution.chat_turns (tenant, chat, turn, queued_at) WHERE queued_at IS NOT NULL;
    ${tenantTable('execution.chat_turns')}

    -- Not a lock on the chat's row, since the turns of a deleted chat must still come to their end.
    CREATE FUNCTION execution.lock_chat(of_chat uuid) RETURNS void LANGUAGE sql AS $body$
      SELECT pg_advisory_xact_lock(hashtextextended('chat ' || of_chat, 0))
    $body$;

    -- One that ends before it began was no turn.
    CREATE FUNCTION execution.write_turn(own uuid, of_run uuid, entry jsonb, since timestamptz) RETURNS void
    LANGUAGE plpgsql AS $body$
    DECLARE e record;
    BEGIN
      SELECT * INTO e FROM jsonb_to_record(entry) AS x (chat uuid, number int, open boolean, documents text[], recalled uuid[]);
      IF e.open IS NOT TRUE AND e.number IS NULL THEN
        DELETE FROM execution.chat_turns WHERE tenant = own AND run = of_run;
        RETURN;
      END IF;
      INSERT INTO execution.chat_turns AS t VALUES (
        own, of_run, e.chat, CASE WHEN e.open THEN since END, e.number,
        CASE WHEN e.documents IS NOT NULL THEN ARRAY(
          SELECT unnest(e.documents)
          UNION SELECT unnest(documents) FROM execution.chat_turns WHERE tenant = own AND run = ANY (e.recalled)
          ORDER BY 1
        ) END
      ) ON CONFLICT (tenant, run) DO UPDATE SET
        chat = e.chat, documents = excluded.documents,
        queued_at = CASE WHEN e.open THEN coalesce(t.queued_at, since) END,
        turn = coalesce(e.number, CASE WHEN t.queued_at IS NOT NULL THEN t.turn END);
    END $body$;

    -- Lets the first in the queue begin, unless a turn is under way. A run passes over a signal that it has had.
    CREATE FUNCTION execution.call_next_turn(own uuid, of_chat uuid, again boolean) RETURNS void
    LANGUAGE plpgsql AS $body$
    DECLARE head record;
    BEGIN
      SELECT run, turn INTO head FROM execution.chat_turns
      WHERE tenant = own AND chat = of_chat AND queued_at IS NOT NULL ORDER BY turn, queued_at LIMIT 1;
      IF NOT FOUND OR (head.turn IS NOT NULL AND NOT again) THEN RETURN; END IF;
      UPDATE execution.chat_turns SET turn = coalesce(turn, 1 + (
        SELECT coalesce(max(turn), 0) FROM execution.chat_turns WHERE tenant = own AND chat = of_chat AND turn IS NOT NULL
      )) WHERE tenant = own AND run = head.run RETURNING turn INTO head.turn;
      INSERT INTO execution.signals VALUES (own, head.run, 'turn', now(), json_build_object(
        'type', 'TurnBegan', 'facts', json_build_object('chat', of_chat, 'turn', head.turn)
      )::text) ON CONFLICT DO NOTHING;
    END $body$;

    -- The last part of a group commit. Chats are locked in order, so two commits never wait for each other.
    CREATE FUNCTION execution.move_turns(moves json[]) RETURNS void LANGUAGE plpgsql AS $body$
    DECLARE m record;
    BEGIN
      FOR m IN
        SELECT x.*, coalesce(
          (x.turn ->> 'chat')::uuid, (SELECT chat FROM execution.chat_turns WHERE tenant = x.tenant AND run = x.run)
        ) AS chat
        FROM unnest(moves) WITH ORDINALITY AS u (move, n), json_to_record(u.move) AS x (tenant uuid, run uuid, turn jsonb)
        ORDER BY chat, n
      LOOP
        CONTINUE WHEN m.chat IS NULL;
        PERFORM execution.lock_chat(m.chat);
        PERFORM execution.write_turn(m.tenant, m.run, coalesce(m.turn, '{}'), clock_timestamp());
        PERFORM execution.call_next_turn(m.tenant, m.chat, false);
      END LOOP;
    END $body$;`;
}
