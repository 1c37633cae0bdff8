// What a database holds, by its own catalogue, so that a table which a migration adds is backed up with no word here.
import { APP_ROLE, type Sql } from '../database/migrate.js';

export interface Table {
  /** With its schema. This and the columns' names are quoted for SQL. */
  name: string;
  columns: { name: string; type: string }[];
  /** Whether row-level security lets this login see every row. */
  whole: boolean;
  /** Whether an insert fires a trigger. */
  triggered: boolean;
}

export const hasColumn = ({ columns }: Table, name: string): boolean => columns.some((column) => column.name === name);

const OWN_SCHEMAS = `SELECT oid FROM pg_namespace, aclexplode(nspacl) WHERE grantee = to_regrole('${APP_ROLE}') AND nspname <> 'public'`;

/** Makes the text form of every value the same on any server, whatever its defaults. It lasts for the transaction. */
export async function fixTextForms(sql: Sql): Promise<void> {
  await sql(`SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres';
    SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = 0`);
}

export async function hasSchema(sql: Sql): Promise<boolean> {
  return (await sql(`SELECT FROM pg_tables WHERE schemaname = 'platform' AND tablename = 'migrations'`)).length > 0;
}

/** A vector counts as an array, which it is until pgvector is turned on. So a backup needs no extension. */
export function tablesOf(sql: Sql): Promise<Table[]> {
  return sql(`
    SELECT format('%I.%I', nspname, relname) AS name,
      (SELECT json_agg(json_build_object(
          'name', quote_ident(attname),
          'type', CASE WHEN typname = 'vector' THEN 'real[]' ELSE format_type(atttypid, atttypmod) END
        ) ORDER BY attnum)
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') AS columns,
      has_table_privilege(c.oid, 'SELECT') AND (NOT row_security_active(c.oid) OR EXISTS (
        SELECT FROM pg_policy, unnest(polroles) AS role WHERE polrelid = c.oid AND polname = 'owner' AND pg_has_role(role, 'USAGE')
      )) AS whole,
      EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgtype & 4 > 0) AS triggered
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'r' AND n.oid IN (${OWN_SCHEMAS}) AND (nspname, relname) <> ('platform', 'migrations')
    ORDER BY c.oid`);
}

/** The last value of each that has given one. Sequences ignore snapshots, so none is behind the rows. */
export async function sequencesOf(sql: Sql): Promise<Record<string, string>> {
  const rows = await sql<{ name: string; value: string }>(`
    SELECT format('%I.%I', schemaname, sequencename) AS name, last_value::text AS value
    FROM pg_sequences JOIN pg_namespace n ON nspname = schemaname
    WHERE n.oid IN (${OWN_SCHEMAS}) AND last_value IS NOT NULL AND sequencename <> 'migrations_id_seq'`);
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}
