import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  distinct,
  LIMITS,
  RunledgerError,
  toPage,
  type Caller,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { Database, Handles } from '#platform';
import {
  getTask,
  listNotifications,
  listTasks,
  type ByTaskId,
  type Notification,
  type TaskView,
} from '../../contract/index.js';
import { includes, keysOf } from '../../domain/people/audience.js';
import { EVERY_TASK } from '../../domain/people/inboxes.js';
import { holds, summaryOf } from '../../domain/people/task.js';
import { idOf, newestNotices, openTasks } from '../../infra/people/inbox-rows.js';
import { readsAllRuns } from '../runs/run-reader.js';
import { concerns, TaskReader, type FoundTask } from './task-reader.js';
import { TaskSignals } from './task-signals.js';

const keysOfCaller = ({ user }: Caller): string[] => keysOf({ roles: user.roles, users: [user.id] });

function unlessTampered(error: unknown): FoundTask[] {
  if (error instanceof RunledgerError && error.code === 'tampered') return [];
  throw error;
}

@Injectable()
export class Inbox {
  constructor(
    private readonly db: Database,
    private readonly reader: TaskReader,
    private readonly signals: TaskSignals,
  ) {}

  @Handles(listTasks)
  async tasks(caller: Caller, { all, run, after, limit }: InputOf<typeof listTasks>): Promise<Page<TaskView>> {
    if (all && !readsAllRuns(caller))
      throw new RunledgerError('forbidden', "Listing everyone's tasks needs the role auditor or admin");
    const whose = all ? { keys: [EVERY_TASK], user: undefined } : { keys: keysOfCaller(caller), user: caller.user.id };
    const rows = await this.db.inTenant(caller, (tx) => openTasks(tx, { ...whose, after, limit }, run));
    const { items: places, next } = toPage(rows, limit, idOf, (place) => place);

    const page: Page<TaskView> = { items: [], next };
    const foreign: string[] = [];
    let size = 0;
    runs: for (const id of distinct(places.map((place) => place.run))) {
      const steps = places.filter((place) => place.run === id).map(({ n }) => n);
      const tasks = await this.reader.find(caller.tenant, id, steps).catch(unlessTampered);
      for (const found of tasks.filter(({ task, status }) => status === 'open' && (all || holds(task, caller.user)))) {
        const view = await this.show(caller, found);
        page.items.push(view);
        if (!concerns(found, caller)) foreign.push(id);
        // A page of large tasks ends early.
        if ((size += JSON.stringify(view).length) < LIMITS.valueLength) continue;
        page.next = view.id;
        break runs;
      }
    }
    await this.reader.recordLook(caller, foreign, listTasks.name);
    return page;
  }

  @Handles(getTask)
  async task(caller: Caller, { id }: ByTaskId): Promise<TaskView> {
    return this.show(caller, await this.reader.require(caller, id, getTask.name));
  }

  @Handles(listNotifications)
  async notifications(caller: Caller, { after, limit }: PageRequest): Promise<Page<Notification>> {
    const rows = await this.db.inTenant(caller, (tx) =>
      newestNotices(tx, { keys: keysOfCaller(caller), user: caller.user.id, after, limit }),
    );
    const { items, next } = toPage(
      rows,
      limit,
      ({ cursor }) => cursor,
      (row) => row,
    );
    const views = items.flatMap(({ event, run, n, at }): Notification[] => {
      if (!event || !includes(event.facts, caller.user)) return [];
      const { node, step, facts, data } = event;
      return [
        {
          id: idOf({ run, n }),
          at,
          subject: data.subject,
          text: data.text,
          run,
          node,
          task: facts.ofTask ? idOf({ run, n: step }) : null,
        },
      ];
    });
    return { items: views, next };
  }

  /** The sources that an assignee is shown go on record first, and again whenever they differ. */
  private async show(caller: Caller, found: FoundTask): Promise<TaskView> {
    const view = await this.reader.view(caller, found);
    const { task, status } = found;
    const summary = summaryOf(view.sources);
    if (
      status === 'open' &&
      task.sources.length > 0 &&
      includes(task.assignees, caller.user) &&
      task.shown.get(caller.user.id) !== summary
    ) {
      const input = await this.signals.sign(caller, found, { type: 'TaskShown', data: { sources: view.sources } });
      await this.signals.send(
        caller,
        found.run,
        `task/${found.n}/${hash('sha256', caller.user.id + summary, 'base64url')}`,
        input,
      );
    }
    return view;
  }
}
