import { calibrate, embeddedQuery } from './meaning.js';
import { meaningScale } from './scale.js';

/** Unit vectors that share `common` of their direction, and the rest only with the one of the same place. */
const vectors = (common: number) =>
  [0, 1, 2, 3].map((own) => [
    Math.sqrt(common),
    ...[0, 1, 2, 3].map((axis) => (axis === own ? Math.sqrt(1 - common) : 0)),
  ]);

it.each([0, 0.7])('gives the same points with a model whose unrelated texts have a similarity of %d', (common) => {
  const { zero, slope } = meaningScale(calibrate(vectors(common), vectors(common)));
  expect(zero).toBeGreaterThan(common);
  expect((1 - zero) * slope).toBeCloseTo(7);
});

it('has a scale for a model that does not understand the samples, or takes them all for one', () => {
  expect(calibrate(vectors(0.6), vectors(0.6).toReversed())).toEqual({
    unrelated: expect.closeTo(0.733),
    related: expect.closeTo(0.867),
  });
  expect(calibrate(vectors(1), vectors(1))).toEqual({ unrelated: 0, related: 0.5 });
});

it('embeds both ends of a long query', () => {
  expect(embeddedQuery(`First ${'x'.repeat(9000)} last?`)).toMatch(/^First x{500,600}\nx{500,600} last\?$/);
});
