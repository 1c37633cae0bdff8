import { SqlMigration } from './sql-migration.js';

export class Hosts1798156800028 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
