// The tokens of replies on their way to a client. They are no events, and the engine never sees them.
import type { Delta, RunEventView } from '../contract/index.js';

export type Attempted = Omit<Delta, 'offset' | 'text'>;

/** Up to this length each token is a piece. Beyond it, a piece is at least one part in `PARTS` of the excess. */
const SHORT_REPLY = 16 * 1024;
const PARTS = 256;

/** Cuts what is new off a growing text. Each cut copies the whole text, so cuts at each token would take quadratic time. */
export class Pieces {
  private offset = 0;

  next(text: string, isLast: boolean): Pick<Delta, 'offset' | 'text'> | undefined {
    const { offset } = this;
    const fresh = text.length - offset;
    if (fresh === 0 || (!isLast && fresh < (offset - SHORT_REPLY) / PARTS)) return undefined;
    this.offset = text.length;
    // A clone, since a slice keeps its whole string alive.
    return { offset, text: structuredClone(text.slice(offset)) };
  }
}

interface Received extends Attempted {
  length: number;
  /** The end of it, which the client has not taken yet. */
  text: string;
}

const isLater = (a: Attempted, b: Pick<Attempted, 'request' | 'attempt'>): boolean =>
  a.request > b.request || (a.request === b.request && a.attempt > b.attempt);
const ENDS_A_REPLY = new Set(['ModelReplied', 'AttemptFailed']);

/** One client's view of a run's replies. It holds one text for each step and no queue, so a slow client costs no more. */
export class Follower {
  private readonly replies = new Map<number, Received>();
  private readonly over = new Map<number, Pick<Attempted, 'request' | 'attempt'>>();

  constructor(
    private readonly wake: () => void,
    readonly close: () => void,
  ) {}

  /** False if a part before this one is missing. */
  receive({ offset, text, ...attempt }: Delta): boolean {
    const [over, known] = [this.over.get(attempt.step), this.replies.get(attempt.step)];
    if ((over && !isLater(attempt, over)) || (known && isLater(known, attempt))) return true;
    const reply = known && !isLater(attempt, known) ? known : { ...attempt, length: 0, text: '' };
    if (offset > reply.length) return false;
    const fresh = text.slice(reply.length - offset);
    reply.text += fresh;
    reply.length += fresh.length;
    this.replies.set(attempt.step, reply);
    this.wake();
    return true;
  }

  /** What is new of the replies whose requests are among the events up to this one. */
  take(upTo: number): Delta[] {
    return [...this.replies.values()]
      .filter(({ request, text }) => request <= upTo && text !== '')
      .map((reply) => {
        const { length, text, ...attempt } = reply;
        reply.text = '';
        return { ...attempt, offset: length - text.length, text };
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
