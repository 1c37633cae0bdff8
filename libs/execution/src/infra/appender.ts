import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { NIL } from 'uuid';
import {
  Batcher,
  CatchUp,
  Database,
  idFields,
  isUnavailable,
  outboxLine,
  refusesForNow,
  Settings,
  Transport,
} from '#platform';
import { RUN_REQUESTED } from '../contract/index.js';
import type { Commit } from './commit.js';
import { RunMetrics } from './monitoring/run-metrics.js';
import { streamOf } from './run-ids.js';
import { findRun, readEvents } from './run-rows.js';

const BATCH_EVENTS = 4000;
const BATCH_BYTES = 8 * 1024 * 1024;
const LONGEST_PAUSE_MS = 1000;

/** `refused`: someone else owns the run, or its idempotency key is taken. `superseded`: stored, and since then taken over. */
export type Appended = 'stored' | 'superseded' | 'refused';

/** Gives the events of concurrent runs one commit. */
@Injectable()
export class Appender {
  private readonly batches = new Batcher<Commit, boolean>((commits) => this.appendEach(commits), {
    weigh: ({ events, bytes }) => events.length / BATCH_EVENTS + bytes / BATCH_BYTES,
  });

  constructor(
    private readonly db: Database,
    private readonly transport: Transport,
    private readonly settings: Settings,
    private readonly metrics: RunMetrics,
    catchUp: CatchUp,
  ) {
    catchUp.findsEventsIn('runs', {
      table: 'execution.events',
      key: 'run',
      prefix: streamOf(''),
      lowestKey: NIL,
      withData: false,
    });
  }

  /** Keeps trying while the database is away or refuses writes, and `patient()` holds. If it throws, the commit may or may not be stored. */
  async append(commit: Commit, patient: () => boolean): Promise<Appended> {
    for (let tries = 0; ; tries++) {
      try {
        if (await this.batches.add(commit)) return 'stored';
        // An earlier try may have committed although its acknowledgement was lost.
        return tries === 0 ? 'refused' : await this.fateOf(commit);
      } catch (error) {
        if (!refusesForNow(error) || !patient()) throw error;
        await delay(Math.min(50 * 2 ** tries, LONGEST_PAUSE_MS));
      }
    }
  }

  private fateOf({ after, entry }: Commit): Promise<Appended> {
    return this.db.inTenant({ tenant: after.tenant }, async (tx) => {
      const [last] = await readEvents(tx, after.id, after.head.seq - 1, after.head.seq);
      if (last?.hash !== after.head.hash) return 'refused';
      const run = await findRun(tx, after.id);
      return run?.epoch === after.epoch && run.owner === entry.worker ? 'stored' : 'superseded';
    });
  }

  private async appendEach(commits: Commit[]): Promise<(boolean | Promise<boolean>)[]> {
    try {
      return await this.appendTogether(commits);
    } catch (error) {
      if (commits.length === 1 || isUnavailable(error)) throw error;
      // The database rejects something in one of them. Apart, that one alone fails.
      return commits.map(async (commit) => (await this.appendTogether([commit]))[0] ?? false);
    }
  }

  private async appendTogether(commits: Commit[]): Promise<boolean[]> {
    const entries: object[] = [];
    const rows: unknown[][] = [];
    const add = ({ entry, events, mails, at, after }: Commit, parentOffset?: number): number => {
      const ids = after.trace && idFields({ traceparent: after.trace.traceparent });
      const messages = events
        .filter(({ type }) => this.transport.carries(type))
        .map((event) => outboxLine('runs', event.type, event, ids));
      const last = events.at(-1);
      if (last && entry.next === 'queue' && this.transport.carries(RUN_REQUESTED))
        messages.push(outboxLine('run-requests', RUN_REQUESTED, last, ids));
      const n = entries.push({
        ...entry,
        parentOffset,
        mails: mails.length > 0 && this.settings.env.SMTP_URL ? mails : undefined,
        messages: messages.join('\n') || undefined,
      });
      for (const e of events) {
        rows.push([
          n,
          e.format,
          e.seq,
          e.type,
          at,
          e.actor,
          e.node,
          e.step,
          e.facts,
          e.digest,
          e.salt,
          e.payload,
          e.hash,
        ]);
      }
      return n - 1;
    };
    const places = commits.map((commit) => {
      const place = add(commit);
      commit.children.forEach((child, index) => add(child, index + 1));
      return place;
    });
    const columns = Array.from({ length: 13 }, (_, column) => rows.map((row) => row[column]));
    const timed = this.metrics.commits.startTimer();
    const [answer] = await this.db.call<{ taken: boolean[] }>('execution.append', [
      JSON.stringify(entries),
      ...columns,
    ]);
    timed();
    return places.map((place) => answer?.taken[place] ?? false);
  }
}
