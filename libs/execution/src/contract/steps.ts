import { z } from 'zod';
import { defineOperation, Json, JsonObject, LIMITS, pageSchema, TextFile, Timestamp } from '#kernel';
import { getModelRequest, RunEventView } from './ledger.js';
import { ByRunId, Source, Usage } from './runs.js';

export const StepSummary = z
  .object({
    step: z.int(),
    parentStep: z.int().nullable().describe("Of a tool or subagent: its agent's step"),
    node: z.string(),
    type: z.string().nullable().describe("The node's type"),
    label: z.string().nullable(),
    status: z.enum(['running', 'waiting', 'completed', 'failed', 'cancelled']),
    startSeq: z.int(),
    endSeq: z.int().nullable(),
    startedAt: Timestamp,
    endedAt: Timestamp.nullable(),
    transition: z.string().nullable(),
    to: z.array(z.string()).describe('The nodes that it led to'),
    approverId: z.string().nullable().describe('The user who completed its task or approval'),
    errorCode: z.string().nullable(),
    failedAttempts: z.int(),
    usage: Usage.describe('With that of its child runs, and without that of its tools'),
    children: z.array(z.string()).describe('The runs that it started'),
    reused: z.boolean().describe('In a fork: it took a result from the origin, and did not ask for it again'),
    copied: z.boolean().describe('In a retry: it had ended in the origin, and did not run again'),
  })
  .meta({ id: 'StepSummary' });
export type StepSummary = z.infer<typeof StepSummary>;

const fromOrigin = z.boolean().describe('It was taken from the run of which this is a fork or a retry');

export const ModelCall = z
  .object({
    seq: z.int().describe('Of its ModelRequested event'),
    continues: z
      .int()
      .optional()
      .describe("An earlier call's `seq`. That call's messages were sent first, and its tools hold unless given here"),
    request: getModelRequest.output,
    reply: JsonObject.optional().describe('The data of its ModelReplied event'),
    fromOrigin,
  })
  .meta({ id: 'StepModelCall' });
export type ModelCall = z.infer<typeof ModelCall>;

export const StepSearch = z
  .object({
    seq: z.int().describe('Of its SearchRequested event'),
    query: z.string(),
    library: z.boolean().describe('Whether the library, or the connected site, was searched'),
    blueprint: z.string().optional(),
    dataSources: z.array(z.string()),
    roles: z.array(z.string()).optional().describe("The user's roles, as they were applied"),
    passages: z.array(Source.extend({ text: z.string() }).meta({ id: 'StepPassage' })).optional(),
    warnings: z.array(JsonObject).optional(),
    fromOrigin,
  })
  .meta({ id: 'StepSearch' });
export type StepSearch = z.infer<typeof StepSearch>;

export const StepChoice = z
  .object({
    transition: z.string(),
    chosenBy: z
      .enum(['tool', 'reply', 'default', 'expression', 'person', 'delegate'])
      .describe('`tool` and `reply` are the two ways in which a model names a transition'),
    reason: z.string().optional().describe("The model's reason, the expression, or the person's comment"),
  })
  .meta({ id: 'StepChoice' });
export type StepChoice = z.infer<typeof StepChoice>;

export const StepApproval = z
  .object({
    userId: z.string(),
    user: z.string().describe('The code, name and roles are those of the time'),
    userName: z.string(),
    roles: z.array(z.string()),
    at: Timestamp,
    transition: z.string(),
    comment: z.string().optional(),
    variables: JsonObject,
    fromOrigin,
  })
  .meta({ id: 'StepApproval' });
export type StepApproval = z.infer<typeof StepApproval>;

export const StepDetail = StepSummary.extend({
  tool: z.string().optional().describe('The name by which a model called it'),
  arguments: Json.optional(),
  searches: z.array(StepSearch),
  modelCalls: z.array(ModelCall),
  choice: StepChoice.optional(),
  approval: StepApproval.optional().describe('What a person decided, be it yes or no'),
  variables: JsonObject.describe('Those that it wrote'),
  output: Json.optional(),
  errorMessage: z.string().optional(),
  otherEvents: z.array(RunEventView).describe('Its events that no other field tells of, such as HTTP calls'),
}).meta({ id: 'Step' });
export type StepDetail = z.infer<typeof StepDetail>;

const at = z.int32().min(1).optional().describe('As it was at the event with this sequence number');
const ofRun = { kind: 'query', permission: 'runs:read' } as const;

export const listRunSteps = defineOperation({
  ...ofRun,
  name: 'runSteps',
  summary: "List a run's steps in the order in which they started. It holds no content, so an erased run has it too",
  http: { method: 'GET', path: '/v1/runs/{id}/steps' },
  input: ByRunId.extend({
    at,
    limit: z.int().min(1).max(LIMITS.pageSize).default(LIMITS.pageSize),
    after: z
      .string()
      .regex(/^\d{1,9}$/, "must be a step's number")
      .optional(),
  }),
  output: pageSchema(StepSummary),
});

export const getRunStep = defineOperation({
  ...ofRun,
  name: 'runStep',
  summary: 'Read what a step asked, found and chose, and who approved it',
  http: { method: 'GET', path: '/v1/runs/{id}/steps/{step}' },
  input: ByRunId.extend({ step: z.int32().min(1), at }),
  output: StepDetail,
});

export const getRunReport = defineOperation({
  ...ofRun,
  name: 'runReport',
  summary: 'Download a run and its child runs as one page of HTML that needs nothing else',
  http: { method: 'GET', path: '/v1/runs/{id}/report', download: ['text/html'] },
  input: ByRunId,
  output: TextFile,
});
