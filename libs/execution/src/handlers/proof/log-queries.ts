import { Injectable } from '@nestjs/common';
import { DocumentStored } from '#contract/retrieval';
import { actsAs, distinct, invalid, toPage, type Caller, type InputOf, type OutputOf, type Page } from '#kernel';
import { Database, Handles, payloadFault } from '#platform';
import {
  listCheckpoints,
  listLeaves,
  listLedgerEvents,
  listStreams,
  makeCheckpoint,
  proveConsistency,
  type Leaf,
  type LedgerEvent,
  type PublishedCheckpoint,
  type StreamHead,
} from '../../contract/index.js';
import { runIdOf, scanEvents, scanHeads } from '../../infra/proof/ledger-scan.js';
import { newestCheckpoint, readCheckpoints, readLeaves, readProofs } from '../../infra/proof/log-rows.js';
import { consistencySpans } from '../../proof/merkle.js';
import { RunReader } from '../runs/run-reader.js';
import { Checkpointer } from './checkpointer.js';

const pageOf = <T>(rows: T[], limit: number, cursorOf: (row: T) => string | number): Page<T> =>
  toPage(
    rows,
    limit,
    (row) => String(cursorOf(row)),
    (row) => row,
  );

/** A document's title and fields are its readers'. A payload that was tampered with is left out too, and so is found missing. */
function forAuditor(row: LedgerEvent): LedgerEvent {
  if (row.type !== DocumentStored.type) return row;
  return { ...row, payload: null, salt: null, withheld: payloadFault(row) === undefined };
}

/** The log and the events as they are stored, for an auditor to check without believing this server. */
@Injectable()
export class LogQueries {
  constructor(
    private readonly db: Database,
    private readonly checkpointer: Checkpointer,
    private readonly reader: RunReader,
  ) {}

  @Handles(makeCheckpoint)
  make({ tenant }: Caller): Promise<PublishedCheckpoint> {
    return this.checkpointer.cover(tenant);
  }

  @Handles(listCheckpoints)
  async list(caller: Caller, { limit, after }: InputOf<typeof listCheckpoints>): Promise<Page<PublishedCheckpoint>> {
    const rows = await this.db.inTenant(caller, (tx) => readCheckpoints(tx, limit + 1, after));
    return pageOf(rows, limit, ({ number }) => number);
  }

  @Handles(proveConsistency)
  prove(caller: Caller, { from, to }: InputOf<typeof proveConsistency>): Promise<OutputOf<typeof proveConsistency>> {
    return this.db.inTenant(caller, async (tx) => {
      const refusal = (field: string, why: string): Error =>
        invalid([{ code: 'invalid-field', field, message: `${field}: ${why}` }]);
      const size = (await newestCheckpoint(tx))?.size ?? 0;
      if (to > size) throw refusal('to', `the log has only ${size} leaves`);
      if (from > to) throw refusal('from', 'must not be more than `to`');
      const [path = []] = await readProofs(tx, [consistencySpans(from, to)]);
      return { from, to, path };
    });
  }

  @Handles(listLeaves)
  async leaves(caller: Caller, { limit, after }: InputOf<typeof listLeaves>): Promise<Page<Leaf>> {
    const rows = await this.db.inTenant(caller, (tx) => readLeaves(tx, Number(after ?? -1), limit + 1));
    return pageOf(rows, limit, ({ position }) => position);
  }

  @Handles(listStreams)
  async streams(caller: Caller, { limit, after = '' }: InputOf<typeof listStreams>): Promise<Page<StreamHead>> {
    const rows = await this.db.inTenant(caller, (tx) => scanHeads(tx, after, limit + 1));
    return pageOf(rows, limit, ({ stream }) => stream);
  }

  @Handles(listLedgerEvents)
  events(caller: Caller, { limit, after = '0:' }: InputOf<typeof listLedgerEvents>): Promise<Page<LedgerEvent>> {
    const colon = after.indexOf(':');
    return this.db.inTenant(caller, async (tx) => {
      const rows = await scanEvents(tx, after.slice(colon + 1), after.slice(0, colon), limit);
      const named = distinct(rows.flatMap(({ stream }) => runIdOf(stream) ?? []));
      // Events whose run has lost its row are held back: that read could not be recorded.
      const runs = new Set((await this.reader.readable(tx, caller, named, listLedgerEvents.name)).map(({ id }) => id));
      const items = rows.filter(({ stream }) => {
        const id = runIdOf(stream);
        return id === undefined || runs.has(id);
      });
      const last = rows.at(-1);
      return {
        items: actsAs(caller.user, 'admin') ? items : items.map(forAuditor),
        next: last ? `${last.seq}:${last.stream}` : null,
      };
    });
  }
}
