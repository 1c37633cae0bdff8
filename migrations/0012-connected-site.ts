import { SqlMigration } from './sql-migration.js';

export class ConnectedSite1798156800012 extends SqlMigration {
  protected readonly sql = `SELECT`;
}
