const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const LETTER = String.raw`(?:(?![${CJK}])[\p{L}\p{N}\p{M}])`;
const WORD = new RegExp(`[${CJK}]+|${LETTER}+(?:'${LETTER}+)*`, 'gu');
const STARTS_CJK = new RegExp(`^[${CJK}]`, 'u');
const UNSPACED = /[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;

/** Marks that writers often leave out. In other scripts a mark makes another letter, and stays. */
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+/gu;
// prettier-ignore
const PLAIN_LETTERS: Readonly<Record<string, string>> = {
  ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ',
};

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

export const isCjk = (word: string): boolean => STARTS_CJK.test(word);

/** Splits by ICU's dictionaries. In Node 20 that takes quadratic time, so it gets short pieces. */
export function dictionaryWords(run: string): string[] {
  const pieces = run.match(/[^]{1,500}/gu) ?? [];
  return pieces.flatMap((piece) => Array.from(segmenter.segment(piece), ({ segment }) => segment));
}

/** A passage's words, without accents and in their own case. A run of Chinese, Japanese or Korean stays whole. */
export function wordsOf(passage: string): string[] {
  const plain = passage
    .replace(/[\u200b™℠]/g, ' ')
    .replace(/[’ʼ]/g, "'")
    .replace(/[\p{Default_Ignorable_Code_Point}\u0640]/gu, '');
  // Before normalising, which takes apart a Thai vowel that the dictionary knows only whole.
  const spaced = plain.replace(UNSPACED, (run) => ` ${dictionaryWords(run).join(' ')} `);
  return spaced.normalize('NFKD').replace(ACCENTS, '').normalize('NFC').match(WORD) ?? [];
}

export function foldCase(word: string): string {
  return word.toLowerCase().replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}
