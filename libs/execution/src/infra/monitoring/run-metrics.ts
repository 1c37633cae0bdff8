import { Injectable } from '@nestjs/common';
import { Log, Metrics } from '#platform';
import type { Outcome, Request } from '../../domain/events.js';
import { errorOf } from '../../domain/state.js';
import type { Commit } from '../commit.js';
import { startTimeOf } from '../run-ids.js';

const KINDS: Partial<Record<Request['type'], string>> = {
  ModelRequested: 'model',
  ImageRequested: 'image',
  SearchRequested: 'search',
  HttpRequested: 'http',
  McpToolsRequested: 'mcp',
  McpToolCalled: 'mcp',
};

/** What this process has done for runs. */
@Injectable()
export class RunMetrics {
  readonly commits;
  private readonly runs;
  private readonly calls;
  private readonly tokens;

  constructor(
    metrics: Metrics,
    private readonly log: Log,
  ) {
    this.commits = metrics.durations('commit_duration', "Group commits of runs' events");
    this.runs = metrics.durations('run_duration', 'Runs that ended here, from their start, with waits', 'status');
    this.calls = metrics.durations('call_duration', 'Attempts at the calls of runs', 'kind', 'outcome');
    this.tokens = metrics.counter('model_tokens', 'Tokens of the model calls of runs', 'direction');
  }

  called({ type }: Request<string>, outcome: Outcome, ms: number): void {
    const kind = KINDS[type];
    if (!kind) return;
    this.calls.observe({ kind, outcome: outcome.type === 'AttemptFailed' ? 'failed' : 'ok' }, ms / 1000);
    const { facts } = outcome;
    if (!facts || !('inputTokens' in facts)) return;
    this.tokens.inc({ direction: 'input' }, Math.max(facts.inputTokens ?? 0, 0));
    this.tokens.inc({ direction: 'output' }, Math.max(facts.outputTokens ?? 0, 0));
  }

  committed({ after: { tenant, id: run, state, trace }, at }: Commit): void {
    const { ended: status } = state;
    if (!status) return;
    const ms = Math.max(at - Date.parse(startTimeOf(run)), 0);
    this.runs.observe({ status }, ms / 1000);
    if (this.log.debugs)
      this.log.debug('A run ended', {
        tenant,
        run,
        trace: trace?.span.traceId,
        status,
        code: errorOf(state)?.code,
        ms,
      });
  }
}
