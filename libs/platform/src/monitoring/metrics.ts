import { setTimeout as delay } from 'node:timers/promises';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { messageOf } from '#kernel';
import type { Log } from '../log.js';

/** Well within Prometheus's usual ten seconds: a scrape matters most when something is away. */
const READ_MS = 4000;
const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];

/** Gives the function that sets its gauges, so that an answer which comes too late changes nothing. */
type Read = () => Promise<() => void>;

interface Source {
  name: string;
  gauges: Gauge[];
  read: Read;
  /** A read that hangs is waited for again, and no second one piles up behind it. */
  pending?: ReturnType<Read>;
}

/** This process's Prometheus metrics. A label's values must be few, and never a user's text. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly sources: Source[] = [];
  private readonly readable = this.gauge('source_up', 'Whether this scrape could read the source', 'source');
  private scraping: Promise<string> | undefined;

  constructor(private readonly log: Log) {}

  get contentType(): string {
    return this.registry.contentType;
  }

  /** Adds CPU, memory and the delay of the event loop. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.registry });
    // They are gauges with a counter's name, which Prometheus's linter refuses.
    for (const kind of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`nodejs_active_${kind}_total`);
  }

  counter<Label extends string>(name: string, help: string, ...labels: Label[]): Counter<Label> {
    return new Counter(this.described(`${name}_total`, help, labels));
  }

  durations<Label extends string>(name: string, help: string, ...labels: Label[]): Histogram<Label> {
    return new Histogram({ ...this.described(`${name}_seconds`, help, labels), buckets: SECONDS });
  }

  gauge<Label extends string>(name: string, help: string, ...labels: Label[]): Gauge<Label> {
    return new Gauge(this.described(name, help, labels));
  }

  /** For gauges that are read at each scrape. If the read fails they are left out, never stale or zero. */
  onScrape(name: string, gauges: Gauge[], read: Read): void {
    this.sources.push({ name, gauges, read });
  }

  scrape(): Promise<string> {
    return (this.scraping ??= Promise.all(this.sources.map((source) => this.refresh(source)))
      .then(() => this.registry.metrics())
      .finally(() => (this.scraping = undefined)));
  }

  private described<Label>(name: string, help: string, labelNames: Label[]) {
    return { name: `runledger_${name}`, help, labelNames, registers: [this.registry] };
  }

  private async refresh(source: Source): Promise<void> {
    source.pending ??= source.read().finally(() => (source.pending = undefined));
    const set = await Promise.race([source.pending, delay(READ_MS, undefined, { ref: false })]).catch(
      (error: unknown) =>
        this.log.debug('A metric could not be read', { source: source.name, cause: messageOf(error) }),
    );
    for (const gauge of source.gauges) {
      gauge.reset();
      // One without labels is reset to zero.
      gauge.remove({});
    }
    set?.();
    this.readable.set({ source: source.name }, set ? 1 : 0);
  }
}
