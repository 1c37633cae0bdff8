// A past run as what it asked and what it was told. Forks and backtests take their answers from this.
import { ANSWERS } from '../accepts.js';
import type { Input, Outcome, RunEvent, RunStarted } from '../events.js';
import { begin, evolve, INTERRUPTED } from '../evolve.js';
import { chatSeenBy, type RunState } from '../state.js';
import { isSame, questionOf, type Question } from './questions.js';

export interface Exchange {
  /** That of the event that asked. */
  seq: number;
  node: string;
  step: number;
  /** The node in the flow: its own, or for a tool its outermost agent's. */
  within: string;
  question: Question;
  /** Failed attempts are left out once one has succeeded. It is empty if the step was cancelled first. */
  answers: { seq: number; input: Input }[];
  /** Its step failed the run. */
  fatal?: true;
}

export interface Recording {
  events: readonly RunEvent[];
  exchanges: readonly Exchange[];
  /** After the last event. */
  state: RunState;
}

const ASKING = new Set<RunEvent['type']>([...Object.values(ANSWERS), 'TaskOpened', 'HubRequested']);
const ANSWERING = new Set([...Object.keys(ANSWERS), 'ChildEnded', 'TaskCompleted', 'HubAnswered', 'HubFailed']);

function isAnswer(before: RunState, event: RunEvent): event is Input {
  if (event.type === 'AttemptFailed') return event.data.code !== INTERRUPTED;
  if (event.type !== 'TimerFired') return ANSWERING.has(event.type);
  // A time-out is an answer. A pause between attempts and a task's reminder are none.
  const step = before.steps.get(event.step);
  return step?.hub !== undefined || step?.call?.phase.is === 'awaiting-child';
}

function outermost(state: RunState, id: number): string {
  const step = state.steps.get(id);
  return step?.parent === undefined ? (step?.node ?? '') : outermost(state, step.parent);
}

export function recordingOf(events: readonly [RunStarted, ...RunEvent[]]): Recording {
  const exchanges = new Set<Exchange>();
  const latest = new Map<number, Exchange>();
  const forget = (step: number): void => {
    const exchange = latest.get(step);
    if (exchange) exchanges.delete(exchange);
  };
  let state = begin(events[0]);
  for (const event of events.slice(1)) {
    const before = state;
    state = evolve(state, event);
    if (event.type === 'RunRetried') {
      for (const [id, step] of state.steps) {
        if (step.call) latest.get(id)?.answers.splice(0);
        else if (step !== before.steps.get(id)) forget(id);
      }
    }
    if (event.step === undefined) continue;
    const { seq } = state;
    const [step, exchange] = [state.steps.get(event.step), latest.get(event.step)];
    if (step && ASKING.has(event.type)) {
      const question = questionOf(state, step);
      const asked = question && {
        seq,
        node: step.node,
        step: step.id,
        within: outermost(state, step.id),
        question,
        answers: [],
      };
      if (asked) exchanges.add(asked);
      if (asked) latest.set(step.id, asked);
      else latest.delete(step.id);
    } else if (event.type === 'TurnQueued') {
      forget(event.step);
    } else if (exchange && isAnswer(before, event)) {
      if (event.type !== 'AttemptFailed')
        exchange.answers = exchange.answers.filter(({ input }) => input.type !== 'AttemptFailed');
      exchange.answers.push({ seq, input: event });
    } else if (exchange && event.type === 'NodeFailed' && state.stopping) {
      exchange.fatal = true;
    }
  }
  return { events, exchanges: [...exchanges], state };
}

export function answerOf<Type extends Input['type']>(
  { answers }: Exchange,
  type: Type,
): (Input & { type: Type }) | undefined {
  return answers.find(({ input }) => input.type === type)?.input as (Input & { type: Type }) | undefined;
}

export function asks(exchange: Exchange, question: Question): boolean {
  return isSame(exchange.question, question, question.variables && answerOf(exchange, 'ChildStarted')?.facts.inputs);
}

/** A run that stands in for this one sees the history that this one saw, and not this one's own turn. */
export function historySeenIn(
  { exchanges, state }: Recording,
  chat: string,
): (Outcome & { type: 'HistoryLoaded' }) | undefined {
  const question: Question = { type: 'HistoryRequested', asks: { chat } };
  const loaded = exchanges.flatMap((each) => (asks(each, question) && answerOf(each, 'HistoryLoaded')) || []).at(0);
  if (!loaded && chat !== chatSeenBy(state)) return undefined;
  return { type: 'HistoryLoaded', facts: { runs: loaded?.facts.runs ?? [] }, data: loaded?.data ?? { turns: [] } };
}
