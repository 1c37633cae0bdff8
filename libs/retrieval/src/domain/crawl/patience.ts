export const MOST_TRIES = 3;
const FIRST_PAUSE_MS = 1000;
const LONGEST_RETRY_AFTER_MS = 300_000;
const LONGEST_CRAWL_DELAY_MS = 30_000;

const within = (ms: number, most: number): number => Math.min(Math.max(ms, 0), most);

/** How long a `Retry-After`, in seconds or as a date, keeps us away. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header.trim()) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : within(ms, LONGEST_RETRY_AFTER_MS);
}

/** The pause after a failed try, where the site asked for none. */
export const backOffMs = (tries: number): number => FIRST_PAUSE_MS * 2 ** (tries - 1);

export const crawlDelayMs = (seconds = 0): number => within(seconds * 1000, LONGEST_CRAWL_DELAY_MS);
