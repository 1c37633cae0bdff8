import { SqlMigration } from './sql-migration.js';

export class Restore1798156800022 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
