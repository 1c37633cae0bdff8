import { LIMITS, overLimit, type Principal } from '#kernel';

const RETRY_SECONDS = 5;

/** Counts the streams that this process holds open. */
export class OpenStreams {
  private readonly counts = new Map<string, number>();

  /** Gives what closes it. That may be called more than once. */
  open(principal: Principal): () => void {
    const [tenant, user] = principal.kind === 'user' ? [principal.tenant, principal.user.id] : ['', 'operator'];
    for (const [key, limit, who] of [
      [user, 'userStreams', 'A user'],
      [tenant, 'tenantStreams', 'A tenant'],
    ] as const) {
      if ((this.counts.get(key) ?? 0) >= LIMITS[limit])
        throw overLimit(limit, `${who} may have ${LIMITS[limit]} streams open on a server`, RETRY_SECONDS);
    }
    const keys = [user, tenant];
    for (const key of keys) this.add(key, 1);
    return () => {
      for (const key of keys.splice(0)) this.add(key, -1);
    };
  }

  private add(key: string, change: number): void {
    const count = (this.counts.get(key) ?? 0) + change;
    if (count > 0) this.counts.set(key, count);
    else this.counts.delete(key);
  }
}
