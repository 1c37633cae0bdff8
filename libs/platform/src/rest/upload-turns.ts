import pLimit, { type LimitFunction } from 'p-limit';
import { LIMITS } from '#kernel';

type Leave = () => void;

const enter = (limit: LimitFunction): Promise<Leave> =>
  new Promise((entered) => void limit(() => new Promise<void>((leave) => entered(leave))));

/** Bounds how many files a process holds, and keeps one tenant's from filling the queue for the readers. */
export class UploadTurns {
  private readonly tenants = new Map<string, { limit: LimitFunction; uploads: number }>();
  /** Small files pass by: any other route takes a body of their size. */
  private readonly large = pLimit(LIMITS.largeUploads);

  /** Waits for a turn, and gives the function that ends it. */
  async take(tenant: string, bytes: number): Promise<Leave> {
    const own = this.tenants.get(tenant) ?? { limit: pLimit(LIMITS.tenantUploads), uploads: 0 };
    this.tenants.set(tenant, own);
    own.uploads++;
    const leaveOwn = await enter(own.limit);
    const leaveLarge = bytes > LIMITS.bodyBytes ? await enter(this.large) : undefined;
    return () => {
      leaveLarge?.();
      leaveOwn();
      if (--own.uploads === 0) this.tenants.delete(tenant);
    };
  }
}
