// Runs that go back to another: forks, retries and backtests.
import { z } from 'zod';
import { onBehalfOf } from '#contract/identity';
import { WorkflowFile } from '#contract/workflows';
import { ByCode, defineOperation, JsonObject, LIMITS } from '#kernel';
import { ByRunId, Run, RunSelection, wait } from './runs.js';

export const forkRun = defineOperation({
  name: 'forkRun',
  kind: 'command',
  summary: "Start a run that reuses one of the caller's runs up to a node. Tasks and approvals are asked again",
  permission: 'runs:write',
  http: { method: 'POST', path: '/v1/runs/{id}/fork' },
  input: ByRunId.extend({
    node: z.string().min(1).max(LIMITS.referenceLength),
    step: z.int32().min(1).optional().describe("Which of the node's steps, in a loop. By default the first"),
    variables: JsonObject.default({}),
    version: z.int32().min(1).optional().describe("By default the run's own"),
    wait,
    onBehalfOf,
  }),
  output: Run,
});

export const retryRun = defineOperation({
  name: 'retryRun',
  kind: 'command',
  summary: "Start a run that goes on, unchanged, from a failed run's failed step. Each failed run has one",
  permission: 'runs:write',
  http: { method: 'POST', path: '/v1/runs/{id}/retry' },
  input: ByRunId.extend({ wait, onBehalfOf }),
  output: Run,
});

const Way = z.object({ to: z.array(z.string()), transition: z.string().optional() }).meta({ id: 'Way' });

export const BacktestItem = z
  .object({
    run: z.string(),
    outcome: z.enum(['same', 'changed-path', 'changed-output', 'diverged', 'skipped']),
    path: z
      .object({ node: z.string(), was: Way, now: Way })
      .meta({ id: 'PathChange' })
      .optional()
      .describe('The first node that was left another way'),
    result: z
      .object({ was: JsonObject, now: JsonObject })
      .meta({ id: 'ResultChange' })
      .optional()
      .describe('Status, output and error, where they differ'),
    request: z
      .object({ node: z.string(), was: JsonObject.nullable(), now: JsonObject })
      .meta({ id: 'RequestChange' })
      .optional()
      .describe('What it asks that has no recorded answer, and what the run asked in its place'),
    reason: z.string().optional().describe('Why it was skipped, or why no live call answered'),
  })
  .meta({ id: 'BacktestItem' });
export type BacktestItem = z.infer<typeof BacktestItem>;

const count = z.int();
export const BacktestReport = z
  .object({
    workflow: z.string(),
    planDigest: z.string().describe('Of the plan that was tested. If it differs between pages, the draft was changed'),
    counts: z
      .object({ same: count, changedPath: count, changedOutput: count, diverged: count, skipped: count })
      .meta({ id: 'BacktestCounts' }),
    items: z.array(BacktestItem).describe('All but the runs that stay the same'),
    liveCalls: count,
    liveTokens: count,
    total: count.describe('The runs that the filters select, from `after` on'),
    next: z.string().nullable().describe('Set if it stopped before the last of them, at its `limit`, time or size'),
  })
  .meta({ id: 'BacktestReport' });
export type BacktestReport = z.infer<typeof BacktestReport>;

export const backtestWorkflow = defineOperation({
  name: 'backtestWorkflow',
  kind: 'command',
  summary: 'Run a draft, version or file on the recorded answers of past runs, and report what would have changed',
  permission: 'workflows:read',
  http: { method: 'POST', path: '/v1/workflows/{code}/backtest' },
  input: ByCode.extend({
    version: z
      .union([z.int32().min(1), z.string().regex(/^(draft|\d{1,9})$/)], 'must be a version number or "draft"')
      .optional()
      .describe('What is tested: a number, or by default `draft`'),
    definition: WorkflowFile.optional().describe('A workflow in any format, in place of a stored one'),
    runs: RunSelection.omit({ agent: true, workflow: true }).meta({ id: 'BacktestRuns' }).default({}),
    liveModelTokens: z
      .int32()
      .min(0)
      .default(0)
      .describe('New requests go to their models while this many tokens last'),
    limit: z.int().min(1).max(LIMITS.backtestRuns).default(1000),
    after: z.uuid().optional(),
  }).refine(
    ({ version, definition }) => version === undefined || definition === undefined,
    'Give either version or definition',
  ),
  output: BacktestReport,
});
