/** In UTF-16 units: a few paragraphs, so that ten passages still make a modest prompt. */
export const PASSAGE_LENGTH = 2400;

/** Where a passage may end, best first. It ends after the match. */
const BREAKS = [
  /\n[^\S\n]*\n/g,
  /\p{Sentence_Terminal}["'”’»)\]]{0,3}\s|[。！？][」』）]?/gu,
  /\n/g,
  /\s/g,
  /[^](?![\p{M}\p{Emoji_Modifier}\u200d])(?<!\u200d)/gu,
  /[^]/gu,
];

/** The length of the first passage of `window`, which is one unit longer than a passage may be. */
function firstLength(window: string, wanted: number): number {
  for (const pattern of BREAKS) {
    const ends = Array.from(window.matchAll(pattern), (match) => match.index + match[0].length);
    const usable = ends.filter((end) => end >= wanted / 2 && end <= PASSAGE_LENGTH);
    if (usable.length > 0) return usable.reduce((a, b) => (Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a));
  }
  return wanted;
}

/** Cuts a text into even pieces of a passage's length at most, between paragraphs or sentences where it can. */
export function piecesOf(source: string): string[] {
  // `trim` takes a byte order mark too.
  const text = source.replace(/\r\n?/g, '\n').trim();
  const passages: string[] = [];
  let start = 0;
  while (text.length - start > PASSAGE_LENGTH) {
    const rest = text.length - start;
    // Even parts, so that no scrap is left over at the end.
    const wanted = Math.floor(rest / Math.ceil(rest / PASSAGE_LENGTH));
    const end = start + firstLength(text.slice(start, start + PASSAGE_LENGTH + 1), wanted);
    const passage = text.slice(start, end).trim();
    if (passage) passages.push(passage);
    start = end;
  }
  return [...passages, text.slice(start).trim()];
}
