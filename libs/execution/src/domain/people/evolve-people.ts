import { resolve, stepOf, withEntry, withStep, type RunState, type Step } from '../state.js';
import { join } from '../text.js';
import type { Audience, Cue, PeopleDecision, TaskInput, TaskOpened } from './events.js';
import { summaryOf, type Task, type TaskTimer } from './task.js';

function taskOf({ id, task }: Step): Task {
  if (!task) throw new Error(`Step ${id} has no task`);
  return task;
}

const changed = (step: Step, change: Partial<Task>): Step => ({ ...step, task: { ...taskOf(step), ...change } });
const counted = (step: Step, on: Cue, done = (step.acted?.get(on) ?? 0) + 1): Step => ({
  ...step,
  acted: withEntry(step.acted ?? new Map<Cue, number>(), on, done),
});

function withTimer(step: Step, index: number, timer: TaskTimer): Step {
  const timers = [...taskOf(step).timers];
  timers[index] = timer;
  return changed(step, { timers });
}

/** The new assignees are told, and the bar on the initiator stays. */
function reassigned(step: Step, { roles, users }: Audience): Step {
  const assignees = { ...taskOf(step).assignees, roles, users };
  return counted(changed(step, { assignees, claimedBy: undefined }), 'assignment', 0);
}

function opening(state: RunState, step: Step, opened: TaskOpened): Task {
  const { instructions, variables } = opened.data;
  return {
    opened,
    instructions: instructions && join(instructions, (ref) => resolve(state, step, ref)),
    variables: variables.map(({ name, from }) => [name, resolve(state, step, from)]),
    sources: state.sources,
    assignees: opened.facts,
    comments: 0,
    shown: new Map(),
    timers: [],
  };
}

export function afterTaskTimer(step: Step, timer: number): Step {
  const { timers } = taskOf(step);
  const index = timers.findIndex((each) => each?.set?.timer === timer);
  return counted(withTimer(step, index, { firings: (timers[index]?.firings ?? 0) + 1 }), index, 0);
}

export function afterPeople(state: RunState, event: PeopleDecision | TaskInput, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  const commented = (comment: string | undefined): Step =>
    changed(step, { comments: taskOf(step).comments + (comment ? 1 : 0) });
  switch (event.type) {
    case 'TaskOpened':
      return {
        ...withStep(state, { ...step, task: opening(state, step, event) }),
        waiting: state.waiting ?? { is: false, since: 0 },
      };
    case 'NotificationIssued':
      return withStep(state, counted(step, event.facts.on));
    case 'StatusChanged':
      return { ...withStep(state, counted(step, event.facts.on)), contentStatus: event.facts.contentStatus };
    case 'TaskEscalated':
      return withStep(state, reassigned(counted(step, event.facts.on), event.facts));
    case 'TimerSet': {
      const { on, delayMs: ms } = event.facts;
      return withStep(
        state,
        withTimer(step, on, { firings: taskOf(step).timers[on]?.firings ?? 0, set: { timer: seq, ms } }),
      );
    }
    case 'TaskShown':
      return withStep(
        state,
        changed(step, { shown: withEntry(taskOf(step).shown, event.actor, summaryOf(event.data.sources)) }),
      );
    case 'TaskClaimed':
    case 'TaskReleased':
      return withStep(state, changed(step, { claimedBy: event.type === 'TaskClaimed' ? event.actor : undefined }));
    case 'TaskCommented':
      return withStep(state, commented(event.data.comment));
    case 'TaskReassigned':
      return { ...withStep(state, reassigned(commented(event.data.comment), event.facts)), lastWord: event.data };
    case 'TaskCompleted': {
      const done = changed(step, { completedBy: event.actor, timers: [] });
      return { ...withStep(state, { ...done, results: [{ ...event, seq }] }), lastWord: event.data };
    }
  }
}
