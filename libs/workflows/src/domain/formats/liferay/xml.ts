import {
  parseXml,
  XmlCdata,
  XmlDeclaration,
  XmlDocumentType,
  XmlElement,
  XmlError,
  XmlText,
  type XmlDocument,
} from '@rgrove/parse-xml';
import { LIMITS } from '#kernel';
import { clip } from '../../findings.js';
import { CDATA, tidyElement, tooDeep, tooManyElements, unreadable, type Element } from './element.js';

const NO_DTD = 'no DTD or outside entity is read';
/** In these, a file that holds only ASCII has the same bytes as in UTF-8. */
const LIKE_ASCII = /^((us-)?ascii|iso[-_]?8859[-_]?\d+|latin-?\d|(windows-|cp)125\d)$/i;

function parse(text: string, firstLine: number): XmlDocument {
  // Counted first, since the parser would build them all.
  const tags = /<[^/!?]/g;
  for (let count = 1; tags.test(text); count++) if (count > LIMITS.xmlElements) throw tooManyElements();
  try {
    const preserved = { preserveCdata: true, preserveDocumentType: true, preserveXmlDeclaration: true };
    return parseXml(text, { includeOffsets: true, ...preserved });
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    if (!(error instanceof XmlError)) throw error;
    // The rest of the message quotes the file, and that may be a secret.
    const cause = clip(error.message.slice(0, error.message.indexOf(' (line ')));
    const hint = cause.startsWith('Named entity') ? ` (${NO_DTD})` : '';
    throw unreadable(
      'malformed-xml',
      `The workflow is not well-formed XML: ${cause}${hint}`,
      error.line + firstLine - 1,
    );
  }
}

function checkProlog({ children }: XmlDocument, text: string, lineAt: (offset: number) => number): void {
  const declared = children.find((node) => node instanceof XmlDeclaration)?.encoding ?? 'UTF-8';
  if (!/^utf-?8$/i.test(declared) && !(LIKE_ASCII.test(declared) && !/\P{ASCII}/u.test(text))) {
    const message = `The workflow declares the encoding ${clip(declared)}, which is not read; save it as UTF-8, and declare that`;
    throw unreadable('unsupported-encoding', message, lineAt(0));
  }
  const doctype = children.find((node) => node instanceof XmlDocumentType);
  if (doctype) throw unreadable('doctype', `Remove the DOCTYPE: ${NO_DTD}`, lineAt(doctype.start));
}

/** The space that only sets a CDATA section off from its tags is no part of the text. */
function contentOf({ children }: XmlElement): string {
  const pieces = children.filter((node) => node instanceof XmlText);
  const isPadding = (piece: XmlText, index: number): boolean =>
    (index === 0 || index === pieces.length - 1) && !(piece instanceof XmlCdata) && piece.text.trim() === '';
  return pieces.map((piece, index) => (isPadding(piece, index) ? '' : piece.text)).join('');
}

export function readXml(file: string): Element {
  const whole = file.replace(/\r\n?/g, '\n');
  const text = whole.trimStart();
  const skipped = whole.length - text.length;
  let line = 1;
  let nextBreak = whole.indexOf('\n');
  /** Offsets are asked for in the order of the file. */
  const lineAt = (offset: number): number => {
    for (; nextBreak !== -1 && nextBreak < offset + skipped; line++) nextBreak = whole.indexOf('\n', nextBreak + 1);
    return line;
  };
  const convert = (element: XmlElement, depth: number): Element => {
    const at = lineAt(element.start);
    if (depth > LIMITS.xmlDepth) throw tooDeep(at);
    const children = element.children
      .filter((node) => node instanceof XmlElement)
      .map((node) => convert(node, depth + 1));
    return { ...tidyElement(element.name, Object.entries(element.attributes), contentOf(element), children), line: at };
  };
  const document = parse(text, lineAt(0));
  checkProlog(document, text, lineAt);
  return convert(document.root as XmlElement, 1);
}

const NAMED: Partial<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const reference = (character: string): string => NAMED[character] ?? `&#${character.charCodeAt(0)};`;

export const escapeText = (text: string): string => text.replace(/[&<>\r]/g, reference);

/** A section cannot hold its own end, and a carriage return in one would be read as a line feed. */
const asCdata = (text: string): string =>
  `<![CDATA[${text.replaceAll(']]>', ']]]]><![CDATA[>').replaceAll('\r', ']]>&#13;<![CDATA[')}]]>`;

function write({ tag, attributes = {}, text = '', children = [] }: Element, indent: string): string {
  const pairs = Object.entries(attributes).map(
    ([name, value]) => ` ${name}="${value.replace(/[&<"\t\n\r]/g, reference)}"`,
  );
  const start = `${indent}<${tag}${pairs.join('')}`;
  if (!text && children.length === 0) return `${start} />\n`;
  const content = text && (CDATA.has(tag) ? asCdata(text) : escapeText(text));
  const inner = children.map((child) => write(child, `${indent}\t`)).join('');
  return `${start}>${content}${inner && `\n${inner}${indent}`}</${tag}>\n`;
}

export const writeXml = (root: Element): string => `<?xml version="1.0" encoding="UTF-8"?>\n\n${write(root, '')}`;

/** The first character that XML has no way to write. */
export function unwritableIn({ attributes = {}, text = '', children = [] }: Element): string | undefined {
  const found = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u.exec(
    [text, ...Object.values(attributes)].join(' '),
  );
  if (found) return `U+${found[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return children.map(unwritableIn).find(Boolean);
}
