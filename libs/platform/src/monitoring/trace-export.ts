import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { diag, DiagLogLevel } from '@opentelemetry/api';
import type { Log } from '../log.js';
import { Routes } from '../outbound/routes.js';
import { readVariables, StartupError, type Environment } from '../settings/settings.js';
import { tracing } from './tracing.js';

const FLUSH_MS = 3000;
const QUIET_MS = 60_000;

function exporterFor(env: Environment) {
  const setting = `OTEL_EXPORTER_OTLP_${env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ? 'TRACES_' : ''}PROTOCOL` as const;
  const protocol = env[setting] ?? 'http/protobuf';
  if (protocol === 'http/protobuf') return import('@opentelemetry/exporter-trace-otlp-proto');
  if (protocol === 'http/json') return import('@opentelemetry/exporter-trace-otlp-http');
  throw new StartupError(`${setting}: must be http/protobuf or http/json`);
}

function isWanted(env: Environment): boolean {
  const { OTEL_TRACES_EXPORTER: exporter } = env;
  if (env.OTEL_SDK_DISABLED || exporter === 'none') return false;
  if (exporter && exporter !== 'otlp') throw new StartupError('OTEL_TRACES_EXPORTER: must be otlp or none');
  return Boolean(exporter ?? env.OTEL_EXPORTER_OTLP_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
}

/** A collector that is away fails every batch, so the log hears of it once a minute. */
function tellFaults(log: Log): void {
  let quietUntil = 0;
  const warn = (cause: string): void => {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + QUIET_MS;
    log.warn('Tracing has a fault, and spans may be lost', { cause });
  };
  diag.setLogger({ error: warn, warn, info: warn, debug: warn, verbose: warn }, DiagLogLevel.WARN);
}

/** Loads and starts the SDK if the settings ask for traces. Gives the function that sends what is left. */
export async function exportTraces(env: Environment, log: Log): Promise<() => Promise<void>> {
  if (!isWanted(env)) return () => Promise.resolve();
  // The SDK looks only at the process's environment, which lacks those of `.env`.
  for (const [name, value] of Object.entries(readVariables())) if (name.startsWith('OTEL_')) process.env[name] = value;
  const [{ OTLPTraceExporter }, sdk, resources] = await Promise.all([
    exporterFor(env),
    import('@opentelemetry/sdk-trace-node'),
    import('@opentelemetry/resources'),
  ]);
  tellFaults(log);

  // Certificates that are given for the collector alone need the exporter's own connection.
  const hasOwnTls = Object.keys(process.env).some((name) => /^OTEL_EXPORTER_OTLP_.*CERTIFICATE$/.test(name));
  const httpAgentOptions = hasOwnTls ? undefined : (protocol: string) => new Routes(env).nodeAgent(protocol);
  const own = resources.resourceFromAttributes({
    'service.name': 'runledger',
    'service.instance.id': `${hostname()}/${process.pid}`,
    'runledger.roles': env.RUNLEDGER_ROLES.join(','),
  });
  const random = new sdk.RandomIdGenerator();
  const provider = new sdk.NodeTracerProvider({
    resource: resources
      .defaultResource()
      .merge(own)
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    idGenerator: {
      generateTraceId: () => tracing.nextIds?.traceId ?? random.generateTraceId(),
      generateSpanId: () => tracing.nextIds?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [new sdk.BatchSpanProcessor(new OTLPTraceExporter({ httpAgentOptions }))],
  });
  provider.register();
  Object.assign(tracing, { on: true, content: env.RUNLEDGER_TRACE_CONTENT });

  return async () => {
    const flushed = provider.shutdown().then(
      () => true,
      () => false,
    );
    if (!(await Promise.race([flushed, delay(FLUSH_MS, false, { ref: false })])))
      log.warn('The last spans could not be sent');
  };
}
