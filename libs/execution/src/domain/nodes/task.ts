import { SITE_URL_VARIABLE, type Deed } from '#contract/workflows';
import { LIMITS } from '#kernel';
import { nextAction, nextDeed } from '../people/actions.js';
import { audienceOf, idOf } from '../people/audience.js';
import type { PeopleDecision, TaskOpened } from '../people/events.js';
import { resultOf } from '../state.js';
import type { Executor, StepContext } from './executor.js';
import { substitute, valueOf } from './substitution.js';

function opening({ node, exits, state, step }: StepContext<'task'>): TaskOpened {
  const { assignees, instructions, inputVariables, outputVariables } = node.settings;
  const { start } = state;
  const seen = inputVariables ?? Object.keys(start.data.input).map((name) => ({ name, type: 'string' as const }));
  const unknownUsers = assignees.users.filter((written) => idOf(start, written) === undefined);
  return {
    type: 'TaskOpened',
    node: node.id,
    step: step.id,
    facts: audienceOf(assignees, start, assignees.excludeInitiator ? start.actor : undefined),
    data: {
      label: node.label,
      choices: exits.map((exit) => ({ name: exit.name, label: exit.label, default: exit.default })),
      instructions: instructions === undefined ? undefined : substitute(instructions, seen, state).parts,
      variables: seen.flatMap(({ name }) => {
        const variable = state.variables.get(name) ?? valueOf(state, name);
        return variable ? [{ name, from: variable.ref }] : [];
      }),
      outputVariables: outputVariables.map(({ name }) => name).filter((name) => name !== SITE_URL_VARIABLE),
      unknownUsers: unknownUsers.length > 0 ? unknownUsers : undefined,
    },
  };
}

/** Whether it would give the task to nobody: to users whom the tenant lacks, or to the barred initiator. */
function strands({ state, step }: StepContext<'task'>, deed: Deed): boolean {
  if (!('reassign' in deed)) return false;
  const { roles, users } = audienceOf(deed.reassign, state.start);
  return roles.length === 0 && users.every((id) => id === step.task?.assignees.excluded);
}

/** A timer that repeats is set again when it has fired, so a long outage makes it fire once. */
function nextOfTimers(context: StepContext<'task'>): PeopleDecision | undefined {
  const { node, step } = context;
  for (const [on, { afterMs, everyMs, actions }] of node.settings.timers.entries()) {
    const { firings = 0, set } = step.task?.timers[on] ?? {};
    if (set) continue;
    const deed =
      firings > 0
        ? nextDeed(
            context,
            actions.filter((each) => !strands(context, each)),
            on,
          )
        : undefined;
    if (deed) return deed;
    const delayMs = firings === 0 ? afterMs : firings < LIMITS.timerRepeats ? everyMs : undefined;
    if (delayMs !== undefined) return { type: 'TimerSet', node: node.id, step: step.id, facts: { on, delayMs } };
  }
  return undefined;
}

export const task: Executor<'task'> = (context) => {
  const { exits, step } = context;
  if (!step.task) return { event: opening(context) };
  const answer = resultOf(step, 'TaskCompleted');
  const event = nextAction(context, 'assignment') ?? nextAction(context, 'entry');
  if (event || !answer) return { event: event ?? nextOfTimers(context) };
  return {
    exit: exits.find(({ name }) => name === answer.facts.transition),
    variables: Object.keys(answer.data.variables).map((name) => ({
      name,
      from: { seq: answer.seq, path: ['variables', name] },
    })),
  };
};
