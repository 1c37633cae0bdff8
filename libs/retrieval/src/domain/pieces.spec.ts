import fc from 'fast-check';
import { PASSAGE_LENGTH, piecesOf } from './pieces.js';

const sentences = (count: number, subject: string) =>
  Array.from({ length: count }, (_, n) => `The ${subject} rule number ${n} holds for all.`).join(' ');

describe('piecesOf', () => {
  it('keeps a short text whole, and gives an empty text one passage', () => {
    expect(piecesOf('One.\n\nTwo.\n')).toEqual(['One.\n\nTwo.']);
    expect(piecesOf(' \n')).toEqual(['']);
  });

  it('cuts between paragraphs', () => {
    const [a, b] = [sentences(30, 'first'), sentences(45, 'second')];
    expect(piecesOf(`${a}\n\n${b}`)).toEqual([a, b]);
  });

  it.each([
    [sentences(400, 'long'), /^The .*all\.$/],
    ['休暇は年に二十日です。'.repeat(900), /^休暇.*。$/],
  ])('cuts a long paragraph between sentences (%#)', (text, whole) => {
    const passages = piecesOf(text);
    expect(passages.length).toBeGreaterThan(3);
    for (const passage of passages) expect(passage).toMatch(whole);
  });

  it('gives the same passages for CRLF and a byte order mark', () => {
    const text = Array.from({ length: 30 }, (_, n) => `Part ${n}\n${sentences(7, 'same')}`).join('\n\n');
    expect(piecesOf(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(piecesOf(text));
  });

  it('does not part an emoji when there is nowhere else to cut', () => {
    for (const passage of piecesOf('👩🏽‍🚀'.repeat(1001))) expect(passage.replaceAll('👩🏽‍🚀', '')).toBe('');
  });

  it('loses nothing but white space, and keeps within the length', () => {
    const piece = fc.tuple(fc.constantFrom('a', ' ', '. ', '\n', '\n\n', '😀', '\u0301', '字', '\0'), fc.nat(1500));
    const bare = (text: string) => text.replace(/\s/g, '');
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const text = pieces.map(([unit, times]) => unit.repeat(times)).join('');
        const passages = piecesOf(text);
        expect(bare(passages.join(''))).toBe(bare(text));
        expect(passages.filter((p) => p.length > PASSAGE_LENGTH || !p.isWellFormed())).toEqual([]);
      }),
      { seed: 5 },
    );
  });
});
