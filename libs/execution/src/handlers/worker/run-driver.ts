import { setTimeout as delay } from 'node:timers/promises';
import { CAUSE_HEADER, causeText, LIMITS, type Stamp } from '#kernel';
import { Bell, type Clock, type Log } from '#platform';
import { advance, callsOf, type Progress } from '../../domain/advance.js';
import { outcomeEvent, type CallEffect } from '../../domain/effects.js';
import type { Input } from '../../domain/events.js';
import type { Graph } from '../../domain/graph.js';
import { causeOf } from '../../domain/state.js';
import type { Appended } from '../../infra/appender.js';
import { prepareCommit, type Change, type Commit, type NewRun, type Position } from '../../infra/commit.js';
import type { Performed, Performer } from '../../infra/effects/performer.js';
import type { Lease } from '../../infra/lease.js';
import type { Signal } from '../../infra/run-rows.js';
import type { Pacer } from './pacer.js';

/** What a driver needs of the process that it runs in. */
export interface DriverHost {
  performer: Performer;
  pacer: Pacer;
  clock: Clock;
  log: Log;
  lease: Pick<Lease, 'worker' | 'term' | 'holds' | 'whenHeld' | 'owns'>;
  append(commit: Commit): Promise<Appended>;
  dueSignals(tenant: string, run: string): Promise<Signal[]>;
}

export interface Delivery {
  input: Input;
  /** The key of the stored signal that brought it. */
  key?: string;
  child?: NewRun | undefined;
  /** It is the result of an effect that this process performed. */
  performed?: boolean;
}

const PAUSE_MS = 500;

const TOO_LARGE: Input = {
  type: 'RunAborted',
  data: { code: 'run-too-large', message: `The run has stored more than ${LIMITS.runBytes} bytes` },
};

const ENGINE_FAULT: Input = {
  type: 'RunAborted',
  data: { code: 'internal', message: "The engine could not go on; the server's log has the cause" },
};

/** The one writer of a run: it commits what the engine decides, and only then performs the effects. */
export class RunDriver {
  private readonly bell = new Bell();
  private readonly performing = new Map<string, AbortController>();
  private signalled = false;
  private handingOver = false;
  private abandoned = false;
  /** The term of the lease in which the run was last known to be ours. */
  private term = -1;
  private stamp: Stamp | undefined;
  /** Of an effect that has finished. A signal is costly to make, so the next effect takes it over. */
  private spare: AbortController | undefined;
  /** Whether there is something to decide even with no new input. */
  private more = true;

  constructor(
    private readonly host: DriverHost,
    private readonly graph: Graph,
    private position: Position,
    private readonly deliveries: Delivery[] = [],
  ) {}

  /** Drives until the run ends, rests, is handed over or is lost to another owner. */
  async drive(): Promise<void> {
    try {
      while (!this.abandoned) {
        if (this.signalled) await this.fetchSignals();
        const mayLeave = this.handingOver && this.performing.size === 0;
        if (!this.more && this.deliveries.length === 0 && !mayLeave) await this.bell.sleep(Infinity);
        else if (!(await this.commitNext())) return;
      }
    } finally {
      this.abandon();
    }
  }

  get traceId(): string | undefined {
    return this.position.trace?.span.traceId;
  }

  signal(): void {
    this.signalled = true;
    this.bell.ring();
  }

  /** Records the effects that are under way as they finish, starts no more, and queues the run for another worker. */
  handOver(): void {
    this.handingOver = true;
    this.bell.ring();
  }

  abandon(): void {
    this.abandoned = true;
    for (const effect of this.performing.values()) effect.abort();
    this.performing.clear();
    this.bell.ring();
  }

  private async fetchSignals(): Promise<void> {
    this.signalled = false;
    this.deliveries.unshift(...(await this.host.dueSignals(this.position.tenant, this.position.id)));
  }

