import { isTest, type Run, type RunSummary } from '../../contract/index.js';
import { errorOf, outputOf, statusOf, type RunState } from '../../domain/state.js';
import type { Remains } from '../../infra/erasure/remains.js';
import { startTimeOf } from '../../infra/run-ids.js';
import type { RunRow } from '../../infra/run-rows.js';

export function summaryOf(row: RunRow): RunSummary {
  const { id, status, agent, workflow, version, userId, parent, origin, erased, inputTokens, outputTokens } = row;
  return {
    id,
    status,
    agent,
    workflow,
    version,
    test: isTest(row),
    user: row.userCode,
    userId,
    parent,
    origin,
    erased,
    labels: JSON.parse(row.labels ?? '{}') as Record<string, string>,
    usage: { inputTokens, outputTokens },
    createdAt: startTimeOf(id),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

/** `at` is the time of the last event that the state takes in. */
export function runOf(id: string, state: RunState, at: string): Run {
  const { actor, facts, data } = state.start;
  return {
    id,
    status: statusOf(state),
    chat: state.turn?.chat ?? null,
    trigger: facts.trigger ?? null,
    output: outputOf(state),
    contentStatus: state.contentStatus ?? null,
    error: errorOf(state),
    sources: state.sources.toSorted((a, b) => b.score - a.score),
    images: [...state.images],
    variables: Object.fromEntries([...state.variables].map(([name, { value }]) => [name, value])),
    usage: state.usage,
    models: [...state.models],
    agent: facts.agent ?? null,
    workflow: facts.workflow,
    version: facts.version,
    test: isTest(facts),
    user: data.user,
    userId: actor,
    parent: facts.parent ?? null,
    origin: facts.retryOf ?? facts.forkOf ?? null,
    erased: false,
    labels: data.labels ?? {},
    seq: state.seq,
    createdAt: startTimeOf(id),
    endedAt: state.ended ? at : null,
  };
}

export function erasedRunOf(id: string, remains: Remains): Run {
  const { actor, facts } = remains.start;
  const { status, usage, errorCode, contentStatus, turn, seq, endedAt } = remains;
  return {
    id,
    status,
    chat: turn?.chat ?? null,
    trigger: facts.trigger ?? null,
    output: null,
    contentStatus,
    error: errorCode === undefined ? undefined : { code: errorCode, message: 'The message has been erased' },
    sources: [],
    images: [],
    variables: {},
    usage,
    models: [],
    agent: facts.agent ?? null,
    workflow: facts.workflow,
    version: facts.version,
    test: isTest(facts),
    user: actor,
    userId: actor,
    parent: facts.parent ?? null,
    origin: facts.retryOf ?? facts.forkOf ?? null,
    erased: true,
    labels: {},
    seq,
    createdAt: startTimeOf(id),
    endedAt,
  };
}
