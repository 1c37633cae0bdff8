import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Hints } from '#platform';
import type { Delta } from '../contract/index.js';
import { Follower, Pieces, type Attempted } from '../domain/streaming.js';

const GATHER_MS = 40;
/** A follower says this often that it is still there, and is forgotten after a few such spells. */
const REMINDER_MS = 2000;
/** However it is escaped, this much fits one NOTIFY. */
const CHARACTERS_PER_HINT = 600;

/** A reply that is coming in. `passed` is how much of it has been passed on to other processes. */
interface Growing extends Attempted {
  text: string;
  passed: number;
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
    const pieces = new Pieces();
    const show = (isLast: boolean): void => {
      const followers = this.followers.get(run);
      const piece = followers && pieces.next(reply.text, isLast);
      if (piece) for (const follower of followers) follower.receive({ ...attempt, ...piece });
    };
    try {
      return await work((text) => {
        reply.text = text;
        show(false);
        if (this.followedElsewhere.has(run)) this.gather();
      });
    } finally {
      show(true);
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
