import { timeline, totalOf, usualPeriods } from './period';

const row = (day: string, calls: number, cost: number | null = null) => ({
  day,
  calls,
  inputTokens: 10 * calls,
  outputTokens: calls,
  cost,
  unpricedCalls: cost === null ? calls : 0,
});
const callsOf = (...given: Parameters<typeof timeline>) => timeline(...given).map(({ at, calls }) => [at, calls]);

test('last month is whole, also across a new year and in a leap year', () => {
  expect(usualPeriods(Date.parse('2027-01-01T00:00Z'))['Last month']).toEqual({ from: '2026-12-01', to: '2026-12-31' });
  expect(usualPeriods(Date.parse('2028-03-31T23:59Z'))).toMatchObject({
    'Last month': { from: '2028-02-01', to: '2028-02-29' },
    'Last 7 days': { from: '2028-03-25', to: '2028-03-31' },
  });
});

test('a day with no calls is drawn too', () => {
  expect(callsOf([row('2026-03-01', 2)], { from: '2026-02-28', to: '2026-03-02' })).toEqual([
    ['2026-02-28', 0],
    ['2026-03-01', 2],
    ['2026-03-02', 0],
  ]);
});

test('a long period is drawn by month, from the first call to the last', () => {
  const rows = [row('2026-01-30', 1), row('2026-01-31', 2), row('2026-03-01', 4)];
  expect(callsOf(rows, { from: '1970-01-01', to: '9999-01-01' })).toEqual([
    ['2026-01', 3],
    ['2026-02', 0],
    ['2026-03', 4],
  ]);
});

test('a total has a cost only if some model has a price', () => {
  expect(totalOf([row('', 1)]).cost).toBeNull();
  expect(totalOf([row('', 1), row('', 2, 0.5)])).toMatchObject({ calls: 3, cost: 0.5, unpricedCalls: 1 });
});
