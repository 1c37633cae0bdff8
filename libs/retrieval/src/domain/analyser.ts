import { stopwords } from '@orama/stopwords/english';
import { stem } from 'porter2';
import { foldCase, isCjk, wordsOf } from './words.js';

/** Stored with all that is indexed. Raise it with any change to the passages or terms that a document gives. */
export const ANALYSER_REVISION = 1;

const LONGEST_TERM = 64;
const STOP_WORDS = new Set([...stopwords, 'a']);

/** Capitals make a name of a stop word (IT, WHO), unless the whole sentence is in capitals. */
export function withoutStopWords(words: readonly string[]): string[] {
  const shouted = words.length > 3 && !words.some((word) => /\p{Ll}/u.test(word));
  return words.filter((word) => !STOP_WORDS.has(word.toLowerCase()) || (!shouted && /^[A-Z]{2,}$/.test(word)));
}

/** The terms of a word that is not Chinese, Japanese or Korean. */
export function termsOfWord(word: string): string[] {
  // An apostrophe joins an article (l'hôtel) or an ending (Ann's) to the word that matters.
  const parts = foldCase(word)
    .replace(/^(?:[cdjlmnst]|qu|dell|all|nell|un)'|'s$/g, '')
    .split("'");
  return parts.map((part) => {
    if (part.length > LONGEST_TERM) return Array.from(part).slice(0, LONGEST_TERM).join('');
    return /^[a-z]+$/.test(part) ? stem(part) : part;
  });
}

export function characterPairs(run: string): string[] {
  const characters = Array.from(run);
  return characters.slice(1).map((second, index) => `${characters[index] ?? ''}${second}`);
}

export interface TermCounts {
  counts: Map<string, number>;
  /** The sum of the counts. */
  length: number;
}

/** Counts the terms of a passage or a title. */
export function countTerms(passage: string): TermCounts {
  const terms = withoutStopWords(wordsOf(passage)).flatMap((word) =>
    // Every character and pair, so that a word is found wherever a dictionary would have cut the sentence.
    isCjk(word) ? [...Array.from(word), ...characterPairs(word)] : termsOfWord(word),
  );
  const counts = new Map<string, number>();
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return { counts, length: terms.length };
}
