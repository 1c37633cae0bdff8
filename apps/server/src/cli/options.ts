// Options that several commands take, and how their values are read.
import { InvalidArgumentError, type Command } from 'commander';
import { CommandError } from './api-client.js';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** What a repeatable option was given, also as lists with commas. */
export const listed = (values: string[]): string[] =>
  values.flatMap((value) => value.split(',').map((part) => part.trim())).filter(Boolean);

export function pairs(option: string, given: string[] = []): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new CommandError(`${option} takes NAME=VALUE, not "${pair}"`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

const SELECTORS = ['agent', 'workflow', 'status', 'user', 'approver', 'document', 'from', 'to'] as const;

export type SelectionOptions = Partial<Record<(typeof SELECTORS)[number], string>> & { label?: string[] };

/** The options that choose runs, as `selectionOf` reads them. */
export const selecting = (base: Command): Command =>
  base
    .option('--status <status>', 'queued, running, waiting, completed, failed or cancelled')
    .option('--user <code>', "this user's")
    .option('--approver <code>', 'those in which this user completed a task')
    .option('--document <code>', 'those that drew on this document')
    .option('-l, --label <name=value>', 'with this label; repeatable', repeated)
    .option('--from <time>', 'started on or after this day or time')
    .option('--to <time>', 'started on or before this day or time');

/** As the API takes it, in a body or through `queryOf`. */
export function selectionOf(options: SelectionOptions): SelectionOptions {
  const label = pairs('--label', options.label).map(([name, value]) => `${name}:${value}`);
  return { ...Object.fromEntries(SELECTORS.map((name) => [name, options[name]])), label };
}
