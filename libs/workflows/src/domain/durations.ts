const DAY = 86_400_000;
const UNITS: readonly (readonly [names: RegExp, ms: number])[] = [
  [/^(ms|milliseconds?)?$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(mins?|minutes?)$/, 60_000],
  [/^(h|hours?)$/, 3_600_000],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
  [/^months?$/, 30 * DAY],
  [/^(y|years?)$/, 365 * DAY],
];

/** Of a number, or of a text such as "1.5 hours". A lone "m" could be minutes or months, and is neither. */
export function millisecondsOf(duration: number | string): number | undefined {
  if (typeof duration === 'number') return Math.round(duration);
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)$/.exec(duration.trim().toLowerCase()) ?? [];
  const ms = UNITS.find(([names]) => names.test(unit))?.[1];
  return amount && ms ? Math.round(Number(amount) * ms) : undefined;
}
