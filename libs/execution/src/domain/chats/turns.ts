import { distinct, LIMITS } from '#kernel';
import type { Message } from '../events.js';
import type { RunState } from '../state.js';

/** A run's place in its chat, as `execution.write_turn` reads it. */
export interface TurnEntry {
  chat: string;
  number?: number;
  open: boolean;
  /** Only of one that completed. A connected site's documents are not among them, as their readers are not known here. */
  documents?: string[];
  recalled?: readonly string[];
}

export function turnEntry({ turn, ended, sources, recalled }: RunState): TurnEntry | undefined {
  if (!turn) return undefined;
  if (ended !== 'completed') return { ...turn, open: !ended };
  const documents = distinct(sources.flatMap(({ document, site }) => (site === undefined ? document : [])));
  return { ...turn, open: false, documents, recalled };
}

/** A commit tells the chat only that the run has come, or has ended. */
export function turnChange(before: RunState | undefined, after: RunState): TurnEntry | undefined {
  return !before?.turn || after.ended ? turnEntry(after) : undefined;
}

export interface Texts {
  input: string;
  output: string;
}

/**
 * Each turn inherits the documents of those that it saw, so a long chat has ever more to check.
 * Its history ends where they become too many, and the turns from then on inherit none of them.
 */
export function withinDocumentLimit<T extends { documents: string[] }>(newestFirst: readonly T[]): T[] {
  const all = new Set<string>();
  const over = newestFirst.findIndex(({ documents }) => {
    for (const document of documents) all.add(document);
    return all.size > LIMITS.historyDocuments;
  });
  return newestFirst.slice(0, over < 0 ? undefined : over);
}

/** One that does not fit is passed over, so that a single long turn does not take the rest with it. */
export function withinLengthLimit<T extends Texts>(newestFirst: readonly T[]): T[] {
  let room: number = LIMITS.historyLength;
  return newestFirst.filter(({ input, output }) => {
    const fits = input.length + output.length <= room;
    if (fits) room -= input.length + output.length;
    return fits;
  });
}

export function withTurns(messages: readonly Message<string>[], turns: readonly Texts[]): Message<string>[] {
  const first = messages.findIndex(({ role }) => role !== 'system');
  const said = turns.flatMap(({ input, output }): Message<string>[] => [
    { role: 'user', content: input },
    { role: 'assistant', content: output },
  ]);
  return messages.toSpliced(first < 0 ? messages.length : first, 0, ...said);
}
