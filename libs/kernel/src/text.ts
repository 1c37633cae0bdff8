import { RunledgerError } from './errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Only for naming what is refused. Without a byte order mark these would pass for UTF-8. */
const WIDE_ENCODINGS: [RegExp, string][] = [
  [/^(\xff\xfe\0\0|\0\0\xfe\xff|[^\0]\0\0\0|\0\0\0[^\0])/, 'UTF-32'],
  [/^(\xff\xfe|\xfe\xff|[^\0]\0|\0[^\0])/, 'UTF-16'],
];

/** Without its byte order mark. `what` begins the refusal of any other encoding. */
export function utf8Text(bytes: Uint8Array, what: string): string {
  const head = String.fromCharCode(...bytes.subarray(0, 200));
  const refusal = (name: string): RunledgerError =>
    new RunledgerError('malformed', `${what} is not UTF-8 text, but ${name}; save it as UTF-8`);
  const wide = WIDE_ENCODINGS.find(([mark]) => mark.test(head));
  if (wide) throw refusal(wide[1]);
  try {
    return utf8.decode(bytes);
  } catch {
    const [, declared] = /<\?xml[^>]*encoding\s*=\s*["'](?!utf-?8)([\w.-]+)/i.exec(head) ?? [];
    throw refusal(declared ?? 'Windows-1252 or another older encoding, or binary');
  }
}

/** Drops the half of a character that a cut may leave at a text's end. */
export const wholeCharacters = (text: string): string => text.replace(/[\ud800-\udbff]$/, '');
