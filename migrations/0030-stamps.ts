import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

/** All that `Database.stampedRead` may read. */
const STAMPED = [
  'identity.users',
  'identity.secrets',
  'identity.model_providers',
  'identity.allowed_hosts',
  'identity.connections',
  'identity.hubs',
  'agents.agents',
  'workflows.workflows',
];

/** Deferred, so that the stamp's row is the last that a transaction locks, and is part of no deadlock. */
const restamping = (table: string): string => `
  CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR UPDATE OR DELETE ON ${table} INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION platform.restamp();`;

export class Stamps1798156800030 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE platform.stamps (tenant uuid PRIMARY KEY, stamp text NOT NULL);
    ${tenantTable('platform.stamps', 'SELECT')}

    -- The time keeps a stamp from coming twice after a restore.
    ${spanningFunction(
      'platform.restamp',
      '() RETURNS trigger',
      `BEGIN
        INSERT INTO platform.stamps AS known
        VALUES (coalesce(NEW.tenant, OLD.tenant), pg_current_xact_id() || ' ' || extract(epoch FROM now()))
        ON CONFLICT (tenant) DO UPDATE SET stamp = excluded.stamp WHERE known.stamp <> excluded.stamp;
        RETURN NULL;
      END`,
    )}
    ${STAMPED.map(restamping).join('')}`;
}
