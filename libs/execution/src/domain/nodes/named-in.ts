/** A letter of a script that puts spaces between words. In the others any character may stand at a word's edge. */
const SPACED = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}_]`;
const WITHIN_A_WORD = new RegExp(`(?<=${SPACED})${SPACED}`, 'uy');

const folded = (text: string): string => text.normalize('NFC').toLowerCase();

function splitsAWord(text: string, at: number): boolean {
  WITHIN_A_WORD.lastIndex = at;
  return WITHIN_A_WORD.test(text);
}

/** The names that stand in a text as whole words, in any case. Where two overlap, the longer one counts. */
export function namedIn(given: string, names: readonly string[]): string[] {
  const text = folded(given);
  const taken = new Uint8Array(text.length);
  const found = new Set<string>();
  for (const name of [...new Set(names.map(folded))].sort((a, b) => b.length - a.length)) {
    for (let at = text.indexOf(name); at !== -1 && at < text.length; at = text.indexOf(name, at + 1)) {
      const end = at + name.length;
      if (taken[at] || taken[end - 1] || splitsAWord(text, at) || splitsAWord(text, end)) continue;
      taken.fill(1, at, end);
      found.add(name);
    }
  }
  return names.filter((name) => found.has(folded(name)));
}
