import { isObject } from '#kernel';
import { answerText, isTest, type RunEventView } from '../../../contract/index.js';
import type { Recorded } from '../../../domain/rewind/steps.js';
import { NO_USAGE, plus } from '../../../domain/totals.js';
import type { RunRecord } from '../run-records.js';
import type { Quote, RunSection } from './page.js';
import { toneOf } from './step-entry.js';
import { durationOf, factsOf, quoteOf, timeOf, tokensOf } from './wording.js';

const ENDINGS: Readonly<Record<string, string>> = {
  RunCompleted: 'completed',
  RunFailed: 'failed',
  RunCancelled: 'cancelled',
};

export const endOf = ({ events }: RunRecord): Recorded | undefined =>
  events.findLast(({ event }) => event.type in ENDINGS);

export function outcomeOf({ type, data }: RunEventView): Quote[] {
  const { output = null } = data;
  // A deep agent's output is its whole conversation.
  if (isObject(output) && Array.isArray(output.messages))
    return [quoteOf('Answer', answerText(output), 'the steps have the whole output')];
  if (type === 'RunCompleted') return output === null ? [] : [quoteOf('Answer', output)];
  return type === 'RunFailed' ? [quoteOf('Error', data.message ?? '', data.code as string)] : [];
}

/** From the headers. Only where the first of them cannot be trusted does the run's row stand in. */
export function bareSection(record: RunRecord, isChild: boolean, user: string): RunSection {
  const { run, events, steps, fault } = record;
  const [first, last, end] = [events[0], events.at(-1), endOf(record)];
  const start = first?.event.type === 'RunStarted' ? first.event.facts : undefined;
  const { agent, workflow, version } = start ?? run;
  const status = end ? (ENDINGS[end.event.type] ?? '') : fault ? 'outcome unknown' : run.status;
  return {
    id: run.id,
    title: agent ?? workflow,
    isChild,
    status: { text: status, tone: toneOf(status) },
    facts: factsOf({
      'Run as': user,
      Started: first && timeOf(first.at),
      Took: first && end && durationOf(first.at, end.at),
      Workflow: isTest({ version }) ? `${workflow}, a test of an unpublished draft` : `${workflow}, version ${version}`,
      Tokens: tokensOf(steps.reduce((sum, { summary }) => plus(sum, summary.usage), NO_USAGE)),
      'Started by the run': start?.parent,
      'Fork of': start?.forkOf && `${start.forkOf}, at “${start.forkNode ?? ''}”`,
      'Retry of': start?.retryOf,
      Chat: start?.chat,
    }),
    given: [],
    outcome: [],
    entries: [],
    seal: factsOf({ [`Hash of event ${last?.seq ?? 0}:`]: last?.hash, 'Digest of the plan:': start?.planDigest }),
  };
}
