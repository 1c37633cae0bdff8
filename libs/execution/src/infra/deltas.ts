import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Hints } from '#platform';
import type { Delta, RunEventView } from '../contract/index.js';

const GATHER_MS = 40;
/** A follower says this often that it is still there, and is forgotten after a few such spells. */
const REMINDER_MS = 2000;
/** However it is escaped, this much fits one NOTIFY. */
const CHARACTERS_PER_HINT = 600;

export type Attempted = Omit<Delta, 'offset' | 'text'>;

/** A reply that is coming in. `passed` is how much of it has been passed on. */
interface Growing extends Attempted {
  text: string;
  passed: number;
}

const isLater = (a: Attempted, b: Pick<Attempted, 'request' | 'attempt'>): boolean =>
  a.request > b.request || (a.request === b.request && a.attempt > b.attempt);
/** A copy, since a slice keeps its whole string alive, and each token makes a new whole. */
const tail = (text: string, offset: number): string => structuredClone(text.slice(offset));
const ENDS_A_REPLY = new Set(['ModelReplied', 'AttemptFailed']);

/** One client's view of a run's replies. It holds each step's latest text and no queue, so a slow client costs no more. */
export class Follower {
  private readonly replies = new Map<number, Growing>();
  private readonly over = new Map<number, Pick<Attempted, 'request' | 'attempt'>>();

  constructor(
    private readonly wake: () => void,
    readonly close: () => void,
  ) {}

  /** False if a part before this one is missing. */
  receive({ offset, text, ...attempt }: Delta): boolean {
    const [over, known] = [this.over.get(attempt.step), this.replies.get(attempt.step)];
    if ((over && !isLater(attempt, over)) || (known && isLater(known, attempt))) return true;
    const reply = known && !isLater(attempt, known) ? known : { ...attempt, text: '', passed: 0 };
    if (offset > reply.text.length) return false;
    reply.text += text.slice(reply.text.length - offset);
    this.replies.set(attempt.step, reply);
    this.wake();
    return true;
  }

  /** What is new of the replies whose requests are among the events up to this one. */
  take(upTo: number): Delta[] {
    return [...this.replies.values()]
      .filter(({ request, text, passed }) => request <= upTo && passed < text.length)
      .map((reply) => {
        const { passed: offset, text, ...attempt } = reply;
        reply.passed = text.length;
        return { ...attempt, offset, text: tail(text, offset) };
      });
  }

  /** The committed event takes the place of its deltas, and none of them comes after it. */
  saw({ type, seq, step, attempt = 0 }: RunEventView): void {
    if (step === undefined) return;
    if (type === 'ModelRequested') this.over.set(step, { request: seq, attempt: 0 });
    else if (ENDS_A_REPLY.has(type))
      this.over.set(step, { request: this.over.get(step)?.request ?? this.replies.get(step)?.request ?? 0, attempt });
    else if (type === 'NodeCancelled' || type === 'NodeCompleted' || type === 'NodeFailed')
      this.over.set(step, { request: Infinity, attempt: 0 });
    const [over, reply] = [this.over.get(step), this.replies.get(step)];
    if (over && reply && !isLater(reply, over)) this.replies.delete(step);
  }
}

/** Passes the tokens of replies to those who follow a run, in any process. They are not stored, and may be lost. */
@Injectable()
export class Deltas {
  private readonly growing = new Map<string, Set<Growing>>();
  private readonly followers = new Map<string, Set<Follower>>();
  /** Text goes through the database only for runs that someone follows. */
  private readonly followedElsewhere = new LRUCache<string, true>({ max: 100_000, ttl: 3 * REMINDER_MS });
  private gathering = false;

  constructor(private readonly hints: Hints) {
    hints.on('follow', (run) => this.followed(run, false));
    hints.on('follow-anew', (run) => this.followed(run, true));
    hints.on('delta', (key) => {
      const [run, delta] = JSON.parse(Buffer.from(key, 'base64url').toString()) as [string, Delta];
      for (const follower of this.followers.get(run) ?? [])
        if (!follower.receive(delta)) hints.send('follow-anew', run);
    });
  }

  /** Lends `work` the way to say how far the reply's text has come. */
  async during<T>(run: string, attempt: Attempted, work: (grown: (text: string) => void) => Promise<T>): Promise<T> {
    const reply = { ...attempt, text: '', passed: 0 };
    const all = this.growing.get(run) ?? new Set();
    this.growing.set(run, all.add(reply));
    try {
      return await work((text) => {
        const offset = reply.text.length;
        reply.text = text;
        if (text.length === offset) return;
        for (const follower of this.followers.get(run) ?? [])
          follower.receive({ ...attempt, offset, text: tail(text, offset) });
        if (this.followedElsewhere.has(run)) this.gather();
      });
    } finally {
      all.delete(reply);
      if (all.size === 0) this.growing.delete(run);
    }
  }

  /** One that comes in the middle of a reply gets it from its beginning. */
  follow(run: string, wake: () => void): Follower {
    const all = this.followers.get(run) ?? new Set();
    const reminder = setInterval(() => this.hints.send('follow', run), REMINDER_MS);
    const follower = new Follower(wake, () => {
      clearInterval(reminder);
      all.delete(follower);
      if (all.size === 0) this.followers.delete(run);
    });
    this.followers.set(run, all.add(follower));
    for (const { passed: _others, ...reply } of this.growing.get(run) ?? []) follower.receive({ ...reply, offset: 0 });
    this.hints.send('follow-anew', run);
    return follower;
  }

  private followed(run: string, anew: boolean): void {
    this.followedElsewhere.set(run, true);
    if (anew) for (const reply of this.growing.get(run) ?? []) reply.passed = 0;
    if (this.growing.has(run)) this.gather();
  }

  private gather(): void {
    if (this.gathering) return;
    this.gathering = true;
    setTimeout(() => {
      this.gathering = false;
      for (const [run, replies] of this.growing)
        if (this.followedElsewhere.has(run)) for (const reply of replies) this.passOn(run, reply);
    }, GATHER_MS).unref();
  }

  private passOn(run: string, reply: Growing): void {
    const { passed, text, ...attempt } = reply;
    for (let offset = passed; offset < text.length; offset += CHARACTERS_PER_HINT) {
      const delta: Delta = { ...attempt, offset, text: text.slice(offset, offset + CHARACTERS_PER_HINT) };
      this.hints.send('delta', Buffer.from(JSON.stringify([run, delta])).toString('base64url'));
    }
    reply.passed = text.length;
  }
}
