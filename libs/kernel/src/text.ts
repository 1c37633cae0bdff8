import { RunledgerError } from './errors.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Without its byte order mark. `what` begins the refusal of any other encoding. */
export function utf8Text(bytes: Uint8Array, what: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new RunledgerError('malformed', `${what} is not UTF-8 text; save it as UTF-8`);
  }
}

/** Drops the half of a character that a cut may leave at a text's end. */
export const wholeCharacters = (text: string): string => text.replace(/[\ud800-\udbff]$/, '');
