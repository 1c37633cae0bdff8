// The routes of a hub, in the shapes of Liferay's AI Hub. An instance is a run.
import { z } from 'zod';
import { onBehalfOf } from '#contract/identity';
import { Code, defineOperation, Json, JsonObject, LIMITS, type Frame } from '#kernel';
import { ByRunId, getRun, Run, startRun } from './runs.js';

export const INSTANCES_PATH = '/o/ai-hub/v1.0/agent-instances';

/** The label by which an event stream finds its runs. */
export const SINK_LABEL = 'sseEventSinkKey';

const { idempotencyKey } = startRun.input.shape;

export const startInstance = defineOperation({
  name: 'startAgentInstance',
  kind: 'command',
  summary: "Run an agent as the caller, as Liferay's AI Hub does",
  permission: 'hub:call',
  http: { method: 'POST', path: INSTANCES_PATH },
  input: z.strictObject({
    agentDefinitionExternalReferenceCode: Code,
    context: JsonObject.nullish().describe('The agent takes the variables that it declares'),
    asynchronous: z.boolean().nullish().describe('By default true. With false it waits a minute for `output`'),
    sseEventSinkKey: z.string().max(LIMITS.nameLength).nullish().describe("From the caller's own `Subscribe` event"),
    instructionDefinitionScope: z.string().max(LIMITS.nameLength).nullish().describe('Has no effect'),
    depth: z.int().min(0).max(LIMITS.agentDepth).nullish().describe('How many Agent nodes lead to this call'),
    idempotencyKey,
    onBehalfOf,
  }),
  output: z
    .object({ externalReferenceCode: z.string().describe("The run's id"), output: Json.optional() })
    .meta({ id: 'StartedAgentInstance' }),
});

export const Instance = Run.pick({ status: true, output: true, usage: true, sources: true, models: true, error: true })
  .extend({
    externalReferenceCode: z.string(),
    agentDefinitionExternalReferenceCode: z.string().nullable(),
    outputVariable: z.string(),
  })
  .meta({ id: 'AgentInstance' });
export type Instance = z.infer<typeof Instance>;

export const getInstance = defineOperation({
  name: 'agentInstance',
  kind: 'query',
  summary: "Read one of the caller's agent instances",
  permission: 'hub:call',
  http: { method: 'GET', path: `${INSTANCES_PATH}/{id}` },
  input: getRun.input.omit({ at: true }),
  output: Instance,
});

const Cancelled = z
  .object({ externalReferenceCode: z.string().nullable().describe('Null if the key has started none') })
  .meta({ id: 'CancelledAgentInstance' });

export const cancelInstance = defineOperation({
  name: 'cancelAgentInstance',
  kind: 'command',
  summary: "Have one of the caller's agent instances cancelled, unless it has ended",
  permission: 'hub:call',
  http: { method: 'POST', path: `${INSTANCES_PATH}/{id}/cancel` },
  input: ByRunId,
  output: Cancelled,
});

export const cancelInstanceByKey = defineOperation({
  name: 'cancelAgentInstanceByKey',
  kind: 'command',
  summary: 'Have the agent instance of an Idempotency-Key cancelled, also if its start is still on its way',
  permission: 'hub:call',
  http: { method: 'POST', path: `${INSTANCES_PATH}/cancel` },
  input: z.strictObject({ idempotencyKey: idempotencyKey.unwrap() }),
  output: Cancelled,
});

export const InstanceEvent = z
  .object({
    event: z.string().describe("`Subscribe`, an agent's code, or `Agent Invocation Failed`"),
    data: z.string().describe('Of `Subscribe` the key, and else JSON'),
  })
  .meta({ id: 'AgentInstanceEvent' });
export type InstanceEvent = z.infer<typeof InstanceEvent>;

export const followInstances = defineOperation({
  name: 'agentInstanceEvents',
  kind: 'subscription',
  summary: 'A key, and then the answers of the agent instances that the caller starts with it',
  permission: 'hub:call',
  http: { method: 'GET', path: `${INSTANCES_PATH}/subscribe`, frame: (event: InstanceEvent): Frame => event },
  input: z.strictObject({}),
  output: InstanceEvent,
});
