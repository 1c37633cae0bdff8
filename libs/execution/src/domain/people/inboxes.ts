// In whose inbox a run's tasks and notifications lie. These rows only point at events, and hold no content.
import type { RunEvent } from '../events.js';
import type { RunState } from '../state.js';
import { keysOf } from './audience.js';
import { holdersOf } from './task.js';

/** Every open task is also under this key. */
export const EVERY_TASK = 'all';

export interface TaskEntry {
  step: number;
  /** None for a task that is no longer open. */
  keys: string[];
  excluded?: string;
}

export interface NoticeEntry {
  seq: number;
  keys: string[];
  excluded?: string;
  mail: boolean;
}

export function taskEntries({ steps, waiting, stopping }: RunState): TaskEntry[] {
  if (!waiting || stopping) return [];
  return [...steps.values()].flatMap(({ id: step, task }) =>
    task && task.completedBy === undefined
      ? { step, keys: [EVERY_TASK, ...keysOf(holdersOf(task))], excluded: task.assignees.excluded }
      : [],
  );
}

export function taskChanges(before: RunState, after: RunState): TaskEntry[] {
  if (!after.waiting) return [];
  const old = new Map(taskEntries(before).map(({ step, keys }) => [step, JSON.stringify(keys)]));
  const current = taskEntries(after);
  const changed = current.filter(({ step, keys }) => old.get(step) !== JSON.stringify(keys));
  for (const { step } of current) old.delete(step);
  return [...changed, ...[...old.keys()].map((step) => ({ step, keys: [] }))];
}

/** Of events that end at this sequence number. */
export function noticeEntries(events: readonly RunEvent[], lastSeq: number): NoticeEntry[] {
  // What a retry has copied was told when it first happened.
  const copied = events.findLastIndex(({ type }) => type === 'RunRetried');
  return events.flatMap(({ type, facts }, index) => {
    if (type !== 'NotificationIssued' || index < copied) return [];
    const keys = facts.channels.includes('inbox') ? keysOf(facts) : [];
    return {
      seq: lastSeq - events.length + index + 1,
      keys,
      excluded: facts.excluded,
      mail: facts.channels.includes('email'),
    };
  });
}
