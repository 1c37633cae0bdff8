import { stopwords as dutch } from '@orama/stopwords/dutch';
import { stopwords as english } from '@orama/stopwords/english';
import { stopwords as french } from '@orama/stopwords/french';
import { stopwords as german } from '@orama/stopwords/german';
import { stopwords as italian } from '@orama/stopwords/italian';
import { stopwords as portuguese } from '@orama/stopwords/portuguese';
import { stopwords as russian } from '@orama/stopwords/russian';
import { stopwords as spanish } from '@orama/stopwords/spanish';
import { distinct } from '#kernel';
import { characterPairs, termsOfWord, withoutStopWords } from './analyser.js';
import { piecesOf } from './pieces.js';
import { dictionaryWords, foldCase, isCjk, wordsOf } from './words.js';

/** Of a longer query, only this much of each end is read. That is where a message has its question. */
const END_LENGTH = 16_000;

const wordSet = (words: readonly string[]): Set<string> => new Set(words.flatMap(wordsOf).map(foldCase));

/** English comes first, as it wins a tie. */
const LANGUAGES = [english, german, french, spanish, italian, portuguese, dutch, russian].map(wordSet);

/** Words that ask, and say nothing of the subject. They are indexed, so this list may change with no re-indexing. */
const ASKING = wordSet([
  'many much get gets got please tell know want need like explain hello hi hey thanks thank anyone anything',
  'also just really',
  '的 了 是 在 有 我 你 们 吗 呢 和 请 能 要 几 我们 我的 你们 请问 什么 什麼 多少 怎么 怎麼 如何 哪里 可以 何 私',
  '무엇 무엇인가요 어떻게 얼마 얼마나 있나요 인가요',
]);

/** Short runs of hiragana are particles and endings. */
const JAPANESE_GRAMMAR = /^\p{sc=Hiragana}{1,3}$/u;
const KOREAN_PARTICLE = /(?<=\p{sc=Hangul}{2})(?:에서|으로|[은는이가을를의에])$/u;

/** The stop words of the language that the query seems to be in. One word proves nothing: "car" is French too. */
function stopWordsFor(words: readonly string[]): Set<string> {
  const folded = distinct(words.map(foldCase)).filter((word) => word.length > 1);
  const hits = LANGUAGES.map((language) => folded.filter((word) => language.has(word)).length);
  const best = hits.indexOf(Math.max(2, ...hits));
  // English ones are gone already, by the rule that documents follow.
  return (best > 0 && LANGUAGES[best]) || new Set();
}

function termsOf(word: string): string[] {
  if (!isCjk(word)) return termsOfWord(word);
  const pairs = characterPairs(word.replace(KOREAN_PARTICLE, ''));
  return pairs.length > 0 ? pairs : [word];
}

/** The distinct terms that a query looks for. */
export function queryTerms(query: string): string[] {
  const read = query.length > 2 * END_LENGTH ? `${query.slice(0, END_LENGTH)}\n${query.slice(-END_LENGTH)}` : query;
  const all = piecesOf(read)
    .flatMap(wordsOf)
    .flatMap((word) => (isCjk(word) ? dictionaryWords(word) : [word]));
  const foreign = stopWordsFor(all);
  const words = withoutStopWords(all);
  const telling = words.filter((word) => {
    const folded = foldCase(word);
    return !ASKING.has(folded) && !foreign.has(folded) && !JAPANESE_GRAMMAR.test(word);
  });
  return distinct((telling.length > 0 ? telling : words).flatMap(termsOf));
}
