import type { Finding, Json } from '#kernel';

export interface Output {
  json?: boolean;
}

/** Users' text stays text: a control character would otherwise steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export const print = (text: string): void => console.log(printable(text));
export const printAside = (text: string): void => console.error(printable(text));
export const printJson = (value: unknown): void => console.log(JSON.stringify(value));

export function show({ json }: Output, value: unknown, text: string): void {
  if (json) printJson(value);
  else print(text);
}

export const asText = (value: Json | undefined): string =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null);

/** So that a name in a file, or a user's text, cannot pass for a line of a report. */
export const oneLine = (text: string): string => text.replaceAll('\n', '\\n');

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export type FileFinding = Finding & { file: string };

export const findingLine = ({ file, line, message, code }: FileFinding, severity: 'error' | 'warning'): string =>
  oneLine(`${file}${line ? `:${line}` : ''}: ${severity}: ${message} [${code}]`);

/** Users' text cannot begin a row of its own. */
export function table(header: string[], cells: (string | number | null)[][]): string {
  const rows = [header, ...cells.map((row) => row.map((cell) => String(cell ?? '-').replace(/\s/g, ' ')))];
  const widths = header.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}
