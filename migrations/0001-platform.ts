import { SqlMigration } from './sql-migration.js';
import { contextSchema, spanningFunction, tenantTable } from './tenancy.js';

export class Platform1798156800001 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('platform')}

    CREATE TABLE platform.streams (
      tenant uuid NOT NULL,
      stream text COLLATE "C" NOT NULL,
      seq int NOT NULL DEFAULT 0,
      hash bytea,
      PRIMARY KEY (tenant, stream)
    );
    ${tenantTable('platform.streams', 'SELECT, INSERT, UPDATE')}

    CREATE TABLE platform.events (
      tenant uuid NOT NULL,
      stream text COLLATE "C" NOT NULL,
      seq int NOT NULL,
      format smallint NOT NULL,
      type text NOT NULL,
      at timestamptz(3) NOT NULL,
      actor text,
      node text,
      step int,
      facts text,
      digest bytea,
      hash bytea NOT NULL,
      salt uuid,
      payload text,
      PRIMARY KEY (tenant, stream, seq)
    );
    ${tenantTable('platform.events', 'SELECT, INSERT')}

    -- How far each consumer has come in each stream. "before" is the position before the last move.
    CREATE TABLE platform.inbox (
      tenant uuid NOT NULL,
      consumer text COLLATE "C" NOT NULL,
      stream text COLLATE "C" NOT NULL,
      seq int NOT NULL,
      before int NOT NULL DEFAULT 0,
      PRIMARY KEY (tenant, consumer, stream)
    );
    ${tenantTable('platform.inbox')}

    -- The deliveries that a request waits for before it answers.
    CREATE TABLE platform.awaited (
      tenant uuid NOT NULL,
      request uuid NOT NULL,
      consumer text NOT NULL,
      stream text NOT NULL,
      seq int NOT NULL,
      PRIMARY KEY (tenant, request, consumer, stream, seq)
    );
    ${tenantTable('platform.awaited')}

    -- A row holds one commit's messages, a line each, of any number of tenants. Only the functions below touch it.
    CREATE TABLE platform.outbox (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      at timestamptz NOT NULL DEFAULT now(),
      lines text NOT NULL
    );
    CREATE TABLE platform.relays (shard int PRIMARY KEY, holder uuid, until timestamptz NOT NULL DEFAULT '-infinity');
    INSERT INTO platform.relays (shard) VALUES (0);

    ${spanningFunction(
      'platform.enqueue',
      '(new_lines text) RETURNS void',
      'BEGIN INSERT INTO platform.outbox (lines) VALUES (new_lines); END',
    )}

    ${spanningFunction(
      'platform.take_outbox',
      '(relay uuid, most int) RETURNS TABLE (id bigint, lines text, generation float8)',
      `BEGIN
        IF NOT EXISTS (SELECT FROM platform.outbox) THEN RETURN; END IF;
        generation := platform.generation();
        IF generation IS NULL THEN RETURN; END IF;
        -- The lease only spares repeats. Two relays keep each stream's order too: both send from the oldest row on.
        UPDATE platform.relays SET holder = relay, until = now() + interval '3 seconds'
        WHERE shard = 0 AND (holder = relay OR until < now());
        IF NOT FOUND THEN RETURN; END IF;
        RETURN QUERY
          SELECT id, lines, generation FROM (
            SELECT id, lines, sum(octet_length(lines)) OVER (ORDER BY id) - octet_length(lines) AS bytes_before
            FROM (SELECT id, lines FROM platform.outbox ORDER BY id LIMIT most) oldest
          ) sized WHERE bytes_before < 8000000 ORDER BY id;
      END`,
    )}

    ${spanningFunction(
      'platform.clear_outbox',
      '(relay uuid, sent bigint[]) RETURNS void',
      `BEGIN
        DELETE FROM platform.outbox WHERE id = ANY (sent);
        UPDATE platform.relays SET holder = NULL, until = '-infinity' WHERE shard = 0 AND holder = relay;
      END`,
    )}`;
}
