// A backtest of one run: the engine on another plan, with the recorded answers in the place of the world.
import { advance, callsOf } from '../advance.js';
import { outcomeEvent, type CallEffect } from '../effects.js';
import type { Input, Outcome, RunEvent } from '../events.js';
import { begin, evolve } from '../evolve.js';
import type { Graph } from '../graph.js';
import { openHubCall } from '../hub/hub-call.js';
import { refuseAnswer } from '../people/task.js';
import { chatSeenBy, type RunState, type Step } from '../state.js';
import { questionOf, type Question } from './questions.js';
import { asks, historySeenIn, type Exchange, type Recording } from './recording.js';

/** A question that the past run has no answer to. */
export interface Unanswered {
  node: string;
  question: Question;
  /** Where it is a call. */
  call?: CallEffect;
  /** What the past run asked in its place. */
  instead?: Exchange;
}

interface Binding {
  /** Which of the step's questions it is for. */
  results: number;
  exchange: Exchange;
  given: number;
}

/** The recorded answer as this step would get it. Undefined if it has no use for it now. */
function addressed(input: Input, { id: step, node }: Pick<Step, 'id' | 'node'>, state: RunState): Input | undefined {
  const own = state.steps.get(step);
  const phase = own?.call?.phase;
  if (input.type === 'ChildEnded') return { ...input, node, step };
  if (input.type === 'TimerFired') {
    const timer = phase?.is === 'awaiting-child' ? phase.timer : openHubCall(own)?.timer;
    return timer === undefined ? undefined : { ...input, node, step, facts: { timer } };
  }
  if (input.type === 'TaskCompleted') {
    const fits = own?.task && !refuseAnswer(own.task, input.facts.transition, Object.keys(input.data.variables));
    return fits ? { ...input, node, step } : undefined;
  }
  if (input.type === 'HubAnswered' || input.type === 'HubFailed') return openHubCall(own) && { ...input, node, step };
  return phase?.is === 'running'
    ? ({ ...input, node, step, facts: { ...input.facts, attempt: own?.call?.attempt } } as Input)
    : undefined;
}

export class Rerun {
  state: RunState;
  readonly events: RunEvent[] = [];
  private inputs: Input[] = [];
  private readonly unused: Set<Exchange>;
  private readonly bindings = new Map<number, Binding & { node: string }>();

  constructor(
    private readonly graph: Graph,
    private readonly past: Recording,
  ) {
    const { start } = past.state;
    this.state = begin({ ...start, facts: { ...start.facts, chat: undefined, recalls: chatSeenBy(past.state) } });
    this.unused = new Set(past.exchanges.filter(({ question }) => question.type !== 'HistoryRequested'));
  }

  /** Does a bounded piece of work. Call it until the run has ended, or it gives a question. */
  proceed(): Unanswered | undefined {
    const { state, events, more } = advance(this.graph, this.state, this.inputs.splice(0));
    this.state = state;
    this.events.push(...events);
    if (more || state.ended) return undefined;
    for (const step of state.steps.values()) {
      const unanswered = this.bind(step);
      if (unanswered || this.inputs.length > 0) return unanswered;
    }
    return this.giveNextAnswer();
  }

  answer(call: CallEffect, outcome: Outcome): void {
    this.bindings.delete(call.step);
    this.inputs.push(outcomeEvent(call, outcome));
  }

  private bind(step: Step): Unanswered | undefined {
    const { id, node, call } = step;
    if (call?.phase.is === 'pausing') {
      this.inputs.push({ type: 'TimerFired', node, step: id, facts: { timer: call.phase.timer } });
      return undefined;
    }
    const question = this.bindings.get(id)?.results === step.results.length ? undefined : questionOf(this.state, step);
    if (!question) return undefined;
    const history = call?.request.type === 'HistoryRequested' && historySeenIn(this.past, call.request.data.chat);
    const effect = history && this.callOf(id);
    if (effect) {
      this.answer(effect, history);
      return undefined;
    }
    // A node that was renamed still asks what was asked before.
    const exchange =
      this.firstUnused((each) => each.node === node && asks(each, question)) ??
      this.firstUnused((each) => !this.graph.has(each.node) && asks(each, question));
    if (!exchange) {
      const instead = this.firstUnused((each) => each.node === node) ?? this.firstUnused(() => true);
      return { node, question, call: this.callOf(id), instead };
    }
    this.unused.delete(exchange);
    this.bindings.set(id, { node, results: step.results.length, exchange, given: 0 });
    return undefined;
  }

  /** Answers come in the order that they had, so that the same branch wins a race. */
  private giveNextAnswer(): Unanswered | undefined {
    let first: { seq: number; input: Input; binding: Binding } | undefined;
    for (const [id, binding] of this.bindings) {
      const isAwaited = this.state.steps.has(id) || [...this.state.children.values()].some(({ step }) => step === id);
      if (!isAwaited) this.bindings.delete(id);
      const answers = isAwaited ? binding.exchange.answers : [];
      // A child whose step has been cancelled needs no time-out.
      if (!this.state.steps.has(id) && answers[binding.given]?.input.type === 'TimerFired') binding.given++;
      const next = answers[binding.given];
      const input = next && addressed(next.input, { id, node: binding.node }, this.state);
      if (next && input && next.seq < (first?.seq ?? Infinity)) first = { seq: next.seq, input, binding };
    }
    if (!first) return this.stuck();
    first.binding.given++;
    // Who may decide is not what is tested, and the recorded person may not be among the new assignees.
    if (first.input.type === 'TaskCompleted') this.state = evolve(this.state, first.input);
    else this.inputs.push(first.input);
    return undefined;
  }

  /** It waits for an answer that the past run never got, or that no longer fits. */
  private stuck(): Unanswered {
    for (const [id, { node, exchange }] of this.bindings) {
      const step = this.state.steps.get(id);
      const question = step ? questionOf(this.state, step) : exchange.question;
      if (question) return { node, question, call: this.callOf(id), instead: exchange };
    }
    throw new Error('A backtest waits for nothing');
  }

  private callOf(step: number): CallEffect | undefined {
    return callsOf(this.state).find((call) => call.step === step);
  }

  private firstUnused(fits: (exchange: Exchange) => boolean): Exchange | undefined {
    for (const exchange of this.unused) if (fits(exchange)) return exchange;
    return undefined;
  }
}
