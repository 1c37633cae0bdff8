import { resolverOf } from '../event-view.js';
import { mapTexts, type ModelRequest, type RunEvent } from '../events.js';
import { join } from '../text.js';
import { wholeRequest } from './conversation.js';

/** The request of the last of these events, from the stored parts alone. Undefined if that event is none to a model. */
export function restoreRequest(events: readonly RunEvent[]): ModelRequest<string> | undefined {
  const resolve = resolverOf((seq) => {
    const event = events[seq - 1];
    if (!event) throw new Error(`There is no event ${seq}`);
    return event;
  });
  const chain: ModelRequest<string>[] = [];
  for (
    let event = events.at(-1);
    event?.type === 'ModelRequested';
    event = events[(event.data.continues?.request ?? 0) - 1]
  ) {
    const joined = mapTexts(event, (parts) => join(parts, resolve));
    if (joined.type === 'ModelRequested') chain.push(joined.data);
  }
  const first = chain.pop();
  return (
    first &&
    chain.reduceRight((earlier, own) => {
      const reply = events[(own.continues?.reply ?? 0) - 1];
      if (reply?.type !== 'ModelReplied') throw new Error('A request goes on from no reply');
      return wholeRequest(own, earlier, reply.data);
    }, first)
  );
}
