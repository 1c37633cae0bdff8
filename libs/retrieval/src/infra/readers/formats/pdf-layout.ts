import { heading, oneLine, paragraphs, prose } from './lines.js';

export interface Line {
  text: string;
  /** Its baseline, from the foot of the page. */
  y: number;
  size: number;
}

export interface PdfPage {
  lines: Line[];
  /** The level of each bookmark that leads here, by `keyOf` its title. */
  bookmarks: Map<string, number>;
}

/** A step this many times the usual one, or a change of size by as much, begins a paragraph. */
const NOTICEABLE = 1.2;
const HEADING_LINES = 3;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001-\u303f\u30fc\uff01-\uff60]/u;

/** Without a leading number, which either the bookmark or the page may lack. */
export const keyOf = (title: string): string =>
  title
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, '')
    .replace(/^[\d.]+/, '');

/** The rest of the document tells "well-known" from "docu-ment". */
function hyphenBelongs(before: string, after: string, words: ReadonlySet<string>): boolean {
  const [head, tail] = [before.toLowerCase(), after.toLowerCase()];
  if (words.has(head + tail)) return false;
  return words.has(`${head}-${tail}`) || (head.length > 2 && words.has(head) && words.has(tail));
}

/** Joins the lines that only wrapped. Other line ends stay, for lists and tables. */
function unwrapped(lines: readonly string[], words: ReadonlySet<string>): string {
  const ended = lines.map((line, at) => {
    const next = lines[at + 1];
    if (next === undefined) return line;
    const head = /(\p{L}+)[-\u2010]$/u.exec(line.slice(-60))?.[1];
    const tail = /^\p{Ll}+/u.exec(next)?.[0];
    if (head) return tail && !hyphenBelongs(head, tail, words) ? line.slice(0, -1) : line;
    if (line.endsWith('\u00ad') || (UNSPACED.test(line.slice(-1)) && UNSPACED.test(next.charAt(0)))) return line;
    return line + (tail ? ' ' : '\n');
  });
  return prose(ended.join('').replaceAll('\u00ad', ''));
}

/** The step from line to line within a paragraph, in font sizes. */
function usualStep(pages: readonly PdfPage[]): number {
  const steps = pages
    .flatMap(({ lines }) => lines.map((line, at) => ((lines[at - 1]?.y ?? line.y) - line.y) / line.size))
    .filter((step) => step > 0.8 && step < 2.5)
    .sort((a, b) => a - b);
  return steps[Math.floor(steps.length / 4)] ?? 1.2;
}

function beginsParagraph(before: Line, line: Line, step: number): boolean {
  if (Math.max(before.size / line.size, line.size / before.size) > NOTICEABLE) return true;
  // Going up is the next column, where a sentence may go on.
  if (line.y > before.y + line.size) return !/^\p{Ll}/u.test(line.text);
  return before.y - line.y > step * line.size * NOTICEABLE;
}

function headingAt({ lines, bookmarks }: PdfPage, at: number): { block: string; count: number } | undefined {
  for (let count = 1; count <= HEADING_LINES && bookmarks.size > 0; count++) {
    const name = lines
      .slice(at, at + count)
      .map(({ text }) => text)
      .join(' ');
    const level = bookmarks.get(keyOf(name));
    if (level && bookmarks.delete(keyOf(name))) return { block: heading(level, name), count };
  }
  return undefined;
}

function pageText(page: PdfPage, step: number, words: ReadonlySet<string>): string {
  const blocks: string[] = [];
  let open: string[] = [];
  let resumeAt = 0;
  for (const [at, line] of page.lines.entries()) {
    if (at < resumeAt) continue;
    const found = headingAt(page, at);
    if (found || beginsParagraph(page.lines[at - 1] ?? line, line, step)) {
      blocks.push(unwrapped(open, words), found?.block ?? '');
      open = [];
    }
    if (found) resumeAt = at + found.count;
    else open.push(oneLine(line.text));
  }
  return paragraphs([...blocks, unwrapped(open, words)]);
}

/** The words that stand whole on a line. */
function wordsIn(pages: readonly PdfPage[]): Set<string> {
  const text = pages.flatMap(({ lines }) => lines.map((line) => line.text.trim())).join('\n');
  const words = text.toLowerCase().match(/\p{L}+(?:[-\u2010]\n?\p{L}+)*/gu) ?? [];
  return new Set(words.filter((word) => !word.includes('\n')));
}

/** Lines keep the order in which the file draws them, which is the reading order in nearly all typeset columns. */
export function textOfPages(pages: readonly PdfPage[]): string {
  const [step, words] = [usualStep(pages), wordsIn(pages)];
  // The line end lets a heading at the top of the next page begin its line.
  return pages.map((page) => `${pageText(page, step, words)}\n\f`).join('\n');
}
