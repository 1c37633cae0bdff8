import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { actsAs, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles } from '#platform';
import { cancelRun, startRun, type ByRunId, type Run } from '../../contract/index.js';
import { CANCEL_KEY } from '../../domain/effects.js';
import type { RunStarted } from '../../domain/events.js';
import { findRunByStartKey, readEvents, storeSignal, toEvent } from '../../infra/run-rows.js';
import { RunStarter } from '../../infra/run-starter.js';
import { RunWatch } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import { RunReader, type Patience } from './run-reader.js';

const CANCEL_WAIT_SECONDS = 5;

type Idempotency = RunStarted['data']['idempotency'];

@Injectable()
export class RunCommands {
  constructor(
    private readonly db: Database,
    private readonly starter: RunStarter,
    private readonly worker: Worker,
    private readonly reader: RunReader,
    private readonly watch: RunWatch,
  ) {}

  @Handles(startRun)
  async start(caller: Caller, request: InputOf<typeof startRun>, gone: AbortSignal): Promise<Run> {
    const { tenant, user } = caller;
    const { idempotencyKey: key, wait, onBehalfOf: siteToken, ...body } = request;
    const idempotency = key === undefined ? undefined : { key, request: hash('sha256', stringify(body), 'hex') };
    const earlier = await this.earlierRun(caller, idempotency);
    if (earlier) return this.waitFor(tenant, earlier, { seconds: wait }, gone);

    const run = await this.starter.admit({
      tenant,
      user,
      kind: body.agent === undefined ? 'workflow' : 'agent',
      code: body.agent ?? body.workflow ?? '',
      inputFor: () => body.input,
      labels: Object.keys(body.labels).length > 0 ? body.labels : undefined,
      idempotency,
      siteToken,
    });
    const watcher = this.watch.watch(run.id, gone);
    try {
      if (await this.worker.submit(run))
        return await this.reader.awaitRest(tenant, run.id, { seconds: wait }, watcher, gone);
    } finally {
      watcher.close();
    }
    // A request with the same key came between the look-up and the commit.
    const winner = await this.earlierRun(caller, idempotency);
    if (!winner) throw new Error('A new run was refused, though no other has its key');
    return this.waitFor(tenant, winner, { seconds: wait }, gone);
  }

  @Handles(cancelRun)
  async cancel(caller: Caller, { id }: ByRunId, gone: AbortSignal): Promise<Run> {
    const run = await this.reader.require(caller, id, cancelRun.name);
    if (run.userId !== caller.user.id && !actsAs(caller.user, 'admin')) {
      throw new RunledgerError('forbidden', 'Only its user or an admin may cancel a run');
    }
    if (run.endedAt && run.status !== 'cancelled')
      throw new RunledgerError('conflict', `The run has ${run.status} already`);
    if (!run.endedAt) {
      const input = { type: 'CancelRequested', actor: caller.user.id } as const;
      await this.db.inTenant(caller, (tx) => storeSignal(tx, run.id, { key: CANCEL_KEY, input }));
      this.worker.signalled();
    }
    return this.waitFor(caller.tenant, run.id, { seconds: CANCEL_WAIT_SECONDS, untilEnd: true }, gone);
  }

  private async waitFor(tenant: string, id: string, patience: Patience, gone: AbortSignal): Promise<Run> {
    const watcher = this.watch.watch(id, gone);
    return this.reader.awaitRest(tenant, id, patience, watcher, gone).finally(watcher.close);
  }

  private async earlierRun(caller: Caller, idempotency: Idempotency): Promise<string | undefined> {
    if (!idempotency) return undefined;
    return this.db.inTenant(caller, async (tx) => {
      const run = await findRunByStartKey(tx, caller.user.id, idempotency.key);
      if (!run) return undefined;
      const [start] = (await readEvents(tx, run.id, 0, 1)).map(toEvent);
      if (start?.type === 'RunStarted' && start.data.idempotency?.request === idempotency.request) return run.id;
      throw new RunledgerError('conflict', `This Idempotency-Key started the run ${run.id}, from another body`);
    });
  }
}
