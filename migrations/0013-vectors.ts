import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

export class Vectors1798156800013 extends SqlMigration {
  protected readonly sql = `
    -- An entry is work for the indexers until "embedded_with" names their model.
    ALTER TABLE retrieval.entries
      ADD embedded_with text COLLATE "C" NOT NULL DEFAULT '',
      ADD embed_after timestamptz NOT NULL DEFAULT '-infinity',
      ADD embed_failures int NOT NULL DEFAULT 0,
      ADD embed_error text;
    CREATE INDEX entries_by_model ON retrieval.entries (embedded_with, id DESC);
    GRANT UPDATE ON retrieval.entries TO runledger_app;

    -- Of all that is embedded of a passage, so that a later version of the document can keep the vector.
    ALTER TABLE retrieval.passages ADD digest text NOT NULL DEFAULT '';

    -- There is no approximate index: it would choose the nearest passages before readers are tested.
    -- The table is empty, and needs no extension, until ENABLE_VECTORS has run.
    CREATE TABLE retrieval.vectors (
      tenant uuid NOT NULL,
      entry bigint NOT NULL,
      position int NOT NULL,
      model text COLLATE "C" NOT NULL,
      embedding real[] NOT NULL,
      PRIMARY KEY (tenant, entry, position)
    );
    ${tenantTable('retrieval.vectors')}

    -- Entries never embedded come first, and of those the newest, as a client may be waiting for it.
    ${spanningFunction(
      'retrieval.claim_unembedded',
      '(model text, most int, seconds float8) RETURNS TABLE (tenant uuid, id bigint)',
      `DECLARE due record;
      BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        FOR due IN
          WITH lesser AS (
            SELECT tenant, id FROM retrieval.entries WHERE embedded_with < model AND embed_after <= now()
              AND tenant <> ALL (platform.suspended_tenants())
            ORDER BY embedded_with, id DESC LIMIT most FOR UPDATE SKIP LOCKED
          ), greater AS (
            SELECT tenant, id FROM retrieval.entries WHERE embedded_with > model AND embed_after <= now()
              AND tenant <> ALL (platform.suspended_tenants())
            ORDER BY embedded_with, id DESC LIMIT most FOR UPDATE SKIP LOCKED
          )
          SELECT * FROM lesser UNION ALL SELECT * FROM greater LIMIT most
        LOOP
          RETURN QUERY UPDATE retrieval.entries SET embed_after = now() + seconds * interval '1 second'
          WHERE tenant = due.tenant AND id = due.id RETURNING tenant, id;
        END LOOP;
      END`,
    )}`;
}

/** Not a migration, since an installation that searches by words alone needs no pgvector. */
export const ENABLE_VECTORS = `DO $$
  BEGIN
    IF (SELECT atttypid = 'real[]'::regtype FROM pg_attribute
        WHERE attrelid = 'retrieval.vectors'::regclass AND attname = 'embedding') THEN
      IF NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') THEN
        RAISE 'embeddings need the extension pgvector, which this PostgreSQL lacks; install it, or unset this to search by words alone';
      END IF;
      BEGIN
        CREATE EXTENSION IF NOT EXISTS vector;
      EXCEPTION WHEN insufficient_privilege THEN
        RAISE 'embeddings need the extension pgvector; have an administrator run in this database: CREATE EXTENSION vector';
      END;
      -- MAIN keeps a vector in its row where it fits, which a search reads several times faster.
      ALTER TABLE retrieval.vectors ALTER embedding TYPE vector;
      ALTER TABLE retrieval.vectors ALTER embedding SET STORAGE MAIN;
    END IF;
  END $$`;
