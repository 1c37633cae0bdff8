import type { z } from 'zod';
import {
  LIMITS,
  invalid,
  notFound,
  requireMatch,
  type ByCodeIfMatch,
  type Deleted,
  type EventType,
  type PageRequest,
} from '#kernel';
import type { Ledger, OpenStream, Rebuild, Transaction } from '#platform';
import { SigningSecretRotated } from '../../contract/index.js';

export interface Signed<Definition> {
  code: string;
  version: number;
  updatedAt: Date;
  definition: Definition;
  /** Empty if it has no secret. */
  sealed: string;
}

/** Triggers, or webhooks: a definition from a stream's events, and beside it a secret and a state that are in none. */
export class SignedThings<Definition, State = unknown> {
  private readonly table: string;
  private readonly select: string;

  constructor(
    readonly kind: 'trigger' | 'webhook',
    private readonly deleted: EventType<z.ZodUndefined>,
    stateColumns: string[] = [],
  ) {
    const columns = ['code', 'version', 'updated_at AS "updatedAt"', 'definition::json', 'sealed', ...stateColumns];
    this.table = `execution.${kind}s`;
    this.select = `SELECT ${columns.join(', ')} FROM ${this.table} WHERE tenant = $1`;
  }

  async find(tx: Transaction, code: string): Promise<(Signed<Definition> & State) | undefined> {
    return (await tx.query<Signed<Definition> & State>(`${this.select} AND code = $2`, [tx.tenant, code]))[0];
  }

  async require(tx: Transaction, code: string): Promise<Signed<Definition> & State> {
    const row = await this.find(tx, code);
    if (!row) throw notFound(this.kind, code);
    return row;
  }

  /** One more than the limit, for `toPage`. */
  list(tx: Transaction, { after = '', limit }: PageRequest): Promise<(Signed<Definition> & State)[]> {
    return tx.query(`${this.select} AND code > $2 ORDER BY code LIMIT $3`, [tx.tenant, after, limit + 1]);
  }

  lock(ledger: Ledger, tx: Transaction, code: string): Promise<OpenStream> {
    return ledger.open(tx, `${this.kind}/${code}`);
  }

  /** Locks it for a PUT, and gives what is there. */
  async prepare(
    ledger: Ledger,
    tx: Transaction,
    { code, ifMatch }: ByCodeIfMatch,
  ): Promise<{ stream: OpenStream; before: Signed<Definition> | undefined }> {
    const stream = await this.lock(ledger, tx, code);
    const before = await this.find(tx, code);
    requireMatch(ifMatch, before?.version);
    if (!before) await this.requireRoom(tx);
    return { stream, before };
  }

  async write(tx: Transaction, { code, version, updatedAt, definition, sealed }: Signed<Definition>): Promise<void> {
    await tx.query(
      `INSERT INTO ${this.table} (tenant, code, version, updated_at, definition, sealed) VALUES ($1, $2, $3, $4, $5, $6)
       ON CONFLICT (tenant, code) DO UPDATE SET version = $3, updated_at = $4, definition = $5, sealed = $6`,
      [tx.tenant, code, version, updatedAt, JSON.stringify(definition), sealed],
    );
  }

  async delete(ledger: Ledger, tx: Transaction, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    const stream = await this.lock(ledger, tx, code);
    requireMatch(ifMatch, (await this.require(tx, code)).version);
    await stream.append(this.deleted, undefined);
    await this.drop(tx, code);
    return { deleted: true };
  }

  /** `restored` runs in the transaction that writes a row again. */
  async rebuild(
    rebuild: Rebuild,
    needsSecret: (definition: Definition) => boolean,
    restored?: (tx: Transaction, row: Signed<Definition>, before: Signed<Definition> | undefined) => Promise<void>,
  ): Promise<void> {
    for await (const code of rebuild.codes(`${this.kind}/`, [this.table, 'code'])) {
      const stream = `${this.kind}/${code}`;
      let last: Omit<Signed<Definition>, 'sealed'> | undefined;
      await rebuild.replay(
        stream,
        ({ type, data, appended }) => {
          if (type === SigningSecretRotated.type) last &&= { ...last, ...appended };
          else last = type === this.deleted.type ? undefined : { code, definition: data as Definition, ...appended };
        },
        async (tx) => {
          if (!last) return this.drop(tx, code);
          const before = await this.find(tx, code);
          const row = { ...last, sealed: before?.sealed ?? '' };
          await this.write(tx, row);
          await restored?.(tx, row, before);
          if (needsSecret(row.definition) && !row.sealed)
            rebuild.report('lost', stream, 'Its secret is missing; give it a new one');
        },
      );
    }
  }

  private async drop(tx: Transaction, code: string): Promise<void> {
    await tx.query(`DELETE FROM ${this.table} WHERE tenant = $1 AND code = $2`, [tx.tenant, code]);
  }

  private async requireRoom(tx: Transaction): Promise<void> {
    const limit = `${this.kind}s` as const;
    await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`${limit} ${tx.tenant}`]);
    const others = await tx.query(`SELECT FROM ${this.table} WHERE tenant = $1`, [tx.tenant]);
    if (others.length < LIMITS[limit]) return;
    const message = `A tenant has at most ${LIMITS[limit]} ${limit}; delete one first`;
    throw Object.assign(invalid([{ code: `too-many-${limit}`, message }]), { limit });
  }
}
