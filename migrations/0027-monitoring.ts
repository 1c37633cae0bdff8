import { SqlMigration } from './sql-migration.js';

export class Monitoring1798156800027 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
