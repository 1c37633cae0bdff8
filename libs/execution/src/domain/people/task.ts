// A task while it is open, and who may do what with it. The API asks these rules first; the engine has the last word.
import { actsAs, invalid, LIMITS, RunledgerError, type Json } from '#kernel';
import type { Source } from '../../contract/index.js';
import { includes, type Member } from './audience.js';
import type { Audience, TaskInput, TaskOpened } from './events.js';

export interface TaskTimer {
  firings: number;
  /** While it runs. It is named by the sequence number of the event that set it. */
  set?: { timer: number; ms: number };
}

export interface Task {
  opened: TaskOpened;
  /** These three are as they were when it was opened. */
  instructions: string | undefined;
  variables: readonly (readonly [string, Json])[];
  sources: readonly Source[];
  assignees: Audience;
  claimedBy?: string;
  completedBy?: string;
  comments: number;
  /** What each person was last shown. */
  shown: ReadonlyMap<string, string>;
  timers: readonly (TaskTimer | undefined)[];
}

export const summaryOf = (sources: readonly Source[]): string =>
  JSON.stringify(sources.map(({ document, version, title, url }) => [document, version, title, url]));

/** Those who can act on it now. */
export function holdersOf({ assignees, claimedBy }: Task): Audience {
  return claimedBy === undefined ? assignees : { roles: [], users: [claimedBy] };
}

export const holds = (task: Task, user: Member): boolean =>
  includes(task.assignees, user) && includes(holdersOf(task), user);

function refuseStranger({ assignees, claimedBy }: Task, user: Member): RunledgerError | undefined {
  if (user.id === assignees.excluded)
    return new RunledgerError('forbidden', 'This task is barred to the user who started the run');
  if (!includes(assignees, user)) return new RunledgerError('forbidden', 'The task is not assigned to you');
  return (claimedBy ?? user.id) === user.id
    ? undefined
    : new RunledgerError('conflict', 'Someone else has claimed the task');
}

export function refuseAnswer(
  { opened: { data } }: Task,
  transition: string,
  names: string[],
): RunledgerError | undefined {
  const listed = (items: string[]): string => items.map((item) => JSON.stringify(item)).join(', ');
  const findings = names
    .filter((name) => !data.outputVariables.includes(name))
    .slice(0, LIMITS.listLength)
    .map((name) => ({
      code: 'unknown-variable',
      message: `The task does not let you set "${name}"; it takes ${listed(data.outputVariables) || 'no variable'}`,
      field: `variables.${name}`,
    }));
  if (!data.choices.some(({ name }) => name === transition)) {
    const fault = transition ? `has no transition "${transition}"` : 'has no default transition';
    const message = `The task ${fault}; choose one of ${listed(data.choices.map(({ name }) => name))}`;
    findings.unshift({ code: 'unknown-transition', message, field: 'transition' });
  }
  return findings.length > 0 ? invalid(findings) : undefined;
}

export function refusalOf(task: Task, input: TaskInput): RunledgerError | undefined {
  const user = { id: input.actor, roles: input.facts.actorRoles };
  const refuseOutsider = (): RunledgerError | undefined =>
    actsAs(user, 'admin') ? undefined : refuseStranger(task, user);
  if (task.completedBy !== undefined) return new RunledgerError('conflict', 'The task has been completed already');
  switch (input.type) {
    case 'TaskShown':
      return task.shown.get(user.id) === summaryOf(input.data.sources)
        ? new RunledgerError('conflict', 'That is on record')
        : undefined;
    case 'TaskClaimed':
      return refuseStranger(task, user);
    case 'TaskReleased':
      return task.claimedBy === user.id ? undefined : refuseOutsider();
    case 'TaskCommented':
      if (task.comments >= LIMITS.taskComments)
        return new RunledgerError('conflict', `A task takes ${LIMITS.taskComments} comments`);
      return includes(task.assignees, user) ? undefined : refuseOutsider();
    case 'TaskReassigned': {
      const { roles, users } = input.facts;
      if (roles.length > 0 || users.some((id) => id !== task.assignees.excluded)) return refuseOutsider();
      const message =
        users.length > 0 ? 'users: this task is barred to the user who started the run' : 'Name a role or a user';
      return refuseOutsider() ?? invalid([{ code: 'no-assignees', message, field: 'users' }]);
    }
    case 'TaskCompleted':
      return (
        refuseStranger(task, user) ?? refuseAnswer(task, input.facts.transition, Object.keys(input.data.variables))
      );
  }
}
