import { AuditLog1798156800021 } from '../../../../../../migrations/0021-audit-log.js';
import { readLogRows } from './log-rows.js';

const flat = (sql: string) => sql.replace(/\s+/g, ' ');

it('repeats the predicate of each partial index, or PostgreSQL would not use it', async () => {
  const [migration, query] = [jest.fn(), jest.fn()];
  await new AuditLog1798156800021().up({ query: migration } as any);
  await readLogRows({ tenant: 't', query } as any, { run: 'r', order: 'DESC', limit: 1 });
  const predicates = [...flat(migration.mock.calls[0][0]).matchAll(/CREATE INDEX [^;]* WHERE ([^;]*);/g)].map(
    // The planner works this part out from the type that is asked for.
    ([, predicate]) => predicate.replace(" AND type <> 'RunStarted'", ''),
  );
  expect(predicates).not.toEqual([]);
  const sql = flat(query.mock.calls[0][0]);
  expect(predicates.filter((predicate) => !sql.includes(`AND ${predicate} AND `))).toEqual([]);
});
