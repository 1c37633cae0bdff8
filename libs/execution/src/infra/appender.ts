import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { NIL } from 'uuid';
import type { Stamp } from '#kernel';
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
import { AppendCall, type AppendAnswer } from './append-call.js';
import type { Commit } from './commit.js';
import { RunMetrics } from './monitoring/run-metrics.js';
import { streamOf } from './run-ids.js';
import { findRun, readEvents } from './run-rows.js';

const BATCH_EVENTS = 4000;
const BATCH_BYTES = 8 * 1024 * 1024;
const LONGEST_PAUSE_MS = 1000;

export interface Appended {
  /** `refused`: someone else owns the run, or its idempotency key is taken. `superseded`: stored, and since then taken over. */
  fate: 'stored' | 'superseded' | 'refused';
  /** The tenant's, as the commit found it. */
  stamp?: Stamp | undefined;
}

const REFUSED: Appended = { fate: 'refused' };

/** Gives the events of concurrent runs one commit. */
@Injectable()
export class Appender {
  private readonly batches = new Batcher<Commit, Appended>((commits) => this.appendEach(commits), {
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
        const appended = await this.batches.add(commit);
        // An earlier try may have committed although its acknowledgement was lost.
        return appended === REFUSED && tries > 0 ? { fate: await this.fateOf(commit) } : appended;
      } catch (error) {
        if (!refusesForNow(error) || !patient()) throw error;
        await delay(Math.min(50 * 2 ** tries, LONGEST_PAUSE_MS));
      }
    }
  }

  private fateOf({ after, entry }: Commit): Promise<Appended['fate']> {
    return this.db.inTenant({ tenant: after.tenant }, async (tx) => {
      const [last] = await readEvents(tx, after.id, after.head.seq - 1, after.head.seq);
      if (last?.hash !== after.head.hash) return 'refused';
      const run = await findRun(tx, after.id);
      return run?.epoch === after.epoch && run.owner === entry.worker ? 'stored' : 'superseded';
    });
  }

  private async appendEach(commits: Commit[]): Promise<(Appended | Promise<Appended>)[]> {
    try {
      return await this.appendTogether(commits);
    } catch (error) {
      if (commits.length === 1 || isUnavailable(error)) throw error;
      // The database rejects something in one of them. Apart, that one alone fails.
      return commits.map(async (commit) => (await this.appendTogether([commit]))[0] ?? REFUSED);
    }
  }

  private async appendTogether(commits: Commit[]): Promise<Appended[]> {
    const call = new AppendCall();
    const add = (commit: Commit, parentOffset?: number): number => {
      const { entry, events } = commit;
      const mails = commit.mails.length > 0 && this.settings.env.SMTP_URL ? commit.mails : undefined;
      return call.add(
        mails || parentOffset ? { ...entry, parentOffset, mails } : entry,
        events,
        this.messagesOf(commit),
      );
    };
    const places = commits.map((commit) => {
      const place = add(commit);
      commit.children.forEach((child, index) => add(child, index + 1));
      return place;
    });
    const askedAt = performance.now();
    const [answer] = await this.db.call<AppendAnswer>('execution.append', call.arguments);
    this.metrics.commits.observe((performance.now() - askedAt) / 1000);
    return commits.map(({ after }, index) => {
      if (!answer || answer.refused.includes(places[index] ?? 0)) return REFUSED;
      const value = answer.stamps?.[after.tenant];
      return { fate: 'stored', stamp: value === undefined ? undefined : { value, askedAt } };
    });
  }

  private messagesOf({ entry, events, after: { trace } }: Commit): string[] {
    const ids = trace && idFields({ traceparent: trace.traceparent });
    const messages = events
      .filter(({ type }) => this.transport.carries(type))
      .map((event) => outboxLine('runs', event.type, event, ids));
    const last = events.at(-1);
    if (last && entry.next === 'queue' && this.transport.carries(RUN_REQUESTED))
      messages.push(outboxLine('run-requests', RUN_REQUESTED, last, ids));
    return messages;
  }
}
