import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { findPeople } from '#contract/identity';
import type { Caller } from '#kernel';
import { Database, Questions } from '#platform';
import type { TaskInput, TaskRequest } from '../../domain/people/events.js';
import { findRun, hasDueSignal, storeSignal } from '../../infra/run-rows.js';
import { RunWatch } from '../../infra/run-watch.js';
import { Worker } from '../worker/worker.js';
import type { FoundTask } from './task-reader.js';

const PATIENCE_MS = 5000;

/** Only a run's owner writes its events, so what people ask of a task goes to it as a stored signal. */
@Injectable()
export class TaskSignals {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly worker: Worker,
    private readonly watch: RunWatch,
  ) {}

  async sign({ tenant, user }: Caller, { task: { opened } }: FoundTask, request: TaskRequest): Promise<TaskInput> {
    const [person] = await this.questions.ask(findPeople, { tenant, ids: [user.id] });
    return {
      type: request.type,
      actor: user.id,
      node: opened.node,
      step: opened.step,
      facts: { ...request.facts, actorRoles: [...user.roles], request: randomUUID() },
      data: { ...request.data, user: user.code, userName: person?.name ?? user.code },
    } as TaskInput;
  }

  /** False if a signal with this key is there already. */
  async send(caller: Caller, run: string, key: string, input: TaskInput): Promise<boolean> {
    const stored = await this.db.inTenant(caller, (tx) => storeSignal(tx, run, { key, input }));
    this.worker.signalled();
    return stored;
  }

  /**
   * Whether the owner has dealt with the signal within a few seconds. The runs above get that time too, so that none of
   * them is seen to wait for a task that is done.
   */
  async taken(tenant: string, run: string, key: string, gone: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + PATIENCE_MS;
    if (!(await this.drained(tenant, run, key, deadline, gone))) return false;
    for (let child = run; ;) {
      const parent = (await this.db.inTenant({ tenant }, (tx) => findRun(tx, child)))?.parent;
      if (!parent || !(await this.drained(tenant, parent, `child/${child}`, deadline, gone))) return true;
      child = parent;
    }
  }

  private async drained(
    tenant: string,
    run: string,
    key: string,
    deadline: number,
    gone: AbortSignal,
  ): Promise<boolean> {
    const watcher = this.watch.watch(run, gone);
    try {
      while (await this.db.inTenant({ tenant }, (tx) => hasDueSignal(tx, run, key))) {
        if (gone.aborted || performance.now() > deadline) return false;
        await watcher.changed(deadline - performance.now());
      }
      return true;
    } finally {
      watcher.close();
    }
  }
}
