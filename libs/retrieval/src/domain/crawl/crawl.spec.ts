import fc from 'fast-check';
import { addressOf, Coverage } from './addresses.js';
import { permissionsOf } from './directives.js';
import { crawlDelayMs, retryAfterMs } from './patience.js';

const ORIGIN = 'https://site.example';

it('gives an address one spelling, and covers none of another origin or folder', () => {
  const pieces = ['/', '//', '\\', '..', '%2e', '%2E%2e', '%', '%4', '1', '?', '#', '@', ':8', '.b', 'docs', 'é', ' '];
  const links = fc.tuple(fc.constantFrom('', ORIGIN, `${ORIGIN}/docs`), fc.array(fc.constantFrom(...pieces)));
  const coverage = new Coverage(`${ORIGIN}/docs/`);
  fc.assert(
    fc.property(links, ([start, rest]) => {
      const address = addressOf(start + rest.join(''), coverage.start);
      fc.pre(address !== undefined);
      expect(addressOf(address)).toBe(address);
      const { origin, pathname } = new URL(address);
      if (coverage.covers(address)) expect([origin, pathname.split('/')[1]]).toEqual([ORIGIN, 'docs']);
    }),
    { seed: 4, numRuns: 3000 },
  );
});

it.each([
  ['/docs/index.html', '/docs/other', true],
  ['/docs/v1.2', '/docs/v1.2/page', true],
  ['/docs/v1.2', '/docs/v1.3', false],
  ['/docs', '/docs?page=2', true],
  ['/docs', '/docs-old', false],
  ['/', '/a/b/a/b/a/b/a/b', false],
])('from %s, covers %s: %s', (start, path, covered) => {
  expect(new Coverage(ORIGIN + start).covers(ORIGIN + path)).toBe(covered);
});

it.each([
  ['NoIndex, follow', false, true],
  ['otherbot: noindex, nofollow', true, true],
  ['otherbot: noindex, Runledger: nofollow', true, false],
  ['max-snippet: 20, noindex', false, true],
  ['max-image-preview:none', true, true],
  ['index max-image-preview: none nofollow', true, false],
  ['unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT, noindex', false, true],
  ['none', false, false],
])('reads the directives "%s"', (value, index, follow) => {
  expect(permissionsOf([value])).toEqual({ index, follow });
});

it('pauses as long as a site asks, within bounds', () => {
  const now = Date.parse('2026-01-01T00:00:00Z');
  const headers = ['2', 'Thu, 01 Jan 2026 00:00:09 GMT', 'Wed, 31 Dec 2025 00:00:00 GMT', '86400', 'soon'];
  expect(headers.map((header) => retryAfterMs(header, now))).toEqual([2000, 9000, 0, 300_000, undefined]);
  expect([0.5, -1, 9999].map(crawlDelayMs)).toEqual([500, 0, 30_000]);
});
