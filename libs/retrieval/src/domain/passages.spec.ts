import fc from 'fast-check';
import { passagesOf, sectionOf } from './passages.js';
import { PASSAGE_LENGTH } from './pieces.js';

const cited = (text: string, title = 'Handbook') =>
  passagesOf(text).map((cut) => [cut.text, sectionOf(title, cut) ?? cut.page]);

describe('passagesOf', () => {
  const BOOK = '# Handbook\n\nWelcome.\n\n## Leave\n\n### Parents ###\nSixteen weeks.\n\n## Pay\nMonthly.\n';

  it('cuts at headings, and keeps a heading with nothing under it with what follows', () => {
    expect(cited(BOOK)).toEqual([
      ['# Handbook\n\nWelcome.', undefined],
      ['## Leave\n\n### Parents ###\nSixteen weeks.', 'Leave > Parents'],
      ['## Pay\nMonthly.', 'Pay'],
    ]);
    expect(cited(BOOK, 'Rules')[2]?.[1]).toBe('Handbook > Pay');
  });

  it('gives the same passages for CRLF and a byte order mark', () => {
    expect(passagesOf(`\ufeff${BOOK.replaceAll('\n', '\r\n')}`)).toEqual(passagesOf(BOOK));
  });

  it('takes no comment in code, hashtag or indented line for a heading', () => {
    const text = '## Setup\n````sh\n```\n# install\n````\n#tag\n # of staff\n```a``` b';
    expect(cited(`${text}\n## Use\nRun it.`)).toEqual([
      [text, 'Setup'],
      ['## Use\nRun it.', 'Use'],
    ]);
  });

  it('counts pages, blank ones too', () => {
    expect(cited('\fTwo.\f\n\fFour.\f')).toEqual([
      ['Two.', 2],
      ['Four.', 4],
    ]);
  });

  it('gives each piece of a long section its place', () => {
    const cuts = passagesOf(`One.\f# Rules\n${'This rule holds for all. '.repeat(300)}`).slice(1);
    expect(cuts).toHaveLength(4);
    for (const cut of cuts) expect(cut).toMatchObject({ page: 2, headings: ['Rules'] });
  });

  it('gives an empty text one passage', () => {
    expect(cited(' \n\f')).toEqual([['', undefined]]);
  });

  it('joins the short sections of a text that has very many', () => {
    expect(passagesOf('# a\nb\n'.repeat(100_000))).toHaveLength(2000);
  });

  it('loses nothing but white space, and keeps within the length', () => {
    const unit = fc.constantFrom('word. ', '\n', '\f', '\n# a\n', '\n### b\n', '\n```\n', '😀');
    const bare = (text: string) => text.replace(/\s/g, '');
    fc.assert(
      fc.property(fc.array(fc.tuple(unit, fc.constantFrom(1, 2, 700))), (pieces) => {
        const text = pieces.map(([piece, times]) => piece.repeat(times)).join('');
        const texts = passagesOf(text).map((cut) => cut.text);
        expect(bare(texts.join(''))).toBe(bare(text));
        expect(texts.filter((each) => each.length > PASSAGE_LENGTH)).toEqual([]);
      }),
      { seed: 5 },
    );
  });
});
