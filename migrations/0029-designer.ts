import { SqlMigration } from './sql-migration.js';
import { tenantTable } from './tenancy.js';

/** What it takes to edit, test and draw a workflow. */
export class Designer1798156800029 extends SqlMigration {
  protected readonly sql = `
    ALTER TABLE workflows.drafts ADD based_on int;
    ALTER TABLE execution.plans ADD positions text NOT NULL DEFAULT '[]';

    -- The plans of test runs, which have no version.
    CREATE TABLE execution.test_plans (
      tenant uuid NOT NULL,
      digest text COLLATE "C" NOT NULL,
      plan text NOT NULL,
      positions text NOT NULL,
      PRIMARY KEY (tenant, digest)
    );
    ${tenantTable('execution.test_plans')}`;
}
