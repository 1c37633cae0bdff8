import { SqlMigration } from './sql-migration.js';
import { contextSchema, tenantTable } from './tenancy.js';

export class Workflows1798156800004 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('workflows')}

    -- A row outlives its workflow, to keep the last version number. "since" is null while no version is in force.
    CREATE TABLE workflows.workflows (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      since int,
      roles text[],
      draft_revision int,
      updated_at timestamptz NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('workflows.workflows', 'SELECT, INSERT, UPDATE')}

    CREATE TABLE workflows.versions (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      restored_from int,
      actor text,
      published_at timestamptz NOT NULL,
      definition text NOT NULL,
      plan text NOT NULL,
      PRIMARY KEY (tenant, code, version)
    );
    ${tenantTable('workflows.versions', 'SELECT, INSERT, DELETE')}

    CREATE TABLE workflows.drafts (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      definition text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('workflows.drafts')}`;
}
