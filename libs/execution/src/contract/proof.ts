import { z } from 'zod';
import { Checkpoint, hex, SigningKey } from '#contract/identity';
import { defineEvent, defineOperation, LIMITS, PageRequest, pageSchema, Problem } from '#kernel';
import { ByRunId, RunSelection } from './runs.js';

export const CHECKPOINT_STREAM = 'checkpoints';
export const EXPORT_FORMAT = 'runledger-export';
export const EXPORT_VERSION = 1;

const Hash = hex(32);
/** Half a character would be hashed as U+FFFD, so two texts would have one hash. */
const HashedText = z.string().refine((text) => text.isWellFormed(), 'must be well-formed Unicode');
/** Its fixed length says where it ends and what it salts begins. */
const Salt = z.guid();
const Count = z.string().regex(/^\d{1,15}$/, 'must be the `next` of the page before');
const limit = z.int().min(1).max(LIMITS.pageSize).default(LIMITS.pageSize);

const StoredEvent = z
  .strictObject({
    format: z.int(),
    seq: z.int(),
    type: z.string(),
    at: z.string(),
    actor: z.string().nullable(),
    node: z.string().nullable(),
    step: z.int().nullable(),
    facts: HashedText.nullable().describe('JSON, as it was hashed'),
    digest: z.string().nullable(),
    salt: Salt.nullable(),
    payload: HashedText.nullable().describe('JSON, as it was hashed'),
    hash: z.string(),
  })
  .meta({ id: 'StoredEvent' });

export const StreamHead = z.object({ stream: z.string(), seq: z.int(), hash: z.string() }).meta({ id: 'StreamHead' });
export type StreamHead = z.infer<typeof StreamHead>;

export const Leaf = StreamHead.extend({ position: z.int() }).meta({ id: 'Leaf' });
export type Leaf = z.infer<typeof Leaf>;

export const PublishedCheckpoint = Checkpoint.extend({
  consistency: z.array(Hash).describe('The proof that it extends the checkpoint before it'),
}).meta({ id: 'PublishedCheckpoint' });
export type PublishedCheckpoint = z.infer<typeof PublishedCheckpoint>;

/** Only what is signed. */
export function bareCheckpoint({ tenant, number, size, root, at, key, signature }: Checkpoint): Checkpoint {
  return { tenant, number, size, root, at, key, signature };
}

export const CheckpointSigned = defineEvent({
  type: 'CheckpointSigned',
  data: PublishedCheckpoint,
  topic: 'checkpoints',
});

export const makeCheckpoint = defineOperation({
  name: 'makeCheckpoint',
  kind: 'command',
  summary: 'Give a checkpoint that covers every event so far. A new one is signed only if a head has moved',
  permission: 'checkpoints:write',
  http: { method: 'POST', path: '/v1/checkpoints' },
  input: z.strictObject({}),
  output: PublishedCheckpoint,
});

export const listCheckpoints = defineOperation({
  name: 'checkpoints',
  kind: 'query',
  summary: "List the tenant's checkpoints, newest first",
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/checkpoints' },
  input: PageRequest.extend({ after: Count.optional() }),
  output: pageSchema(PublishedCheckpoint),
});

export const proveConsistency = defineOperation({
  name: 'consistencyProof',
  kind: 'query',
  summary: 'Prove that the log at one size extends the log at a smaller one',
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/checkpoints/consistency' },
  input: z.strictObject({
    from: z.int().min(1).describe("The earlier checkpoint's size"),
    to: z.int().min(1).describe("The later checkpoint's size"),
  }),
  output: z.object({ from: z.int(), to: z.int(), path: z.array(Hash) }).meta({ id: 'ConsistencyProof' }),
});

export const listLeaves = defineOperation({
  name: 'ledgerLeaves',
  kind: 'query',
  summary: "List the leaves of the tenant's Merkle log, oldest first",
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/ledger/leaves' },
  input: z.strictObject({ limit, after: Count.optional() }),
  output: pageSchema(Leaf),
});

