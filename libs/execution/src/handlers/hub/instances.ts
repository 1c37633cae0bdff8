import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { OUTPUT_VARIABLE } from '#contract/workflows';
import { invalid, notFound, RunledgerError, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Database, Handles, type Transaction } from '#platform';
import {
  cancelInstance,
  cancelInstanceByKey,
  getInstance,
  SINK_LABEL,
  startInstance,
  type ByRunId,
  type Instance,
  type Run,
} from '../../contract/index.js';
import type { RunStarted } from '../../domain/events.js';
import { cancelKey, isKeyCancelled } from '../../infra/hub/cancelled-keys.js';
import { SinkKeys } from '../../infra/hub/sink-keys.js';
import { findRunByStartKey, readEvents, toEvent } from '../../infra/run-rows.js';
import { idempotencyOf, RunCommands } from '../runs/run-commands.js';

const SYNCHRONOUS_SECONDS = 60;

type Cancelled = OutputOf<typeof cancelInstance>;

/** An erased run's has no data. */
type Start = Partial<Pick<RunStarted, 'data'>>;

/** The start of a run that is the caller's own. An issuer's token reaches only those that came by the hub route. */
async function startOfOwn(tx: Transaction, caller: Caller, id: string): Promise<Start | undefined> {
  const [start] = isUuid(id) ? (await readEvents(tx, id, 0, 1)).map(toEvent) : [];
  if (start?.type !== 'RunStarted' || start.actor !== caller.user.id) return undefined;
  return caller.credential !== 'issuer-token' || start.facts.via === 'hub' ? start : undefined;
}

/** A synchronous caller takes any 200 for an answer, so all else is an error. */
function requireCompleted({ id, agent, status, error }: Run): void {
  const named = `The instance ${id} of the agent "${agent ?? ''}"`;
  if (error) throw new RunledgerError('bad-gateway', `${named} failed: ${error.message}`, [error]);
  if (status === 'cancelled') throw new RunledgerError('conflict', `${named} was cancelled`);
  if (status !== 'completed')
    throw new RunledgerError('gateway-timeout', `${named} is still ${status}; it goes on, and can be read by its id`);
}

@Injectable()
export class Instances {
  constructor(
    private readonly db: Database,
    private readonly runs: RunCommands,
    private readonly sinks: SinkKeys,
  ) {}

  @Handles(startInstance)
  async start(
    caller: Caller,
    request: InputOf<typeof startInstance>,
    gone: AbortSignal,
  ): Promise<OutputOf<typeof startInstance>> {
    const { idempotencyKey: key, asynchronous, onBehalfOf: siteToken, ...body } = request;
    const { context, sseEventSinkKey: sink, depth } = body;
    if (sink && !this.sinks.belongsTo(caller, sink)) {
      const message = `${SINK_LABEL}: this key was not given to "${caller.user.code}"; subscribe for one`;
      throw invalid([{ code: 'invalid-field', field: SINK_LABEL, message }]);
    }
    if (await this.isCancelled(caller, key)) throw new RunledgerError('conflict', 'This Idempotency-Key was cancelled');

    const { id } = await this.runs.startOnce(
      {
        tenant: caller.tenant,
        user: caller.user,
        kind: 'agent',
        code: body.agentDefinitionExternalReferenceCode,
        inputFor: (agent) => {
          const declared = new Set(agent?.inputVariables);
          return Object.fromEntries(Object.entries(context ?? {}).filter(([name]) => declared.has(name)));
        },
        labels: sink ? { [SINK_LABEL]: sink } : undefined,
        idempotency: idempotencyOf(key, body),
        siteToken,
        cause: caller.cause,
        lineage: { via: 'hub', depth: depth ?? undefined },
      },
      { seconds: 0 },
      gone,
    );
    // A cancellation stores its key and then looks for the run, so of the two that cross, one sees the other.
    if (await this.isCancelled(caller, key)) await this.runs.requestCancel(caller, id);
    if (asynchronous !== false) return { externalReferenceCode: id };

    const run = await this.runs.waitFor(caller.tenant, id, { seconds: SYNCHRONOUS_SECONDS, untilEnd: true }, gone);
    requireCompleted(run);
    return { externalReferenceCode: id, output: run.output };
  }

  @Handles(getInstance)
  async get(caller: Caller, input: InputOf<typeof getInstance>, gone: AbortSignal): Promise<Instance> {
    const id = input.id.toLowerCase();
    const outputVariable = (await this.require(caller, id)).data?.outputVariable ?? OUTPUT_VARIABLE;
    const run = await this.runs.waitFor(caller.tenant, id, { seconds: input.wait }, gone);
    const { agent, status, output, usage, sources, models, error } = run;
    const named = { externalReferenceCode: id, agentDefinitionExternalReferenceCode: agent };
    return { ...named, status, output, outputVariable, usage, sources, models, error };
  }

  @Handles(cancelInstance)
  async cancel(caller: Caller, { id }: ByRunId): Promise<Cancelled> {
    await this.require(caller, id);
    await this.runs.requestCancel(caller, id);
    return { externalReferenceCode: id };
  }

  @Handles(cancelInstanceByKey)
  async cancelByKey(caller: Caller, { idempotencyKey: key }: InputOf<typeof cancelInstanceByKey>): Promise<Cancelled> {
    await this.db.inTenant(caller, (tx) => cancelKey(tx, caller.user.id, key));
    const run = await this.db.inTenant(caller, (tx) => findRunByStartKey(tx, caller.user.id, key));
    return run ? this.cancel(caller, run) : { externalReferenceCode: null };
  }

  private async require(caller: Caller, id: string): Promise<Start> {
    const start = await this.db.inTenant(caller, (tx) => startOfOwn(tx, caller, id));
    if (!start) throw notFound('agent instance', id);
    return start;
  }

  private async isCancelled(caller: Caller, key: string | undefined): Promise<boolean> {
    return key !== undefined && this.db.inTenant(caller, (tx) => isKeyCancelled(tx, caller.user.id, key));
  }
}
