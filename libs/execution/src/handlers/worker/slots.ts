import type { Metrics } from '#platform';

/** A tenant may hold this many slots for each one that is free. So it never has them all, and what it leaves shrinks slowly. */
const HELD_PER_FREE = 9;

/** How a worker's slots are shared between tenants. */
export class Slots {
  private readonly held = new Map<string, number>();
  private all = 0;

  constructor(private readonly slots: number) {}

  get free(): number {
    return this.slots - this.all;
  }

  showIn(metrics: Metrics): void {
    const slots = metrics.gauge('worker_slots', "This worker's slots for runs", 'state');
    metrics.onScrape('worker', [slots], () =>
      Promise.resolve(() => {
        slots.set({ state: 'used' }, this.all);
        slots.set({ state: 'free' }, Math.max(this.free, 0));
      }),
    );
  }

  count(tenant: string, change: 1 | -1): void {
    const held = (this.held.get(tenant) ?? 0) + change;
    if (held > 0) this.held.set(tenant, held);
    else this.held.delete(tenant);
    this.all += change;
  }

  isFull(tenant: string): boolean {
    return (this.held.get(tenant) ?? 0) >= HELD_PER_FREE * this.free;
  }

  fullTenants(): string[] {
    return [...this.held.keys()].filter((tenant) => this.isFull(tenant));
  }

  /** So many can be claimed at once with no tenant going far past its share. */
  get claimable(): number {
    return Math.max(0, Math.ceil(this.free / (HELD_PER_FREE + 1)));
  }
}
