import type { Server } from './server.js';
import { answers, StandIn } from './stand-in.js';

const valueOf = (value) => value.arrayValue?.values.map(valueOf) ?? Object.values(value)[0];
const fieldsOf = (list) => Object.fromEntries(list.map(({ key, value }) => [key, valueOf(value)]));

/** Takes OTLP as JSON, on loopback. */
export class Collector {
  private constructor(readonly standIn: StandIn) {}

  static async start() {
    const standIn = await StandIn.start();
    standIn.will(answers('{}'));
    return new Collector(standIn);
  }

  get settings() {
    return {
      OTEL_EXPORTER_OTLP_ENDPOINT: this.standIn.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '50',
    };
  }

  get text() {
    return this.standIn.requests.map(({ body }) => body).join('\n');
  }

  /** A trace's spans. `path` has the names from the topmost span that has arrived down to each. */
  spansOf(traceId: string): any[] {
    const spans = this.standIn.requests
      .flatMap(({ body }) => JSON.parse(body).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans
          .flatMap((scope) => scope.spans)
          .map((span) => ({ ...span, attributes: fieldsOf(span.attributes), process: fieldsOf(resource.attributes) })),
      )
      .filter((span) => span.traceId === traceId);
    const pathOf = (span) => {
      const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
      return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
    };
    return spans.map((span) => ({ ...span, path: pathOf(span) }));
  }
}

export const CALLERS_SPAN = 'b7ad6b7169203331';
export const inTrace = (traceId: string, flags = '01') => ({ traceparent: `00-${traceId}-${CALLERS_SPAN}-${flags}` });

/** Each series of a scrape by its name and labels, less the prefix `runledger_`. */
export async function metricsOf(server: Server): Promise<Record<string, number>> {
  const text: string = await server.operator.get('/metrics');
  return Object.fromEntries([...text.matchAll(/^runledger_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, +value]));
}

export const logOf = (server: Server): any[] =>
  server.process.stderr.split('\n').flatMap((line) => (line.endsWith('}') ? [JSON.parse(line)] : []));
