import { Injectable } from '@nestjs/common';
import { findUsers } from '#contract/identity';
import { invalid, RunledgerError, type Caller, type InputOf } from '#kernel';
import { Handles, Outbox, Questions } from '#platform';
import {
  claimTask,
  commentOnTask,
  completeTask,
  reassignTask,
  releaseTask,
  type ByTaskId,
  type TaskView,
} from '../../contract/index.js';
import type { TaskInput, TaskRequest } from '../../domain/people/events.js';
import { refusalOf } from '../../domain/people/task.js';
import { TaskReader, type FoundTask } from './task-reader.js';
import { TaskSignals } from './task-signals.js';

const said = (comment: string | undefined): string | undefined => (comment?.trim() ? comment : undefined);

function refusal({ task, status }: FoundTask, input: TaskInput): RunledgerError | undefined {
  return status === 'cancelled'
    ? new RunledgerError('conflict', 'The task has been cancelled')
    : refusalOf(task, input);
}

@Injectable()
export class TaskCommands {
  constructor(
    private readonly reader: TaskReader,
    private readonly signals: TaskSignals,
    private readonly questions: Questions,
    private readonly outbox: Outbox,
  ) {}

  @Handles(completeTask)
  async complete(
    caller: Caller,
    { id, variables, ...given }: InputOf<typeof completeTask>,
    gone: AbortSignal,
  ): Promise<TaskView> {
    const found = await this.reader.require(caller, id, completeTask.name);
    const transition =
      said(given.transition) ?? found.task.opened.data.choices.find((choice) => choice.default)?.name ?? '';
    const data = { comment: said(given.comment), variables, sources: await this.reader.sourcesFor(caller, found) };
    return this.ask(caller, found, { type: 'TaskCompleted', facts: { transition }, data }, gone);
  }

  @Handles(claimTask)
  async claim(caller: Caller, { id }: ByTaskId, gone: AbortSignal): Promise<TaskView> {
    return this.ask(caller, await this.reader.require(caller, id, claimTask.name), { type: 'TaskClaimed' }, gone);
  }

  @Handles(releaseTask)
  async release(caller: Caller, { id }: ByTaskId, gone: AbortSignal): Promise<TaskView> {
    return this.ask(caller, await this.reader.require(caller, id, releaseTask.name), { type: 'TaskReleased' }, gone);
  }

  @Handles(commentOnTask)
  async comment(caller: Caller, { id, text }: InputOf<typeof commentOnTask>, gone: AbortSignal): Promise<TaskView> {
    const found = await this.reader.require(caller, id, commentOnTask.name);
    return this.ask(caller, found, { type: 'TaskCommented', data: { comment: text } }, gone);
  }

  @Handles(reassignTask)
  async reassign(
    caller: Caller,
    { id, roles, users: codes, comment }: InputOf<typeof reassignTask>,
    gone: AbortSignal,
  ): Promise<TaskView> {
    const found = await this.reader.require(caller, id, reassignTask.name);
    const users = await this.questions.ask(findUsers, { tenant: caller.tenant, codes });
    const unknown = codes.filter((code) => !users.some((user) => user.code === code));
    if (unknown.length > 0)
      throw invalid(
        unknown.map((code) => ({ code: 'unknown-user', message: `users: there is no user "${code}"`, field: 'users' })),
      );
    const facts = { roles, users: users.map((user) => user.id) };
    return this.ask(caller, found, { type: 'TaskReassigned', facts, data: { comment: said(comment) } }, gone);
  }

  private async ask(caller: Caller, before: FoundTask, request: TaskRequest, gone: AbortSignal): Promise<TaskView> {
    const { run, n: step } = before;
    const input = await this.signals.sign(caller, before, request);
    const refused = refusal(before, input);
    if (refused) throw refused;

    // Completions share a key, so the second is refused even while no worker runs.
    const key = `task/${step}/${input.type === 'TaskCompleted' ? 'complete' : input.facts.request}`;
    while (!(await this.signals.send(caller, run, key, input))) {
      // The one before may yet be refused, as when a claim or a timer came first.
      const settled = await this.signals.taken(caller.tenant, run, key, gone);
      const [now = before] = await this.reader.find(caller.tenant, run, [step]);
      const late = refusal(now, input);
      if (late) throw late;
      if (!settled) throw new RunledgerError('conflict', 'Another completion is stored, and waits for a worker');
    }
    const taken = await this.signals.taken(caller.tenant, run, key, gone);

    const [after = before] = await this.reader.find(caller.tenant, run, [step]);
    if (!after.inputs.some(({ event }) => event.facts.request === input.facts.request)) {
      if (taken)
        throw (
          refusal(after, input) ?? new RunledgerError('conflict', 'The task changed in the meantime; read it again')
        );
      this.outbox.leaveUnsettled(caller);
    }
    return this.reader.view(caller, after);
  }
}
