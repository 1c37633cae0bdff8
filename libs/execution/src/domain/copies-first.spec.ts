import fc from 'fast-check';
import { copiesFirst } from './copies-first.js';

it('puts every run once, and before its parent and its origin', () => {
  const link = fc.option(fc.nat());
  fc.assert(
    fc.property(fc.array(fc.tuple(link, link, fc.nat())), (links) => {
      const runs = links
        .map(([parent, origin, rank], n) => {
          const earlier = (pick: number | null) => (pick === null || n === 0 ? null : `${pick % n}`);
          return { id: `${n}`, parent: earlier(parent), origin: earlier(origin), rank };
        })
        .sort((a, b) => a.rank - b.rank);
      const order = copiesFirst(runs).map(({ id }) => id);
      expect(order.toSorted()).toEqual(runs.map(({ id }) => id).sort());
      for (const { id, parent, origin } of runs)
        for (const above of [parent, origin]) if (above) expect(order.indexOf(id)).toBeLessThan(order.indexOf(above));
    }),
    { seed: 7 },
  );
});
