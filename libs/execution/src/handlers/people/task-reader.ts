import { Injectable } from '@nestjs/common';
import { findUsers } from '#contract/identity';
import { readableDocuments } from '#contract/retrieval';
import { distinct, notFound, type Caller } from '#kernel';
import { Database, isErased, Questions } from '#platform';
import type { Source, TaskView } from '../../contract/index.js';
import { includes } from '../../domain/people/audience.js';
import { tasksIn, type TaskHistory } from '../../domain/people/task-history.js';
import type { RunState } from '../../domain/state.js';
import { changedAbove } from '../../infra/origins/run-start.js';
import { idOf, placeOf, type Place } from '../../infra/people/inbox-rows.js';
import { toEvent } from '../../infra/run-rows.js';
import { readsAllRuns, RunReader } from '../runs/run-reader.js';

export interface FoundTask extends TaskHistory, Place {
  state: RunState;
}

/** Whether the task is the caller's own business: as its assignee, the one who decided it, or the run's user. */
export function concerns({ task, state }: FoundTask, { user }: Caller): boolean {
  return includes(task.assignees, user) || [task.completedBy, task.claimedBy, state.start.actor].includes(user.id);
}

/** Tasks as their runs' events tell them. The inbox table only says where to look, so it cannot widen access. */
@Injectable()
export class TaskReader {
  constructor(
    private readonly db: Database,
    private readonly runs: RunReader,
    private readonly questions: Questions,
  ) {}

  async find(tenant: string, run: string, steps: number[]): Promise<FoundTask[]> {
    const rows = await this.runs.checkedRows(tenant, run);
    if (!rows || isErased(rows)) return [];
    const { state, tasks } = tasksIn(
      rows.map((row) => ({ event: toEvent(row), at: row.at })),
      steps,
    );
    return [...tasks].map(([n, history]) => ({ ...history, run, n, state }));
  }

  async require(caller: Caller, id: string, through: string): Promise<FoundTask> {
    const place = placeOf(id);
    const [found] = place ? await this.find(caller.tenant, place.run, [place.n]) : [];
    if (found && concerns(found, caller)) return found;
    if (!found || !readsAllRuns(caller)) throw notFound('task', id);
    await this.recordLook(caller, [found.run], through);
    return found;
  }

  async recordLook(caller: Caller, runs: string[], through: string): Promise<void> {
    if (runs.length > 0)
      await this.db.inTenant(caller, (tx) => this.runs.readable(tx, caller, distinct(runs), through));
  }

  /** Under their present titles: an earlier one may have been for fewer readers. What was found elsewhere is the run's user's alone. */
  async sourcesFor({ tenant, user }: Caller, { task: { sources }, state }: FoundTask): Promise<Source[]> {
    const codes = distinct(sources.filter(({ site }) => !site).map(({ document }) => document));
    const readable = codes.length > 0 ? await this.questions.ask(readableDocuments, { tenant, user, codes }) : [];
    return sources.flatMap((source) => {
      if (source.site) return user.id === state.start.actor ? source : [];
      const now = readable.find(({ document }) => document === source.document);
      if (!now) return [];
      return now.version === source.version ? source : { ...now, version: source.version, score: source.score };
    });
  }

  async view(caller: Caller, found: FoundTask): Promise<TaskView> {
    const { run, task, status, inputs, openedAt, dueAt, state } = found;
    const { assignees, claimedBy, opened } = task;
    const ids = [...assignees.users, ...(claimedBy === undefined ? [] : [claimedBy])];
    const users = await this.questions.ask(findUsers, { tenant: caller.tenant, ids });
    const codeOf = (id: string): string => users.find((user) => user.id === id)?.code ?? id;
    const signed = inputs.map(({ event, at }) => ({ event, by: { user: event.data.user, userId: event.actor, at } }));
    return {
      id: idOf(found),
      run,
      node: opened.node,
      label: opened.data.label,
      status,
      workflow: state.start.facts.workflow,
      agent: state.start.facts.agent ?? null,
      initiator: state.start.data.user,
      instructions: task.instructions,
      transitions: opened.data.choices.map(({ name }) => name),
      choices: opened.data.choices,
      variables: Object.fromEntries(task.variables),
      changedVariables: await changedAbove(this.db, caller.tenant, state.start),
      outputVariables: opened.data.outputVariables,
      sources: await this.sourcesFor(caller, found),
      assignees: {
        roles: assignees.roles,
        users: assignees.users.map(codeOf),
        excludeInitiator: assignees.excluded !== undefined,
      },
      claimedBy: claimedBy === undefined ? null : codeOf(claimedBy),
      comments: signed.flatMap(({ event: { data }, by }) =>
        'comment' in data && data.comment ? { ...by, text: data.comment } : [],
      ),
      decision: signed.flatMap(({ event: { type, facts, data }, by }) =>
        type === 'TaskCompleted' ? { ...by, transition: facts.transition, variables: data.variables } : [],
      )[0],
      createdAt: openedAt,
      dueAt: dueAt === undefined ? null : new Date(dueAt).toISOString(),
    };
  }
}
