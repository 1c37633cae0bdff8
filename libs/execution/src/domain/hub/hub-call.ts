import type { HubAddress } from '#contract/identity';
import type { JsonObject } from '#kernel';
import type { HubCall, RunState, Step } from '../state.js';
import type { HubReported, HubRequested } from './events.js';

const MOST_OUTAGES = 100;

/** What the courier needs for each call, with no look into the ledger. It holds no content. */
export interface HubErrand {
  hub: HubAddress;
  node: string;
  user: string;
  userCode: string;
  /** Of the run that calls. */
  agent: string | null;
  /** Its tree's first run, unless it is that itself, and its depth. */
  root?: string;
  depth?: number;
}

/** The step's call, as long as the step waits for it. */
export function openHubCall(step: Step | undefined): HubCall | undefined {
  return step?.hub && !step.hub.failure && step.results.length === 0 ? step.hub : undefined;
}

export function requested({ variables }: RunState, { data }: HubRequested, seq: number): HubCall {
  return { agent: data.agent, variables, timer: seq, ms: data.timeout };
}

/** A hub that comes and goes for days must not fill the ledger. */
export function isNews(call: HubCall, { facts: { status } }: HubReported): boolean {
  if (status === 'unreachable') return (call.outages ?? 0) < MOST_OUTAGES;
  return call.trouble !== undefined || call.forPerson !== (status === 'waiting');
}

export function afterReport(call: HubCall, { facts, data }: HubReported): HubCall {
  if (facts.status === 'unreachable') return { ...call, trouble: data?.message, outages: (call.outages ?? 0) + 1 };
  return { ...call, trouble: undefined, forPerson: facts.status === 'waiting' };
}

export function afterTimeout(call: HubCall): HubCall {
  const cause = call.trouble ? `. ${call.trouble}` : call.forPerson ? '; it was waiting for a person' : '';
  const message = `The agent "${call.agent}" on the hub did not answer within ${call.ms} ms${cause}`;
  return { ...call, failure: { code: 'timeout', message } };
}

/** Undefined once the step waits no longer. */
export function startBody(state: RunState, step: number): JsonObject | undefined {
  const call = state.stopping ? undefined : openHubCall(state.steps.get(step));
  return (
    call && {
      agentDefinitionExternalReferenceCode: call.agent,
      context: Object.fromEntries([...call.variables].map(([name, { value }]) => [name, value])),
      asynchronous: true,
      depth: (state.start.facts.depth ?? 0) + 1,
    }
  );
}

/** The rows that the courier must have for this state. */
export function hubErrands({ start, steps }: RunState): { step: number; call: string }[] {
  const { hub, user: userCode } = start.data;
  const { root, depth } = start.facts;
  if (!hub) return [];
  return [...steps.values()].filter(openHubCall).map(({ id, node }) => {
    const errand: HubErrand = { hub, node, user: start.actor, userCode, agent: start.facts.agent ?? null, root, depth };
    return { step: id, call: JSON.stringify(errand) };
  });
}

/** The calls that a commit opens and, with no `call`, those that it no longer waits for. */
export function hubCallChanges(before: RunState, after: RunState): { step: number; call?: string }[] {
  const opened = hubErrands(after).filter(({ step }) => !openHubCall(before.steps.get(step)));
  const closed = hubErrands(before).filter(({ step }) => !openHubCall(after.steps.get(step)));
  return [...opened, ...closed.map(({ step }) => ({ step }))];
}
