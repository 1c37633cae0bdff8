// A row travels as a line: a JSON array of its columns in PostgreSQL's text forms. COPY refuses tables with row-level security.
import pg from 'pg';
import type { Sql } from '../database/migrate.js';
import type { Table } from './catalogue.js';

/** Rows differ in size a millionfold, so batches are measured in bytes. */
export const BATCH_BYTES = 1024 * 1024;

/** Before the snapshot, which is read-only. */
export async function prepareReading(sql: Sql): Promise<void> {
  await sql(`CREATE OR REPLACE FUNCTION pg_temp.next_lines(source refcursor, room bigint) RETURNS TABLE (line text)
    LANGUAGE plpgsql AS $body$
    BEGIN
      WHILE room > 0 LOOP
        FETCH source INTO line;
        EXIT WHEN NOT FOUND;
        room := room - octet_length(line);
        RETURN NEXT;
      END LOOP;
    END $body$`);
}

export async function* readRows(sql: Sql, { name, columns }: Table, tenant?: string): AsyncGenerator<string[]> {
  const texts = columns.map((column) => `${column.name}::${column.type}::text`).join(', ');
  const filter = tenant === undefined ? '' : `WHERE tenant = ${pg.escapeLiteral(tenant)}`;
  await sql(`DECLARE source NO SCROLL CURSOR FOR SELECT to_json(ARRAY[${texts}])::text FROM ONLY ${name} ${filter}`);
  for (;;) {
    const rows = await sql<{ line: string }>(`SELECT line FROM pg_temp.next_lines('source', ${BATCH_BYTES})`);
    if (rows.length === 0) break;
    yield rows.map(({ line }) => line);
  }
  await sql('CLOSE source');
}

export async function writeRows(sql: Sql, { name, columns }: Table, lines: string[]): Promise<void> {
  await sql(
    `INSERT INTO ${name} (${columns.map((column) => column.name).join(', ')}) OVERRIDING SYSTEM VALUE
     SELECT ${columns.map(({ type }, index) => `(line ->> ${index})::${type}`).join(', ')}
     FROM jsonb_array_elements($1::text::jsonb) AS line`,
    [`[${lines.join(',')}]`],
  );
}
