const WORD = /[\p{L}\p{N}\p{M}_]/u;
/** These scripts put no space between words, so any of their characters may stand at a word's edge. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const SPACED_WORD = `(?!${UNSPACED.source})${WORD.source}`;

const folded = (text: string): string => text.normalize('NFC').toLowerCase();

function asWholeWord(name: string): string {
  const characters = Array.from(name);
  const needsEdge = (character = ''): boolean => WORD.test(character) && !UNSPACED.test(character);
  const before = needsEdge(characters[0]) ? `(?<!${SPACED_WORD})` : '';
  const after = needsEdge(characters.at(-1)) ? `(?!${SPACED_WORD})` : '';
  return before + name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&') + after;
}

/** The names that stand in a text as whole words, in any case. Where two overlap, the longer one counts. */
export function namedIn(text: string, names: readonly string[]): string[] {
  const longestFirst = names.map(folded).sort((a, b) => b.length - a.length);
  const found = new Set(folded(text).match(new RegExp(longestFirst.map(asWholeWord).join('|'), 'gu')));
  return names.filter((name) => found.has(folded(name)));
}
