// Every column named "sealed", in whichever table. An empty one holds no value.
import type { Sql } from '../database/migrate.js';
import { headerOf, type Sealer } from '../sealing/sealer.js';
import { hasColumn, tablesOf } from './catalogue.js';

const ROWS_AT_ONCE = 500;

export interface SealedValue {
  table: string;
  ctid: string;
  /** Null for the installation's own. */
  tenant: string | null;
  sealed: string;
}

/** Within a transaction or not: the cursor outlives one. */
export async function* sealedValues(sql: Sql): AsyncGenerator<SealedValue> {
  for (const table of (await tablesOf(sql)).filter((each) => hasColumn(each, 'sealed'))) {
    const tenant = hasColumn(table, 'tenant') ? 'tenant' : 'NULL';
    await sql(`DECLARE sealed_values NO SCROLL CURSOR WITH HOLD FOR
      SELECT ctid::text, ${tenant}::text AS tenant, sealed FROM ${table.name} WHERE sealed <> ''`);
    for (;;) {
      const rows = await sql<Omit<SealedValue, 'table'>>(`FETCH ${ROWS_AT_ONCE} FROM sealed_values`);
      if (rows.length === 0) break;
      for (const row of rows) yield { ...row, table: table.name };
    }
    await sql('CLOSE sealed_values');
  }
}

/** Changes nothing if the row has been written since it was read. */
export async function replaceSealed(sql: Sql, { table, ctid, sealed }: SealedValue, next: string): Promise<void> {
  await sql(`UPDATE ${table} SET sealed = $3 WHERE ctid = $1::tid AND sealed = $2`, [ctid, sealed, next]);
}

/** From here on, a start or a restore needs only the key that seals. */
export async function keepOnlyKey(sql: Sql, { checks }: Sealer): Promise<void> {
  const tables = (await tablesOf(sql)).filter((table) => hasColumn(table, 'sealed'));
  await sql('SELECT platform.owe_scrub($1)', [tables.map(({ name }) => name)]);
  await sql('UPDATE platform.installation SET key_check = $1', [checks[0]]);
}

export interface Rotation {
  resealed: number;
  /** Left as they are. */
  unopened: SealedValue[];
}

/** A row at a time, beside running servers. What is done stays done, so it can be cut off and run again. */
export async function resealAll(sql: Sql, sealer: Sealer): Promise<Rotation> {
  for (let resealed = 0; ;) {
    const [before, unopened] = [resealed, [] as SealedValue[]];
    for await (const value of sealedValues(sql)) {
      if (headerOf(value.sealed)?.kid === sealer.checks[0]) continue;
      const next = await sealer.handTo(sealer, value.sealed);
      if (next === undefined) {
        unopened.push(value);
      } else {
        await replaceSealed(sql, value, next);
        resealed++;
      }
    }
    // Only a pass that finds nothing shows that no row had moved under the one before.
    if (resealed > before) continue;
    await keepOnlyKey(sql, sealer);
    return { resealed, unopened };
  }
}
