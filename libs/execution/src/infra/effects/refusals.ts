/** How long a server asks us to stay away: `retry-after-ms`, or `Retry-After` in seconds or as a date. */
export function retryAfterMs(header: (name: string) => unknown): number | undefined {
  const [precise, plain] = [String(header('retry-after-ms')), String(header('retry-after'))];
  const number = /^\d+(\.\d+)?$/;
  const ms = number.test(precise)
    ? Number(precise)
    : number.test(plain)
      ? Number(plain) * 1000
      : Date.parse(plain) - Date.now();
  return Number.isFinite(ms) ? Math.max(0, Math.ceil(ms)) : undefined;
}
