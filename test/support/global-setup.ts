import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';

const CREATE_DATABASE = `require('@electric-sql/pglite').PGlite.create(process.argv[1]).then((db) => db.close())`;

async function offersVectors(url: string) {
  const client = new pg.Client(url);
  await client.connect();
  const { rowCount } = await client.query(`SELECT FROM pg_available_extensions WHERE name = 'vector'`);
  await client.end();
  return rowCount === 1;
}

export default async function setUp() {
  const url = process.env.TEST_DATABASE_URL;
  process.env.TEST_HAS_VECTORS = String(!url || (await offersVectors(url)));
  const scratch = (process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'rl-test-')));
  // Making an embedded database takes seconds, so it is made once, empty, and copied.
  if (!url) execFileSync(process.execPath, ['-e', CREATE_DATABASE, join(scratch, 'empty')]);
}
