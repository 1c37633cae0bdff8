import { piecesOf } from './pieces.js';

/** Where a passage stands in its document. */
export interface Place {
  /** Counted from 1, in a text that has form feeds. */
  page: number | undefined;
  /** The headings above it, outermost first. */
  headings: readonly string[];
}

export interface Cut extends Place {
  text: string;
}

interface Block extends Place {
  start: number;
  /** Whether it has more than headings and white space. */
  hasBody: boolean;
}

/** In a text with more pages and sections than this, short ones share a passage. */
const MOST_BLOCKS = 2000;
const HEADING_LENGTH = 200;
const HEADING = /^(#{1,6})[ \t]+(\S[^]*)$/;
const FENCE = /^(`{3,}(?!.*`)|~{3,})/;

function headingText(line: string): string {
  const text = line.slice(0, HEADING_LENGTH).toWellFormed().replace(/\s+/g, ' ');
  return text.replace(/ #+ ?$/, '').trim();
}

/** A block begins with each page and each heading. */
function* blocksOf(text: string): Generator<Block> {
  let block: Block = { start: 0, page: text.includes('\f') ? 1 : undefined, headings: [], hasBody: false };
  let outline: { level: number; name: string }[] = [];
  let fence: string | undefined;
  for (const { 0: line, index: start } of text.matchAll(/[^\n\f]+|\f/g)) {
    const [, marks, name] = (fence ? undefined : HEADING.exec(line)) ?? [];
    if (marks && name) {
      outline = [
        ...outline.filter(({ level }) => level < marks.length),
        { level: marks.length, name: headingText(name) },
      ];
      yield block;
      block = { start, page: block.page, headings: outline.map((heading) => heading.name), hasBody: false };
    } else if (line === '\f') {
      yield block;
      block = { ...block, start, page: (block.page ?? 0) + 1, hasBody: false };
    } else {
      if (!fence) fence = FENCE.exec(line)?.[1];
      else if (line.startsWith(fence)) fence = undefined;
      block.hasBody ||= line.trim() !== '';
    }
  }
  yield block;
}

/**
 * Cuts a text into passages: at each Markdown heading and form feed, and then by length. There is always one, so that
 * a document can be found by its title alone.
 */
export function passagesOf(source: string): Cut[] {
  const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const shortest = text.length / MOST_BLOCKS;
  const cuts: Cut[] = [];
  let start = 0;
  let place: Place | undefined;
  const cutAt = (end: number, { page, headings }: Place): void => {
    for (const piece of piecesOf(text.slice(start, end).replaceAll('\f', '\n')))
      if (piece) cuts.push({ text: piece, page, headings });
    start = end;
  };
  let last: Place = { page: undefined, headings: [] };
  for (const block of blocksOf(text)) {
    if (place && block.start - start >= shortest) {
      cutAt(block.start, place);
      place = undefined;
    }
    // A heading with nothing under it goes with what follows.
    if (block.hasBody) place ??= block;
    if (block.hasBody || block.headings !== last.headings) last = block;
  }
  cutAt(text.length, place ?? last);
  return cuts.length > 0 ? cuts : [{ text: '', page: undefined, headings: [] }];
}

/** The headings as a citation names them. A first one that repeats the title is left out. */
export function sectionOf(title: string, { headings }: Place): string | undefined {
  const own = headings[0]?.toLowerCase() === headingText(title).toLowerCase() ? headings.slice(1) : headings;
  return own.length > 0 ? own.join(' > ') : undefined;
}
