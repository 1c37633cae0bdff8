import type { ApiClient } from '../api-client.js';
import { itemsOf } from '../proof/pages.js';
import { print, printJson } from '../terminal.js';

export interface Output {
  json?: boolean;
}
type Cell = string | number | null;

export function show({ json }: Output, value: unknown, text: string): void {
  if (json) printJson(value);
  else print(text);
}

/** Users' text cannot begin a row of its own. */
export function table(header: string[], cells: Cell[][]): string {
  const rows = [header, ...cells.map((row) => row.map((cell) => String(cell ?? '-').replace(/\s/g, ' ')))];
  const widths = header.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export async function allOf<T>(api: ApiClient, path: string, query = {}): Promise<T[]> {
  const items: T[] = [];
  for await (const item of itemsOf<T>(api, path, query)) items.push(item);
  return items;
}

/** What a repeatable option was given, also as lists with commas. */
export const listed = (values: string[]): string[] =>
  values.flatMap((value) => value.split(',').map((part) => part.trim())).filter(Boolean);
