import { ANALYSER_REVISION, countTerms } from './analyser.js';
import { queryTerms } from './query.js';

const termsOf = (text: string) => [...countTerms(text).counts.keys()];

describe('the analyser', () => {
  it('gives these terms in this revision: raise it when they change', () => {
    const { counts, length } = countTerms("The engineers' Café isn't open; IT's engineering opens 24/7 in 東京.");
    expect({ revision: ANALYSER_REVISION, length, counts: Object.fromEntries(counts) }).toEqual({
      revision: 1,
      length: 10,
      counts: { engin: 2, cafe: 1, open: 2, 24: 1, 7: 1, 東: 1, 京: 1, 東京: 1 },
    });
  });

  it.each([
    ['Résumé', 'resume'],
    ['re\u0301sume\u0301', 'RÉSUMÉ'],
    ['Straße', 'STRASSE'],
    ['İstanbul', 'istanbul'],
    ['ΟΔΟΣ', 'οδός'],
    ['ｏﬃｃｅ', 'offices'],
    ['ﾊﾟｽﾜｰﾄﾞ', 'パスワード'],
    ['hand\u00adbook', 'Handbook™'],
    ['l’hôtel', "hotel's"],
    ['إِجَازَة', 'اجازة'],
  ])('takes %s and %s for the same word', (one, other) => {
    expect(termsOf(one)).not.toEqual([]);
    expect(termsOf(one)).toEqual(termsOf(other));
  });

  it('keeps the marks that make another letter', () => {
    expect(termsOf('काम')).not.toEqual(termsOf('कम'));
    expect(termsOf('パン')).not.toEqual(termsOf('ハン'));
  });

  it('keeps a stop word that is written as a name', () => {
    expect(termsOf('Ask IT about it')).toEqual(['ask', 'it']);
    expect(termsOf('WHO IS IN THE OFFICE')).toEqual(['offic']);
  });

  it('gives only terms that a database key can hold', () => {
    expect(termsOf(`a\0b \ud800 ${'𐐨'.repeat(500)}`)).toEqual(['b', '𐐨'.repeat(64)]);
  });
});

describe('queryTerms', () => {
  it('leaves out the words that only ask, unless there are no others', () => {
    expect(queryTerms('Hi, how many vacation days do I get?')).toEqual(['vacat', 'day']);
    expect(queryTerms('Wie viele Urlaubstage habe ich?')).not.toContain('ich');
    expect(queryTerms('hello')).toEqual(['hello']);
  });

  it('does not take English for another language because of a word or a letter', () => {
    expect(queryTerms('car insurance')).toEqual(['car', 'insur']);
    expect(queryTerms('vitamin D T cell')).toEqual(['vitamin', 'd', 't', 'cell']);
  });

  it('reads both ends of a very long query', () => {
    expect(queryTerms(`parking ${'lorem '.repeat(500_000)} permits`)).toEqual(
      expect.arrayContaining(['park', 'permit']),
    );
  });
});
