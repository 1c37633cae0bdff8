// Assignees, actions and timers: from how they are written to how a plan holds them.
import type { z } from 'zod';
import { distinct, LIMITS } from '#kernel';
import {
  type Assignees,
  Recipients,
  WrittenAction,
  WrittenTimer,
  type Action,
  type Deed,
  type Notice,
  type People,
  type TemplatePart,
  type Timer,
  type WrittenDeed,
} from '../../contract/index.js';
import { millisecondsOf } from '../durations.js';
import { causeOf, clip, type NodeFindings } from '../findings.js';
import type { ModelNode } from '../model.js';
import { parseTemplate } from '../templates.js';
import { isBlank } from '../written-values.js';

const SHORTEST_REPEAT_MS = 1000;

const namesAnyone = ({ roles, users, initiator }: People): boolean => initiator || roles.length + users.length > 0;

/** Each entry that passes, with its place. */
function entriesOf<S extends z.ZodType>(
  schema: S,
  value: unknown,
  report: NodeFindings,
  field: string,
): [z.output<S>, string][] {
  if (value === undefined) return [];
  if (!Array.isArray(value) || value.length > LIMITS.listLength) {
    report.error(
      'invalid-setting',
      `must have a list of at most ${LIMITS.listLength} entries as its "${field}"`,
      field,
    );
    return [];
  }
  return value.flatMap((entry, index): [z.output<S>, string][] => {
    const place = `${field}[${index}]`;
    const result = schema.safeParse(entry);
    if (result.success) return [[result.data, place]];
    report.error('invalid-setting', `has an invalid "${place}": ${causeOf(result.error)}`, place);
    return [];
  });
}

function noticeOf(written: WrittenDeed, onTask: boolean, report: NodeFindings, place: string): Notice {
  const { notify = '', subject, name, language, channels } = written;
  const parsed = (text: string): TemplatePart[] => {
    const { parts, stranger } = parseTemplate(text, language);
    if (stranger !== undefined)
      report.warn(
        'template-unsupported',
        `has ${clip(stranger)} in a notification, which is sent as it is written`,
        place,
      );
    return parts;
  };
  const to = written.to ?? Recipients.parse(onTask ? { assignees: true } : { initiator: true });
  if (to.assignees && !onTask) report.error('invalid-setting', 'is no task, so it has no assignees to notify', place);
  if (!namesAnyone(to) && !to.assignees && to.addresses.length === 0)
    report.warn('no-recipients', 'has a notification for nobody', place);
  if (to.addresses.length > 0 && !channels.includes('email'))
    report.warn('no-recipients', 'has a notification for mail addresses that is not sent by mail', place);
  const title = subject?.trim() ? parsed(subject.trim()) : name?.trim() ? [name.trim()] : [{ name: 'taskName' }];
  return { subject: title, text: parsed(notify.trim()), to, channels: distinct(channels) };
}

function deedsOf(written: WrittenDeed, within: 'timer' | 'task' | 'node', report: NodeFindings, place: string): Deed[] {
  const { status, reassign, notify } = written;
  if ([status, reassign, notify].filter((kind) => kind !== undefined).length !== 1) {
    const kinds = within === 'timer' ? '"status", "notify" and "reassign"' : '"status" and "notify"';
    report.error('invalid-setting', `must have exactly one of ${kinds} in "${place}"`, place);
  } else if (status) {
    return [{ status }];
  } else if (reassign) {
    if (within === 'timer' && namesAnyone(reassign)) return [{ reassign }];
    report.error(
      'invalid-setting',
      within === 'timer' ? 'has a timer that reassigns to nobody' : 'can reassign only in a timer',
      place,
    );
  } else if (!isBlank(notify)) {
    return [{ notify: noticeOf(written, within !== 'node', report, place) }];
  } else if (within === 'timer') {
    report.warn('empty-template', 'has a timer with an empty notification template, which sends nothing', place);
  } else {
    report.error('empty-template', 'has an empty notification template', place);
  }
  return [];
}

export function readActions(
  value: unknown,
  report: NodeFindings,
  field: string,
  { type }: ModelNode,
): Action[] | undefined {
  const actions = entriesOf(WrittenAction, value, report, field).flatMap(([{ on, ...written }, place]) => {
    if (on === 'assignment' && type !== 'task')
      report.error('invalid-setting', 'is no task, so nothing happens on its assignment', place);
    return deedsOf(written, type === 'task' ? 'task' : 'node', report, place).map((deed) => ({ ...deed, on }));
  });
  return actions.length > 0 ? actions : undefined;
}

export function readTimers(value: unknown, report: NodeFindings, field: string): Timer[] {
  return entriesOf(WrittenTimer, value, report, field).map(([{ after, every, actions }, place]) => {
    const checked = (name: string, duration: number | string, least: number): number => {
      const ms = millisecondsOf(duration) ?? NaN;
      if (!(ms >= least && ms <= LIMITS.longestWaitMs)) {
        const fault = Number.isNaN(ms)
          ? 'write it like "30 minutes" or "2 days"'
          : `it must be from ${least} ms to ten years`;
        report.error('invalid-setting', `has a timer with an invalid "${name}": ${fault}`, `${place}.${name}`);
      }
      return ms;
    };
    return {
      afterMs: checked('after', after, 0),
      everyMs: every === undefined ? undefined : checked('every', every, SHORTEST_REPEAT_MS),
      actions: actions.flatMap((written, index) => deedsOf(written, 'timer', report, `${place}.actions[${index}]`)),
    };
  });
}

export function checkAssignees(assignees: Assignees, timers: readonly Timer[], report: NodeFindings): void {
  if (!namesAnyone(assignees))
    report.refuse('no-assignees', (name) => `Specify at least one assignment for the ${name} task node`, 'assignees');
  const later = timers.flatMap(({ actions }) => actions.flatMap((deed) => ('reassign' in deed ? [deed.reassign] : [])));
  if (assignees.excludeInitiator && [assignees, ...later].some(({ initiator }) => initiator))
    report.error('invalid-setting', 'is assigned to the initiator, whom it also excludes', 'assignees');
}
