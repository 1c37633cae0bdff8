import { SqlMigration } from './sql-migration.js';

export class Proof1798156800019 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
