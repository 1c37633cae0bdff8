import { SqlMigration } from './sql-migration.js';
import { tenantTable } from './tenancy.js';

export class Hosts1798156800028 extends SqlMigration {
  protected readonly sql = `
    -- With no row, or a null, a tenant's workflows may call whatever the operator's guard allows.
    CREATE TABLE identity.allowed_hosts (tenant uuid PRIMARY KEY, version int NOT NULL, hosts text[]);
    ${tenantTable('identity.allowed_hosts')}`;
}
