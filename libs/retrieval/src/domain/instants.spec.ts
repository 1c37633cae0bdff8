import { instantOf, instantRange } from './instants.js';

const NOON = Date.UTC(2024, 1, 29, 12);

it.each([
  '2024-02-29T12:00:00Z',
  '2024-02-29T12:00:00.000123Z',
  '2024-02-29t12:00z',
  '2024-02-29 12:00:00',
  '2024-02-29T17:30:00+05:30',
  '2024-03-01T01:00:00+1300',
  '2024-02-29 04:00:00-08',
  '20240229120000',
  20240229120000,
])('reads %j', (date) => expect(instantOf(date)).toBe(NOON));

it.each(['2023-02-29', '2024-13-01', '2024-02-29T25:00', '20241301000000', '2024', '02/03/2024', 'May 5', 7, true, ''])(
  'takes %j for no date',
  (value) => expect(instantOf(value)).toBeUndefined(),
);

it('lets a day as a bound stand for the whole day', () => {
  const [start, end] = [Date.UTC(2024, 1, 29), Date.UTC(2024, 2, 1) - 1];
  const day = '2024-02-29';
  expect(instantRange({ gte: day, lt: day, gt: day, lte: day })).toEqual({ gte: start, lt: start, gt: end, lte: end });
  expect(instantRange({ lte: '2024-02-29T12:00Z' })).toEqual({ lte: NOON });
  expect(instantRange({ gte: day, lt: '2025' })).toBeUndefined();
});
