import { SqlMigration } from './sql-migration.js';
import { spanningFunction } from './tenancy.js';

export class Restore1798156800022 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE platform.installation (
      one boolean PRIMARY KEY DEFAULT true CHECK (one),
      paused boolean NOT NULL DEFAULT false
    );
    INSERT INTO platform.installation DEFAULT VALUES;

    -- From a restore until the operator resumes. Whatever acts by itself asks this first.
    ${spanningFunction(
      'platform.is_paused',
      '() RETURNS boolean',
      'BEGIN RETURN (SELECT paused FROM platform.installation WHERE one); END',
    )}`;
}
