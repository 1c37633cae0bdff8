import type { Delta, RunEventView } from '#contract/execution';

const DOING: Partial<Record<string, string>> = {
  SearchRequested: 'Searching',
  ModelRequested: 'Thinking',
  ImageRequested: 'Drawing',
  HttpRequested: 'Calling a service',
  McpToolCalled: 'Using a tool',
  ChildRequested: 'Asking another agent',
  RetryScheduled: 'Trying again shortly',
};
const BEGINS_WAIT = ['TaskOpened', 'ChildWaiting'];
const ENDS_WAIT = ['TaskCompleted', 'ChildResumed', 'ChildEnded', 'NodeCancelled', 'NodeFailed'];
const ENDS_REPLY = ['ModelReplied', 'AttemptFailed', 'NodeCancelled', 'NodeFailed'];

export interface ProgressView {
  doing: string;
  /** How many steps wait for a person. */
  waits: number;
  /** The latest reply of a model. Unless it is `sure`, it may be only a step on the way to the answer. */
  reply?: { node: string; text: string; sure: boolean };
}

/** What a turn's stream has told so far. */
export class Progress {
  private doing = 'Starting';
  private reply?: Delta;
  /** The step whose reply is being shown, so that two at once do not mingle. */
  private speaking?: number;
  private readonly ofTools = new Set<number | undefined>();
  private readonly waiting = new Set<number | undefined>();

  event({ type, step, parentStep }: Pick<RunEventView, 'type' | 'step' | 'parentStep'>): void {
    this.doing = DOING[type] ?? this.doing;
    if (parentStep !== undefined) this.ofTools.add(step);
    if (BEGINS_WAIT.includes(type)) this.waiting.add(step);
    if (ENDS_WAIT.includes(type)) this.waiting.delete(step);
    if (ENDS_REPLY.includes(type) && step === this.speaking) this.speaking = undefined;
  }

  delta(delta: Delta): void {
    if (this.ofTools.has(delta.step) || (this.speaking ?? delta.step) !== delta.step) return;
    const { request, attempt, text = '' } = this.reply ?? {};
    const before = request === delta.request && attempt === delta.attempt ? text : '';
    if (delta.offset > before.length) return;
    this.speaking = delta.step;
    this.reply = { ...delta, text: before.slice(0, delta.offset) + delta.text };
  }

  get view(): ProgressView {
    const { doing, reply } = this;
    const shown = reply && { node: reply.node, text: reply.text, sure: reply.answer === true };
    return { doing, waits: this.waiting.size, reply: shown };
  }
}
