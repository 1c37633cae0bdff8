import { z } from 'zod';
import { onBehalfOf } from '#contract/identity';
import { Edge, Position } from '#contract/workflows';
import { Code, defineOperation, Json, JsonObject, LIMITS, PageRequest, pageSchema, Timestamp } from '#kernel';

export const RunStatus = z.enum(['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled']);
export type RunStatus = z.infer<typeof RunStatus>;

export const Usage = z
  .object({ inputTokens: z.number().nullable(), outputTokens: z.number().nullable() })
  .meta({ id: 'Usage' });
export type Usage = z.infer<typeof Usage>;

export const RunError = z
  .object({ code: z.string(), message: z.string(), node: z.string().optional() })
  .meta({ id: 'RunError' });
export type RunError = z.infer<typeof RunError>;

export const Source = z
  .object({
    document: z.string(),
    version: z.int(),
    title: z.string(),
    url: z.string().optional(),
    score: z.number(),
    page: z.int().optional(),
    section: z.string().optional(),
    site: z.string().optional().describe('The connected site or hub that found it; absent for a document stored here'),
  })
  .meta({ id: 'Source' });
export type Source = z.infer<typeof Source>;

export const Image = z
  .object({
    id: z.string(),
    url: z.string().describe('The path that serves it to those who may read the run'),
    mediaType: z.string(),
    bytes: z.int(),
    sha256: z.string(),
  })
  .meta({ id: 'Image' });
export type Image = z.infer<typeof Image>;

const LabelName = Code.refine((name) => !name.includes(':'));
const Labels = JsonObject.superRefine((labels, context) => {
  const entries = Object.entries(labels);
  const refuse = (message: string, path: string[] = []): void => context.addIssue({ code: 'custom', message, path });
  if (entries.length > LIMITS.labels) refuse(`a run takes at most ${LIMITS.labels} labels`);
  for (const [name, value] of entries.slice(0, LIMITS.labels)) {
    if (!LabelName.safeParse(name).success) refuse('a label is named by printable text with no colon', [name]);
    if (typeof value !== 'string' || value.length > LIMITS.titleLength) {
      refuse(`must be text of at most ${LIMITS.titleLength} characters`, [name]);
    }
  }
}).meta({ type: 'object', additionalProperties: { type: 'string' } }) as z.ZodType<Record<string, string>>;

