import { Injectable } from '@nestjs/common';
import { currentUser } from '#contract/identity';
import { RunledgerError, type Cause } from '#kernel';
import { Clock, Database, isUnavailable, Ledger, Log, Questions } from '#platform';
import { TriggerStopped, type TriggerDefinition } from '../../contract/index.js';
import { inputOfDelivery } from '../../domain/triggers/trigger-input.js';
import type { StartRequest } from '../../infra/run-starter.js';
import {
  countRun,
  findOverrun,
  noteFailure,
  noteRun,
  resetCount,
  triggers,
  type Overrun,
  type TriggerRow,
} from '../../infra/triggers/trigger-rows.js';
import { idempotencyOf, RunCommands } from '../runs/run-commands.js';

/** Longer than any Idempotency-Key that a client may send, so the trigger's user cannot take one first. */
const KEY_LENGTH = 256;

export interface Started {
  id: string;
  repeated: boolean;
}

export const targetOf = ({ agent, workflow }: TriggerDefinition): Pick<StartRequest, 'kind' | 'code'> =>
  agent === null ? { kind: 'workflow', code: workflow ?? '' } : { kind: 'agent', code: agent };

/** Starts the one run of an occurrence or a delivery, and notes on the trigger how that went. */
@Injectable()
export class TriggerRuns {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly commands: RunCommands,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async forOccurrence(tenant: string, trigger: TriggerRow, time: Date): Promise<void> {
    const { code, definition } = trigger;
    const occurrence = time.toISOString();
    const { id } = await this.start(tenant, trigger, `at ${occurrence}`, {
      inputFor: () => definition.input,
      lineage: { trigger: code, occurrence },
    });
    await this.db.inTenant({ tenant }, (tx) => noteRun(tx, code, id));
  }

  async forDelivery(
    tenant: string,
    trigger: TriggerRow,
    { id, body, cause }: { id: string; body: Uint8Array; cause: Cause | undefined },
  ): Promise<Started> {
    const { code, definition, lastFailure, updatedAt } = trigger;
    if (!definition.active) {
      const stop = lastFailure?.at === updatedAt.toISOString() ? lastFailure : undefined;
      const refusal = new RunledgerError('conflict', stop?.message ?? `The trigger "${code}" is not active`);
      throw Object.assign(refusal, { limit: stop?.limit });
    }
    const started = await this.start(tenant, trigger, `id ${id}`, {
      inputFor: (agent) => inputOfDelivery(definition, agent, body),
      lineage: { trigger: code },
      cause,
    });
    if (started.repeated) return started;
    const overrun = await this.db.inTenant({ tenant }, async (tx) => {
      await noteRun(tx, code, started.id);
      await countRun(tx, trigger);
      return findOverrun(tx, trigger);
    });
    if (overrun) await this.stop(tenant, overrun);
    return started;
  }

  private async start(
    tenant: string,
    { code, definition }: TriggerRow,
    occasion: string,
    particulars: Pick<StartRequest, 'inputFor' | 'lineage' | 'cause'>,
  ): Promise<Started> {
    const target = targetOf(definition);
    try {
      const user = await this.questions.ask(currentUser, { tenant, id: definition.userId });
      if (!user) throw new RunledgerError('conflict', "The trigger's user is deleted or disabled");
      // The body is no part of it: a sender may word a repeated delivery anew.
      const idempotency = idempotencyOf(`trigger ${definition.id} ${occasion}`.padEnd(KEY_LENGTH), {});
      const labels = { trigger: code };
      return await this.commands.submitOnce({ tenant, user, ...target, labels, idempotency, ...particulars });
    } catch (error) {
      if (!(error instanceof RunledgerError) || isUnavailable(error)) throw error;
      // Without the user's code, which is not the sender's to know, and may have to be erased.
      const closed = `The ${target.kind} "${target.code}" is not open to the trigger's user`;
      const refusal = error.code === 'forbidden' ? new RunledgerError('forbidden', closed) : error;
      await this.db.inTenant({ tenant }, (tx) => noteFailure(tx, code, refusal, this.clock.now()));
      throw refusal;
    }
  }

  /** For good, and not until the next day: a loop would only wait for that in its sender's retries. */
  private async stop(tenant: string, { code, limit, most }: Overrun): Promise<void> {
    const whose = limit === 'runsPerDay' ? 'its deliveries' : "the tenant's webhook triggers";
    const message = `The trigger "${code}" was stopped, as ${whose} may start only ${most} runs a day (${limit}); an admin can make it active again`;
    const stopped = await this.db.inTenant({ tenant }, async (tx) => {
      const stream = await triggers.lock(this.ledger, tx, code);
      const row = await triggers.find(tx, code);
      await resetCount(tx, code);
      if (!row?.definition.active) return false;
      const definition = { ...row.definition, active: false };
      const appended = await stream.append(TriggerStopped, definition, { limit, most });
      await triggers.write(tx, { ...row, definition, ...appended });
      const reason = Object.assign(new RunledgerError('conflict', message), { limit });
      await noteFailure(tx, code, reason, appended.updatedAt.getTime());
      return true;
    });
    if (stopped) this.log.warn('A trigger was stopped at a limit', { tenant, trigger: code, limit });
  }
}
