import { isUtf8 } from 'node:buffer';
import { labelToName, TextDecoder } from '@exodus/bytes/encoding.js';
import sniffHtmlEncoding from 'html-encoding-sniffer';
import type { RunledgerError } from '#kernel';
import { unreadable } from '../reading.js';

const HEAD_BYTES = 1024;
const CONTROLS = /[^\P{Cc}\t-\r\p{Cs}]/gu;
/** Above this share of control characters, it is no text. A log with colours stays below it. */
const CONTROL_SHARE = 0.05;

const headOf = (bytes: Uint8Array): string => Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');

const refuse = (what: string): RunledgerError =>
  unreadable('unsupported-encoding', `The file is ${what}; save it as UTF-8 text`);

/** Only for naming what is refused. Several of these would pass for UTF-8. */
/* eslint-disable no-control-regex */
const NOT_READ: [RegExp, string][] = [
  [/^(\xff\xfe\0\0|\0\0\xfe\xff|([^\0]\0\0\0){4}|(\0\0\0[^\0]){4})/, 'UTF-32'],
  [/^(\xff\xfe|([^\0]\0){4})/, 'UTF-16 (little-endian)'],
  [/^(\xfe\xff|(\0[^\0]){4})/, 'UTF-16 (big-endian)'],
  [/^\+\/v[89+/]/, 'UTF-7'],
  [/^%PDF-\d/, 'a PDF under another name'],
  [/^PK\x03\x04/, 'a zip archive or an Office document under another name'],
  [/^\{\\rtf1/, 'RTF'],
];
const ISO_2022 = /\x1b\$[@B()]/;
const COLOURS = /\x1b\[[\d;]*m/g;
/* eslint-enable no-control-regex */

function decodeAs(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (encoding !== 'UTF-8') throw refuse(`declared to be ${encoding}, but cannot be read as that`);
    throw refuse('not valid UTF-8: it may be in Windows-1252 or another older encoding, or binary');
  }
}

/** Refuses what the first bytes of a file show not to be text that is read. */
export function requireTextStart(bytes: Uint8Array): void {
  const head = headOf(bytes);
  const other = NOT_READ.find(([mark]) => mark.test(head));
  if (other) throw refuse(other[1]);
}

/** UTF-8 unless something else is declared. Lines end in LF. */
export function decode(bytes: Uint8Array, charset = 'UTF-8'): string {
  requireTextStart(bytes);
  const encoding = headOf(bytes).startsWith('\xef\xbb\xbf') ? 'UTF-8' : labelToName(charset);
  if (!encoding || encoding === 'replacement' || encoding.startsWith('UTF-16'))
    throw refuse(`declared to be ${charset}, which is not read`);

  // An editor that saves a page as UTF-8 leaves its old declaration, and no real Latin-1 text is also valid UTF-8.
  const actual = encoding === 'windows-1252' && isUtf8(bytes) ? 'UTF-8' : encoding;
  const decoded = decodeAs(bytes, actual).replace(COLOURS, '');
  if (ISO_2022.test(decoded)) throw refuse('ISO-2022');
  const text = decoded.replace(CONTROLS, '');
  if (decoded.length - text.length > Math.max(1, decoded.length * CONTROL_SHARE))
    throw refuse('binary, or UTF-16 without a byte order mark');
  return text.replace(/\r\n?/g, '\n');
}

/** The byte order mark counts first, then the HTTP header, then what the page declares. */
export function decodeHtml(bytes: Uint8Array, charset?: string): string {
  if (charset) return decode(bytes, charset);
  // The sniffer passes over an XML declaration, and over a name that it does not know.
  const written = /<(?:meta\b[^>]*charset|\?xml\b[^>]*encoding)\s*=\s*["']?([\w:.-]+)/i.exec(
    headOf(bytes).replace(/<!--.*?(-->|$)/gs, ''),
  );
  return decode(bytes, sniffHtmlEncoding(bytes, { defaultEncoding: written?.[1] ?? 'UTF-8' }));
}
