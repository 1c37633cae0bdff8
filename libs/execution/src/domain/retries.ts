import type { Failure, RetryPolicy } from './events.js';
import type { Call } from './state.js';

const MODEL_POLICY: RetryPolicy = { attempts: 4, delay: 500 };
const LONGEST_PAUSE_MS = 60 * 60 * 1000;

/** How long to pause before the next attempt; undefined when there is to be none. */
export function pauseBeforeRetry({ request, failures }: Call, failure: Failure): number | undefined {
  const policy =
    request.type === 'ModelRequested' || request.type === 'ImageRequested'
      ? MODEL_POLICY
      : request.type === 'HttpRequested'
        ? request.data.retry
        : undefined;
  if (!policy || !failure.retryable || failures >= policy.attempts) return undefined;
  const { retryAfterMs } = failure;
  // Coming back sooner than a server asks would be refused again, so a longer wait than ours is a failure.
  if (retryAfterMs !== undefined) return retryAfterMs <= LONGEST_PAUSE_MS ? retryAfterMs : undefined;
  return Math.min(policy.delay * 2 ** (failures - 1), Math.max(policy.delay, LONGEST_PAUSE_MS));
}