const UUID = '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const STREAM = `(run/${UUID}|(?!run/)[^\\0]+)`;
const cursor = (pattern: string): z.ZodOptional<z.ZodString> =>
  z.string().regex(new RegExp(pattern), 'must be the `next` of the page before').optional();

export const listStreams = defineOperation({
  name: 'ledgerStreams',
  kind: 'query',
  summary: "List the head of each of the tenant's streams, with the runs last",
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/ledger/streams' },
  input: z.strictObject({ limit, after: cursor(`^${STREAM}$`) }),
  output: pageSchema(StreamHead),
});

export const LedgerEvent = StoredEvent.extend({
  stream: z.string(),
  withheld: z.boolean().optional().describe("A document's payload, which matches its digest and is for admins only"),
}).meta({ id: 'LedgerEvent' });
export type LedgerEvent = z.infer<typeof LedgerEvent>;

export const listLedgerEvents = defineOperation({
  name: 'ledgerEvents',
  kind: 'query',
  summary: "Read all of the tenant's events as they are stored, stream by stream, with the runs last",
  permission: 'audit:read',
  http: { method: 'GET', path: '/v1/ledger/events' },
  input: z.strictObject({ limit, after: cursor(`^-?\\d{1,10}:${STREAM}$`) }),
  output: pageSchema(LedgerEvent),
});

export const ExportedRun = z
  .strictObject({
    id: z.string(),
    events: z.array(StoredEvent).min(1),
    inclusion: z
      .strictObject({ position: z.int().min(0), path: z.array(Hash).max(64) })
      .meta({ id: 'InclusionProof' })
      .describe("Of the leaf for its last event, in the export's checkpoint"),
  })
  .meta({ id: 'ExportedRun' });
export type ExportedRun = z.infer<typeof ExportedRun>;

export const ExportedTurn = z
  .strictObject({
    run: z.string(),
    texts: z
      .strictObject({ input: z.string(), output: z.string(), salt: Salt })
      .meta({ id: 'TurnTexts' })
      .nullable()
      .describe('Null once that run is erased'),
    erasure: ExportedRun.omit({ id: true })
      .meta({ id: 'TurnErasure' })
      .optional()
      .describe("In place of the texts: that run's headers, which prove that it was erased"),
  })
  .meta({ id: 'ExportedTurn' });
export type ExportedTurn = z.infer<typeof ExportedTurn>;

export const RunExport = z
  .strictObject({
    format: z.string().describe(`Always \`${EXPORT_FORMAT}\``),
    version: z.int(),
    run: z.string(),
    runs: z.array(ExportedRun).min(1).describe('The run, and then its child runs'),
    plans: z.array(HashedText).describe('JSON, as it was hashed'),
    turns: z.array(ExportedTurn).describe('The earlier turns of a chat that its models were shown'),
    checkpoint: Checkpoint,
    keys: z.array(SigningKey).min(1).describe("The tenant's keys up to the checkpoint's, oldest first"),
  })
  .meta({ id: 'RunExport' });
export type RunExport = z.infer<typeof RunExport>;

export const exportRun = defineOperation({
  name: 'runExport',
  kind: 'query',
  summary: 'Export a run with its plan, child runs and proof, as a file that `runledger verify` checks',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/runs/{id}/export' },
  input: ByRunId,
  output: RunExport,
});

export const ExportItem = z
  .object({
    run: z.string(),
    export: RunExport.optional(),
    problem: Problem.optional().describe('Why this run cannot be exported'),
  })
  .meta({ id: 'ExportItem' });
export type ExportItem = z.infer<typeof ExportItem>;

export const exportRuns = defineOperation({
  name: 'runExports',
  kind: 'query',
  summary: 'Export the runs that a selection finds, newest first. A page ends early when it is large',
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/exports' },
  input: z.strictObject({
    limit: z.int().min(1).max(100).default(100),
    after: z.uuid().optional(),
    ...RunSelection.shape,
  }),
  output: pageSchema(ExportItem),
});
