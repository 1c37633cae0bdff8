import { setTimeout as delay } from 'node:timers/promises';
import { BackgroundLoop, type Log } from '#platform';

const POLL_MS = 1000;
/** Work tends to follow work, so for a while after some it looks more often. */
const [EAGER_MS, EAGER_POLL_MS] = [2000, 50];

export interface LaneWork<Item> {
  name: string;
  atOnce: number;
  perLane: number;
  laneOf: (item: Item) => string;
  /** Gives at most one item of each lane, and none of the full ones. */
  claim: (full: string[], most: number) => Promise<Item[]>;
  /** If it throws, the item comes back when its claim runs out. */
  perform: (item: Item) => Promise<void>;
}

/** Claims items and works on them side by side, a few of each lane, so that a slow or long lane holds up no other. */
export class Lanes<Item extends { tenant: string }> {
  private readonly loop: BackgroundLoop;
  private readonly underWay = new Map<Promise<void>, string>();
  private eagerUntil = 0;

  constructor(
    private readonly work: LaneWork<Item>,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop(work.name, POLL_MS, log, () => this.pass());
  }

  start(): void {
    this.loop.start();
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    await Promise.all(this.underWay.keys());
  }

  private async pass(): Promise<boolean> {
    const { atOnce, perLane, claim } = this.work;
    const counts = new Map<string, number>();
    for (const lane of this.underWay.values()) counts.set(lane, (counts.get(lane) ?? 0) + 1);
    const full = [...counts].filter(([, count]) => count >= perLane).map(([lane]) => lane);
    const room = atOnce - this.underWay.size;
    const items = room > 0 ? await claim(full, room) : [];
    for (const item of items) this.begin(item);
    if (items.length > 0) return true;
    if (this.underWay.size > 0 || performance.now() > this.eagerUntil) return false;
    await delay(EAGER_POLL_MS);
    return true;
  }

  private begin(item: Item): void {
    const { name, perform, laneOf } = this.work;
    const done: Promise<void> = perform(item)
      .catch((error: unknown) =>
        this.log.error(`${name} failed for one, which comes again`, error, { tenant: item.tenant }),
      )
      .finally(() => {
        this.underWay.delete(done);
        this.eagerUntil = performance.now() + EAGER_MS;
        this.loop.nudge();
      });
    this.underWay.set(done, laneOf(item));
  }
}
