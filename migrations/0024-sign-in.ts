import { SqlMigration } from './sql-migration.js';

export class SignIn1798156800024 extends SqlMigration {
  protected readonly sql = 'SELECT';
}
