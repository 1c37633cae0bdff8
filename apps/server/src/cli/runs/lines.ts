// Runs and their events as lines of text.
import type { Run, RunEventView, Source, Verdict } from '#contract/execution';
import { asText } from '../terminal.js';

const DETAIL_LENGTH = 72;

function brief(text: string): string {
  const line = text.slice(0, DETAIL_LENGTH * 4).replace(/\s+/g, ' ');
  return line.length > DETAIL_LENGTH ? `${line.slice(0, DETAIL_LENGTH - 1)}…` : line;
}

function detailOf({ type, attempt, data }: RunEventView): string {
  const field = (name: string): string => asText(data[name] ?? '');
  const details: Partial<Record<string, () => string>> = {
    RunStarted: () => `${field('workflow')} v${field('version')}, as ${field('user')}`,
    SearchRequested: () => field('query'),
    SearchCompleted: () => (data.documents as string[]).join(', ') || 'nothing found',
    ModelReplied: () => `model ${field('model')}`,
    HttpRequested: () => `${field('method')} ${field('url')}`,
    HttpResponded: () => `status ${field('status')}`,
    DelegateCalled: () => field('delegate'),
    ChildRequested: () => `agent ${field('agent')}`,
    ChildStarted: () => `run ${field('child')}`,
    ChildEnded: () => field('status'),
    ChildWaiting: () => `run ${field('child')} waits for a person`,
    ExpressionRequested: () => field('expression'),
    ExpressionEvaluated: () => field('result'),
    VariablesChanged: () => field('variables'),
    RunRetried: () => 'all above is a copy of the failed run',
    TaskOpened: () => 'waits for a person',
    TaskCompleted: () => `${field('transition')}, by ${field('user')}`,
    TaskCommented: () => `${field('user')}: ${field('comment')}`,
    StatusChanged: () => field('contentStatus'),
    NotificationIssued: () => field('subject'),
    TimerSet: () => `in ${field('delayMs')} ms`,
    RetryScheduled: () => `attempt ${attempt ?? ''} in ${field('delayMs')} ms`,
    AttemptStarted: () => `attempt ${attempt ?? ''}`,
    NodeCompleted: () =>
      data.transition ? `→ ${field('transition')}${data.chosenBy ? ` (by ${field('chosenBy')})` : ''}` : '',
  };
  return brief(details[type]?.() ?? (field('message') || field('user')));
}

export function eventLine(event: RunEventView): string {
  return `${String(event.seq).padStart(4)}  ${event.type.padEnd(19)} ${(event.node ?? '').padEnd(13)} ${detailOf(event)}`.trimEnd();
}

function sourceLine({ title, document, version, url, score, page, section, site }: Source): string {
  const where = [
    site === undefined ? `${document} v${version}` : (url ?? site),
    page !== undefined && `page ${page}`,
    section && `"${section}"`,
    `score ${score.toFixed(1)}`,
  ];
  return `  ${title} (${where.filter(Boolean).join(', ')})`.replace(/[\n\t]/g, ' ');
}

export function sourceLines({ sources }: Run): string[] {
  return sources.length === 0 ? [] : ['Sources:', ...sources.map(sourceLine)];
}

export function verdictLine({ outcome, events, divergence }: Verdict): string {
  if (divergence) return `${outcome} at event ${divergence.seq}: ${divergence.reason}`;
  if (outcome !== 'verified') return outcome;
  return `verified: the hash chain of ${events} events is intact, and the engine makes the same decisions again`;
}
