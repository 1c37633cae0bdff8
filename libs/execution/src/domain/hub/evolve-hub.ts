import { seenBy, stepOf, withStep, type RunState } from '../state.js';
import { plus, spent, withModels, withSources } from '../totals.js';
import type { HubInput, HubRequested } from './events.js';
import { afterReport, requested } from './hub-call.js';

export function afterHub(state: RunState, event: HubRequested | HubInput, seq: number): Partial<RunState> {
  const step = stepOf(state, event);
  if (event.type === 'HubRequested')
    return withStep(state, { ...step, hub: requested(seenBy(state, step.id), event, seq) });
  const { hub } = step;
  if (!hub) throw new Error(`Step ${step.id} has asked no hub`);
  switch (event.type) {
    case 'HubReported':
      return {
        ...withStep(state, { ...step, hub: afterReport(hub, event) }),
        waiting: state.waiting ?? (event.facts.status === 'waiting' ? { is: false, since: 0 } : undefined),
      };
    case 'HubFailed':
      return withStep(state, { ...step, hub: { ...hub, failure: event.data } });
    case 'HubAnswered':
      return {
        ...withStep(state, { ...step, results: [{ ...event, seq }] }),
        ...withSources(state, event.data.sources),
        ...withModels(state, event.data.models),
        usage: plus(state.usage, spent(event.facts)),
      };
  }
}
