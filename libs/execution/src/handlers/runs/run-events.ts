import { Injectable } from '@nestjs/common';
import { LIMITS, notFound, type Caller, type InputOf, type Page } from '#kernel';
import { Database, Handles, payloadFault } from '#platform';
import {
  eventsOfRuns,
  followRunEvents,
  listRunEvents,
  streamRun,
  type RunEventView,
  type StreamItem,
} from '../../contract/index.js';
import { answeringNodes } from '../../domain/chats/answering-nodes.js';
import { Deltas } from '../../infra/deltas.js';
import { readEventPages } from '../../infra/event-pages.js';
import { Plans } from '../../infra/plans.js';
import { findRuns, readEvents, toEvent } from '../../infra/run-rows.js';
import { RunWatch } from '../../infra/run-watch.js';
import { RunReader } from './run-reader.js';

const NO_EVENTS: Page<RunEventView> = { items: [], next: null };

async function* eventsAmong(items: AsyncIterable<StreamItem>): AsyncGenerator<RunEventView> {
  for await (const { event } of items) if (event) yield event;
}

@Injectable()
export class RunEvents {
  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly watch: RunWatch,
    private readonly deltas: Deltas,
    private readonly plans: Plans,
  ) {}

  @Handles(listRunEvents)
  async list(caller: Caller, { id, ...range }: InputOf<typeof listRunEvents>): Promise<Page<RunEventView>> {
    const [page] = (await this.pages(caller, { keys: [id], ...range })).values();
    if (!page) throw notFound('run', id);
    return page;
  }

  @Handles(eventsOfRuns)
  async ofRuns(caller: Caller, input: InputOf<typeof eventsOfRuns>): Promise<Page<RunEventView>[]> {
    const pages = await this.pages(caller, input);
    return input.keys.map((id) => pages.get(id) ?? NO_EVENTS);
  }

  @Handles(followRunEvents)
  async follow(
    caller: Caller,
    input: InputOf<typeof followRunEvents>,
    gone: AbortSignal,
  ): Promise<AsyncIterable<RunEventView>> {
    const run = await this.reader.require(caller, input.id, followRunEvents.name);
    return eventsAmong(this.stream(caller.tenant, run.id, Number(input.lastEventId ?? input.after ?? 0), false, gone));
  }

  @Handles(streamRun)
  async withDeltas(
    caller: Caller,
    input: InputOf<typeof streamRun>,
    gone: AbortSignal,
  ): Promise<AsyncIterable<StreamItem>> {
    const run = await this.reader.require(caller, input.id, streamRun.name);
    return this.stream(caller.tenant, run.id, Number(input.lastEventId ?? input.after ?? 0), true, gone);
  }

  private pages(
    caller: Caller,
    { keys, after, limit }: InputOf<typeof eventsOfRuns>,
  ): Promise<Map<string, Page<RunEventView>>> {
    return this.db.inTenant(caller, async (tx) =>
      readEventPages(tx, await this.reader.readable(tx, caller, keys, listRunEvents.name), Number(after ?? 0), limit),
    );
  }

  private async answeringNodes(tenant: string, id: string): Promise<Set<string> | undefined> {
    const [row] = await this.db.inTenant({ tenant }, (tx) => readEvents(tx, id, 0, 1));
    const start = row && !payloadFault(row) ? toEvent(row) : undefined;
    if (start?.type !== 'RunStarted') return undefined;
    const plan = await this.plans.pinned(tenant, start.facts);
    return plan && answeringNodes(plan.graph, start.data.outputVariable);
  }

  /** Events are read from the database, never from memory, so a client sees only what is committed. Access is for the caller to check. */
  async *stream(
    tenant: string,
    id: string,
    from: number,
    deltas: boolean,
    gone: AbortSignal,
  ): AsyncGenerator<StreamItem> {
    const answering = deltas ? await this.answeringNodes(tenant, id) : undefined;
    const watcher = this.watch.watch(id, gone);
    const follower = deltas ? this.deltas.follow(id, watcher.bell.ring) : undefined;
    const grown = (upTo: number): StreamItem[] =>
      follower?.take(upTo).map((delta) => ({ delta: { ...delta, answer: answering?.has(delta.node) } })) ?? [];
    try {
      for (let after = from; !gone.aborted;) {
        const unmoved = watcher.mark();
        const { ended, page } = await this.db.inTenant({ tenant }, async (tx) => {
          const runs = await findRuns(tx, [id]);
          const moved = runs.filter((run) => run.headSeq > after);
          const page = moved.length > 0 ? (await readEventPages(tx, moved, after, LIMITS.pageSize)).get(id) : undefined;
          return { ended: runs[0]?.endedAt !== null, page: page ?? NO_EVENTS };
        });
        for (const event of page.items) {
          yield* grown(after);
          follower?.saw(event);
          yield { event };
          after = event.seq;
        }
        if (page.next) continue;
        if (ended) return;
        do {
          yield* grown(after);
          if (unmoved()) await watcher.changed();
        } while (follower && unmoved());
      }
    } finally {
      watcher.close();
      follower?.close();
    }
  }
}
