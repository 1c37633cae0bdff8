import { Cron } from 'croner';
import { invalid, messageOf, type RunledgerError } from '#kernel';
import type { TriggerDefinition } from '../../contract/index.js';

export interface Schedule {
  cron: string;
  timeZone: string | null;
}

/** Null if there is none. With `no-wildcard`, `30 2,14 * * *` keeps its times on the days when clocks change. */
export function occurrenceAfter({ cron, timeZone }: Schedule, after: Date): Date | null {
  const options = { timezone: timeZone ?? 'UTC', mode: '5-part', fixedTimeRule: 'no-wildcard' } as const;
  return new Cron(cron, options).nextRun(after);
}

export function nextTimeOf({ active, cron, timeZone }: TriggerDefinition, after: Date): Date | null {
  return active && cron !== null ? occurrenceAfter({ cron, timeZone }, after) : null;
}

const refusal = (code: string, field: string, message: string): RunledgerError =>
  invalid([{ code, field, message: `${field}: ${message}` }]);

export function requireSound(schedule: Schedule, now: Date): void {
  const { cron, timeZone } = schedule;
  try {
    occurrenceAfter({ cron: '@daily', timeZone }, now);
    new Intl.DateTimeFormat('en', { timeZone: timeZone ?? 'UTC' });
  } catch {
    throw refusal('unknown-time-zone', 'timeZone', `"${timeZone ?? ''}" is no IANA time zone, such as Europe/Berlin`);
  }
  // The library would take a text with a colon for a single date.
  if (!/^\s*(@\w+|[^\s:]+(\s+[^\s:]+){4})\s*$/.test(cron)) {
    const fields = 'minute, hour, day of month, month and day of week';
    throw refusal('bad-cron', 'cron', `must have five fields (${fields}); the shortest interval is a minute`);
  }
  let next: Date | null;
  try {
    next = occurrenceAfter(schedule, now);
  } catch (error) {
    throw refusal('bad-cron', 'cron', messageOf(error).replace(/^Cron\w*: /, ''));
  }
  if (!next) throw refusal('never-fires', 'cron', `"${cron}" never fires`);
}
