import { SqlMigration } from './sql-migration.js';

export class Vectors1798156800013 extends SqlMigration {
  protected readonly sql = `SELECT`;
}
