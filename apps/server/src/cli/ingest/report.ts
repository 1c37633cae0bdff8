import { oneLine, print, printJson } from '../terminal.js';

const NOTES_SHOWN = 100;
/** Any folder has such things, and nobody expects them to be loaded. */
const PASSED_OVER = new Set(['hidden', 'link', 'not-a-file', 'unknown-type']);

export interface Note {
  /** Within the folder, with forward slashes. */
  path: string;
  line?: number;
  code: string;
  message: string;
}

export interface Report {
  collection: string;
  added: number;
  changed: number;
  unchanged: number;
  removed: number;
  /** Documents that are still there, though their files or lines are not. */
  gone: number;
  skipped: Note[];
  warnings: Note[];
  /** Why the work ended early. */
  stopped?: string;
}

const isFailure = ({ code }: Note): boolean => !PASSED_OVER.has(code);

export function exitCodeOf({ added, changed, unchanged, removed, skipped, stopped }: Report): number {
  if (stopped !== undefined) return 2;
  return skipped.some(isFailure) || added + changed + unchanged + removed === 0 ? 1 : 0;
}

export const placeOf = ({ path, line }: Pick<Note, 'path' | 'line'>): string =>
  line === undefined ? path : `${path}:${line}`;

/** Failures come first, so that a folder of pictures does not push them off the screen. */
function inOrder(a: Note, b: Note): number {
  const byPath = a.path === b.path ? 0 : a.path < b.path ? -1 : 1;
  return Number(isFailure(b)) - Number(isFailure(a)) || byPath || (a.line ?? 0) - (b.line ?? 0);
}

function printNotes(heading: string, notes: Note[]): void {
  if (notes.length === 0) return;
  print(`${heading}:`);
  for (const note of notes.slice(0, NOTES_SHOWN)) print(oneLine(`  ${placeOf(note)}: ${note.message}`));
  if (notes.length > NOTES_SHOWN) print(`  and ${notes.length - NOTES_SHOWN} more, which --json lists`);
}

export function printReport(report: Report, json: boolean | undefined): void {
  const { added, changed, unchanged, removed, gone, skipped, warnings } = report;
  for (const notes of [skipped, warnings]) notes.sort(inOrder);
  if (json) {
    printJson(report);
    return;
  }
  printNotes('Skipped', skipped);
  printNotes('Warnings', warnings);
  print(`Added ${added}, changed ${changed}, unchanged ${unchanged}, skipped ${skipped.length}, removed ${removed}.`);
  if (gone > 0) print(`Documents whose file or line is gone: ${gone}. They stay as they are until pruned.`);
}
