import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { NIL, validate as isUuid } from 'uuid';
import { LIMITS, notFound, RunledgerError, toPage, type Caller, type InputOf, type Page } from '#kernel';
import { Clock, Database, Handles, Ledger, Outbox, type Transaction } from '#platform';
import {
  eraseRun,
  ERASURE_STREAM,
  ErasureOrdered,
  getErasure,
  listErasures,
  orderErasure,
  type Erasure,
  type ErasureOrder,
} from '../../contract/index.js';
import { rootsOf, tiesOf } from '../../infra/erasure/families.js';
import { activeHolds } from '../../infra/erasure/hold-rows.js';
import { findJob, listJobs, newJob, writeJob } from '../../infra/erasure/job-rows.js';
import { newRunId } from '../../infra/run-ids.js';
import { findRun } from '../../infra/run-rows.js';
import { namesOf, noteLabels } from './chosen-labels.js';
import { ErasureJobs } from './erasure-jobs.js';
import { NamedUsers } from './named-users.js';
import { Sweeper } from './sweeper.js';

const LOOK_AGAIN_MS = 100;
const NO_CHOICE = { run: null, userId: null, labelNames: [], includeOthersRuns: false };

const heldError = (run: string, holds: string[]): RunledgerError =>
  new RunledgerError('held', `The run ${run} is under the legal hold ${holds.join(', ')}; release that first`);

/** Gives the run's id as it is stored. */
async function requireErasable(tx: Transaction, id: string): Promise<string> {
  const run = isUuid(id) ? await findRun(tx, id) : undefined;
  if (!run) throw notFound('run', id.slice(0, LIMITS.nameLength));
  if (run.erased) return run.id;
  const root = (await rootsOf(tx, [run.id])).get(run.id) ?? run.id;
  if (root !== run.id) {
    const cause = 'This is a child run, and its parent holds its input and output too';
    throw new RunledgerError('conflict', `${cause}. Erase the run ${root}, which takes its child runs with it`);
  }
  const holds = (await tiesOf(tx, [root], await activeHolds(tx))).get(root)?.holds ?? [];
  if (holds.length > 0) throw heldError(root, holds);
  return root;
}

@Injectable()
export class Erasures {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly outbox: Outbox,
    private readonly users: NamedUsers,
    private readonly jobs: ErasureJobs,
    private readonly sweeper: Sweeper,
  ) {}

  @Handles(eraseRun)
  async eraseRun(caller: Caller, { id, reason, wait }: InputOf<typeof eraseRun>, gone: AbortSignal): Promise<Erasure> {
    const ordered = await this.db.inTenant(caller, async (tx) =>
      this.store(tx, caller, { ...NO_CHOICE, reason, run: await requireErasable(tx, id) }),
    );
    const erasure = await this.carryOut(caller, ordered, wait, gone);
    if (erasure.status === 'held') throw heldError(id, erasure.holds);
    return erasure;
  }

  @Handles(orderErasure)
  async order(caller: Caller, input: InputOf<typeof orderErasure>, gone: AbortSignal): Promise<Erasure> {
    const { reason, user, includeOthersRuns, wait } = input;
    const label = user === undefined ? input.label : undefined;
    const userId = (await this.users.idOf(caller.tenant, 'user', user)) ?? null;
    const order = { ...NO_CHOICE, reason, userId, labelNames: namesOf(label), includeOthersRuns };
    return this.carryOut(
      caller,
      await this.db.inTenant(caller, (tx) => this.store(tx, caller, order, label)),
      wait,
      gone,
    );
  }

  @Handles(getErasure)
  async get(caller: Caller, { id }: InputOf<typeof getErasure>): Promise<Erasure> {
    const job = await this.db.inTenant(caller, (tx) => findJob(tx, id));
    if (!job) throw notFound('erasure', id.slice(0, LIMITS.nameLength));
    return job.erasure;
  }

  @Handles(listErasures)
  async list(caller: Caller, { after, limit }: InputOf<typeof listErasures>): Promise<Page<Erasure>> {
    const jobs = await this.db.inTenant(caller, (tx) => listJobs(tx, after, limit));
    return toPage(
      jobs,
      limit,
      ({ erasure }) => erasure.id,
      ({ erasure }) => erasure,
    );
  }

  private async store(tx: Transaction, { user }: Caller, order: ErasureOrder, label?: string[]): Promise<string> {
    const id = newRunId(this.clock.now());
    const sql = 'SELECT id FROM execution.runs WHERE tenant = $1 ORDER BY id DESC LIMIT 1';
    const data = { ...order, upTo: (await tx.query<{ id: string }>(sql, [tx.tenant]))[0]?.id ?? NIL };
    const facts = { erasure: id, run: order.run ?? undefined, user: order.userId ?? undefined };
    const stream = await this.ledger.open(tx, ERASURE_STREAM + id);
    const { updatedAt } = await stream.append(ErasureOrdered, data, facts);
    await noteLabels(stream, label);
    await writeJob(tx, { ...newJob(id, data, user.id, updatedAt), label });
    return id;
  }

  /** The request works on the job for as long as it waits. The workers take what is left. */
  private async carryOut(caller: Caller, id: string, seconds: number, gone: AbortSignal): Promise<Erasure> {
    for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline && !gone.aborted;) {
      const progress = await this.jobs.step(caller.tenant, id);
      if (progress === 'ended') break;
      if (progress === 'waits') await delay(LOOK_AGAIN_MS);
    }
    const erasure = await this.get(caller, { id });
    if (erasure.endedAt) await this.sweeper.scrub({ atOnce: erasure.run === null });
    else this.outbox.leaveUnsettled(caller);
    return erasure;
  }
}
