import { Injectable } from '@nestjs/common';
import { LIMITS, type Caller } from '#kernel';
import { Clock, Database, Handles, type Transaction } from '#platform';
import { followInstances, SINK_LABEL, type InstanceEvent } from '../../contract/index.js';
import { SinkTranslator } from '../../domain/hub/sink-events.js';
import { readEventPages } from '../../infra/event-pages.js';
import { SinkKeys, sinkWatchName } from '../../infra/hub/sink-keys.js';
import { Plans } from '../../infra/plans.js';
import { idBoundAt, startTimeOf } from '../../infra/run-ids.js';
import { indexKey, RUN_COLUMNS, type RunRow } from '../../infra/run-rows.js';
import { RunWatch } from '../../infra/run-watch.js';

/** A run is committed well within this time of the one in its id, so an older one is known to the stream already. */
const LATE_COMMIT_MS = 2 * 60 * 1000;

interface Followed {
  after: number;
  translator: SinkTranslator;
  ended?: boolean;
}

/** Children inherit the label, but are no instances. */
function runsOfSink(tx: Transaction, user: string, key: string, since: number, open: string[]): Promise<RunRow[]> {
  return tx.query(
    `SELECT ${RUN_COLUMNS} FROM execution.runs WHERE tenant = $1 AND id = ANY ($5::uuid[] || ARRAY(
       SELECT run FROM execution.run_labels WHERE tenant = $1 AND label = $3 AND run >= $4
     )) AND user_id = $2 AND parent IS NULL ORDER BY id`,
    [tx.tenant, user, indexKey(SINK_LABEL, key), idBoundAt(since), open],
  );
}

/** The hub's event stream. It reads the ledger, so any process may take the start and any other drive the run. */
@Injectable()
export class InstanceEvents {
  constructor(
    private readonly db: Database,
    private readonly keys: SinkKeys,
    private readonly plans: Plans,
    private readonly watch: RunWatch,
    private readonly clock: Clock,
  ) {}

  @Handles(followInstances)
  follow(caller: Caller, _input: object, gone: AbortSignal): Promise<AsyncIterable<InstanceEvent>> {
    return Promise.resolve(this.stream(caller, this.keys.issue(caller), gone));
  }

  private async *stream(caller: Caller, key: string, gone: AbortSignal): AsyncGenerator<InstanceEvent> {
    const { tenant, user } = caller;
    const followed = new Map<string, Followed>();
    const watcher = this.watch.watch(sinkWatchName(key), gone);
    try {
      let since = this.clock.now() - LATE_COMMIT_MS;
      yield { event: 'Subscribe', data: key };
      while (!gone.aborted) {
        const nextSince = this.clock.now() - LATE_COMMIT_MS;
        const open = [...followed].flatMap(([id, { ended }]) => (ended ? [] : [id]));
        for (const run of await this.db.inTenant({ tenant }, (tx) => runsOfSink(tx, user.id, key, since, open))) {
          const place = followed.get(run.id) ?? { after: 0, translator: await this.translatorFor(tenant, run) };
          followed.set(run.id, place);
          yield* this.catchUp(tenant, run, place);
        }
        since = Math.max(since, nextSince);
        for (const [id, { ended }] of followed) if (ended && Date.parse(startTimeOf(id)) < since) followed.delete(id);
        await watcher.changed();
      }
    } finally {
      watcher.close();
    }
  }

  private async *catchUp(tenant: string, run: RunRow, place: Followed): AsyncGenerator<InstanceEvent> {
    while (place.after < run.headSeq) {
      const pages = await this.db.inTenant({ tenant }, (tx) => readEventPages(tx, [run], place.after, LIMITS.pageSize));
      const items = pages.get(run.id)?.items ?? [];
      yield* items.flatMap((item) => place.translator.take(item) ?? []);
      place.after = items.at(-1)?.seq ?? run.headSeq;
    }
    place.ended = run.endedAt !== null;
  }

  private async translatorFor(tenant: string, { id, workflow, version }: RunRow): Promise<SinkTranslator> {
    const plan = await this.plans.newest(tenant, workflow, version, version);
    return new SinkTranslator(id, workflow, (node) => plan?.graph.node(node).type === 'llm');
  }
}
