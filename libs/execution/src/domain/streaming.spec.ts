import { Follower, Pieces } from './streaming.js';

const ATTEMPT = { node: 'n', step: 2, request: 4, attempt: 1 };
const noop = () => undefined;

function cut(tokens: number) {
  const pieces = new Pieces();
  const all = [];
  let text = '';
  for (let n = 1; n <= tokens; n++) all.push(pieces.next((text += String(n % 10_000).padStart(4)), n === tokens));
  return { text, pieces: all.filter((piece) => piece !== undefined) };
}

it('passes on each token of a short reply', () => {
  expect(cut(4000).pieces).toHaveLength(4000);
});

it('gives all of a long reply, and copies in proportion to its length', () => {
  const { text, pieces } = cut(250_000);
  expect(pieces.map((piece) => piece.text).join('') === text).toBe(true);
  const copied = pieces.reduce((sum, piece) => sum + piece.offset + piece.text.length, 0);
  expect(copied / text.length).toBeLessThan(400);
});

it('gives a client each part once, however the parts overlap, and none after a gap', () => {
  const follower = new Follower(noop, noop);
  const receive = (offset: number, text: string, attempt = 1) =>
    follower.receive({ ...ATTEMPT, attempt, offset, text });
  expect([receive(0, 'ab'), receive(1, 'bc'), receive(5, 'f')]).toEqual([true, true, false]);
  expect([follower.take(3), follower.take(4), follower.take(4)]).toEqual([
    [],
    [{ ...ATTEMPT, offset: 0, text: 'abc' }],
    [],
  ]);
  receive(0, 'abcd');
  expect(follower.take(4)).toEqual([{ ...ATTEMPT, offset: 3, text: 'd' }]);
  receive(0, 'x', 2);
  receive(4, 'e');
  expect(follower.take(4)).toEqual([{ ...ATTEMPT, attempt: 2, offset: 0, text: 'x' }]);
});
