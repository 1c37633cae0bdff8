import { assertOutsideTransaction } from '../database/transaction.js';

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result | Promise<Result>) => void;
  reject: (error: unknown) => void;
}

interface BatcherOptions<Item> {
  /** A batch takes items until their weights reach 1. */
  weigh?: (item: Item) => number;
  onIdle?: () => void;
}

/** Runs one batch at a time. What arrives meanwhile forms the next, so batches grow with the load and nothing waits for a timer. */
export class Batcher<Item, Result> {
  private readonly queue: Waiter<Item, Result>[] = [];
  private busy = false;

  /** `run` answers each item, in order. */
  constructor(
    private readonly run: (items: Item[]) => Promise<(Result | Promise<Result>)[]>,
    private readonly options: BatcherOptions<Item> = {},
  ) {}

  add(item: Item): Promise<Result> {
    assertOutsideTransaction('Waiting for a batch');
    return new Promise((resolve, reject) => {
      this.queue.push({ item, resolve, reject });
      if (!this.busy) this.schedule();
    });
  }

  private schedule(): void {
    this.busy = true;
    // After this turn of the event loop, so that requests that arrived together go together.
    setImmediate(() => void this.flush());
  }

  private async flush(): Promise<void> {
    const batch = this.queue.splice(0, this.nextSize());
    try {
      const results = await this.run(batch.map((waiter) => waiter.item));
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      for (const waiter of batch) waiter.reject(error);
    }
    this.busy = false;
    if (this.queue.length > 0) this.schedule();
    else this.options.onIdle?.();
  }

  private nextSize(): number {
    const { weigh } = this.options;
    let weight = 0;
    const last = weigh ? this.queue.findIndex((waiter) => (weight += weigh(waiter.item)) >= 1) : -1;
    return last === -1 ? this.queue.length : last + 1;
  }
}
