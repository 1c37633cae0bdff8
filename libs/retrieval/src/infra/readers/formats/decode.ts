import { getBOMEncoding, labelToName, TextDecoder } from '@exodus/bytes/encoding.js';
import sniffHtmlEncoding from 'html-encoding-sniffer';
import type { RunledgerError } from '#kernel';
import { unreadable } from '../reading.js';

const CONTROLS = /[^\P{Cc}\t-\r\p{Cs}]/gu;
// eslint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[\d;]*m/g;
/** Above this share of control characters, it is no text. */
const CONTROL_SHARE = 0.05;

const refuse = (what: string): RunledgerError =>
  unreadable('unsupported-encoding', `The file is ${what}; save it as UTF-8 text`);

/** That of the byte order mark, or else the declared one. It throws for one that is not read. */
export function readableEncoding(bytes: Uint8Array, charset = 'UTF-8'): string {
  const name = labelToName(getBOMEncoding(bytes) ?? charset);
  if (name && name !== 'replacement' && !name.startsWith('UTF-16')) return name;
  throw refuse(`${name?.startsWith('UTF-16') ? name : charset}, which is not read`);
}

function decodeAs(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refuse(`not valid ${encoding}`);
  }
}

/** UTF-8 unless something else is declared. Lines end in LF, and control characters are dropped. */
export function decode(bytes: Uint8Array, charset?: string): string {
  const decoded = decodeAs(bytes, readableEncoding(bytes, charset)).replace(COLOURS, '');
  const text = decoded.replace(CONTROLS, '');
  if (decoded.length - text.length > Math.max(1, decoded.length * CONTROL_SHARE))
    throw refuse('binary, or UTF-16 without a byte order mark');
  return text.replace(/\r\n?/g, '\n');
}

/** The byte order mark counts first, then the HTTP header, then the page's `<meta>`. */
export const decodeHtml = (bytes: Uint8Array, charset?: string): string =>
  decode(bytes, charset ?? sniffHtmlEncoding(bytes, { defaultEncoding: 'UTF-8' }));
