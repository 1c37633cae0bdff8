import { context, SpanKind, trace, type Span } from '@opentelemetry/api';
import type { Message } from '#kernel';
import { fromTraceparent, markThrown, tracer, tracing, under } from '../monitoring/tracing.js';

/** A span for each message that carries a trace, in that trace. The work itself goes on in the first. */
async function spanning(system: string, messages: Message[], work: () => Promise<void>, consumer?: string) {
  const operation = consumer ? 'process' : 'send';
  const spans = messages.flatMap(({ traceparent, topic, type, header }): Span[] => {
    const parent = fromTraceparent(traceparent);
    if (!parent) return [];
    const attributes = {
      'messaging.system': system,
      'messaging.operation.name': operation,
      'messaging.operation.type': operation,
      'messaging.destination.name': topic,
      'messaging.consumer.group.name': consumer,
      'runledger.message.type': type,
      'runledger.tenant': header.tenant,
    };
    const kind = consumer ? SpanKind.CONSUMER : SpanKind.PRODUCER;
    return [tracer.startSpan(`${operation} ${topic}`, { kind, attributes }, under(parent))];
  });
  const [first] = spans;
  try {
    await (consumer && first ? context.with(trace.setSpan(context.active(), first), work) : work());
  } catch (error) {
    for (const span of spans) markThrown(span, error);
    throw error;
  } finally {
    for (const span of spans) span.end();
  }
}

/** Each event of a run is a message, and their spans would drown its trace, so those get none. */
export function sending(system: string, messages: Message[], work: () => Promise<void>): Promise<void> {
  if (!tracing.on) return work();
  const notable = messages.filter(({ topic }) => topic !== 'runs');
  return spanning(system, notable, work);
}

export function processing(
  system: string,
  consumer: string,
  messages: Message[],
  work: () => Promise<void>,
): Promise<void> {
  return tracing.on ? spanning(system, messages, work, consumer) : work();
}
