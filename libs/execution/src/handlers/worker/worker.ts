import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import type { Message } from '#kernel';
import {
  BackgroundLoop,
  Clock,
  Database,
  Hints,
  isPaused,
  isUnavailable,
  Log,
  Metrics,
  Outbox,
  processing,
  Readiness,
  refusesForNow,
  Settings,
  suspendedTenants,
  Transport,
} from '#platform';
import { RUN_REQUESTED, SINK_LABEL } from '../../contract/index.js';
import { CANCEL_KEY } from '../../domain/effects.js';
import { Appender, type Appended } from '../../infra/appender.js';
import { positionOf, queuedCommit, type Commit, type NewRun } from '../../infra/commit.js';
import { Performer } from '../../infra/effects/performer.js';
import { sinkWatchName } from '../../infra/hub/sink-keys.js';
import { Lease, type Claim, type Owned } from '../../infra/lease.js';
import { RunMetrics } from '../../infra/monitoring/run-metrics.js';
import { RunTrace } from '../../infra/monitoring/run-trace.js';
import { readDueSignals } from '../../infra/run-rows.js';
import { RunWatch } from '../../infra/run-watch.js';
import { Pacer } from './pacer.js';
import { RunDriver, type Delivery, type DriverHost } from './run-driver.js';
import { RunLoader } from './run-loader.js';
import { Slots } from './slots.js';
import { Trials } from './trials.js';

const CONSUMER = 'execution.workers';
const POLL_MS = 250;
const LONGEST_RENEWAL_MS = 2000;
const CLAIMS_PER_PASS = 64;
/** How long a client's start waits for a database that is away. */
const START_PATIENCE_MS = 5000;
/** How long effects under way may take to finish when the process stops. */
const HANDOVER_MS = 5000;

/** All that a run takes in while the installation is paused. Other signals stay stored. */
const servesCancellation = ({ key }: Delivery): boolean => !key || key === CANCEL_KEY || key.startsWith('child/');

interface Held {
  tenant: string;
  epoch: number;
  driver?: RunDriver;
  done?: Promise<void>;
}

