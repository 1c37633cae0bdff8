import { SqlMigration } from './sql-migration.js';

export class TenantLife1798156800025 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
