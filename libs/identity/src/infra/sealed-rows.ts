import type { EntitySchema, FindOptionsWhere, QueryDeepPartialEntity } from 'typeorm';
import type { z } from 'zod';
import type { EventType } from '#kernel';
import { isEvent, type CodedRow, type Rebuild } from '#platform';

interface Kind<Row, S extends z.ZodType> {
  prefix: `${string}/`;
  entity: EntitySchema<Row>;
  defined: EventType<S>;
  fieldsOf: (data: z.output<S>) => Omit<Row, keyof CodedRow | 'sealed'>;
}

/**
 * Like `Rebuild.codedRows`, for rows with a sealed value. No event holds that, so the stored one stays, or none.
 * Gives each row once it is written, for the caller to see whether its value still opens.
 */
export async function* rebuiltSealedRows<Row extends CodedRow & { sealed: string }, S extends z.ZodType>(
  rebuild: Rebuild,
  { prefix, entity, defined, fieldsOf }: Kind<Row, S>,
): AsyncGenerator<Row> {
  const { tenant } = rebuild;
  const table = `identity.${entity.options.name}`;
  for await (const code of rebuild.codes(prefix, [table, 'code'])) {
    const row = await rebuild.fromLastEvent(prefix + code, async (tx, last) => {
      if (!isEvent(last, defined)) {
        await tx.table(entity).delete({ tenant, code } as FindOptionsWhere<Row>);
        return undefined;
      }
      // This column alone, since the others may be damaged beyond parsing.
      const sql = `SELECT sealed FROM ${table} WHERE tenant = $1 AND code = $2`;
      const [stored] = await tx.query<{ sealed: string }>(sql, [tenant, code]);
      const restored: unknown = {
        ...fieldsOf(last.data),
        ...last.appended,
        tenant,
        code,
        sealed: stored?.sealed ?? '',
      };
      await tx.table(entity).upsert(restored as QueryDeepPartialEntity<Row>, ['tenant', 'code']);
      return restored as Row;
    });
    if (row) yield row;
  }
}
