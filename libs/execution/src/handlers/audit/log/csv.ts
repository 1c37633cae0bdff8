import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '../../../contract/index.js';

const COLUMNS = ['at', 'type', 'actor', 'actorId', 'kind', 'code', 'details', 'stream', 'seq', 'hash'] as const;
const OPTIONS = { record_delimiter: 'windows', quoted_string: true, escape_formulas: true } as const;

/** Without the byte order mark, Excel reads the file in a legacy encoding. */
export const CSV_HEADING = stringify([COLUMNS], { ...OPTIONS, bom: true });

// Where the list separator is a semicolon, a spreadsheet begins a new cell at each, whatever the quotes say.
const FORMULA_WITHIN = /;(?=[\s"]*[=+\-@＝＋－＠])/g;

function cellOf(value: AuditEntry[keyof AuditEntry]): string | number | null {
  if (typeof value === 'string') return value.replace(FORMULA_WITHIN, ";'");
  return typeof value === 'number' || value === null ? value : JSON.stringify(value).replaceAll(';', '\\u003b');
}

export function csvLines(entries: readonly AuditEntry[]): string {
  return stringify(
    entries.map((entry) => COLUMNS.map((column) => cellOf(entry[column]))),
    OPTIONS,
  );
}
