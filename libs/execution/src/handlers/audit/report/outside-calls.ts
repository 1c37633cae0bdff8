import type { RunEventView, StepDetail } from '../../../contract/index.js';
import { asText } from '../../../domain/text.js';
import { clipped, count, joined } from './wording.js';

const LINE_LENGTH = 300;

type Wording = Partial<Record<string, (field: (name: string) => string) => string>>;

const CALLS: Wording = {
  HttpRequested: (field) => `${field('method')} ${field('url')}`,
  McpToolCalled: (field) => `${field('tool')} at ${field('url')}`,
  HubRequested: (field) => `the hub’s agent ${field('agent')}`,
};

const ANSWERS: Wording = {
  HttpResponded: (field) => `Answered with status ${field('status')}`,
  McpToolReturned: () => 'Answered',
  HubAnswered: (field) => `It has ${field('status')}`,
  HubFailed: (field) => field('message'),
  AttemptFailed: (field) => field('message'),
};

function worded(wording: Wording, events: RunEventView[]): { text: string; event: RunEventView } | undefined {
  const event = events.findLast(({ type }) => wording[type]);
  const text = event && wording[event.type]?.((name) => asText(event.data[name] ?? ''));
  return event && text !== undefined ? { text: clipped(text, LINE_LENGTH), event } : undefined;
}

/** What a step asked of another system, models and searches aside, and what came of it. */
export function outsideCallOf({
  otherEvents,
  failedAttempts,
}: StepDetail): Record<'call' | 'answer', string> | undefined {
  const [call, answer] = [worded(CALLS, otherEvents), worded(ANSWERS, otherEvents)];
  if (!call) return undefined;
  const isOld = (answer?.event.data.reused ?? answer?.event.data.copied) !== undefined;
  return {
    call: call.text,
    answer: joined(
      answer?.text ?? 'No answer',
      failedAttempts > 0 && count(failedAttempts, 'failed attempt'),
      isOld && 'in the original run, and not called again',
    ),
  };
}
