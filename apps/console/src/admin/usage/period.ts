import type { UsageRow } from '#contract/execution';

const DAY_MS = 24 * 60 * 60 * 1000;
const MOST_DAYS_DRAWN = 100;

/** Days in UTC, both included. */
export type Period = Record<'from' | 'to', string>;
export type Totals = Pick<UsageRow, 'calls' | 'inputTokens' | 'outputTokens' | 'cost' | 'unpricedCalls'>;

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export function usualPeriods(now: number): Record<string, Period> {
  const to = dayOf(now);
  const first = `${to.slice(0, 8)}01`;
  const lastMonthsEnd = dayOf(Date.parse(first) - DAY_MS);
  const last = (days: number): Period => ({ from: dayOf(now - (days - 1) * DAY_MS), to });
  return {
    'Last 7 days': last(7),
    'Last 30 days': last(30),
    'This month': { from: first, to },
    'Last month': { from: `${lastMonthsEnd.slice(0, 8)}01`, to: lastMonthsEnd },
    'Last 365 days': last(365),
  };
}

export function totalOf(rows: readonly Totals[]): Totals {
  const sum = (field: keyof Totals): number => rows.reduce((total, row) => total + (row[field] ?? 0), 0);
  return {
    calls: sum('calls'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cost: rows.some(({ cost }) => cost !== null) ? sum('cost') : null,
    unpricedCalls: sum('unpricedCalls'),
  };
}

/** A point for each day, also for those with no calls. A long period has one for each month that lies between calls. */
export function timeline(
  rows: readonly (Totals & Pick<UsageRow, 'day'>)[],
  period: Period,
): (Totals & { at: string })[] {
  const [from, to] = [Date.parse(period.from), Date.parse(period.to)];
  const monthly = (to - from) / DAY_MS >= MOST_DAYS_DRAWN;
  const pointOf = (day: string): string => (monthly ? day.slice(0, 7) : day);
  const times = monthly ? rows.map(({ day }) => Date.parse(day ?? '')) : [from, to];
  const points = new Set<string>();
  const end = Math.max(...times);
  for (let time = Math.min(...times); time <= end; time += DAY_MS) points.add(pointOf(dayOf(time)));
  return [...points].map((at) => ({ at, ...totalOf(rows.filter(({ day }) => day?.startsWith(at))) }));
}
