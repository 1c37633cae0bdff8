import { setTimeout as delay } from 'node:timers/promises';
import type { Log } from '../log.js';
import { Bell } from './bell.js';

const PAUSE_AFTER_FAILURE_MS = 500;

/** Repeats a pass: at once when it says there is more or when nudged, else after an interval. It outlives failures. */
export class BackgroundLoop {
  private readonly bell = new Bell();
  private running: Promise<void> | undefined;
  private stopped = false;
  private failing = false;

  constructor(
    private readonly name: string,
    private readonly intervalMs: number,
    private readonly log: Log,
    private readonly pass: () => Promise<boolean>,
  ) {}

  readonly nudge = this.bell.ring;

  start(): void {
    this.running ??= this.run();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.nudge();
    await this.running;
  }

  /** For a pass that lasts: says that it has got past whatever made the last one fail. */
  works(): void {
    if (this.failing) this.log.info(`${this.name} works again`);
    this.failing = false;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      try {
        const more = await this.pass();
        this.works();
        if (!more) await this.bell.sleep(this.intervalMs);
      } catch (error) {
        if (!this.failing) this.log.error(`${this.name} failed and keeps trying`, error);
        this.failing = true;
        await delay(PAUSE_AFTER_FAILURE_MS);
      }
    }
  }
}
