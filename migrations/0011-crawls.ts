import { SqlMigration } from './sql-migration.js';

export class Crawls1798156800011 extends SqlMigration {
  protected readonly sql = `SELECT`;
}
