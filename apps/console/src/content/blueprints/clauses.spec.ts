import { boostOf, boostRowOf, filterOf, rowOf, rowsOf } from './clauses';

it.each([
  { field: 'year', anyOf: [9, '9', true, 'true', '', ' a', 'a,b', '"quoted"', '007', '1e3', 'null', '[1]', 1e21] },
  { field: 'tags', noneOf: ['2025', 'true', 'HR', 'hr'] },
  { field: 'from', range: { gt: '2025-01-01', gte: '2024-01-01', lt: '20260101000000' } },
  { field: 'price', notInRange: { gte: 0, lte: 1.5 } },
  {
    field: 'status',
    anyOf: [],
    or: [
      { field: 'status', exists: false },
      { field: 'owner', exists: true },
    ],
  },
])('gives back a filter on $field as it was', (filter) => {
  expect(filterOf(rowsOf(filter))).toEqual([filter]);
});

it('gives back a boost as it was', () => {
  const boost = { field: 'level', anyOf: [1, '1'], weight: 1.09 };
  expect(boostOf(boostRowOf(boost))).toEqual(boost);
});

it('reads digits as a number, but as text in a tag', () => {
  const read = (field: string) => filterOf([{ ...rowOf({ field }), values: ['2025'] }])[0].anyOf;
  expect([read('year'), read('tags')]).toEqual([[2025], ['2025']]);
});
