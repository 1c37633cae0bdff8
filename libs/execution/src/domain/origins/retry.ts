// A retry is a copy of a run up to where it stopped, and then RunRetried, which opens the steps of that moment again.
import type { RunState, Step } from '../state.js';
import type { RunRetried } from './events.js';

function reopened(step: Step, child: string | undefined, failed: boolean): Step {
  const { call, hub, asked, parent, results } = step;
  if (call) return { ...step, resumes: child ?? step.resumes, call: { ...call, failures: 0, phase: { is: 'due' } } };
  const last = results.at(-1);
  const answered = last?.type === 'HubAnswered' && last.facts.status === 'completed';
  // The failed run has withdrawn its call, so the hub is asked anew.
  if (hub && !answered) return { ...step, hub: undefined, results: [] };
  if (last?.type === 'ChildEnded' && last.facts.status !== 'completed' && parent === undefined)
    return { ...step, resumes: last.facts.child, results: results.slice(0, -1) };
  if (!failed || last?.type !== 'ModelReplied' || last.summarises || !asked) return step;
  // The reply itself was the fault.
  const request = { type: 'ModelRequested', data: asked.request } as const;
  return {
    ...step,
    results: results.slice(0, -1),
    call: { request, attempt: last.facts.attempt, failures: 0, phase: { is: 'due' } },
  };
}

export function afterRetry({ steps, children, turn }: RunState, { facts }: RunRetried): Partial<RunState> {
  const childOf = new Map([...children].map(([id, { step }]) => [step, id]));
  return {
    steps: new Map([...steps].map(([id, step]) => [id, reopened(step, childOf.get(id), id === facts.failedStep)])),
    children: new Map(),
    // It queues for its chat like any new turn.
    turn: turn && { chat: turn.chat },
  };
}
