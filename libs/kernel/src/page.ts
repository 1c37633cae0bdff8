import { z } from 'zod';
import { Code } from './fields.js';
import { LIMITS } from './limits.js';

export const PageRequest = z.strictObject({
  limit: z.int().min(1).max(LIMITS.pageSize).default(100),
  after: Code.optional().describe('The `next` of the page before'),
});
export type PageRequest = z.infer<typeof PageRequest>;

export interface Page<T> {
  items: T[];
  next: string | null;
}

export function pageSchema<S extends z.ZodType>(item: S): z.ZodType<Page<z.output<S>>> {
  const schema = z.object({ items: z.array(item), next: z.string().nullable() });
  return schema.meta({ id: `${item.meta()?.id ?? ''}Page` });
}

/** Makes a page of rows that were fetched with `limit + 1`: the extra row only shows that there are more. */
export function toPage<Row, T>(
  rows: readonly Row[],
  limit: number,
  cursorOf: (row: Row) => string,
  view: (row: Row) => T,
): Page<T> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(view), next: last === undefined ? null : cursorOf(last) };
}
