const HOUR = 3600;
const LONGEST_SECONDS = 24 * HOUR;
/** After the first try, the second, and so on. */
const PAUSES = [2, 15, 60, 300, HOUR / 2, 2 * HOUR, 5 * HOUR, 10 * HOUR, LONGEST_SECONDS, LONGEST_SECONDS];
/** The receiver is gone for good, or has understood the message and will never take it. */
const FINAL_STATUSES = [410, 422];

export interface Answer {
  status: number | null;
  /** Null once it is delivered. */
  error: string | null;
  retryAfterMs?: number;
}

/** The seconds until the next try, or null if there is to be none. */
export function pauseAfter(tries: number, { status, error, retryAfterMs = 0 }: Answer): number | null {
  const pause = PAUSES[tries - 1];
  if (error === null || pause === undefined || FINAL_STATUSES.includes(status ?? 0)) return null;
  return Math.min(Math.max(pause, retryAfterMs / 1000), LONGEST_SECONDS);
}