/** Holds this process's runs: it takes new and queued ones while it has room, and keeps none that it does not drive. */
@Injectable()
export class Worker implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly lease: Lease;
  private readonly trials: Trials;
  private readonly slots: Slots;
  private readonly loop: BackgroundLoop;
  private readonly host: DriverHost;
  private readonly held = new Map<string, Held>();
  /** Runs that were dropped because driving them threw. */
  private readonly blamed = new Set<string>();
  private accepting = false;
  private stopped = false;
  /** After a restore. The functions that claim runs know it too; this keeps a new run from being driven at once. */
  private paused = false;
  private renewAt = 0;
  /** Queued runs came first, so a new one must not pass them. */
  private backlog = false;
  /** The tenants that had their share at the last claim, and so may have queued runs too. */
  private passedOver: string[] = [];
  /** Told when a commit has opened or withdrawn a call to a hub. */
  onHubCall: (() => void) | undefined;

  constructor(
    performer: Performer,
    transport: Transport,
    readiness: Readiness,
    metrics: Metrics,
    private readonly runMetrics: RunMetrics,
    private readonly db: Database,
    private readonly clock: Clock,
    private readonly hints: Hints,
    private readonly outbox: Outbox,
    private readonly settings: Settings,
    private readonly appender: Appender,
    private readonly loader: RunLoader,
    private readonly watch: RunWatch,
    private readonly log: Log,
  ) {
    this.lease = new Lease(db, settings.env.RUNLEDGER_LEASE_SECONDS);
    this.slots = new Slots(settings.env.RUNLEDGER_WORKER_SLOTS);
    this.trials = new Trials(this.lease, log);
    this.loop = new BackgroundLoop('The worker', POLL_MS, log, () => this.pass());
    this.host = {
      lease: this.lease,
      pacer: new Pacer(),
      performer,
      log,
      clock,
      append: (commit) => this.append(commit, () => !this.stopped),
      dueSignals: (tenant, run) =>
        db
          .inTenant({ tenant }, (tx) => readDueSignals(tx, run))
          .then((signals) => (this.paused ? signals.filter(servesCancellation) : signals))
          // They stay stored, and the next pass points to them again.
          .catch((error: unknown) => (isUnavailable(error) ? [] : Promise.reject(error as Error))),
    };
    if (!settings.hasRole('worker')) return;
    hints.on('work', this.loop.nudge);
    readiness.require(() => (this.lease.holds ? undefined : "The worker's lease has run out"));
    // The run is claimed outside the consumer, and only if there is room, so a partition never waits for a worker.
    const receive = (messages: Message[]): Promise<void> =>
      processing(transport.system, CONSUMER, messages, () => Promise.resolve().then(this.loop.nudge));
    transport.subscribe({ consumer: CONSUMER, topic: 'run-requests', types: [RUN_REQUESTED], receive });
    this.slots.showIn(metrics);
  }

  async onApplicationBootstrap(): Promise<void> {
    if (!this.settings.hasRole('worker')) return;
    await this.renew();
    this.accepting = true;
    this.loop.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    if (!this.accepting) return;
    this.accepting = false;
    for (const { driver } of this.held.values()) driver?.handOver();
    const allDone = (): Promise<unknown> => Promise.all([...this.held.values()].flatMap(({ done }) => done ?? []));
    await Promise.race([allDone(), delay(HANDOVER_MS, undefined, { ref: false })]);
    this.stopped = true;
    await this.loop.stop();
    for (const { driver } of this.held.values()) driver?.abandon();
    await allDone();
    await this.lease.retire().catch((error: unknown) => this.log.error('The lease is left to run out', error));
    this.hints.send('work');
  }

  get id(): string {
    return this.lease.worker;
  }

  holds(id: string): boolean {
    return this.held.has(id);
  }

  /** Has every worker look for signals now, not at its next interval. */
  readonly signalled = (): void => {
    this.loop.nudge();
    this.hints.send('work');
  };

  /** Stores a new run, and drives it at once if there is room. False if its idempotency key is taken. */
  async submit(admitted: NewRun): Promise<boolean> {
    const trace = RunTrace.begin();
    const run = trace ? { ...admitted, trace } : admitted;
    const deadline = performance.now() + START_PATIENCE_MS;
    const store = (commit: Commit): Promise<Appended> => this.append(commit, () => performance.now() < deadline);
    const mustQueue = this.backlog || this.slots.isFull(run.tenant) || this.passedOver.includes(run.tenant);
    if (this.room() === 0 || mustQueue) return (await store(queuedCommit(run, this.clock.now()))).fate !== 'refused';

    const first = await new Promise<Appended>((resolve, reject) => {
      const append = (commit: Commit): Promise<Appended> => {
        if (commit.entry.seqBefore !== 0) return this.host.append(commit);
        const appended = store(commit);
        resolve(appended);
        return appended;
      };
      const driver = new RunDriver({ ...this.host, append }, run.graph, positionOf(run));
      this.hold({ ...run, epoch: 1 }, () => driver, reject);
    });
    return first.fate !== 'refused';
  }

  private room(): number {
    return this.accepting && !this.paused && !this.trials.pausesOthers && this.lease.holds ? this.slots.claimable : 0;
  }

  private hold(run: Owned, driverOf: () => RunDriver | Promise<RunDriver>, failed?: (error: unknown) => void): void {
    const { tenant, id, epoch } = run;
    // After a spell without the lease, this process may claim a run that it still thinks it has.
    this.held.get(id)?.driver?.abandon();
    const held: Held = { tenant, epoch };
    if (!this.held.has(id)) this.slots.count(tenant, 1);
    this.held.set(id, held);
    held.done = (async () => {
      try {
        held.driver = await driverOf();
        if (!this.accepting) held.driver.handOver();
        await held.driver.drive();
      } catch (error) {
        failed?.(error);
        if (!refusesForNow(error)) {
          this.log.error('A run could not be driven, and goes back to the queue', error, {
            tenant,
            run: id,
            trace: held.driver?.traceId,
          });
          this.blamed.add(id);
        }
        this.renewAt = 0;
      }
      if (this.held.get(id) === held) {
        this.held.delete(id);
        this.slots.count(tenant, -1);
      }
      if (!this.held.has(id)) this.trials.close(id);
      if (this.backlog || this.passedOver.length > 0 || this.trials.waiting) this.loop.nudge();
    })();
  }

  /** Without a slot the run takes in its signals, and goes back to the queue if it then needs an effect. */
  private resume(claim: Claim, withSlot = true): void {
    this.hold(claim, async () => {
      const { graph, position, deliveries } = await this.loader.load(claim);
      const driver = new RunDriver(
        this.host,
        graph,
        position,
        this.paused ? deliveries.filter(servesCancellation) : deliveries,
      );
      if (!withSlot) driver.handOver();
      return driver;
    });
  }

  private async append(commit: Commit, patient: () => boolean): Promise<Appended> {
    const appended = await this.appender.append(commit, patient);
    const { after, entry, signals, children } = commit;
    const { id, state } = after;
    if (appended.fate === 'refused') return appended;
    this.runMetrics.committed(commit);
    const rests = state.ended ?? state.waiting?.is;
    this.watch.committed(id, rests ? { state, at: new Date(commit.at).toISOString() } : undefined);
    const sink = state.start.data.labels?.[SINK_LABEL];
    if (sink) this.watch.committed(sinkWatchName(sink));
    if (entry.turn) this.signalled();
    if (entry.hubCalls) this.onHubCall?.();
    if (entry.next === 'rest' && !state.ended) this.loader.rested(after);
    if (entry.progressed) this.trials.close(id);
    if (entry.next === 'queue' || children.length > 0) {
      this.loop.nudge();
      this.outbox.nudge();
    }
    for (const { delayMs } of signals) if (delayMs < POLL_MS) setTimeout(this.signalled, delayMs).unref();
    return appended;
  }

  private async pass(): Promise<boolean> {
    if (performance.now() >= this.renewAt || !this.lease.holds) await this.renew();
    else if (this.paused) this.paused = await isPaused(this.db);
    for (const id of await this.lease.deliverSignals()) this.held.get(id)?.driver?.signal();
    if (!this.accepting) return false;

    const most = Math.min(this.room(), CLAIMS_PER_PASS);
    this.passedOver = this.slots.fullTenants();
    const claims = most > 0 ? await this.lease.claim(most, false, this.passedOver) : [];
    for (const claim of claims) this.resume(claim);
    this.backlog = claims.length === most;

    const spare = Math.min(this.slots.free, 0) + CLAIMS_PER_PASS;
    if (spare > 0 && (most === 0 || this.passedOver.length > 0 || this.trials.waiting)) {
      for (const claim of await this.lease.claimSignalled(spare)) this.resume(claim, false);
    }
    const suspect = await this.trials.next(this.held.size);
    if (suspect) this.resume(suspect);
    return this.backlog && most > 0;
  }

  private async renew(): Promise<void> {
    const interval = Math.min((this.settings.env.RUNLEDGER_LEASE_SECONDS * 1000) / 3, LONGEST_RENEWAL_MS);
    this.renewAt = performance.now() + interval;
    this.paused = await isPaused(this.db);
    const suspended = await suspendedTenants(this.db);
    if (suspended.length > 0)
      for (const { tenant, driver } of this.held.values()) if (suspended.includes(tenant)) driver?.handOver();
    const blamed = new Set(this.blamed);
    // Ours in the database but not driven here: its driver threw, or the acknowledgement of its claim was lost.
    for (const owned of await this.lease.renew()) {
      if (this.held.get(owned.id)?.epoch !== owned.epoch) await this.lease.release(owned, this.blamed.has(owned.id));
    }
    for (const id of blamed) this.blamed.delete(id);
    await this.trials.look();
  }
}
