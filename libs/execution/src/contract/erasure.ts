import { z } from 'zod';
import { Code, defineEvent, defineOperation, ifMatch, LIMITS, PageRequest, pageSchema, Timestamp } from '#kernel';
import { ByRunId, RunSelection, wait } from './runs.js';

const reason = z
  .string()
  .trim()
  .min(1)
  .max(LIMITS.titleLength)
  .describe('Stays in the audit log for good, so it should not name the person');
const patience = wait.default(30).describe('Seconds to wait for the erasure to end. It goes on after that');
const ById = z.strictObject({ id: z.string() });
const Newest = PageRequest.extend({ after: z.uuid().optional() });

const ErasureOrder = z.object({
  reason: z.string(),
  run: z.string().nullable(),
  userId: z.string().nullable(),
  labelNames: z.array(z.string()).describe('The values are not kept'),
  includeOthersRuns: z.boolean(),
});
export type ErasureOrder = z.infer<typeof ErasureOrder>;

const ErasureOutcome = z.object({
  status: z.enum(['running', 'completed', 'held']).describe('`held`: it has ended, and a legal hold spared something'),
  erased: z.int().describe('The runs that it has erased, with child runs and forks'),
  held: z.int().describe('The chosen runs that a legal hold spared'),
  holds: z.array(z.string()).describe('The holds that spared something'),
  othersRunCount: z.int().describe("Other people's runs, not erased, that record what the user did with a task"),
  othersRuns: z.array(z.string()).describe(`The first ${LIMITS.othersRunsListed} of those`),
  accountErased: z.boolean().describe('The user is deleted, and their name and address have left the ledger'),
});
export type ErasureOutcome = z.infer<typeof ErasureOutcome>;

export const Erasure = z
  .object({
    id: z.string(),
    ...ErasureOrder.shape,
    ...ErasureOutcome.shape,
    orderedBy: z.string().describe("A user's id"),
    createdAt: Timestamp,
    endedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Erasure' });
export type Erasure = z.infer<typeof Erasure>;

export const eraseRun = defineOperation({
  name: 'eraseRun',
  kind: 'command',
  summary: 'Erase a run with its child runs, forks and retries. Unfinished ones are cancelled first',
  permission: 'erasure:write',
  http: { method: 'POST', path: '/v1/runs/{id}/erase' },
  input: ByRunId.extend({ reason, wait: patience }),
  output: Erasure,
});

export const orderErasure = defineOperation({
  name: 'orderErasure',
  kind: 'command',
  summary: "Erase the runs with a label, or all of one user's content",
  permission: 'erasure:write',
  http: { method: 'POST', path: '/v1/erasures' },
  input: z
    .strictObject({
      reason,
      label: RunSelection.shape.label,
      user: Code.optional().describe("A user's code or id. The user may be deleted"),
      includeOthersRuns: z
        .boolean()
        .default(false)
        .describe("Also erase other people's runs in which the user saw, commented on or decided a task"),
      wait: patience,
    })
    .refine(({ label = [], user }) => label.length > 0 === (user === undefined), 'Give either label or user')
    .refine(({ user, includeOthersRuns }) => user !== undefined || !includeOthersRuns, 'includeOthersRuns needs user'),
  output: Erasure,
});

export const getErasure = defineOperation({
  name: 'erasure',
  kind: 'query',
  summary: 'Read how far an erasure has come',
  permission: 'erasure:read',
  http: { method: 'GET', path: '/v1/erasures/{id}' },
  input: ById,
  output: Erasure,
});

export const listErasures = defineOperation({
  name: 'erasures',
  kind: 'query',
  summary: 'List the erasures that were ordered, newest first',
  permission: 'erasure:read',
  http: { method: 'GET', path: '/v1/erasures' },
  input: Newest,
  output: pageSchema(Erasure),
});

const HoldSelection = RunSelection.extend({ run: z.uuid().optional().describe("One run's id") });

const HoldTerms = z.object({
  reason: z.string(),
  selection: HoldSelection.meta({ id: 'HoldSelection' }).describe('With users as ids, and no `label` once released'),
  labelNames: z.array(z.string()),
});

export const Hold = z
  .object({
    id: z.string(),
    ...HoldTerms.shape,
    active: z.boolean(),
    placedBy: z.string().describe("A user's id"),
    createdAt: Timestamp,
    releasedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof Hold>;

export const placeHold = defineOperation({
  name: 'placeHold',
  kind: 'command',
  summary: 'Keep the runs that match, now or later, from erasure and retention. With no filter it holds every run',
  permission: 'erasure:write',
  http: { method: 'POST', path: '/v1/holds' },
  input: HoldSelection.extend({ reason }),
  output: Hold,
});

export const releaseHold = defineOperation({
  name: 'releaseHold',
  kind: 'command',
  summary: 'Release a legal hold. Erasures that it stopped must be ordered again',
  permission: 'erasure:write',
  http: { method: 'POST', path: '/v1/holds/{id}/release' },
  input: ById.extend({ reason }),
  output: Hold,
});

export const getHold = defineOperation({
  name: 'hold',
  kind: 'query',
  summary: 'Read a legal hold',
  permission: 'erasure:read',
  http: { method: 'GET', path: '/v1/holds/{id}' },
  input: ById,
  output: Hold,
});

export const listHolds = defineOperation({
  name: 'holds',
  kind: 'query',
  summary: 'List the legal holds, newest first',
  permission: 'erasure:read',
  http: { method: 'GET', path: '/v1/holds' },
  input: Newest.extend({ active: z.boolean().optional() }),
  output: pageSchema(Hold),
});

const days = z
  .number()
  .positive()
  .max(LIMITS.retentionDays)
  .nullable()
  .describe('A run is erased this long after it ended. Null keeps runs for ever');

export const Retention = z
  .object({ days, version: z.int(), updatedAt: Timestamp.nullable() })
  .meta({ id: 'Retention' });
export type Retention = z.infer<typeof Retention>;

export const putRetention = defineOperation({
  name: 'putRetention',
  kind: 'command',
  summary: "Set how long the tenant keeps its runs' content",
  permission: 'erasure:write',
  http: { method: 'PUT', path: '/v1/retention', etag: 'version' },
  input: z.strictObject({ days, ifMatch }),
  output: Retention,
});

export const getRetention = defineOperation({
  name: 'retention',
  kind: 'query',
  summary: "Read how long the tenant keeps its runs' content",
  permission: 'erasure:read',
  http: { method: 'GET', path: '/v1/retention', etag: 'version' },
  input: z.strictObject({}),
  output: Retention,
});

export const ERASURE_STREAM = 'erasure/';
export const HOLD_STREAM = 'hold/';
export const RETENTION_STREAM = 'retention';

/** `upTo` is the tenant's newest run at the time. Later ones are not chosen. */
export const ErasureOrdered = defineEvent({ type: 'ErasureOrdered', data: ErasureOrder.extend({ upTo: z.string() }) });
export const ErasureEnded = defineEvent({ type: 'ErasureEnded', data: ErasureOutcome });
export const HoldPlaced = defineEvent({ type: 'HoldPlaced', data: HoldTerms });
export const HoldReleased = defineEvent({ type: 'HoldReleased', data: z.object({ reason: z.string() }) });
/** The second event of an erasure or a hold that chooses by label. It stands apart so that it can be erased at the end. */
export const LabelsChosen = defineEvent({ type: 'LabelsChosen', data: z.object({ label: z.array(z.string()) }) });
export const RetentionSet = defineEvent({ type: 'RetentionSet', data: z.object({ days }) });
