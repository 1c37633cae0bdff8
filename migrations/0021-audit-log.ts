import { SqlMigration } from './sql-migration.js';

export class AuditLog1798156800021 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
