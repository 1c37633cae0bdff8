import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

/** Runs the line of docs/backup.md that begins with this program, as it stands there. */
export function runAsDocumented(program: 'pg_dump' | 'pg_restore', url: string, cwd: string) {
  const [line] = new RegExp(`^ *${program} .*$`, 'm').exec(readFileSync('docs/backup.md', 'utf8'))!;
  return promisify(execFile)('sh', ['-c', line], { cwd, env: { PATH: process.env.PATH, DATABASE_MIGRATION_URL: url } });
}

/** A digest of each table that has rows, wherever it lies. A vector is written like the array that stands in for it. */
export const TABLE_DIGESTS = `SET TimeZone = 'UTC'; SET DateStyle = 'ISO';
  SELECT * FROM (
    SELECT schemaname || '.' || tablename AS name, (xpath('//digest/text()', query_to_xml(format(
      'SELECT md5(string_agg(line, $$ $$ ORDER BY line COLLATE "C")) AS digest FROM (SELECT translate(t::text, $$[]$$, $\${}$$) AS line FROM %I.%I t) lines',
      schemaname, tablename), false, true, '')))[1]::text AS digest
    FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename NOT IN ('installation', 'migrations')
  ) tables WHERE digest IS NOT NULL ORDER BY name COLLATE "C"`;
