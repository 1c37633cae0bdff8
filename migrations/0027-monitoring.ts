import { SqlMigration } from './sql-migration.js';
import { spanningFunction } from './tenancy.js';

/** What a scrape reads. Each count stops at a bound, so that a scrape stays quick when much is behind. */
export class Monitoring1798156800027 extends SqlMigration {
  protected readonly sql = `
    ${spanningFunction(
      'platform.outbox_backlog',
      '() RETURNS TABLE (commits int, age float8)',
      `BEGIN
        RETURN QUERY SELECT
          (SELECT count(*)::int FROM (SELECT FROM platform.outbox ORDER BY id LIMIT 100000) counted),
          greatest((SELECT extract(epoch FROM now() - at)::float8 FROM platform.outbox ORDER BY id LIMIT 1), 0);
      END`,
    )}

    ${spanningFunction(
      'platform.parked_counts',
      '() RETURNS TABLE (consumer text, messages int)',
      `BEGIN
        RETURN QUERY SELECT consumer, count(*)::int
        FROM (SELECT consumer FROM platform.parked ORDER BY tenant, consumer LIMIT 100000) counted GROUP BY consumer;
      END`,
    )}

    -- The longest wait first. The runs of a suspended tenant wait for the operator, not for a worker.
    ${spanningFunction(
      'execution.queues',
      '() RETURNS TABLE (tenant uuid, runs int, age float8)',
      `DECLARE suspended CONSTANT uuid[] := platform.suspended_tenants();
      BEGIN
        RETURN QUERY
        WITH RECURSIVE oldest (tenant, queued_at) AS (
          (SELECT tenant, queued_at FROM execution.runs WHERE queued_at IS NOT NULL ORDER BY tenant, queued_at LIMIT 1)
          UNION ALL
          SELECT next.* FROM oldest o, LATERAL (
            SELECT r.tenant, r.queued_at FROM execution.runs r WHERE r.queued_at IS NOT NULL AND r.tenant > o.tenant
            ORDER BY r.tenant, r.queued_at LIMIT 1
          ) next
        )
        SELECT o.tenant, (
          SELECT count(*)::int FROM (
            SELECT FROM execution.runs r WHERE r.tenant = o.tenant AND r.queued_at IS NOT NULL
            ORDER BY r.queued_at LIMIT 100000
          ) counted
        ), greatest(extract(epoch FROM now() - o.queued_at)::float8, 0)
        FROM oldest o WHERE o.tenant <> ALL (suspended) ORDER BY o.queued_at;
      END`,
    )}

    ${spanningFunction(
      'execution.live_workers',
      '() RETURNS TABLE (workers int)',
      'BEGIN RETURN QUERY SELECT count(*)::int FROM execution.workers WHERE lease_until > now(); END',
    )}`;
}
