import { SqlMigration } from './sql-migration.js';

export class Triggers1798156800026 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
