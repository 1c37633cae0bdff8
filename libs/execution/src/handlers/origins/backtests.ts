import { setImmediate as breathe } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { planToTest } from '#contract/workflows';
import { authorise, LIMITS, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles, Questions, type EventRow } from '#platform';
import { BacktestCalledModels, backtestWorkflow, type BacktestReport } from '../../contract/index.js';
import type { Graph } from '../../domain/graph.js';
import { differenceOf, type Difference } from '../../domain/origins/comparison.js';
import { recordingOf } from '../../domain/origins/recording.js';
import { Rerun } from '../../domain/origins/rerun.js';
import { ChatHistory } from '../../infra/chats/chat-history.js';
import { Models } from '../../infra/models/models.js';
import { pastOf } from '../../infra/origins/origins.js';
import { readWholeRuns } from '../../infra/origins/whole-runs.js';
import { digestOf, graphOf } from '../../infra/plans.js';
import { chainOf } from '../../infra/proof/run-chain.js';
import { QuotaGuard } from '../../infra/quotas/quota-guard.js';
import { conditionOf, listRunRows, type RunFilter } from '../../infra/run-list.js';
import type { RunRow } from '../../infra/run-rows.js';
import { RunReader } from '../runs/run-reader.js';
import { RunSelector } from '../runs/run-selector.js';
import { LiveModels } from './live-models.js';

const RUNS_AT_ONCE = 200;
/** The engine runs on the thread that serves every tenant. */
const SLICE_MS = 10;
const REPORT_CHARACTERS = 16 * 1024 * 1024;

const COUNTED_AS = {
  same: 'same',
  'changed-path': 'changedPath',
  'changed-output': 'changedOutput',
  diverged: 'diverged',
  skipped: 'skipped',
} as const;

const skipped = (reason: string): Difference => ({ outcome: 'skipped', reason });

/** Can reach the database, the pure engine and, within a budget, models. It has no way to perform any other effect. */
@Injectable()
export class Backtests {
  private sliceEnds = 0;

  constructor(
    private readonly db: Database,
    private readonly quotas: QuotaGuard,
    private readonly questions: Questions,
    private readonly selector: RunSelector,
    private readonly reader: RunReader,
    private readonly models: Models,
    private readonly history: ChatHistory,
  ) {}

  @Handles(backtestWorkflow)
  async backtest(
    caller: Caller,
    request: InputOf<typeof backtestWorkflow>,
    gone: AbortSignal,
  ): Promise<BacktestReport> {
    const { code, version, definition, liveModelTokens, limit, after } = request;
    if (liveModelTokens > 0) authorise(caller, 'workflows:write');
    const plan = {
      plan: JSON.stringify(
        await this.questions.ask(planToTest, { caller, code, version: version?.toString(), definition }),
      ),
    };
    const graph = graphOf(plan);
    const selected = await this.selector.filterOf(caller, request.runs);
    const filter = { ...selected, workflow: code, after, withoutTests: selected.version === undefined };
    const live = new LiveModels(this.models, this.history, caller.tenant, liveModelTokens, gone);
    const counts = { same: 0, changedPath: 0, changedOutput: 0, diverged: 0, skipped: 0 };
    const [items, total] = [[] as BacktestReport['items'], await this.count(caller, filter)];
    const deadline = performance.now() + LIMITS.backtestSeconds * 1000;
    let [done, size, last] = [0, 0, ''];
    try {
      for await (const [run, rows] of this.runs(caller, filter, limit)) {
        const difference = await this.test(caller.tenant, graph, run, rows, live);
        counts[COUNTED_AS[difference.outcome]]++;
        if (difference.outcome !== 'same') items.push({ run: run.id, ...difference });
        [done, size, last] = [done + 1, size + JSON.stringify(difference).length, run.id];
        if (gone.aborted || size > REPORT_CHARACTERS || performance.now() > deadline) break;
      }
    } finally {
      if (live.calls > 0)
        await this.quotas.charge(
          { tenant: caller.tenant, actor: caller.user.id },
          code,
          BacktestCalledModels,
          live.spendings.values(),
        );
    }
    const next = last && (await this.count(caller, { ...filter, after: last })) > 0 ? last : null;
    return {
      workflow: code,
      planDigest: digestOf(plan),
      counts,
      items,
      liveCalls: live.calls,
      liveTokens: live.tokens,
      total: Math.max(total, done),
      next,
    };
  }

  private async count(caller: Caller, filter: RunFilter & { after?: string }): Promise<number> {
    const parameters: unknown[] = [caller.tenant];
    const sql = `SELECT count(*)::int AS runs FROM execution.runs WHERE ${conditionOf(filter, parameters)}`;
    return (await this.db.inTenant(caller, (tx) => tx.query<{ runs: number }>(sql, parameters)))[0]?.runs ?? 0;
  }

  private async *runs(
    caller: Caller,
    filter: RunFilter & { after?: string },
    most: number,
  ): AsyncGenerator<[RunRow, EventRow[]]> {
    for (let [after, left] = [filter.after, most]; left > 0;) {
      const limit = Math.min(left, RUNS_AT_ONCE);
      const page = await this.db.inTenant(caller, async (tx) => {
        const whole = await readWholeRuns(tx, (await listRunRows(tx, { ...filter, after, limit })).slice(0, limit));
        await this.reader.readable(
          tx,
          caller,
          whole.map(([{ id }]) => id),
          backtestWorkflow.name,
        );
        return whole;
      });
      if (page.length === 0) return;
      yield* page;
      [after, left] = [page.at(-1)?.[0].id, left - page.length];
    }
  }

  private async test(
    tenant: string,
    graph: Graph,
    run: RunRow,
    rows: EventRow[],
    live: LiveModels,
  ): Promise<Difference> {
    if (!run.endedAt) return skipped('The run has not ended');
    try {
      const events = pastOf(chainOf(tenant, run, rows));
      if (events.some(({ type }) => type === 'CancelRequested' || type === 'RunAborted'))
        return skipped('The run was stopped from outside its workflow');
      const past = recordingOf(events);
      const rerun = new Rerun(graph, past);
      while (!rerun.state.ended) {
        await this.giveWay();
        const unanswered = rerun.proceed();
        if (!unanswered) continue;
        const answer = unanswered.call && (await live.answer(unanswered.call));
        if (unanswered.call && typeof answer === 'object') rerun.answer(unanswered.call, answer);
        else return { ...differenceOf(graph, past, rerun, unanswered), reason: answer as string | undefined };
      }
      return differenceOf(graph, past, rerun);
    } catch (error) {
      if (error instanceof RunledgerError && error.code !== 'unavailable' && error.code !== 'over-limit')
        return skipped(error.message);
      throw error;
    }
  }

  private async giveWay(): Promise<void> {
    if (performance.now() < this.sliceEnds) return;
    await breathe();
    this.sliceEnds = performance.now() + SLICE_MS;
  }
}
