interface Relative {
  id: string;
  parent: string | null;
  origin: string | null;
}

/** Orders runs so that each stands before its parent and before its origin. A retried child has both. */
export function copiesFirst<T extends Relative>(runs: readonly T[]): T[] {
  const places = new Map(runs.map((run) => [run.id, { run, waitsFor: 0 }]));
  const above = ({ parent, origin }: T) => [parent, origin].flatMap((id) => places.get(id ?? '') ?? []);
  for (const place of runs.flatMap(above)) place.waitsFor++;
  const order = runs.filter(({ id }) => places.get(id)?.waitsFor === 0);
  for (const run of order) for (const place of above(run)) if (--place.waitsFor === 0) order.push(place.run);
  // Rows that were tampered with can form a circle, and must not pass for erased.
  return [...order, ...runs.filter(({ id }) => places.get(id)?.waitsFor !== 0)];
}
