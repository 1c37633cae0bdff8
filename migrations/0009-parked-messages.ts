import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

export class ParkedMessages1798156800009 extends SqlMigration {
  protected readonly sql = `
    -- What a consumer has taken from the transport and not applied. A record that is no message lies under the nil tenant.
    CREATE TABLE platform.parked (
      tenant uuid NOT NULL,
      consumer text COLLATE "C" NOT NULL,
      stream text COLLATE "C" NOT NULL,
      seq int NOT NULL,
      id uuid NOT NULL UNIQUE,
      type text,
      message text,
      cause text NOT NULL,
      attempts int NOT NULL DEFAULT 1,
      parked_at timestamptz NOT NULL DEFAULT now(),
      retry_at timestamptz NOT NULL DEFAULT now() + interval '10 seconds',
      PRIMARY KEY (tenant, consumer, stream, seq)
    );
    ${tenantTable('platform.parked')}

    -- For the operator, who sees no message's content.
    ${spanningFunction(
      'platform.list_parked',
      `(first_id uuid, most int) RETURNS TABLE (
        id uuid, tenant uuid, consumer text, stream text, seq int, type text, cause text, attempts int, parked_at timestamptz
      )`,
      `BEGIN
        RETURN QUERY SELECT id, tenant, consumer, stream, seq, type, cause, attempts, parked_at
        FROM platform.parked WHERE id >= first_id ORDER BY id LIMIT most;
      END`,
    )}

    ${spanningFunction(
      'platform.parked_streams_due',
      '() RETURNS TABLE (tenant uuid, consumer text, stream text)',
      `BEGIN
        RETURN QUERY SELECT tenant, consumer, stream FROM (
          SELECT DISTINCT ON (tenant, consumer, stream) tenant, consumer, stream, retry_at
          FROM platform.parked ORDER BY tenant, consumer, stream, seq
        ) firsts WHERE retry_at <= now() ORDER BY retry_at LIMIT 100;
      END`,
    )}`;
}
