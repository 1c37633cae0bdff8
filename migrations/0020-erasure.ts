import { SqlMigration } from './sql-migration.js';

export class Erasure1798156800020 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
