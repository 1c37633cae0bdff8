import { SqlMigration } from './sql-migration.js';
import { contextSchema, tenantTable } from './tenancy.js';

// No table has a second index. All would begin with the tenant, and a planner that has no statistics
// for a tenant can take the wrong one, and then reads all of the tenant's rows for each look-up.
export class Retrieval1798156800005 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('retrieval')}

    CREATE TABLE retrieval.data_sources (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      title text NOT NULL,
      url text,
      readers text,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('retrieval.data_sources')}

    CREATE TABLE retrieval.blueprints (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      title text NOT NULL,
      types text[] NOT NULL,
      filters text NOT NULL,
      boosts text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('retrieval.blueprints')}

    -- "audience" is the readers, and "facets" the type, tags and fields, in the forms that a search tests.
    CREATE TABLE retrieval.documents (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      entry bigint NOT NULL,
      data_source text COLLATE "C",
      audience text[] NOT NULL,
      facets jsonb NOT NULL,
      title text NOT NULL,
      url text,
      type text,
      tags text[] NOT NULL,
      fields text NOT NULL,
      readers text NOT NULL,
      body text NOT NULL,
      origin text,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('retrieval.documents')}

    -- The text that a document's last event names. All that follows can be rebuilt from the events and this.
    CREATE TABLE retrieval.bodies (
      tenant uuid NOT NULL,
      document text COLLATE "C" NOT NULL,
      digest text NOT NULL,
      text text NOT NULL,
      PRIMARY KEY (tenant, document)
    );
    ${tenantTable('retrieval.bodies')}

    -- A document as one revision of the analyser indexed it. The id keeps postings small, and no client sees it.
    CREATE TABLE retrieval.entries (
      tenant uuid NOT NULL,
      id bigint GENERATED ALWAYS AS IDENTITY,
      analyser int NOT NULL,
      document text COLLATE "C" NOT NULL,
      PRIMARY KEY (tenant, id)
    );
    ${tenantTable('retrieval.entries', 'SELECT, INSERT, DELETE')}

    -- "terms" finds a passage's postings again, whichever analyser made them.
    CREATE TABLE retrieval.passages (
      tenant uuid NOT NULL,
      entry bigint NOT NULL,
      position int NOT NULL,
      length int NOT NULL,
      page int,
      section text,
      text text NOT NULL,
      terms text[] NOT NULL,
      PRIMARY KEY (tenant, entry, position)
    );
    ${tenantTable('retrieval.passages', 'SELECT, INSERT, DELETE')}

    -- A B-tree, as GIN goes unused under row-level security. It holds plain counts, so a new ranking needs no
    -- re-indexing. It is vacuumed early, because only then can a search read the index alone.
    CREATE TABLE retrieval.postings (
      tenant uuid NOT NULL,
      entry bigint NOT NULL,
      position int NOT NULL,
      length int NOT NULL,
      in_text int NOT NULL,
      in_title int NOT NULL,
      term text COLLATE "C" NOT NULL,
      PRIMARY KEY (tenant, term, entry, position) INCLUDE (length, in_text, in_title)
    ) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.02);
    ${tenantTable('retrieval.postings', 'SELECT, INSERT, DELETE')}

    -- Term by term: given "term = ANY" and no statistics, the planner may read all of the tenant's postings instead.
    -- It runs as its caller, under row-level security.
    CREATE FUNCTION retrieval.remove_postings(own_tenant uuid, old_entry bigint, terms text[]) RETURNS void
    LANGUAGE plpgsql SET enable_seqscan = off AS $body$
    DECLARE old_term text COLLATE "C";
    BEGIN
      FOREACH old_term IN ARRAY terms LOOP
        DELETE FROM retrieval.postings WHERE tenant = own_tenant AND term = old_term AND entry = old_entry;
      END LOOP;
    END $body$;

    CREATE TABLE retrieval.totals (tenant uuid PRIMARY KEY, passages bigint NOT NULL, length bigint NOT NULL);
    ${tenantTable('retrieval.totals', 'SELECT, INSERT, UPDATE')}`;
}
