import { Injectable } from '@nestjs/common';
import { invalid, toPage, type Caller, type InputOf, type Page } from '#kernel';
import { Database, Handles } from '#platform';
import { getRun, listRuns, runsOfWorkflows, type Run, type RunSummary } from '../../contract/index.js';
import { listRunRows, listRunRowsOfWorkflows } from '../../infra/run-list.js';
import type { RunRow } from '../../infra/run-rows.js';
import { RunWatch } from '../../infra/run-watch.js';
import { readsAllRuns, RunReader } from './run-reader.js';
import { RunSelector } from './run-selector.js';
import { summaryOf } from './run-views.js';

const pageOf = (rows: RunRow[], limit: number): Page<RunSummary> => toPage(rows, limit, (row) => row.id, summaryOf);

@Injectable()
export class RunQueries {
  constructor(
    private readonly db: Database,
    private readonly selector: RunSelector,
    private readonly reader: RunReader,
    private readonly watch: RunWatch,
  ) {}

  @Handles(getRun)
  async get(caller: Caller, { id, wait, at }: InputOf<typeof getRun>, gone: AbortSignal): Promise<Run> {
    const run = await this.reader.require(caller, id, getRun.name);
    if (at !== undefined && at > run.headSeq) {
      throw invalid([{ code: 'invalid-field', field: 'at', message: `at: the run has only ${run.headSeq} events` }]);
    }
    if (at !== undefined || run.endedAt) return this.reader.view(caller.tenant, run.id, at);
    const watcher = this.watch.watch(run.id, gone);
    return this.reader.awaitRest(caller.tenant, run.id, { seconds: wait }, watcher, gone).finally(watcher.close);
  }

  @Handles(listRuns)
  async list(caller: Caller, { limit, after, ...selection }: InputOf<typeof listRuns>): Promise<Page<RunSummary>> {
    const filter = await this.selector.filterOf(caller, selection);
    return pageOf(await this.db.inTenant(caller, (tx) => listRunRows(tx, { ...filter, limit, after })), limit);
  }

  @Handles(runsOfWorkflows)
  async ofWorkflows(caller: Caller, { keys, ...range }: InputOf<typeof runsOfWorkflows>): Promise<Page<RunSummary>[]> {
    const userId = readsAllRuns(caller) ? undefined : caller.user.id;
    const byWorkflow = new Map<string, RunRow[]>(keys.map((code) => [code, []]));
    for (const row of await this.db.inTenant(caller, (tx) => listRunRowsOfWorkflows(tx, keys, { ...range, userId }))) {
      byWorkflow.get(row.workflow)?.push(row);
    }
    return keys.map((code) => pageOf(byWorkflow.get(code) ?? [], range.limit));
  }
}