  /** False when this worker no longer has the run afterwards. */
  private async commitNext(): Promise<boolean> {
    const deliveries = this.deliveries.splice(0);
    const inputs = deliveries.map(({ input }) => input);
    if (this.position.bytes > LIMITS.runBytes) inputs.push(TOO_LARGE);
    const { state, events, more } = this.progress(inputs);
    const calls = callsOf(state);
    const busy = more || calls.length > 0;
    const leave = this.handingOver && this.performing.size === 0;
    const next: Change['next'] = !busy ? 'rest' : leave ? 'queue' : 'drive';

    const commit = prepareCommit(this.position, {
      worker: this.host.lease.worker,
      now: this.host.clock.now(),
      state,
      events,
      next,
      progressed: deliveries.some(({ performed }) => performed),
      consumed: deliveries.flatMap(({ key }) => key ?? []),
      children: deliveries.flatMap(({ input, child }) => (child && events.includes(input) ? [child] : [])),
    });
    const { term } = this.host.lease;
    const { fate, stamp } = await this.host.append(commit);
    if (fate !== 'refused')
      commit.after.trace?.committed(commit.after, this.position.state, this.graph, events, commit.at);
    if (fate !== 'stored' || next !== 'drive') return false;
    this.position = commit.after;
    this.term = term;
    this.stamp = stamp;
    this.more = more && !this.handingOver;
    if (!more && !this.abandoned) this.reconcile(calls);
    return true;
  }

  /** In a handover, a request is left for the next owner to record, since this one would not perform it. */
  private progress(inputs: Input[]): Progress {
    const { state, tenant, id: run } = this.position;
    try {
      const progress = advance(this.graph, state, inputs);
      const asksForMore = this.handingOver && (progress.more || callsOf(progress.state).length > 0);
      return asksForMore ? advance(this.graph, state, inputs, 0) : progress;
    } catch (error) {
      // The engine is pure, so it would throw for the next owner too, who would first repeat the effect.
      this.host.log.error('The engine failed', error, { tenant, run, trace: this.traceId });
      return advance(this.graph, state, [...inputs, ENGINE_FAULT]);
    }
  }

  private reconcile(wanted: CallEffect[]): void {
    for (const [key, effect] of this.performing) {
      if (wanted.some((call) => call.key === key)) continue;
      effect.abort();
      this.performing.delete(key);
    }
    // One that finished during the commit has left `performing`, but its result is not recorded yet.
    const answered = new Set(this.deliveries.map(({ input, performed }) => performed && input.step));
    for (const call of wanted) {
      if (!this.performing.has(call.key) && !answered.has(call.step)) void this.perform(call);
    }
  }

  private async perform(call: CallEffect): Promise<void> {
    const effect = this.spare ?? new AbortController();
    this.spare = undefined;
    this.performing.set(call.key, effect);
    const turn = this.host.pacer.wait(this.position.tenant);
    if (turn) {
      await turn;
      if (effect.signal.aborted) return;
    }
    let performed: Performed | undefined;
    while (!performed) {
      if (this.isSurelyOurs()) performed = await this.attempt(call, effect.signal);
      else await this.confirmOwnership();
      if (effect.signal.aborted) return;
    }
    this.performing.delete(call.key);
    this.spare = effect;
    this.deliveries.push({ input: outcomeEvent(call, performed.outcome), child: performed.child, performed: true });
    if (performed.end) this.deliveries.push({ input: performed.end });
    this.bell.ring();
  }

  private isSurelyOurs(): boolean {
    return this.host.lease.holds && this.host.lease.term === this.term;
  }

  private async confirmOwnership(): Promise<void> {
    const { lease } = this.host;
    await lease.whenHeld();
    const { term } = lease;
    // If the database cannot say, the caller asks again.
    const ours = await lease.owns(this.position).catch(() => delay(PAUSE_MS));
    if (ours) this.term = term;
    else if (ours === false) this.abandon();
  }

  /** Undefined if nothing went out, because the lease had run out by then. */
  private async attempt(call: CallEffect, signal: AbortSignal): Promise<Performed | undefined> {
    const { tenant, id: run, state, trace } = this.position;
    const idempotencyKey = `${state.start.facts.keysOf ?? run}.${call.step}.${call.index}`;
    // Decided once: a call that has begun may follow its redirects.
    const verdict: { sent?: boolean } = {};
    const maySend = (): boolean => (verdict.sent ??= this.isSurelyOurs());
    const headers = { [CAUSE_HEADER]: causeText(causeOf(run, state.start)) };
    const performed = await this.host.performer.perform(call, {
      tenant,
      stamp: this.stamp,
      run,
      state,
      idempotencyKey,
      headers,
      trace,
      signal,
      maySend,
      grown: undefined,
    });
    return verdict.sent === false ? undefined : performed;
  }
}