export const RunSummary = z
  .object({
    id: z.string(),
    status: RunStatus,
    agent: z.string().nullable(),
    workflow: z.string(),
    version: z.int().describe("The workflow's version, or 0 in a test"),
    test: z.boolean().describe("It is a builder's test of a draft or a file"),
    user: z.string().describe("The user's code when the run started; their id once it is erased"),
    userId: z.string(),
    parent: z.string().nullable().describe('The run whose Agent node started this one'),
    origin: z.string().nullable().describe('The run of which this is a fork or a retry'),
    erased: z.boolean().describe('Its content is gone, and only the headers of its events are left'),
    labels: Labels,
    usage: Usage.describe('With that of child runs. A count that no server reported is null'),
    createdAt: Timestamp,
    endedAt: Timestamp.nullable(),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof RunSummary>;

export const Run = RunSummary.extend({
  seq: z.int().describe('The last event that this view takes in'),
  chat: z.string().nullable().describe('The chat of which it is a turn'),
  trigger: z.string().nullable().describe('The trigger that started it, or the run that it retries'),
  output: Json,
  variables: JsonObject,
  contentStatus: z.string().nullable().describe('What the last status action set, such as `approved`'),
  sources: z.array(Source),
  images: z.array(Image).describe('The pictures that it and its child runs have made'),
  models: z.array(z.string()).describe('The models that answered. `offline` is the built-in one'),
  error: RunError.optional(),
}).meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

export const ByRunId = z.strictObject({ id: z.string() });
export type ByRunId = z.infer<typeof ByRunId>;

export const wait = z
  .number()
  .min(0)
  .max(LIMITS.waitSeconds)
  .default(0)
  .describe('Seconds to wait for the run to end, or to wait for a person');

export const startRun = defineOperation({
  name: 'startRun',
  kind: 'command',
  summary: 'Run an agent or a workflow as the caller',
  permission: 'runs:write',
  http: { method: 'POST', path: '/v1/runs' },
  input: z
    .strictObject({
      agent: Code.optional(),
      workflow: Code.optional(),
      input: JsonObject.default({}),
      chat: z
        .string()
        .nullish()
        .describe("One of the caller's chats. The run waits until its earlier turns have ended"),
      labels: Labels.default({}),
      wait,
      idempotencyKey: z.string().min(1).max(255).optional().describe('A repeat with the same key gives the same run'),
      onBehalfOf,
    })
    .refine(
      ({ agent, workflow }) => (agent === undefined) !== (workflow === undefined),
      'Give either agent or workflow',
    ),
  output: Run,
});

export const getRun = defineOperation({
  name: 'run',
  kind: 'query',
  summary: 'Read a run, now or as it was at an event',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/runs/{id}' },
  input: ByRunId.extend({ wait, at: z.int32().min(1).optional().describe("An event's sequence number") }),
  output: Run,
});

export const RunGraph = z
  .object({
    nodes: z.array(
      z
        .object({
          id: z.string().describe('`group/inner` within a group'),
          type: z.string(),
          label: z.string().optional(),
          position: Position.optional().describe('Where the definition has one, and no groups'),
        })
        .meta({ id: 'RunGraphNode' }),
    ),
    transitions: z.array(Edge),
  })
  .meta({ id: 'RunGraph' });
export type RunGraph = z.infer<typeof RunGraph>;

export const getRunGraph = defineOperation({
  name: 'runGraph',
  kind: 'query',
  summary: 'Read the nodes and transitions that a run started with, for drawing. It holds no settings',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/runs/{id}/graph' },
  input: ByRunId,
  output: RunGraph,
});

export const cancelRun = defineOperation({
  name: 'cancelRun',
  kind: 'command',
  summary: 'Cancel a run and its child runs. It answers once the run has ended, or after a few seconds',
  permission: 'runs:write',
  http: { method: 'POST', path: '/v1/runs/{id}/cancel' },
  input: ByRunId,
  output: Run,
});

export const Moment = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'must be like 2026-01-31 or 2026-01-31T09:00:00Z',
);

/** The first millisecond after a `to`, which takes in the whole of a day. */
export const endOfMoment = (to: string): number => Date.parse(to) + (to.includes('T') ? 1 : 24 * 60 * 60 * 1000);

/** How lists, backtests, holds and exports choose runs. All that is given must match. */
export const RunSelection = z.strictObject({
  agent: Code.optional(),
  workflow: Code.optional(),
  version: z.int32().optional().describe('0 selects test runs'),
  status: RunStatus.optional(),
  user: Code.optional().describe("A user's code or id"),
  approver: Code.optional().describe('The code or id of a user who completed one of its tasks or approvals'),
  document: Code.optional().describe('The code of a document that it, or a child run, drew on'),
  label: z
    .array(z.string().regex(/:/, 'must be NAME:VALUE'))
    .max(LIMITS.labels)
    .optional()
    .describe('NAME:VALUE; all must match'),
  from: z.string().pipe(Moment).optional().describe('Started at or after this time, or on or after this day (UTC)'),
  to: z.string().pipe(Moment).optional().describe('Started at or before this time, or on or before this day (UTC)'),
});
export type RunSelection = z.infer<typeof RunSelection>;

export const listRuns = defineOperation({
  name: 'runs',
  kind: 'query',
  summary: 'List the runs that the caller may read, newest first',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/runs' },
  input: PageRequest.extend({ after: z.uuid().optional(), ...RunSelection.shape }),
  output: pageSchema(RunSummary),
});

export const runsOfWorkflows = defineOperation({
  name: 'runsOfWorkflows',
  kind: 'relation',
  field: 'runs',
  parents: { Agent: 'code', Workflow: 'code', WorkflowSummary: 'code' },
  summary: 'Its newest runs, of those that the caller may read',
  permission: 'runs:read',
  input: z.strictObject({
    keys: z.array(z.string()),
    limit: z.int().min(1).max(100).default(20),
    after: z.uuid().optional(),
  }),
  output: listRuns.output,
});
