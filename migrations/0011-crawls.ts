import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

/** All times that decide who works, and when, are the database's. */
export class Crawls1798156800011 extends SqlMigration {
  protected readonly sql = `
    ALTER TABLE retrieval.data_sources
      ADD max_pages int NOT NULL DEFAULT 1000, ADD max_depth int NOT NULL DEFAULT 10, ADD interval_minutes int;

    -- The latest crawl of each source that has a url. "number" is that of the event that requested it.
    -- "due_at" is when an indexer may take it: the end of a lease, of a pause, or of the interval between crawls.
    CREATE TABLE retrieval.crawls (
      tenant uuid NOT NULL,
      source text COLLATE "C" NOT NULL,
      number int NOT NULL,
      requested_at timestamptz NOT NULL,
      started_at timestamptz,
      ended_at timestamptz,
      progress text NOT NULL,
      robots text,
      due_at timestamptz,
      claim uuid,
      crashes int NOT NULL DEFAULT 0,
      PRIMARY KEY (tenant, source)
    );
    CREATE INDEX crawls_due ON retrieval.crawls (due_at) WHERE due_at IS NOT NULL;
    ${tenantTable('retrieval.crawls')}

    -- The frontier, and what became of each address. A row outlives its crawl for the sake of "leads": whether the
    -- address gave links when it was last read.
    CREATE TABLE retrieval.crawl_pages (
      tenant uuid NOT NULL,
      source text COLLATE "C" NOT NULL,
      key text COLLATE "C" NOT NULL,
      crawl int NOT NULL,
      position int NOT NULL,
      address text NOT NULL,
      kind text NOT NULL,
      depth int NOT NULL,
      hops int NOT NULL,
      outcome text NOT NULL,
      cause text,
      leads boolean,
      PRIMARY KEY (tenant, source, key)
    );
    CREATE INDEX crawl_pages_waiting ON retrieval.crawl_pages (tenant, source, depth, position) WHERE outcome = 'waiting';
    ${tenantTable('retrieval.crawl_pages')}

    -- Sources whose pages are being brought in line with a change. If that request dies, an indexer finishes it.
    CREATE TABLE retrieval.alignments (
      tenant uuid NOT NULL,
      source text COLLATE "C" NOT NULL,
      change uuid NOT NULL,
      due_at timestamptz NOT NULL,
      PRIMARY KEY (tenant, source)
    );
    ${tenantTable('retrieval.alignments')}

    -- Takes one crawl, of the tenant that has the fewest in this process. "held" has a tenant for each of those.
    -- A claim that is still there when the crawl is due was never given back, so its holder counts as crashed.
    ${spanningFunction(
      'retrieval.claim_crawl',
      `(seconds float8, held uuid[], per_tenant int, most_crashes int)
       RETURNS TABLE (tenant uuid, source text, claim uuid, crashes int)`,
      `BEGIN
        IF platform.is_paused() THEN RETURN; END IF;
        RETURN QUERY
        WITH chosen AS MATERIALIZED (
          SELECT tenant, source, crashes + (claim IS NOT NULL)::int AS crashes FROM retrieval.crawls
          WHERE due_at <= now() AND cardinality(array_positions(held, tenant)) < per_tenant
            AND tenant <> ALL (platform.suspended_tenants())
            AND (most_crashes IS NULL OR crashes + (claim IS NOT NULL)::int <= most_crashes)
          ORDER BY cardinality(array_positions(held, tenant)), due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        UPDATE retrieval.crawls c
        SET claim = gen_random_uuid(), due_at = now() + seconds * interval '1 second', crashes = chosen.crashes
        FROM chosen WHERE c.tenant = chosen.tenant AND c.source = chosen.source
        RETURNING c.tenant, c.source::text COLLATE "default", c.claim, c.crashes;
      END`,
    )}

    -- For the embedded database, where any lease that a starting process finds is a dead one's.
    ${spanningFunction(
      'retrieval.end_crawl_leases',
      '() RETURNS void',
      'BEGIN UPDATE retrieval.crawls SET due_at = now() WHERE due_at > now() AND claim IS NOT NULL; END',
    )}

    ${spanningFunction(
      'retrieval.claim_alignment',
      '(seconds float8) RETURNS TABLE (tenant uuid, source text)',
      `BEGIN
        RETURN QUERY
        WITH chosen AS MATERIALIZED (
          SELECT tenant, source FROM retrieval.alignments WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        UPDATE retrieval.alignments a SET due_at = now() + seconds * interval '1 second'
        FROM chosen WHERE a.tenant = chosen.tenant AND a.source = chosen.source
        RETURNING a.tenant, a.source::text COLLATE "default";
      END`,
    )}`;
}
