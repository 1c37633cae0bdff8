import { z } from 'zod';

const collector = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// address' }).optional();
const word = z.string().toLowerCase().optional();
const flag = z.stringbool('must be true or false').default(false);

/** The OpenTelemetry SDK reads the other OTEL_* variables itself. */
export const MONITORING_SETTINGS = {
  OTEL_EXPORTER_OTLP_ENDPOINT: collector,
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: collector,
  OTEL_EXPORTER_OTLP_PROTOCOL: word,
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: word,
  OTEL_TRACES_EXPORTER: word,
  OTEL_SDK_DISABLED: flag,
  RUNLEDGER_TRACE_CONTENT: flag,
};
