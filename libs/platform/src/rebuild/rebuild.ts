import type { EntitySchema, FindOptionsWhere, QueryDeepPartialEntity } from 'typeorm';
import type { EventType } from '#kernel';
import type { CodedRow } from '../database/columns.js';
import type { Database } from '../database/database.js';
import type { Transaction } from '../database/transaction.js';
import { EMPTY_HEAD, findChainFault } from '../ledger/chain.js';
import type { Ledger } from '../ledger/ledger.js';
import { pastEvent, readErasedPayloads, readStream, type PastEvent } from './history.js';

const EVENTS_AT_ONCE = 200;
const KEYS_AT_ONCE = 500;

export interface ReadModel {
  readModel: string;
  /** The read models that must be right before this one is touched. */
  after: readonly string[];
}

export interface Rebuilder extends ReadModel {
  run(rebuild: Rebuild): Promise<void>;
}

export interface RebuildFinding {
  /** `tampered`: left as it is. `lost`: not in the events. `note`: settled, and worth knowing. */
  kind: 'tampered' | 'lost' | 'note';
  stream: string;
  message: string;
}

export interface RebuildObserver {
  advanced(streams: number): void;
  found(finding: RebuildFinding): void;
}

/** A table, and the column that follows the tenant in its primary key. */
type KeyColumn = readonly [table: string, column: string];

const distinctKeys = ([table, column]: KeyColumn, condition: string): string =>
  `SELECT DISTINCT ${column} AS key FROM ${table} WHERE tenant = $1 AND ${condition} ORDER BY 1 LIMIT ${KEYS_AT_ONCE}`;

/** One tenant's rebuild of one read model: the ways to go through it that are safe beside live writers. */
export class Rebuild {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    readonly tenant: string,
    private readonly observer: RebuildObserver,
  ) {}

  report(kind: RebuildFinding['kind'], stream: string, message: string): void {
    this.observer.found({ kind, stream, message });
  }

  advanced(streams: number): void {
    this.observer.advanced(streams);
  }

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.db.inTenant({ tenant: this.tenant }, work);
  }

  /** For reading a page. With no statistics the planner might sort all that is left for each, which is quadratic. */
  inKeyOrder<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transaction(async (tx) => {
      const off = ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'enable_hashagg', 'jit'];
      await tx.query(off.map((setting) => `SET LOCAL ${setting} = off`).join('; '));
      return work(tx);
    });
  }

  /** Each value that any of the columns holds, once and in order, from `lowest` on. */
  keys(lowest: string, ...columns: KeyColumn[]): AsyncIterable<string> {
    return this.merged(
      lowest,
      columns.map((column) => distinctKeys(column, `${column[1]} >= $2`)),
    );
  }

  /** The codes that have a stream under the prefix, such as `agent/`, or a row: one with no events must be met too. */
  async *codes(prefix: `${string}/`, ...columns: KeyColumn[]): AsyncIterable<string> {
    // "0" is the character after "/".
    const range = `stream >= '${prefix}' || $2 AND stream < '${prefix.slice(0, -1)}0'`;
    const streams = ['platform.streams', 'platform.events'].map(
      (table) => `SELECT substr(key, ${prefix.length + 1}) AS key FROM (${distinctKeys([table, 'stream'], range)}) s`,
    );
    const rows = columns.map((column) => distinctKeys(column, `${column[1]} >= $2`));
    for await (const code of this.merged('', [...streams, ...rows])) {
      yield code;
      this.advanced(1);
    }
  }

  /**
   * Gives a stream's events to `take`, a page in each transaction, and calls `write` in the last, under the stream's
   * lock and with the whole chain checked. A tampered stream is reported instead, and gives undefined.
   */
  async replay<T>(
    stream: string,
    take: (event: PastEvent) => void,
    write: (tx: Transaction) => Promise<T>,
  ): Promise<T | undefined> {
    let checked = EMPTY_HEAD;
    let explained = new Set<number>();
    for (;;) {
      const outcome = await this.transaction(async (tx) => {
        const { head } = await this.ledger.open(tx, stream);
        const rows = await readStream(tx, stream, checked.seq, EVENTS_AT_ONCE);
        const pageEnd = rows[EVENTS_AT_ONCE - 1];
        if (rows.some(({ seq, payload, digest }) => payload === null && digest !== null && !explained.has(seq)))
          explained = await readErasedPayloads(tx, stream);
        const fault = findChainFault({ tenant: this.tenant, stream }, rows, pageEnd ?? head, checked, explained);
        if (fault) {
          this.report('tampered', stream, fault.reason);
          return { result: undefined };
        }
        for (const row of rows) take(pastEvent(row));
        if (!pageEnd) return { result: await write(tx) };
        checked = pageEnd;
        return undefined;
      });
      if (outcome) return outcome.result;
    }
  }

  /** `replay` for a stream in which each event takes the place of all before. */
  fromLastEvent<T>(
    stream: string,
    write: (tx: Transaction, last: PastEvent | undefined) => Promise<T>,
  ): Promise<T | undefined> {
    let last: PastEvent | undefined;
    return this.replay(
      stream,
      (event) => (last = event),
      (tx) => write(tx, last),
    );
  }

  /** For a table whose row is the data of its stream's last event, if that is `defined`. Otherwise there is none. */
  async codedRows<Row extends CodedRow>(
    prefix: `${string}/`,
    entity: EntitySchema<Row>,
    defined: EventType,
  ): Promise<void> {
    const { schema = '', name } = entity.options;
    for await (const code of this.codes(prefix, [`${schema}.${name}`, 'code'])) {
      await this.fromLastEvent(prefix + code, async (tx, last) => {
        const key = { tenant: this.tenant, code };
        if (last?.type !== defined.type) return tx.table(entity).delete(key as FindOptionsWhere<Row>);
        const row: unknown = { ...(last.data as object), ...last.appended, ...key };
        return tx.table(entity).upsert(row as QueryDeepPartialEntity<Row>, ['tenant', 'code']);
      });
    }
  }

  private async *merged(lowest: string, selects: string[]): AsyncIterable<string> {
    const union = selects.map((select) => `(${select})`).join(' UNION ');
    const sql = `SELECT key FROM (${union}) AS keys ORDER BY 1 LIMIT ${KEYS_AT_ONCE}`;
    let last: string | undefined;
    for (;;) {
      const page = await this.inKeyOrder((tx) => tx.query<{ key: string }>(sql, [this.tenant, last ?? lowest]));
      for (const { key } of page) if (key !== last) yield key;
      if (page.length < KEYS_AT_ONCE) return;
      last = page.at(-1)?.key;
    }
  }
}
