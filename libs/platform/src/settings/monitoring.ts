import { z } from 'zod';
import { flag, webAddress } from './values.js';

const collector = webAddress.optional();
const word = z.string().toLowerCase().optional();

/** The OpenTelemetry SDK reads the other OTEL_* variables itself. */
export const MONITORING_SETTINGS = {
  OTEL_EXPORTER_OTLP_ENDPOINT: collector,
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: collector,
  OTEL_EXPORTER_OTLP_PROTOCOL: word,
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: word,
  OTEL_TRACES_EXPORTER: word,
  OTEL_SDK_DISABLED: flag.default(false),
  RUNLEDGER_TRACE_CONTENT: flag.default(false),
};
