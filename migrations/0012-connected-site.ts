import { SqlMigration } from './sql-migration.js';
import { tenantTable } from './tenancy.js';

export class ConnectedSite1798156800012 extends SqlMigration {
  protected readonly sql = `
    -- The code says what is connected: "site".
    CREATE TABLE identity.connections (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      url text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('identity.connections')}

    -- Users' Liferay tokens. execution.append stores each with its run's first commit, and deletes it with the last.
    CREATE TABLE execution.site_tokens (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      sealed text NOT NULL,
      PRIMARY KEY (tenant, run)
    );
    ${tenantTable('execution.site_tokens', 'SELECT, DELETE')}`;
}
