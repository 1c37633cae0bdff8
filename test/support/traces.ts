import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Gives every row of every table, the planner's samples too, as `{name, row}`. Bytes come in hex. */
export const DUMP = `
  CREATE TEMP TABLE dump AS SELECT 'pg_stats' AS name, s::text AS row FROM pg_stats s;
  DO $$ DECLARE each text; BEGIN
    FOR each IN SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname !~ '^(pg_|information_schema)' LOOP
      EXECUTE format('INSERT INTO dump SELECT %L, t::text FROM %s t', each, each);
    END LOOP;
  END $$;
  SELECT * FROM dump`;

/** The digest by which a label or an idempotency key is indexed. */
export const indexed = (...texts: string[]) =>
  createHash('sha256').update(JSON.stringify(texts)).digest('base64url').slice(0, 22);

/** A text as it is, in hex, and as it stands within base64 at each of the three offsets. */
export function formsOf(text: string) {
  const within = (encoding: BufferEncoding) =>
    ['', ' ', '  '].map((lead) =>
      Buffer.from(lead + text)
        .toString(encoding)
        .slice(4, -4),
    );
  return [text, Buffer.from(text).toString('hex'), ...within('base64'), ...within('base64url')];
}

export const tablesWith = (dump: any, forms: string[]) =>
  [...new Set(dump.filter(({ row }) => forms.some((form) => row.includes(form))).map(({ name }) => name))].sort();

export function filesWith(folder: string, forms: string[]) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => {
      const bytes = readFileSync(path);
      return [...new Set(forms)].some((form) => bytes.includes(form));
    });
}
