import type { RunEvent } from '../events.js';
import { begin, evolve } from '../evolve.js';
import type { RunState } from '../state.js';
import type { TaskInput } from './events.js';
import type { Task } from './task.js';

/** A task as its run's events tell it, open or not. */
export interface TaskHistory {
  task: Task;
  status: 'open' | 'completed' | 'cancelled';
  openedAt: string;
  /** When its first timer is due. */
  dueAt?: number;
  /** What people did with it. */
  inputs: { event: TaskInput; at: string }[];
}

/** The tasks of these steps, and the run after the last event. */
export function tasksIn(
  [first, ...rest]: readonly { event: RunEvent; at: string }[],
  steps: readonly number[],
): { state: RunState; tasks: Map<number, TaskHistory> } {
  if (first?.event.type !== 'RunStarted') throw new Error('A run begins with RunStarted');
  let state = begin(first.event);
  const tasks = new Map<number, TaskHistory>();
  for (const { event, at } of rest) {
    state = evolve(state, event);
    const task = event.step !== undefined && steps.includes(event.step) ? state.steps.get(event.step)?.task : undefined;
    if (!task) continue;
    const history = tasks.get(task.opened.step) ?? { task, status: 'open', openedAt: at, inputs: [] };
    history.task = task;
    if (event.type === 'TimerSet')
      history.dueAt = Math.min(history.dueAt ?? Infinity, Date.parse(at) + event.facts.delayMs);
    if (event.actor !== undefined && event.step !== undefined) history.inputs.push({ event, at });
    tasks.set(task.opened.step, history);
  }
  for (const [step, history] of tasks) {
    if (history.task.completedBy !== undefined) history.status = 'completed';
    else if (state.stopping || !state.steps.has(step)) history.status = 'cancelled';
  }
  return { state, tasks };
}
