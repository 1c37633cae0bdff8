import { isInput } from '../accepts.js';
import type { RunEvent, RunStarted } from '../events.js';
import { begin, evolve } from '../evolve.js';

/** The events with which a retry of this run goes on from its RunStarted. */
export function pastOfRetry([start, ...rest]: readonly [RunStarted, ...RunEvent[]], actor?: string): RunEvent[] {
  const past: RunEvent[] = [];
  let state = begin(start);
  let failedStep: number | undefined;
  for (const event of rest) {
    state = evolve(state, event);
    if (state.stopping ?? state.ended) {
      failedStep = event.step;
      break;
    }
    past.push(isInput(event) ? ({ ...event, facts: { ...event.facts, copied: true } } as RunEvent) : event);
  }
  return [...past, { type: 'RunRetried', actor, facts: { failedStep } }];
}
