import { fileURLToPath } from 'node:url';
import { getDocument, type PDFDocumentProxy, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import type { Finding } from '#kernel';
import { requireLength, unreadable, type Reading } from '../reading.js';
import { oneLine } from './lines.js';
import { keyOf, textOfPages, type Line, type PdfPage } from './pdf-layout.js';

const PAGES_NAMED = 10;
/** What programs write when the author gave no title. */
const NO_TITLE = /^(untitled( document)?|\(anonymous\)|microsoft \w+ - .*|powerpoint presentation|.*\.[a-z]{3,4})$/i;

interface Bookmark {
  title: string;
  dest: string | unknown[] | null;
  items: Bookmark[];
}

const shipped = (folder: string): string =>
  `${fileURLToPath(new URL(folder, import.meta.resolve('pdfjs-dist/package.json')))}/`;

async function linesOf(page: PDFPageProxy): Promise<Line[]> {
  const lines: Line[] = [];
  let open: Line | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    if (!open && oneLine(item.str)) lines.push((open = { text: '', y: Number(item.transform[5]), size: 1 }));
    if (open) Object.assign(open, { text: open.text + item.str, size: Math.max(open.size, item.height) });
    if (item.hasEOL) open = undefined;
  }
  page.cleanup();
  return lines;
}

async function pageIndexOf(pdf: PDFDocumentProxy, { dest }: Bookmark): Promise<number> {
  const target: unknown = (typeof dest === 'string' ? await pdf.getDestination(dest) : dest)?.[0];
  return typeof target === 'number' ? target : pdf.getPageIndex(target as { num: number; gen: number });
}

async function placeBookmarks(pdf: PDFDocumentProxy, pages: PdfPage[], marks: Bookmark[] | null, level = 1) {
  for (const mark of marks ?? []) {
    // A bookmark may lead out of the file, or nowhere.
    const index = await pageIndexOf(pdf, mark).catch(() => -1);
    if (keyOf(mark.title)) pages[index]?.bookmarks.set(keyOf(mark.title), level);
    await placeBookmarks(pdf, pages, mark.items, level + 1);
  }
}

function warningsFor(pages: readonly PdfPage[]): Finding[] {
  // A scan may have been given page numbers.
  const isBare = ({ lines }: PdfPage): boolean => !lines.some(({ text }) => /\p{L}/u.test(text)) && lines.length < 2;
  const bare = pages.flatMap((page, index) => (isBare(page) ? [index + 1] : []));
  if (bare.length === pages.length)
    throw unreadable('no-text', 'The PDF has no text: if it is scanned, run it through OCR first');
  if (bare.length === 0) return [];
  const named = bare.slice(0, PAGES_NAMED).join(', ') + (bare.length > PAGES_NAMED ? ', …' : '');
  const message = `No text on ${bare.length} of ${pages.length} pages (${named}), which may be scanned or blank`;
  return [{ code: 'pages-without-text', message }];
}

async function readOpen(pdf: PDFDocumentProxy): Promise<Reading> {
  const pages: PdfPage[] = [];
  let length = 0;
  for (let number = 1; number <= pdf.numPages; number++) {
    const lines = await linesOf(await pdf.getPage(number));
    requireLength((length += lines.reduce((sum, { text }) => sum + text.length, 0)));
    pages.push({ lines, bookmarks: new Map() });
  }
  const warnings = warningsFor(pages);
  await placeBookmarks(pdf, pages, await pdf.getOutline());
  const title = oneLine(((await pdf.getMetadata()).info as { Title?: string }).Title ?? '');
  return { title: NO_TITLE.test(title) ? undefined : title, text: textOfPages(pages), warnings };
}

export async function readPdf(bytes: Uint8Array): Promise<Reading> {
  const task = getDocument({
    data: new Uint8Array(bytes),
    // Chinese, Japanese and Korean fonts often name one of these maps and carry none.
    cMapUrl: shipped('cmaps'),
    standardFontDataUrl: shipped('standard_fonts'),
    isEvalSupported: false,
    verbosity: 0,
  });
  try {
    return await readOpen(await task.promise);
  } catch (error) {
    if (error instanceof Error && error.name === 'PasswordException')
      throw unreadable('encrypted', 'The PDF is encrypted; save it without its password');
    throw error;
  } finally {
    await task.destroy();
  }
}
