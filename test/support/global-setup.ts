import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CREATE_DATABASE = `require('@electric-sql/pglite').PGlite.create(process.argv[1]).then((db) => db.close())`;

export default function setUp() {
  const scratch = (process.env.TEST_SCRATCH = mkdtempSync(join(tmpdir(), 'rl-test-')));
  // Making an embedded database takes seconds, so it is made once, empty, and copied.
  if (!process.env.TEST_DATABASE_URL) execFileSync(process.execPath, ['-e', CREATE_DATABASE, join(scratch, 'empty')]);
}
