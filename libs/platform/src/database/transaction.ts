import { AsyncLocalStorage } from 'node:async_hooks';
import type { EntitySchema, ObjectLiteral, QueryRunner, Repository } from 'typeorm';
import type { Scope } from '#kernel';

const current = new AsyncLocalStorage<{ open: boolean }>();
let marks = 0;

/** A transaction awaits only its own SQL: the embedded database has one connection, and locks must be short. */
export function assertOutsideTransaction(what: string): void {
  if (current.getStore()?.open) throw new Error(`${what} is not allowed inside a transaction`);
}

export async function markedAsTransaction<T>(work: () => Promise<T>): Promise<T> {
  // A timer set inside inherits the mark, so the mark must be able to end.
  const mark = { open: true };
  marks++;
  try {
    return await current.run(mark, work);
  } finally {
    mark.open = false;
    // While it is enabled, Node 20 calls a hook for every promise in the process.
    if (--marks === 0) current.disable();
  }
}

/** One tenant's transaction. Row-level security hides every other tenant's rows from it. */
export class Transaction {
  readonly committed: (() => void)[] = [];

  constructor(
    private readonly runner: QueryRunner,
    readonly scope: Scope,
  ) {}

  get tenant(): string {
    return this.scope.tenant;
  }

  async query<Row>(sql: string, parameters: unknown[] = []): Promise<Row[]> {
    return (await this.runner.query(sql, parameters, true)).records as Row[];
  }

  /** Use `insert`, `upsert`, `update` and `delete` on it. `save` would open a transaction of its own. */
  table<Row extends ObjectLiteral>(entity: EntitySchema<Row>): Repository<Row> {
    return this.runner.manager.getRepository(entity);
  }

  afterCommit(action: () => void): void {
    this.committed.push(action);
  }
}
