import { z } from 'zod';
import { defineEvent, defineOperation, JsonObject, LIMITS, pageSchema, Timestamp } from '#kernel';
import { ByRunId } from './runs.js';

export const RunEventView = z
  .object({
    seq: z.int(),
    type: z.string(),
    at: Timestamp,
    actor: z.string().optional().describe('The id of the user who caused it'),
    node: z.string().optional(),
    step: z.int().optional(),
    parentStep: z.int().optional(),
    attempt: z.int().optional(),
    data: JsonObject,
    hash: z.string(),
  })
  .meta({ id: 'RunEvent' });
export type RunEventView = z.infer<typeof RunEventView>;

const Position = z.string().regex(/^\d{1,9}$/, "must be an event's sequence number");
const EventRange = z.strictObject({
  limit: z.int().min(1).max(LIMITS.pageSize).default(LIMITS.pageSize),
  after: Position.optional(),
});
const EVENTS_PATH = '/v1/runs/{id}/events';

export const listRunEvents = defineOperation({
  name: 'runEvents',
  kind: 'query',
  summary: "Read a run's events, by page or, with `Accept: text/event-stream`, live",
  permission: 'runs:read',
  http: { method: 'GET', path: EVENTS_PATH },
  input: EventRange.extend(ByRunId.shape),
  output: pageSchema(RunEventView),
});

export const followRunEvents = defineOperation({
  name: 'runEvents',
  kind: 'subscription',
  summary: "A run's events as they are committed, until its last",
  permission: 'runs:read',
  http: { method: 'GET', path: EVENTS_PATH },
  input: ByRunId.extend({ after: Position.optional(), lastEventId: Position.optional() }),
  output: RunEventView,
});

export const Delta = z
  .object({
    node: z.string(),
    step: z.int(),
    request: z.int().describe('The sequence number of the ModelRequested that it answers'),
    attempt: z.int().describe('A new attempt begins the text anew'),
    offset: z.int().describe('Where it stands in the reply, in UTF-16 code units'),
    text: z.string(),
    answer: z.boolean().optional().describe("True where the reply, once whole, is sure to be the run's output"),
  })
  .meta({ id: 'Delta' });
export type Delta = z.infer<typeof Delta>;

export const StreamItem = z
  .object({ event: RunEventView.optional(), delta: Delta.optional() })
  .meta({ id: 'RunStreamItem' });
export type StreamItem = z.infer<typeof StreamItem>;

export const streamRun = defineOperation({
  name: 'runStream',
  kind: 'subscription',
  summary: "A run's events, and between them the tokens of its models' replies",
  permission: 'runs:read',
  http: {
    method: 'GET',
    path: '/v1/runs/{id}/stream',
    frame: ({ event, delta }: StreamItem) => ({
      id: event?.seq,
      event: event?.type ?? 'delta',
      data: JSON.stringify(event ?? delta),
    }),
  },
  input: followRunEvents.input,
  output: StreamItem,
});

export const getModelRequest = defineOperation({
  name: 'modelRequest',
  kind: 'query',
  summary: 'Restore the whole of what a model was sent at a ModelRequested event',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/runs/{id}/requests/{seq}' },
  input: ByRunId.extend({ seq: z.int32().min(1) }),
  output: z
    .object({
      model: z.string().optional(),
      messages: z.array(JsonObject),
      tools: z.array(JsonObject).optional(),
      schema: JsonObject.optional(),
      missingTurns: z.array(z.string()).optional().describe('The runs of its history whose texts are gone'),
    })
    .meta({ id: 'ModelRequest' }),
});

export const eventsOfRuns = defineOperation({
  name: 'eventsOfRuns',
  kind: 'relation',
  field: 'events',
  parents: { Run: 'id', RunSummary: 'id' },
  summary: 'Its events',
  permission: 'runs:read',
  input: EventRange.extend({
    keys: z.array(z.string()).max(LIMITS.pageSize, `a query reads the events of at most ${LIMITS.pageSize} runs`),
  }),
  output: listRunEvents.output,
});

export const Divergence = z
  .object({ seq: z.int(), node: z.string().nullable(), reason: z.string() })
  .meta({ id: 'Divergence' });
export type Divergence = z.infer<typeof Divergence>;

export const Verdict = z
  .object({
    verified: z.boolean(),
    outcome: z.enum(['verified', 'diverged', 'tampered', 'erased']),
    chainIntact: z.boolean(),
    events: z.int().describe('How many events were read'),
    divergence: Divergence.optional(),
  })
  .meta({ id: 'Verdict' });
export type Verdict = z.infer<typeof Verdict>;

export const replayRun = defineOperation({
  name: 'replayRun',
  kind: 'command',
  summary:
    "Check a run's hash chain, and work each decision out again from the recorded answers. Calls nothing outside",
  permission: 'runs:read',
  http: { method: 'POST', path: '/v1/runs/{id}/replay' },
  input: ByRunId,
  output: Verdict,
});

/** An admin or auditor looked into other people's runs. */
export const RunsRead = defineEvent({ type: 'RunsRead', data: z.object({ through: z.string() }) });

/** The message that hands a queued run to a worker. Postgres, not the message, says who gets it. */
export const RUN_REQUESTED = 'RunRequested';
