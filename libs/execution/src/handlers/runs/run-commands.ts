import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { actsAs, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Database, Handles } from '#platform';
import { cancelRun, startRun, type ByRunId, type Run } from '../../contract/index.js';
import { CANCEL_KEY } from '../../domain/effects.js';
import type { RunStarted } from '../../domain/events.js';
import type { NewRun } from '../../infra/commit.js';
import { findRun, findRunByStartKey, readEvents, storeSignal, toEvent } from '../../infra/run-rows.js';
import { tooManyRuns } from '../../infra/quotas/quota-guard.js';
import { RunStarter, type StartRequest } from '../../infra/run-starter.js';
import { RunWatch } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import { RunReader, type Patience } from './run-reader.js';

const CANCEL_WAIT_SECONDS = 5;

type Idempotency = RunStarted['data']['idempotency'];

export function idempotencyOf(key: string | undefined, body: object): Idempotency {
  return key === undefined ? undefined : { key, request: hash('sha256', stringify(body), 'hex') };
}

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
  start({ tenant, stamp, user, cause }: Caller, request: InputOf<typeof startRun>, gone: AbortSignal): Promise<Run> {
    const { idempotencyKey, wait, onBehalfOf: siteToken, ...body } = request;
    const start: StartRequest = {
      tenant,
      stamp,
      user,
      kind: body.agent === undefined ? 'workflow' : 'agent',
      code: body.agent ?? body.workflow ?? '',
      chat: body.chat ?? undefined,
      inputFor: () => body.input,
      labels: Object.keys(body.labels).length > 0 ? body.labels : undefined,
      idempotency: idempotencyOf(idempotencyKey, body),
      siteToken,
      cause,
    };
    return this.startOnce(start, { seconds: wait }, gone);
  }

  /** Starts the run, unless its idempotency key has started one. */
  async startOnce(request: StartRequest, patience: Patience, gone: AbortSignal): Promise<Run> {
    const earlier = await this.earlierRun(request);
    if (earlier) return this.waitFor(request.tenant, earlier, patience, gone);
    return this.launch(await this.starter.admit(request), request, patience, gone);
  }

  /** Commits a run that was admitted for this request. */
  async launch(run: NewRun, request: StartRequest, patience: Patience, gone: AbortSignal): Promise<Run> {
    const { tenant } = request;
    const watcher = this.watch.watch(run.id, gone);
    try {
      if (await this.worker.submit(run)) return await this.reader.awaitRest(tenant, run.id, patience, watcher, gone);
    } finally {
      watcher.close();
    }
    return this.waitFor(tenant, await this.winnerOver(run, request), patience, gone);
  }

  /** The same for a caller who needs only the id. */
  async submitOnce(request: StartRequest): Promise<{ id: string; repeated: boolean }> {
    const earlier = await this.earlierRun(request);
    if (earlier) return { id: earlier, repeated: true };
    const run = await this.starter.admit(request);
    if (await this.worker.submit(run)) return { id: run.id, repeated: false };
    return { id: await this.winnerOver(run, request), repeated: true };
  }

  @Handles(cancelRun)
  async cancel(caller: Caller, { id }: ByRunId, gone: AbortSignal): Promise<Run> {
    const run = await this.reader.require(caller, id, cancelRun.name);
    if (run.userId !== caller.user.id && !actsAs(caller.user, 'admin')) {
      throw new RunledgerError('forbidden', 'Only its user or an admin may cancel a run');
    }
    if (run.endedAt && run.status !== 'cancelled')
      throw new RunledgerError('conflict', `The run has ${run.status} already`);
    if (!run.endedAt) await this.requestCancel(caller, run.id);
    return this.waitFor(caller.tenant, run.id, { seconds: CANCEL_WAIT_SECONDS, untilEnd: true }, gone);
  }

  /** Access is for the caller to check. A run that has ended never sees it. */
  async requestCancel(caller: Caller, id: string): Promise<void> {
    const input = { type: 'CancelRequested', actor: caller.user.id } as const;
    await this.db.inTenant(caller, (tx) => storeSignal(tx, id, { key: CANCEL_KEY, input }));
    this.worker.signalled();
  }

  async waitFor(tenant: string, id: string, patience: Patience, gone: AbortSignal): Promise<Run> {
    const watcher = this.watch.watch(id, gone);
    return this.reader.awaitRest(tenant, id, patience, watcher, gone).finally(watcher.close);
  }

  /** A request with the same key came between the look-up and the commit. */
  private async winnerOver(refused: NewRun, request: StartRequest): Promise<string> {
    const winner = await this.earlierRun(request);
    if (!winner && refused.mostRuns !== undefined) throw tooManyRuns(refused.mostRuns);
    if (!winner) throw new Error('A new run was refused, though no other has its key');
    return winner;
  }

  private async earlierRun({ tenant, user, idempotency }: StartRequest): Promise<string | undefined> {
    if (!idempotency) return undefined;
    return this.db.inTenant({ tenant }, async (tx) => {
      const run = await findRunByStartKey(tx, user.id, idempotency.key);
      if (!run) return undefined;
      const [first] = await readEvents(tx, run.id, 0, 1);
      // Erased between the two reads, which has freed its key.
      if (first?.payload === null && (await findRun(tx, run.id))?.erased) return undefined;
      const start = first?.payload ? toEvent(first) : undefined;
      if (start?.type === 'RunStarted' && start.data.idempotency?.request === idempotency.request) return run.id;
      throw new RunledgerError('conflict', `This Idempotency-Key started the run ${run.id}, from another body`);
    });
  }
}
