import { wholeCharacters } from '#kernel';
import type { Delta } from './ledger.js';

/** An answer on its way to a client that cannot take text back. */
export class GrowingAnswer {
  private sent = '';
  private reply = { attempt: '', text: '', agrees: true };

  /** What to send for a delta. A new attempt adds text only once it has said again all that was sent. */
  add({ request, attempt, offset, text }: Delta): string {
    const key = `${request} ${attempt}`;
    if (offset === 0 || key !== this.reply.attempt) this.reply = { attempt: key, text: '', agrees: true };
    const { reply } = this;
    if (offset !== reply.text.length) return '';
    reply.text += text;
    const behind = this.sent.length - offset;
    if (behind > 0) reply.agrees &&= this.sent.startsWith(text.slice(0, behind), offset);
    if (!reply.agrees) return '';
    const fresh = behind < 0 ? reply.text.slice(this.sent.length) : text.slice(behind);
    // Half a character waits for its other half.
    const whole = wholeCharacters(fresh);
    this.sent += whole;
    return whole;
  }

  /** What is left to send. Undefined if what was sent is not how this answer begins. */
  rest(answer: string): string | undefined {
    return answer.startsWith(this.sent) ? answer.slice(this.sent.length) : undefined;
  }
}
