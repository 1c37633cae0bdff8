const EFFECTS_PER_TURN = 32;

/**
 * Starts a few effects in each turn of the event loop, from each tenant in turn. Thousands of runs that go flat out
 * would otherwise make each turn last seconds, and every other tenant's request takes several turns.
 */
export class Pacer {
  private readonly waiting = new Map<string, (() => void)[]>();
  private left = EFFECTS_PER_TURN;

  /** Undefined if it may start now. */
  wait(tenant: string): Promise<void> | undefined {
    if (this.left > 0) {
      this.spend();
      return undefined;
    }
    const queue = this.waiting.get(tenant) ?? [];
    this.waiting.set(tenant, queue);
    return new Promise((resolve) => queue.push(resolve));
  }

  private spend(): void {
    if (this.left-- === EFFECTS_PER_TURN) setImmediate(() => this.nextTurn());
  }

  private nextTurn(): void {
    this.left = EFFECTS_PER_TURN;
    // One that is set again goes to the back, and this loop comes to it again.
    for (const [tenant, queue] of this.waiting) {
      if (this.left === 0) return;
      this.spend();
      queue.shift()?.();
      this.waiting.delete(tenant);
      if (queue.length > 0) this.waiting.set(tenant, queue);
    }
  }
}
