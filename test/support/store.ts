import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { cleanUpLater } from './cleanup.js';

export const OPERATOR_KEY = 'operator-key-for-tests-0123456789abcdef';
export const KEYS = {
  RUNLEDGER_OPERATOR_KEY: OPERATOR_KEY,
  RUNLEDGER_SECRET_KEY: 'secret-key-for-tests-0123456789abcdef',
};
export const onPostgres = Boolean(process.env.TEST_DATABASE_URL);

/** Where a server keeps its data: a new PostgreSQL database with TEST_DATABASE_URL, else an embedded one. */
export interface Store {
  env: Record<string, string>;
  /**
   * Runs each script as the superuser, and gives the rows of its last statement, or its error's message.
   * Stop the server first: an embedded database has one user at a time.
   */
  sql(...scripts: string[]): Promise<(any[] | string)[]>;
}

export function scratchFolder() {
  const folder = mkdtempSync(join(process.env.TEST_SCRATCH!, 'd'));
  cleanUpLater(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function postgresSql(url: string, ...scripts: string[]) {
  const client = new pg.Client(url);
  await client.connect();
  const results: (any[] | string)[] = [];
  for (const script of scripts) {
    results.push(
      await client.query(script).then(
        (result) => [result].flat().at(-1)!.rows,
        (error) => error.message,
      ),
    );
  }
  await client.end();
  return results;
}

const EMBEDDED_SQL = `(async () => {
  const { vector } = require('@electric-sql/pglite-pgvector');
  const db = await require('@electric-sql/pglite').PGlite.create(process.argv[1], { extensions: { vector } });
  const results = [];
  for (const script of JSON.parse(require('fs').readFileSync(0, 'utf8'))) {
    results.push(await db.exec(script).then((all) => all.at(-1).rows, (error) => error.message));
  }
  await db.close();
  console.log(JSON.stringify(results));
})()`;

export async function newStore(): Promise<Store> {
  const admin = process.env.TEST_DATABASE_URL;
  if (admin) {
    const name = `runledger_test_${randomBytes(6).toString('hex')}`;
    const [created] = await postgresSql(admin, `CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'UTF8'`);
    if (typeof created === 'string') throw new Error(created);
    cleanUpLater(() => postgresSql(admin, `DROP DATABASE ${name} WITH (FORCE)`));
    const url = Object.assign(new URL(admin), { pathname: name }).href;
    return { env: { ...KEYS, DATABASE_URL: url }, sql: (...scripts) => postgresSql(url, ...scripts) };
  }
  const folder = scratchFolder();
  cpSync(join(process.env.TEST_SCRATCH!, 'empty'), join(folder, 'database'), { recursive: true });
  return embeddedStore(folder);
}

/** Whatever TEST_DATABASE_URL says. A new folder has no database yet. */
export function embeddedStore(folder = scratchFolder()): Store {
  const database = join(folder, 'database');
  return {
    env: { ...KEYS, RUNLEDGER_DATA_DIR: folder },
    async sql(...scripts) {
      const options = { input: JSON.stringify(scripts), encoding: 'utf8', maxBuffer: 2 ** 28 } as const;
      return JSON.parse(execFileSync(process.execPath, ['-e', EMBEDDED_SQL, database], options));
    },
  };
}
