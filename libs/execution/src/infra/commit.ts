import { EMPTY_HEAD, sealerFrom, type Head, type SealedEvent } from '#platform';
import { turnChange } from '../domain/chats/turns.js';
import { effectsOf, type SignalEffect } from '../domain/effects.js';
import type { RunEvent, RunStarted } from '../domain/events.js';
import { begin, evolve } from '../domain/evolve.js';
import type { Graph } from '../domain/graph.js';
import { hubCallChanges } from '../domain/hub/hub-call.js';
import { noticeEntries, taskChanges } from '../domain/people/inboxes.js';
import { dayOf, spendingOf } from '../domain/spending.js';
import { statusOf, type RunState } from '../domain/state.js';
import type { RunTrace } from './monitoring/run-trace.js';
import type { UsageEntry } from './quotas/usage-rows.js';
import { streamOf } from './run-ids.js';
import { marksOf } from './run-marks.js';
import { indexKey, sizeOf } from './run-rows.js';

/** A run that may start, and is not stored yet. */
export interface NewRun {
  tenant: string;
  id: string;
  start: RunStarted;
  graph: Graph;
  /** The user's Liferay token, encrypted. */
  sealedToken?: string;
  /** Of a retry: the events that follow its RunStarted. */
  past?: RunEvent[];
  /** It is refused if its tenant has this many under way. */
  mostRuns?: number;
  trace?: RunTrace;
}

/** A run as its last commit left it. */
export interface Position {
  tenant: string;
  id: string;
  epoch: number;
  head: Head;
  state: RunState;
  /** The size of its events so far. */
  bytes: number;
  /** Absent while tracing is off. */
  trace?: RunTrace;
  /** These only before the first commit, which stores or checks them. */
  mostRuns?: number;
  sealedToken?: string;
  past?: RunEvent[];
}

export interface Change {
  worker: string | null;
  now: number;
  state: RunState;
  events: readonly RunEvent[];
  /** After the commit the worker drives on, leaves the run to any worker, or lets it rest until a signal comes. */
  next: 'drive' | 'queue' | 'rest';
  /** An effect gave its result, so the run is not one that kills its process. */
  progressed?: boolean;
  consumed?: readonly string[];
  children?: readonly NewRun[];
}

/** One run's part of a group commit. `entry` is what `execution.append` reads. */
export interface Commit {
  entry: Record<string, unknown> & Pick<Change, 'worker' | 'next' | 'progressed'> & { seqBefore: number };
  events: SealedEvent[];
  signals: SignalEffect[];
  /** The notifications among the events that ask to be mailed. */
  mails: number[];
  children: Commit[];
  after: Position;
  bytes: number;
  at: number;
}

export function positionOf({ tenant, id, start, sealedToken, past, mostRuns, trace }: NewRun): Position {
  const state = past ? past.reduce(evolve, begin(start)) : begin(start);
  return { tenant, id, epoch: 1, head: EMPTY_HEAD, state, bytes: 0, sealedToken, past, mostRuns, trace };
}

export function creation({ actor, facts, data }: RunStarted): Record<string, unknown> {
  const { revision, agent, workflow, version, parent, retryOf, forkOf } = facts;
  const labels = data.labels && JSON.stringify(data.labels);
  const labelKeys = data.labels && Object.entries(data.labels).map((pair) => indexKey(...pair));
  const startKey = data.idempotency && indexKey(data.idempotency.key);
  return {
    revision,
    agent,
    workflow,
    version,
    parent,
    origin: retryOf ?? forkOf,
    retries: retryOf !== undefined || undefined,
    userId: actor,
    userCode: data.user,
    labels,
    labelKeys,
    startKey,
  };
}

/** Stores the signals that the new state asks for, and takes back the timers that it no longer does. */
function signalChanges(id: string, before: RunState, after: RunState): { added: SignalEffect[]; dropped: string[] } {
  const signalsOf = (state: RunState): SignalEffect[] =>
    effectsOf(id, state).filter((effect) => effect.kind === 'signal');
  const lacking = (from: SignalEffect[], others: SignalEffect[]): SignalEffect[] => {
    const known = new Set(others.map(({ key, run }) => `${run ?? ''} ${key}`));
    return from.filter(({ key, run }) => !known.has(`${run ?? ''} ${key}`));
  };
  const [old, current] = [signalsOf(before), signalsOf(after)];
  if (old.length + current.length === 0) return { added: [], dropped: [] };
  return { added: lacking(current, old), dropped: lacking(old, current).flatMap(({ key, run }) => (run ? [] : [key])) };
}

function spendingsIn(events: readonly RunEvent[], tenant: string, start: RunStarted, now: number): UsageEntry[] {
  const entries: UsageEntry[] = [];
  for (const { facts } of events) {
    const spent = spendingOf(facts);
    if (spent)
      entries.push(Object.assign(spent, { tenant, day: dayOf(now), agent: start.facts.workflow, userId: start.actor }));
  }
  return entries;
}

const orNothing = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** Seals a change onto a run's chain. The first commit of a run also holds its RunStarted. */
export function prepareCommit(before: Position, change: Change): Commit {
  const { tenant, id, epoch, trace } = before;
  const { worker, now, state, next, progressed } = change;
  const isNew = before.head.seq === 0;
  const at = new Date(now).toISOString();

  const news = before.past ? [...before.past, ...change.events] : change.events;
  const stored = before.past ? begin(state.start) : before.state;

  const seal = sealerFrom({ tenant, stream: streamOf(id) }, before.head, at);
  const events = (isNew ? [state.start, ...news] : news).map(seal);
  const { seq, hash } = events.at(-1) ?? before.head;
  const head = { seq, hash };
  const bytes = events.reduce((sum, event) => sum + sizeOf(event), 0);

  const { added, dropped } = signalChanges(id, stored, state);
  const notices = noticeEntries(news, seq);
  // With no spread, which is slow enough here to show in a profile.
  const entry = {
    tenant,
    run: id,
    worker,
    epoch,
    seqBefore: before.head.seq,
    seq,
    hash,
    at,
    status: statusOf(state),
    next,
    progressed,
    inputTokens: state.usage.inputTokens ?? undefined,
    outputTokens: state.usage.outputTokens ?? undefined,
    ended: state.ended && true,
    consumed: orNothing(dropped.concat(change.consumed ?? [])),
    signals: orNothing(
      added.map(({ run = id, key, delayMs, input }) => ({ run, key, delayMs, input: JSON.stringify(input) })),
    ),
    marks: orNothing(marksOf(news)),
    tasks: orNothing(taskChanges(stored, state)),
    notices: orNothing(notices.map((notice) => ({ ...notice, at }))),
    hubCalls: orNothing(hubCallChanges(stored, state)),
    turn: turnChange(isNew ? undefined : before.state, state),
    spendings: orNothing(spendingsIn(news, tenant, state.start, now)),
    sealedToken: before.sealedToken,
    mostRuns: before.mostRuns,
    trace: isNew ? trace?.stored : undefined,
  };
  if (isNew) Object.assign(entry, creation(state.start));
  const after = { tenant, id, epoch, head, state, bytes: before.bytes + bytes, trace };
  return {
    entry,
    events,
    signals: added,
    mails: notices.filter(({ mail }) => mail).map(({ seq }) => seq),
    children: (change.children ?? []).map((child) => queuedCommit(child, now)),
    after,
    bytes,
    at: now,
  };
}

/** Stores a new run for any worker to take. */
export function queuedCommit(run: NewRun, now: number): Commit {
  const position = positionOf(run);
  return prepareCommit(position, { worker: null, now, state: position.state, events: [], next: 'queue' });
}
