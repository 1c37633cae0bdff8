import type { Range } from '../contract/index.js';

const DAY_MS = 24 * 60 * 60 * 1000;
const LIFERAY = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$/;
const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:Z|([+-]\d\d)(?::?(\d\d))?)?)?$/i;

/** Milliseconds since 1970 of an ISO date, or of Liferay's `yyyyMMddHHmmss`. With no zone it is in UTC. */
export function instantOf(value: unknown): number | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const parts = ISO.exec(String(value).replace(LIFERAY, '$1-$2-$3T$4:$5:$6'));
  if (!parts) return undefined;
  const [, day = '', time = '00:00', seconds = '00', fraction = '0', hours = '+00', minutes = '00'] = parts;
  const instant = Date.parse(`${day}T${time}:${seconds}.${fraction}${hours}:${minutes}`);
  // Date.parse reads 30 February as a day in March.
  return Number.isNaN(instant) || !new Date(day).toISOString().startsWith(day) ? undefined : instant;
}

/** `gt` and `lte` go by the end of what a bound names: up to a day means through that day. */
export const goesByEnd = (operator: string): boolean => operator === 'gt' || operator === 'lte';

/** The range in milliseconds, if all its bounds are dates written as text. */
export function instantRange(range: Range): Range | undefined {
  const instants: Record<string, number> = {};
  for (const [operator, bound] of Object.entries(range)) {
    const instant = instantOf(bound);
    if (typeof bound !== 'string' || instant === undefined) return undefined;
    instants[operator] = instant + (goesByEnd(operator) && bound.length === 'yyyy-mm-dd'.length ? DAY_MS - 1 : 0);
  }
  return instants;
}
