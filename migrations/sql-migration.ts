import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Migrations only go forward: the way back is a backup. TypeORM orders them by the timestamp that ends the class name. */
export abstract class SqlMigration implements MigrationInterface {
  protected abstract readonly sql: string;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(this.sql);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only go forward; restore a backup instead'));
  }
}
