import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { currentUser } from '#contract/identity';
import { Questions } from '#platform';
import type { CallEffect } from '../../domain/effects.js';
import type { Input, Outcome } from '../../domain/events.js';
import { questionOf } from '../../domain/origins/questions.js';
import { asks, historySeenIn, recordingOf, type Exchange, type Recording } from '../../domain/origins/recording.js';
import { stepOf } from '../../domain/state.js';
import type { Attempt } from '../effects/attempt.js';
import { Origins, type Past } from './origins.js';

export interface Reused {
  outcome: Outcome;
  /** A child run's end, which is recorded with its start. */
  end?: Input;
}

/** A fork's source of results: where it asks just what its origin asked before the fork's node, it gets that answer. */
@Injectable()
export class Reuse {
  // A fork asks in quick succession. This forgets in seconds, so that no erased content stays here.
  private readonly recent = new LRUCache<string, Promise<Recording>>({ max: 20, ttl: 5000, ttlAutopurge: true });

  constructor(
    private readonly origins: Origins,
    private readonly questions: Questions,
  ) {}

  /** Undefined where the effect is to be performed. */
  async of(call: CallEffect, attempt: Attempt): Promise<Reused | undefined> {
    const { state, tenant } = attempt;
    const [{ forkOf }, { fork }] = [state.start.facts, state.start.data];
    const { request, node, step } = call;
    if (!forkOf || !fork) return undefined;
    const used = new Set(state.reused);
    const left = new Set(fork.reuses.filter((seq) => !used.has(seq)));
    if (left.size === 0 && request.type !== 'HistoryRequested') return undefined;

    const origin = await this.recording(tenant, forkOf, fork.upTo);
    if (request.type === 'HistoryRequested') {
      const outcome = historySeenIn(origin, request.data.chat);
      const loads = origin.exchanges.filter(({ question }) => question.type === 'HistoryRequested');
      if (!outcome || (await this.mayRead(attempt, loads))) return outcome && { outcome };
      return { outcome: { ...outcome, facts: { runs: [] }, data: { turns: [] } } };
    }
    const question = questionOf(state, stepOf(state, call));
    const exchange = origin.exchanges.find(
      (each) => left.has(each.seq) && each.node === node && question && asks(each, question),
    );
    // The fork may have waited for a person for days, so its user's rights are asked about again.
    if (!exchange || !(await this.mayRead(attempt, [exchange]))) return undefined;

    // Of failed attempts, each is given in turn, and the last uses the exchange up.
    const failures = stepOf(state, call).call?.failures ?? 0;
    const [first, second] = exchange.answers.slice(failures).map(({ input }) => input);
    if (!first) return undefined;
    const isLast = first.type !== 'AttemptFailed' || !second;
    const marked = (input: Input): Input =>
      ({
        ...input,
        node,
        step,
        facts: { ...input.facts, copied: undefined, reused: isLast ? exchange.seq : 0 },
      }) as Input;
    return { outcome: marked(first) as Outcome, end: second?.type === 'ChildEnded' ? marked(second) : undefined };
  }

  private recording(tenant: string, id: string, upTo: number): Promise<Recording> {
    const key = `${tenant} ${id} ${upTo}`;
    let recording = this.recent.get(key);
    if (!recording) {
      recording = this.origins.read(tenant, id).then((events) => recordingOf(events.slice(0, upTo) as Past));
      this.recent.set(key, recording);
      recording.catch(() => this.recent.delete(key));
    }
    return recording;
  }

  private async mayRead({ tenant, state }: Attempt, exchanges: Exchange[]): Promise<boolean> {
    const user = await this.questions.ask(currentUser, { tenant, id: state.start.actor });
    return user !== undefined && (await this.origins.unreadable(tenant, user, exchanges)).length === 0;
  }
}
